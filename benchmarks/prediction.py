"""auto against cv.glmnet and the capped recipe: ``python benchmarks/prediction.py FOLDER``.

All three are wholly inside the same 5 folds x 4 repeats. Needs R's glmnet.
"""

from common import finish, header, require, row  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import markersift

COHORTS = {
    "singh_prostate.csv.gz": [],
    "alon_colon.csv": [],
    "gravier_breast.csv.gz": [],
    "vantveer_breast_78.csv.gz": ["time"],
    "alzheimer_csf.csv": [],
    "coimbra_breast.csv": [],
    "heart_cleveland.csv": ["num"],
    "stabl_covid_train.csv": [],
    "stabl_ssi_proteomics.csv.gz": [],
}


def run(path, drop):
    table = pd.read_csv(path, dtype={"id": str}).drop(columns=drop).set_index("id")
    outcome = table.columns[0]
    study = markersift.discover(table, outcome, repeats=4, jobs=1)
    folds = study.heldout.pivot(index="id", columns="repeat", values="fold").loc[table.index]
    y = table.pop(outcome).astype(str) == study.results.data.positive
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("x.csv", "folds.csv", "out.csv")]
        np.savetxt(files[0], np.column_stack([y, pd.get_dummies(table, dtype=float)]), "%.10g", ",")
        np.savetxt(files[1], folds, "%d", ",")
        subprocess.run(["Rscript", Path(__file__).with_name("peers.R"), *files], check=True)
        by_fold = [one for _, one in pd.read_csv(files[2]).groupby(["r", "k"])]
    figures = [study.results.performance.auc.estimate, study.results.selection.mean_size]
    for peer in ("glmnet", "capped"):
        figures.append(np.mean([roc_auc_score(one["y"], one[peer]) for one in by_fold]))
        figures.append(np.mean([one[f"{peer}_size"].iloc[0] for one in by_fold]))
    return figures


def show(name, figures):
    row(name, *(f"{auc:.3f} ({size:.1f})" for auc, size in np.reshape(figures, (3, 2))))


if __name__ == "__main__":
    runs = Parallel(-1)(delayed(run)(Path(sys.argv[1], name), COHORTS[name]) for name in COHORTS)
    header("Cohort", "auto", "cv.glmnet", "Capped")
    for name, figures in zip(COHORTS, runs, strict=True):
        show(name.split(".")[0], figures)
    ours, size, glmnet, _, capped, _ = means = np.mean(runs, axis=0)
    show("Mean", means)
    require(size <= 8, "at most 8 markers")
    require(ours >= glmnet, "no worse than cv.glmnet")
    require(ours >= capped - 0.01, "within 0.01 of the capped recipe")
    finish()
