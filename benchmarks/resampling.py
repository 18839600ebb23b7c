"""The methods for wide data with each resampler, on noise: 100 patients (20 cases) x 200."""

from common import finish, header, row, target  # isort: skip

from itertools import product
from typing import get_args

import numpy as np
from joblib import Parallel, delayed
from run_size import N_JOBS, sized
from training_sets import cohort_of, default_methods

from markersift.methods.penalized.spec import PENALTIES
from markersift.methods.references.method import LEARNERS
from markersift.options.study import Resampler
from markersift.validation.nested import Plan, cross_validate
from markersift.validation.procedure import Procedure
from markersift.validation.splitters import RepeatedStratified

N_COHORTS = sized(30, tiny=1)
N_ROWS = 100
N_CASES = 20
N_MARKERS = sized(200, tiny=12)
SPLITTER = RepeatedStratified(sized(3, tiny=2))  # of the outer folds and of the inner ones
RESAMPLERS = sized(get_args(Resampler), tiny=("smote",))
METHODS = [*PENALTIES[1:], "graph", "lasso-rfe", *LEARNERS]


def run(number, resampler):
    """Return each method's held-out AUC and mean risk on one cohort."""
    seed = np.random.SeedSequence(number)
    x = np.random.default_rng(number).normal(size=(N_ROWS, N_MARKERS))
    y = (np.arange(N_ROWS) < N_CASES).astype(int)
    cohort = cohort_of(x, y)
    methods = default_methods(METHODS, cohort)
    procedure = Procedure(methods=methods, resample=resampler, inner=SPLITTER)
    plan = Plan(procedure=procedure, splitter=SPLITTER)
    nested = cross_validate(plan, cohort, plan.folds(cohort, seed), seed)
    figures = []
    for name in METHODS:
        held_out = nested.methods[name]
        auc = held_out.ranking.concordance(cohort.outcome)
        figures.append((auc, held_out.response[..., 1].mean()))
    return figures


def main():
    """Print a row for each method, and judge that it finds chance and the prevalence."""
    studies = product(RESAMPLERS, range(N_COHORTS))
    runs = Parallel(N_JOBS)(delayed(run)(number, resampler) for resampler, number in studies)
    means = np.reshape(runs, (len(RESAMPLERS), N_COHORTS, len(METHODS), 2)).mean(axis=1)
    header("AUC, mean risk", *RESAMPLERS)
    for name, figures in zip(METHODS, means.swapaxes(0, 1), strict=True):
        row(name, *(f"{auc:.2f}, {risk:.2f}" for auc, risk in figures))
        errors = abs(figures - [0.5, N_CASES / N_ROWS])
        target((errors <= 0.05).all(), f"chance and the prevalence for {name}")
    finish()


if __name__ == "__main__":
    main()
