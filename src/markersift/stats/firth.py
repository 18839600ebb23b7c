"""Firth's bias-reduced logistic regression, which stays finite when the classes are separated."""

import numpy as np
from scipy.optimize import brentq

from markersift.core.arrays import Bools, Floats
from markersift.kernels.logistic import firth_fit, independent_columns, matching_shift, ridge_fit
from markersift.stats.roc import Z_95


def full_rank_design(x: Floats) -> tuple[Floats, Bools, Floats, Floats]:
    """Ones and the standardised columns that earlier ones do not determine, as (columns, rows).

    Also which columns those are, and all the means and standard deviations.
    """
    mean, spread = x.mean(axis=0), x.std(axis=0)
    spread = np.where(spread > 1e-12 * abs(mean), spread, np.inf)
    design = np.ones((1 + x.shape[1], len(x)))
    design[1:] = ((x - mean) / spread).T
    keep = independent_columns(design)
    return design[keep], keep[1:], mean, spread


class FirthFit:
    """A fit of ``positive`` on the columns of ``x`` (rows, columns), in the units of ``x``.

    A column that the others determine is left out: its coefficient is 0 and ``used`` is False.
    """

    def __init__(self, x: Floats, positive: Bools, weights: Floats | None = None) -> None:
        self._y = positive.astype(np.float64)
        self._weights = np.ones(len(x)) if weights is None else weights
        self._design, self.used, self._mean, self._spread = full_rank_design(x)
        # A far outlier gives the penalised likelihood a second peak near zero, so climb from both
        # ends.
        starts = np.zeros(len(self._design)), ridge_fit(self._design, self._y, 1e-4)[0]
        peaks = [
            firth_fit(self._design, self._y, self._weights, coef, len(coef)) for coef in starts
        ]
        self._maximum, self._fit = max(peaks), starts[int(peaks[1] > peaks[0] + 1e-9)]
        self.coef: Floats = np.zeros(x.shape[1])
        self.coef[self.used] = self._fit[1:] / self._spread[self.used]
        self.intercept = float(self._fit[0] - self.coef @ self._mean)

    def predictive_intercept(self) -> float:
        """The intercept by ordinary likelihood. Firth's own pulls the mean risk towards 0.5."""
        return self.intercept + matching_shift(self._fit @ self._design, self._y)

    def intervals(self) -> Floats:
        """(columns, 2): 95% profile penalised-likelihood limits; NaN for a column left out."""
        limits = np.full((len(self.coef), 2), np.nan)
        for place, column in enumerate(np.flatnonzero(self.used), start=1):
            limits[column] = [self._limit(place, side) for side in (-1.0, 1.0)]
        return limits / self._spread[:, None]

    def _limit(self, place: int, side: float) -> float:
        order = [*np.delete(np.arange(len(self._fit)), place), place]
        design, inside = self._design[order], self._fit[order]

        def slack(value: float) -> float:
            # Penalised profiles can have several peaks: follow the fit's own, from within.
            coef = np.append(inside[:-1], value)
            peak = firth_fit(design, self._y, self._weights, coef, len(coef) - 1)
            spare = max(peak - self._maximum + Z_95**2 / 2, -1e6)
            if spare > 0:
                inside[:] = coef
            return spare

        step = 0.25 * side
        while slack(beyond := inside[-1] + step) > 0:
            step *= 1.5
        return brentq(slack, inside[-1], beyond, xtol=1e-8)
