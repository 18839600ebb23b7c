"""auto against cv.glmnet and the capped recipe: ``python benchmarks/prediction.py FOLDER``.

All three are wholly inside the same 5 folds x 4 repeats. Needs R's glmnet.
"""

from common import NOT_MEASURED, finish, header, if_peer_ran, row, target  # isort: skip

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from run_size import ARGUMENTS, N_JOBS, TINY, sized, study_options
from sklearn.metrics import roc_auc_score

import markersift

# Each cohort's file, with the columns to drop.
ALL_COHORTS = {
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
COHORTS = sized(ALL_COHORTS, tiny={"coimbra_breast.csv": []})
PEERS = ("glmnet", "capped")


def peer_figures(markers, y, folds):
    """Return each peer's mean AUC and mean number of markers in these folds (rows, repeats)."""
    with tempfile.TemporaryDirectory() as folder:
        table_file = Path(folder, "x.csv")
        folds_file = Path(folder, "folds.csv")
        scores_file = Path(folder, "out.csv")
        table = np.column_stack([y, pd.get_dummies(markers, dtype=float)])
        np.savetxt(table_file, table, fmt="%.10g", delimiter=",")
        np.savetxt(folds_file, folds, fmt="%d", delimiter=",")
        if TINY:
            return [(NOT_MEASURED, NOT_MEASURED) for _ in PEERS]
        script = Path(__file__).with_name("peers.R")
        subprocess.run(["Rscript", script, table_file, folds_file, scores_file], check=True)
        by_fold = [scores for _, scores in pd.read_csv(scores_file).groupby(["r", "k"])]
    figures = []
    for peer in PEERS:
        auc = np.mean([roc_auc_score(scores["y"], scores[peer]) for scores in by_fold])
        size = np.mean([scores[f"{peer}_size"].iloc[0] for scores in by_fold])
        figures.append((auc, size))
    return figures


def run(path, drop):
    """Return the held-out AUC and the mean number of markers, for auto and then for each peer."""
    table = pd.read_csv(path, dtype={"id": str}).drop(columns=drop).set_index("id")
    outcome = table.columns[0]
    study = markersift.discover(table, outcome, **study_options(repeats=4, jobs=1))
    results = study.results
    folds = study.heldout.pivot(index="id", columns="repeat", values="fold").loc[table.index]
    y = table.pop(outcome).astype(str) == results.data.positive
    ours = (results.performance.auc.estimate, results.selection.mean_size)
    return [ours, *peer_figures(table, y, folds)]


def show(name, figures):
    """Print a row of AUCs, each with its number of markers."""
    ours, *peers = (f"{auc:.3f} ({size:.1f})" for auc, size in figures)
    row(name, ours, *map(if_peer_ran, peers))


def main():
    """Print a row for each cohort, and judge the means."""
    folder = Path(ARGUMENTS[0])
    runs = Parallel(N_JOBS)(delayed(run)(folder / name, drop) for name, drop in COHORTS.items())
    header("Cohort", "auto", "cv.glmnet", "Capped")
    for name, figures in zip(COHORTS, runs, strict=True):
        show(name.split(".")[0], figures)
    means = np.mean(runs, axis=0)
    show("Mean", means)
    (auc, size), (glmnet_auc, _), (capped_auc, _) = means
    target(size <= 8, "at most 8 markers")
    target(auc >= glmnet_auc, "no worse than cv.glmnet")
    target(auc >= capped_auc - 0.01, "within 0.01 of the capped recipe")
    finish()


if __name__ == "__main__":
    main()
