"""Logistic regression against two networks, apparent beside held-out, on heart attack patients.

``python replications/three_classifiers.py mi_complications.csv``. The outcome is death. As in the
paper, every method takes the variables that pass the univariate screen.
"""

import sys

import numpy as np
import pandas as pd
from shared import print_table, repeat

from markersift.cohort.types import Cohort, Markers
from markersift.methods.base import Training
from markersift.methods.logistic.method import ScreenedLogistic
from markersift.methods.networks.method import Network
from markersift.outcomes.classes import Classes
from markersift.stats.roc import auc
from markersift.stats.splits import stratified_folds

FOLDS, MOST = 5, 24  # the paper has 24 inputs
FORMS = ("backpropagation", "least-squares", "evidence")


def scores(positive, risks):
    called = risks >= 0.5
    return [
        auc(positive, risks),
        np.mean(called == positive),
        called[positive].mean(),
        1 - called[~positive].mean(),
    ]


def run(number, cohort):
    y = cohort.outcome.codes
    fold = stratified_folds(y, None, FOLDS, np.random.default_rng(0))
    train, test = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
    training = Training.of(cohort, train, np.random.SeedSequence(number))
    logistic = ScreenedLogistic(MOST, "wald").propose(training).panel(MOST - 1)
    nets = {form: Network(form).fit(training, logistic.markers)[0] for form in FORMS}
    return {
        name: [
            scores(y[rows] == 1, panel.predict(cohort.markers.values, rows).probabilities[:, 1])
            for rows in (train, test)
        ]
        for name, panel in {"logistic": logistic, **nets}.items()
    }


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    later = table.filter(regex=r"^(R_AB|NA_R|NOT_NA)_\d_n$").columns  # measured on days 1 to 3
    admission = table.iloc[:, 2:-11].drop(columns=later)  # the last 11 are other outcomes
    outcome = Classes("death", ("alive", "dead"), (table["LET_IS"] > 0).to_numpy(int))
    results = repeat(run, FOLDS, Cohort(Markers.from_matrix(admission.to_numpy(float)), outcome))
    rows = [
        [name, *(f"{a:.3f} / {b:.3f}" for a, b in runs.mean(axis=0).T)]
        for name, runs in results.items()
    ]
    title = f"{admission.shape[1]} admission variables; apparent / held out"
    print_table(title, ["Classifier", "AUC", "Accuracy", "Sensitivity", "Specificity"], rows)
