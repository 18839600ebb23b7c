"""Ordinary logistic regression with Wald's and the likelihood-ratio test."""

import numpy as np
from scipy.special import chdtrc, expit, xlogy

from markersift.core.arrays import Bools, Floats
from markersift.kernels.logistic import ridge_fit
from markersift.stats.firth import FirthFit, full_rank_design
from markersift.stats.roc import Z_95

_LARGEST_ERROR = 100  # of a standardised coefficient: beyond it, the classes are separated


class LogisticFit:
    """Of ``positive`` on ``x`` (rows, columns). Under separation the coefficients are Firth's.

    ``independent`` is the number of patients over that of rows, by which the tests are discounted.
    """

    def __init__(self, x: Floats, positive: Bools, independent: float = 1.0) -> None:
        self._independent = independent
        self._x, self._positive, y = x, positive, positive.astype(np.float64)
        design, self._used, mean, self._spread = full_rank_design(x)
        fit, scores, deviance = ridge_fit(design, y, 1e-10)
        null = -2 * (xlogy(y, y.mean()) + xlogy(1 - y, 1 - y.mean())).sum()
        information = design * (expit(scores) * expit(-scores)) @ design.T + 1e-10 * np.eye(
            len(fit)
        )
        covariance, freedom = np.linalg.inv(information)[1:, 1:], max(len(fit) - 1, 1)
        self.likelihood_ratio_p = float(chdtrc(freedom, independent * max(null - deviance, 0.0)))
        self._slopes, self._covariance = fit[1:], covariance
        self._errors = np.sqrt(abs(np.diag(covariance)))
        self.separated = bool((self._errors > _LARGEST_ERROR).any())
        self._coef = np.zeros(x.shape[1])
        self._coef[self._used] = fit[1:] / self._spread[self._used]
        self._intercept = float(fit[0] - self._coef @ mean)

    @property
    def wald_p(self) -> float:
        """Under separation Wald's statistic vanishes, so the likelihood ratio's stands in."""
        if self.separated:
            return self.likelihood_ratio_p
        statistic = (
            self._independent * self._slopes @ np.linalg.pinv(self._covariance) @ self._slopes
        )
        return float(chdtrc(max(len(self._slopes), 1), statistic))

    def equation(self) -> tuple[Floats, float]:
        if not self.separated:
            return self._coef, self._intercept
        firth = FirthFit(self._x, self._positive)
        return firth.coef, firth.predictive_intercept()

    def estimates(self, weights: Floats) -> Floats:
        """(columns, 3): each coefficient and its 95% limits; NaN for one that others determine.

        The limits are Wald's or, under separation or with weights below 1, Firth's profile ones.
        """
        if self.separated or (weights < 1).any():
            firth = FirthFit(self._x, self._positive, weights)
            return np.column_stack([np.where(firth.used, firth.coef, np.nan), firth.intervals()])
        margins = np.full(len(self._coef), np.nan)
        margins[self._used] = Z_95 * self._errors / self._spread[self._used]
        return self._coef[:, None] + np.outer(margins, [0, -1, 1])
