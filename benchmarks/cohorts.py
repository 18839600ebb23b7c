"""Default settings on public cohorts: ``python benchmarks/cohorts.py FOLDER``."""

from common import finish, header, require, row  # isort: skip

import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

import markersift

GOLUB = ("golub_leukemia_train.csv.gz", "golub_leukemia_test.csv.gz", {"outcome": "leukemia"})
KHAN = ("khan_srbct_train.csv.gz", "khan_srbct_test.csv", {"outcome": "tumor"})
HEART = ("heart_cleveland.csv", None, {"outcome": "disease", "drop": "num"})
VOICE = ("parkinsons_voice.csv", None, {"outcome": "status", "group": "subject"})


def run(folder, cohort, method):
    train, test, options = cohort
    study = markersift.discover(folder / train, method=method, **options)
    auc, test_auc, tested = study.results.performance.auc, None, ["", ""]
    if test:
        truth = pd.read_csv(folder / test)[options["outcome"]]
        predicted, labels = study.model.predict(folder / test), sorted(study.model.classes)
        risks = predicted[[f"p_{label}" for label in labels]].to_numpy()
        test_auc = roc_auc_score(
            truth, risks[:, 1] if len(labels) == 2 else risks, multi_class="ovo"
        )
        tested = [f"{test_auc:.3f}", f"{(predicted['predicted'] != truth).sum()} of {len(truth)}"]
    name = f"auto: {study.model.method}" if method == "auto" else method
    estimate = f"{auc.estimate:.3f} ({auc.low:.2f} to {auc.high:.2f})"
    row(train.split(".")[0], name, len(study.model.markers), estimate, study.verdict, *tested)
    return test_auc


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    header("Cohort", "Method", "Markers", "Held-out AUC", "Verdict", "Test AUC", "Test errors")
    require(run(folder, GOLUB, "lasso") >= 0.9, "0.90 for the lasso on Golub's test set")
    for cohort in (GOLUB, KHAN):
        run(folder, cohort, "auto")
        run(folder, cohort, "exhaustive")
    for cohort in (HEART, VOICE):
        run(folder, cohort, "auto")
    finish()
