"""The clinical-table methods on a pure interaction of two markers among six, and on noise."""

from common import finish, header, require, row  # isort: skip

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import markersift

NAMES = ["pareto-knn", "logistic", "bp-net", "bayes-net"]


def run(seed, n, strength):
    rng = np.random.default_rng([seed, n])
    x = rng.normal(size=(n, 6))
    table = (
        pd.DataFrame(x)
        .add_prefix("m")
        .assign(y=rng.logistic(size=n) < strength * x[:, 0] * x[:, 1])
    )
    methods = markersift.discover(table, "y", method=NAMES, repeats=1, jobs=1).results.methods
    return [methods[name].auc.estimate for name in NAMES]


def cell(title, count, n, strength):
    aucs = np.array(Parallel(-1)(delayed(run)(seed, n, strength) for seed in range(count)))
    row(
        title,
        n,
        count,
        *(f"{one.mean():.3f} ({one.min():.2f} to {one.max():.2f})" for one in aucs.T),
    )
    return aucs.mean(axis=0)


if __name__ == "__main__":
    header("Log odds", "Patients", "Cohorts", *NAMES)
    knn, logistic, _, net = cell("3 x1 x2", 6, 400, 3)
    require(min(knn, net) >= 0.75 and abs(logistic - 0.5) < 0.05, "the interaction")
    require(abs(cell("0", 30, 100, 0) - 0.5).max() <= 0.05, "chance on noise")
    finish()
