"""Firth's bias-reduced logistic regression, which stays finite when the classes are separated."""

import math

import numpy as np
import scipy

from markersift.core.arrays import Bools, Floats
from markersift.kernels.logistic import firth_fit, independent_columns, matching_shift, ridge_fit
from markersift.stats.columns import mean_and_sd
from markersift.stats.roc import Z_95


def full_rank_design(x: Floats) -> tuple[Floats, Bools, Floats, Floats]:
    """Return a standardised design matrix of full rank, for ``x`` of shape (rows, columns).

    The design is (1 + columns used, rows): ones, and then each column that is linearly independent
    of those before it. Also returns which columns are used, and the mean and standard deviation of
    every column of ``x``.
    """
    mean, sd = mean_and_sd(x)
    design = np.ones((1 + x.shape[1], len(x)))
    design[1:] = ((x - mean) / sd).T
    keep = independent_columns(design)
    return design[keep], keep[1:], mean, sd


class FirthFit:
    """Firth's logistic regression of ``positive`` on ``x`` (rows, columns).

    It maximises  loglik + ln|X'WX| / 2.  ``coef`` and ``intercept`` are in the units of ``x``. A
    column that the others determine is left out: its coefficient is 0 and ``used`` is False.
    """

    def __init__(self, x: Floats, positive: Bools, weights: Floats | None = None) -> None:
        self._y = positive.astype(np.float64)
        self._weights = np.ones(len(x)) if weights is None else weights
        self._design, self.used, mean, self._sd = full_rank_design(x)
        # A far outlier gives the penalised likelihood a second peak near zero, so climb both from
        # zero and from the ordinary fit.
        n_coef = len(self._design)
        from_zero = np.zeros(n_coef)
        from_ordinary = ridge_fit(self._design, self._y, 1e-4)[0]
        first_peak = firth_fit(self._design, self._y, self._weights, from_zero, n_coef)
        second_peak = firth_fit(self._design, self._y, self._weights, from_ordinary, n_coef)
        self._maximum = max(first_peak, second_peak)
        self._standardised_coef = from_ordinary if second_peak > first_peak + 1e-9 else from_zero
        self.coef: Floats = np.zeros(x.shape[1])
        self.coef[self.used] = self._standardised_coef[1:] / self._sd[self.used]
        self.intercept = float(self._standardised_coef[0] - self.coef @ mean)

    def predictive_intercept(self) -> float:
        """Return the intercept refitted by ordinary likelihood, with the slopes fixed.

        Firth's own intercept biases the mean risk towards 0.5.
        """
        return self.intercept + matching_shift(self._standardised_coef @ self._design, self._y)

    def intervals(self) -> Floats:
        """Return 95% profile penalised-likelihood limits (columns, 2); NaN for an unused column."""
        limits = np.full((len(self.coef), 2), np.nan)
        for index, column in enumerate(np.flatnonzero(self.used), start=1):
            limits[column] = [self._profile_limit(index, side) for side in (-1.0, 1.0)]
        return limits / self._sd[:, None]

    def _profile_limit(self, index: int, side: float) -> float:
        """Return the lower (``side`` -1) or upper (+1) limit of a standardised coefficient."""
        # The profiled coefficient goes last, where `firth_fit` can hold it fixed.
        order = [*np.delete(np.arange(len(self._design)), index), index]
        design = self._design[order]
        last_inside = self._standardised_coef[order]

        heights = {last_inside[-1]: Z_95}

        def height_above_cutoff(value: float) -> float:
            """Return 1.96 less the root of the deviance, which is nearly linear in ``value``."""
            if value in heights:
                return heights[value]
            # Penalised profiles can have several peaks. Starting from the last point inside the
            # interval follows the fit's own.
            coef = np.append(last_inside[:-1], value)
            peak = firth_fit(design, self._y, self._weights, coef, len(coef) - 1)
            heights[value] = Z_95 - math.sqrt(2 * min(max(self._maximum - peak, 0), 1e6))
            if heights[value] > 0:
                last_inside[:] = coef
            return heights[value]

        # A standardised coefficient's standard error is at least 2 / sqrt(n).
        step = side * min(0.25, 8 / math.sqrt(self._weights.sum()))
        while height_above_cutoff(outside := last_inside[-1] + step) > 0:
            step *= 1.5
        return scipy.optimize.brentq(height_above_cutoff, last_inside[-1], outside, xtol=1e-8)
