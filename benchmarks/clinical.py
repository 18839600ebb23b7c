"""The clinical-table methods on a pure interaction of two markers among six, and on noise."""

from common import finish, header, row, target  # isort: skip

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from run_size import N_JOBS, sized, study_options

import markersift

METHODS = ["pareto-knn", "logistic", "bp-net", "bayes-net"]
N_MARKERS = sized(6, tiny=2)


def held_out_aucs(seed, n_rows, strength):
    """Return each method's held-out AUC on a cohort whose log odds are strength * x1 * x2."""
    rng = np.random.default_rng([seed, n_rows])
    x = rng.normal(size=(n_rows, N_MARKERS))
    y = rng.logistic(size=n_rows) < strength * x[:, 0] * x[:, 1]
    table = pd.DataFrame(x).add_prefix("m").assign(y=y)
    study = markersift.discover(table, "y", **study_options(method=METHODS, repeats=1, jobs=1))
    return [study.results.methods[name].auc.estimate for name in METHODS]


def mean_aucs(title, *, n_cohorts, n_rows, strength):
    """Print the row of one kind of cohort, and return each method's mean AUC."""
    tasks = (delayed(held_out_aucs)(seed, n_rows, strength) for seed in range(n_cohorts))
    aucs = np.array(Parallel(N_JOBS)(tasks))
    cells = [f"{own.mean():.3f} ({own.min():.2f} to {own.max():.2f})" for own in aucs.T]
    row(title, n_rows, n_cohorts, *cells)
    return aucs.mean(axis=0)


def main():
    """Print both rows, and judge the AUCs."""
    header("Log odds", "Patients", "Cohorts", *METHODS)
    knn, logistic, _, bayes_net = mean_aucs(
        "3 x1 x2", n_cohorts=sized(6, tiny=1), n_rows=sized(400, tiny=40), strength=3
    )
    target(min(knn, bayes_net) >= 0.75 and abs(logistic - 0.5) < 0.05, "the interaction")
    on_noise = mean_aucs("0", n_cohorts=sized(30, tiny=1), n_rows=sized(100, tiny=40), strength=0)
    target(abs(on_noise - 0.5).max() <= 0.05, "chance on noise")
    finish()


if __name__ == "__main__":
    main()
