"""The methods for wide data with each resampler, on noise: 100 patients (20 cases) x 200."""

from common import finish, header, require, row  # isort: skip

from typing import get_args

import numpy as np
from joblib import Parallel, delayed
from markersift.methods.options import MethodOptions

from markersift.cohort.types import Cohort, Markers
from markersift.methods.penalized.spec import PENALTIES
from markersift.methods.references.method import LEARNERS
from markersift.methods.registry import METHODS
from markersift.options.study import Resampler
from markersift.outcomes.classes import Classes
from markersift.validation.nested import Plan, cross_validate
from markersift.validation.procedure import Procedure

COHORTS = 30
NAMES = [*PENALTIES[1:], "graph", "lasso-rfe", *LEARNERS]


def run(number, resample):
    """Each method's held-out AUC and mean risk, from 3 outer and 3 inner folds."""
    seed, y = np.random.SeedSequence(number), (np.arange(100) < 20) * 1
    markers = Markers.from_matrix(np.random.default_rng(number).normal(size=(100, 200)))
    cohort = Cohort(markers, Classes("y", ("0", "1"), y))
    methods = {name: METHODS[name](MethodOptions(), cohort) for name in NAMES}
    plan = Plan(Procedure(methods, resample, inner_folds=3), 3, 1)
    nested = cross_validate(plan, cohort, plan.folds(cohort, seed), seed).methods
    return [(nested[n].mean_fold_auc(y), nested[n].probabilities[..., 1].mean()) for n in NAMES]


if __name__ == "__main__":
    resamplers = get_args(Resampler)
    runs = Parallel(-1)(delayed(run)(k, how) for how in resamplers for k in range(COHORTS))
    means = np.reshape(runs, (len(resamplers), COHORTS, len(NAMES), 2)).mean(axis=1)
    header("AUC, mean risk", *resamplers)
    for name, cells in zip(NAMES, means.swapaxes(0, 1), strict=True):
        row(name, *(f"{auc:.2f}, {risk:.2f}" for auc, risk in cells))
        require((abs(cells - [0.5, 0.2]) <= 0.05).all(), f"chance and the prevalence for {name}")
    finish()
