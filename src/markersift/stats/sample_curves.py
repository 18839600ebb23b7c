"""How a fixed panel's fit settles as patients are added (Motrenko, Strijov and Weber 2014)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.logistic import ridge_fit
from markersift.stats.firth import full_rank_design
from markersift.stats.roc import auc

_DRAWS = 100
_MOST_SIZES = 100
_PRECISION = 0.01


class Curve(NamedTuple):
    values: Floats  # at each size
    limit: float

    def enough(self, sizes: Ints) -> int | None:
        """The first size from which the values stay below the limit."""
        holds = np.logical_and.accumulate(self.values[::-1] < self.limit)[::-1]
        return int(sizes[holds][0]) if holds.any() else None


class SampleCurves(NamedTuple):
    sizes: Ints
    interval: Curve  # the widest 95% interval of a standardised coefficient
    learning: Curve  # log-loss on one half less that on the half that was fitted
    divergence: Curve  # Kullback and Leibler's, on leaving one row out
    test_auc: Floats


def gaussian_divergence(
    mean: Floats, precision: Floats, other_mean: Floats, other_precision: Floats
) -> float:
    """KL(first || other)."""
    ratio, gap = np.linalg.solve(precision, other_precision), other_mean - mean
    return (
        np.trace(ratio) + gap @ other_precision @ gap - len(mean) - np.linalg.slogdet(ratio)[1]
    ) / 2


def sample_curves(x: Floats, positive: Bools, rng: np.random.Generator) -> SampleCurves:
    """From stratified resamples of each size from twice the coefficients to all rows."""
    design, y = full_rank_design(x)[0], positive.astype(np.float64)
    smallest = min(max(2 * len(design), 4), len(y))
    sizes = np.unique(np.linspace(smallest, len(y), _MOST_SIZES).round().astype(np.int64))
    cases, controls = np.flatnonzero(positive), np.flatnonzero(~positive)

    def draw(size: int, replace: bool) -> Ints:
        n_cases = int(np.clip(round(size * y.mean()), 2, size - 2))
        return np.append(
            rng.choice(cases, n_cases, replace), rng.choice(controls, size - n_cases, replace)
        )

    def fit(rows: Ints) -> tuple[Floats, Floats]:
        own = np.ascontiguousarray(design[:, rows])
        coef, scores, _ = ridge_fit(own, y[rows], _PRECISION)
        return coef, own * (expit(scores) * expit(-scores)) @ own.T + _PRECISION * np.eye(len(coef))

    def at(size: int) -> tuple[float, ...]:
        coefs, others = [], []
        for _ in range(_DRAWS):
            coefs.append(fit(draw(size, True))[0])
            rows = draw(size, False)
            scores = fit(rows[::2])[0] @ design[:, rows]
            losses = np.logaddexp(0, (1 - 2 * y[rows]) * scores)
            divergence = gaussian_divergence(*fit(rows), *fit(np.delete(rows, rng.integers(size))))
            test_auc = float(auc(positive[rows[1::2]], scores[1::2]))
            others.append([losses[1::2].mean() - losses[::2].mean(), divergence, test_auc])
        return np.ptp(np.quantile(coefs, [0.025, 0.975], axis=0), axis=0).max(), *np.mean(
            others, axis=0
        )

    width, gap, divergence, test_auc = np.transpose([at(size) for size in sizes])
    return SampleCurves(
        sizes, Curve(width, 0.5), Curve(gap, 0.05), Curve(divergence, 0.01), test_auc
    )
