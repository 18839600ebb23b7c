"""Ordinary logistic regression, with the Wald and likelihood-ratio tests of all its slopes."""

import numpy as np
from scipy.special import chdtrc, expit, xlogy

from markersift.core.arrays import Bools, Floats
from markersift.kernels.logistic import ridge_fit
from markersift.stats.firth import FirthFit, full_rank_design
from markersift.stats.roc import Z_95

_RIDGE = 1e-10  # just enough to keep the information matrix invertible
# A standardised coefficient with a larger standard error means that the classes are separated.
_MAX_STANDARD_ERROR = 100


class LogisticFit:
    """The logistic regression of ``positive`` on ``x`` (rows, columns).

    Under separation the coefficients are Firth's. ``independent`` is the number of patients divided
    by the number of rows. Test statistics are multiplied by it, to discount repeated rows.
    """

    def __init__(self, x: Floats, positive: Bools, independent: float = 1.0) -> None:
        self._independent = independent
        self._x = x
        self._positive = positive
        y = positive.astype(np.float64)
        design, self._used, mean, self._sd = full_rank_design(x)
        standardised_coef, scores, deviance = ridge_fit(design, y, _RIDGE)
        self._slopes = standardised_coef[1:]
        self._degrees_of_freedom = max(len(self._slopes), 1)

        null_deviance = -2 * (xlogy(y, y.mean()) + xlogy(1 - y, 1 - y.mean())).sum()
        statistic = independent * max(null_deviance - deviance, 0.0)
        self.likelihood_ratio_p = float(chdtrc(self._degrees_of_freedom, statistic))

        information = design * (expit(scores) * expit(-scores)) @ design.T
        self._covariance = np.linalg.inv(information + _RIDGE * np.eye(len(design)))[1:, 1:]
        self._standard_errors = np.sqrt(abs(np.diag(self._covariance)))
        self.separated = bool((self._standard_errors > _MAX_STANDARD_ERROR).any())

        self._coef = np.zeros(x.shape[1])
        self._coef[self._used] = self._slopes / self._sd[self._used]
        self._intercept = float(standardised_coef[0] - self._coef @ mean)

    @property
    def wald_p(self) -> float:
        """The p-value of the Wald test that all slopes are zero.

        Under separation Wald's statistic vanishes, so the likelihood-ratio test stands in.
        """
        if self.separated:
            return self.likelihood_ratio_p
        precision = np.linalg.pinv(self._covariance)
        statistic = self._independent * self._slopes @ precision @ self._slopes
        return float(chdtrc(self._degrees_of_freedom, statistic))

    def equation(self) -> tuple[Floats, float]:
        """Return the coefficients (columns,) and the intercept, in the units of ``x``."""
        if not self.separated:
            return self._coef, self._intercept
        firth = FirthFit(self._x, self._positive)
        return firth.coef, firth.predictive_intercept()

    def estimates(self, weights: Floats) -> Floats:
        """Return each coefficient and its 95% confidence limits, as (columns, 3).

        The limits are Wald's or, under separation or with row weights below 1, those of Firth's
        profile likelihood. All three are NaN for a column that the others determine.
        """
        if self.separated or (weights < 1).any():
            firth = FirthFit(self._x, self._positive, weights)
            return np.column_stack([np.where(firth.used, firth.coef, np.nan), firth.intervals()])
        margins = np.full(len(self._coef), np.nan)
        margins[self._used] = Z_95 * self._standard_errors / self._sd[self._used]
        return self._coef[:, None] + np.outer(margins, [0, -1, 1])
