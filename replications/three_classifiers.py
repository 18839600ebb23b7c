"""Logistic regression against two networks, apparent beside held-out, on heart attack patients.

``python replications/three_classifiers.py mi_complications.csv``. The outcome is death. As in the
paper, every method takes the variables that pass the univariate screen.
"""

import numpy as np
import pandas as pd
from shared import (
    ARGUMENTS,
    print_table,
    repeat,
    sensitivity_and_specificity,
    sized,
    train_and_test,
)

from markersift.cohort.types import Cohort, Markers
from markersift.methods.base import Training
from markersift.methods.logistic.method import ScreenedLogistic
from markersift.methods.networks.method import Network
from markersift.outcomes.classes import Classes
from markersift.stats.roc import auc

N_FOLDS = 5
N_SPLITS = sized(N_FOLDS, tiny=1)
N_INPUTS = sized(24, tiny=3)  # the paper has 24
ROW_STEP = sized(1, tiny=8)  # the file is sorted by outcome, so its first rows would not do
FORMS = ("backpropagation", "least-squares", "evidence")


def measures(panel, cohort, rows):
    """Return a panel's AUC on some rows, and its accuracy, sensitivity and specificity at 0.5."""
    is_case = cohort.outcome.codes[rows] == 1
    risks = panel.predict(cohort.markers.values, rows).response[:, 1]
    called = risks >= 0.5
    accuracy = np.mean(called == is_case)
    return [auc(is_case, risks), accuracy, *sensitivity_and_specificity(is_case, called)]


def run(number, cohort):
    """Return each classifier's measures on the training rows and on the test rows of one fold."""
    train, test = train_and_test(cohort.outcome.codes, number, N_FOLDS)
    training = Training.of(cohort, train, np.random.SeedSequence(number))
    logistic = ScreenedLogistic(N_INPUTS, "wald").propose(training).panel(N_INPUTS - 1)
    panels = {"logistic": logistic}
    for form in FORMS:
        panels[form] = Network(form).fit(training, logistic.markers)[0]
    return {
        name: [measures(panel, cohort, train), measures(panel, cohort, test)]
        for name, panel in panels.items()
    }


def read_admissions(path):
    """Return the cohort of the variables that are known on admission, with death as the outcome."""
    table = pd.read_csv(path).iloc[::ROW_STEP]
    later = table.filter(regex=r"^(R_AB|NA_R|NOT_NA)_\d_n$").columns  # measured on days 1 to 3
    admission = table.iloc[:, 2:-11].drop(columns=later)  # the last 11 are other outcomes
    outcome = Classes("death", ("alive", "dead"), (table["LET_IS"] > 0).to_numpy(int))
    return Cohort(Markers.from_matrix(admission.to_numpy(float)), outcome)


def main():
    """Print a row for each classifier, with its means over the folds."""
    cohort = read_admissions(ARGUMENTS[0])
    rows = []
    for name, runs in repeat(run, N_SPLITS, cohort).items():
        pairs = runs.mean(axis=0).T
        rows.append([name, *(f"{apparent:.3f} / {held_out:.3f}" for apparent, held_out in pairs)])
    title = f"{len(cohort.markers.names)} admission variables; apparent / held out"
    print_table(title, ["Classifier", "AUC", "Accuracy", "Sensitivity", "Specificity"], rows)


if __name__ == "__main__":
    main()
