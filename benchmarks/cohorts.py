"""Default settings on public cohorts: ``python benchmarks/cohorts.py FOLDER``."""

from common import finish, header, row, target  # isort: skip

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from run_size import ARGUMENTS, sized_table, study_options
from sklearn.metrics import roc_auc_score

import markersift


class PublicCohort(NamedTuple):
    """A cohort's files, and the options that say how to read them."""

    train: str
    test: str | None
    options: dict[str, str]


GOLUB = PublicCohort(
    "golub_leukemia_train.csv.gz", "golub_leukemia_test.csv.gz", {"outcome": "leukemia"}
)
KHAN = PublicCohort("khan_srbct_train.csv.gz", "khan_srbct_test.csv", {"outcome": "tumor"})
HEART = PublicCohort("heart_cleveland.csv", None, {"outcome": "disease", "drop": "num"})
VOICE = PublicCohort("parkinsons_voice.csv", None, {"outcome": "status", "group": "subject"})
TINY_COLUMNS = 16  # which are all of the heart cohort's


def on_test_set(model, path, outcome):
    """Return a model's AUC on a published test set, and its errors as text."""
    truth = pd.read_csv(path)[outcome]
    predictions = model.predict(path)
    labels = sorted(model.classes)
    risks = predictions[[f"p_{label}" for label in labels]].to_numpy()
    if len(labels) == 2:
        risks = risks[:, 1]
    n_errors = (predictions["predicted"] != truth).sum()
    return roc_auc_score(truth, risks, multi_class="ovo"), f"{n_errors} of {len(truth)}"


def run(folder, cohort, method):
    """Print the row of one study, and return its test AUC, or None without a test set."""
    table = sized_table(folder / cohort.train, TINY_COLUMNS)
    study = markersift.discover(table, **study_options(method=method, **cohort.options))
    test_auc = None
    test_cells = ["", ""]
    if cohort.test:
        test_auc, errors = on_test_set(study.model, folder / cohort.test, cohort.options["outcome"])
        test_cells = [f"{test_auc:.3f}", errors]
    auc = study.results.performance.auc
    row(
        cohort.train.split(".")[0],
        f"auto: {study.model.method}" if method == "auto" else method,
        len(study.model.markers),
        f"{auc.estimate:.3f} ({auc.low:.2f} to {auc.high:.2f})",
        study.verdict,
        *test_cells,
    )
    return test_auc


def main():
    """Print a row for each cohort and method, and judge the lasso on Golub's test set."""
    folder = Path(ARGUMENTS[0])
    header("Cohort", "Method", "Markers", "Held-out AUC", "Verdict", "Test AUC", "Test errors")
    target(run(folder, GOLUB, "lasso") >= 0.9, "0.90 for the lasso on Golub's test set")
    for cohort in (GOLUB, KHAN):
        run(folder, cohort, "auto")
        run(folder, cohort, "exhaustive")
    for cohort in (HEART, VOICE):
        run(folder, cohort, "auto")
    finish()


if __name__ == "__main__":
    main()
