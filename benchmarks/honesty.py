"""What a study reports where the truth is known: on noise, and on planted markers."""

from common import finish, header, require, row  # isort: skip

import numpy as np
import pandas as pd
from scipy.special import ndtr

import markersift


def simulate(seed, n, n_cases, p, shift, **options):
    """Study a cohort whose first 3 markers are shifted in cases. Returns the AUC and the truth."""
    y = np.arange(n) < n_cases
    x = np.random.default_rng(seed).normal(size=(n, p))
    x[y, :3] += shift
    study = markersift.discover(pd.DataFrame(x).add_prefix("m").assign(y=y), "y", **options)
    coef = study.model.predictor.coef[0]
    planted = np.isin(study.model.marker_names, ["m0", "m1", "m2"])
    truth = ndtr(shift * coef[planted].sum() / np.sqrt(2 * coef @ coef))
    auc = study.results.performance.auc
    return auc.estimate, auc.low, auc.high, auc.apparent, truth


def cell(count, n, n_cases, p, shift, **options):
    runs = [simulate([seed, n, p], n, n_cases, p, shift, **options) for seed in range(count)]
    estimate, low, high, apparent, truth = np.transpose(runs)
    means = (f"{values.mean():.3f}" for values in (truth, estimate, apparent))
    covered, signals = ((low <= truth) & (truth <= high)).sum(), (low > 0.5).sum()
    width = f"{np.mean(high - low):.2f}"
    row(f"{n} ({n_cases}) x {p:,}", shift, count, *means, covered, width, signals)
    return estimate.mean(), signals


if __name__ == "__main__":
    header(
        *("Patients (cases) x markers", "Shift", "Cohorts", "True AUC", "Estimate", "Apparent"),
        *("Covered", "Width", "Called signal"),
    )
    mean, signals = cell(20, 100, 50, 2000, 0)
    require(0.45 <= mean <= 0.55 and signals <= 2, "no signal on noise")
    lighter = {"repeats": 3, "budget": 5000}
    for shape in ((40, 5, 50, 0), (60, 20, 20, 0.8), (100, 30, 500, 0.8), (100, 30, 500, 1.3)):
        cell(100, *shape, **lighter)
    finish()
