"""How a fixed panel's fit settles as patients are added (Motrenko, Strijov and Weber 2014)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.logistic import ridge_fit
from markersift.stats.firth import full_rank_design
from markersift.stats.roc import auc

_DRAWS = 100  # resamples of each size
_MAX_SIZES = 100
_PRIOR_PRECISION = 0.01


class Curve(NamedTuple):
    """A criterion at each sample size, and the limit that it should fall below."""

    values: Floats  # (sizes,)
    limit: float

    def sufficient_size(self, sizes: Ints) -> int | None:
        """Return the first size from which the values stay below the limit, if there is one."""
        stays_below = np.logical_and.accumulate(self.values[::-1] < self.limit)[::-1]
        return int(sizes[stays_below][0]) if stays_below.any() else None


class SampleCurves(NamedTuple):
    """Three criteria of a sufficient sample, and the test AUC, at each sample size."""

    sizes: Ints
    interval: Curve  # the width of the widest 95% interval of a standardised coefficient
    learning: Curve  # the log-loss on a test half, minus that on the half that was fitted
    divergence: Curve  # the Kullback-Leibler divergence of the posterior, on leaving one row out
    test_auc: Floats


def gaussian_divergence(
    mean: Floats, precision: Floats, other_mean: Floats, other_precision: Floats
) -> float:
    """Return the Kullback-Leibler divergence KL(first || other) of two multivariate normals."""
    ratio = np.linalg.solve(precision, other_precision)
    gap = other_mean - mean
    log_det_ratio = np.linalg.slogdet(ratio)[1]
    return (np.trace(ratio) + gap @ other_precision @ gap - len(mean) - log_det_ratio) / 2


def sample_curves(x: Floats, positive: Bools, rng: np.random.Generator) -> SampleCurves:
    """Estimate the curves for a logistic model of ``x`` (rows, columns), by stratified resampling.

    The sizes run from twice the number of coefficients to the number of rows.
    """
    design = full_rank_design(x)[0]
    y = positive.astype(np.float64)
    smallest = min(max(2 * len(design), 4), len(y))
    sizes = np.unique(np.linspace(smallest, len(y), _MAX_SIZES).round().astype(np.int64))
    cases = np.flatnonzero(positive)
    controls = np.flatnonzero(~positive)

    def draw(size: int, *, replace: bool) -> Ints:
        n_cases = int(np.clip(round(size * y.mean()), 2, size - 2))
        drawn_cases = rng.choice(cases, n_cases, replace)
        drawn_controls = rng.choice(controls, size - n_cases, replace)
        return np.append(drawn_cases, drawn_controls)

    def posterior(rows: Ints) -> tuple[Floats, Floats]:
        """Return the mean and precision of the Laplace approximation, given these rows."""
        subset = np.ascontiguousarray(design[:, rows])
        coef, scores, _ = ridge_fit(subset, y[rows], _PRIOR_PRECISION)
        information = subset * (expit(scores) * expit(-scores)) @ subset.T
        return coef, information + _PRIOR_PRECISION * np.eye(len(coef))

    def criteria(size: int) -> tuple[float, ...]:
        """Return the interval width, and the mean loss gap, divergence and test AUC."""
        bootstrap_coefs = []
        per_draw = []
        for _ in range(_DRAWS):
            bootstrap_coefs.append(posterior(draw(size, replace=True))[0])
            rows = draw(size, replace=False)
            # Rows at even positions are fitted, and those at odd positions are the test half.
            scores = posterior(rows[::2])[0] @ design[:, rows]
            losses = np.logaddexp(0, (1 - 2 * y[rows]) * scores)
            loss_gap = losses[1::2].mean() - losses[::2].mean()
            all_but_one = np.delete(rows, rng.integers(size))
            divergence = gaussian_divergence(*posterior(rows), *posterior(all_but_one))
            test_auc = float(auc(positive[rows[1::2]], scores[1::2]))
            per_draw.append([loss_gap, divergence, test_auc])
        low, high = np.quantile(bootstrap_coefs, [0.025, 0.975], axis=0)
        return (high - low).max(), *np.mean(per_draw, axis=0)

    width, loss_gap, divergence, test_auc = np.transpose([criteria(size) for size in sizes])
    return SampleCurves(
        sizes=sizes,
        interval=Curve(width, limit=0.5),
        learning=Curve(loss_gap, limit=0.05),
        divergence=Curve(divergence, limit=0.01),
        test_auc=test_auc,
    )
