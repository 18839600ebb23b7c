"""Random-effects meta-analysis by REML, with the intervals of Hartung and Knapp."""

from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import stdtrit

from markersift.core.arrays import Floats

_GRID = np.append(0, np.geomspace(1e-8, 10, 91))  # of the variance, in units of the estimates'


class RandomEffects(NamedTuple):
    """The mean of several true values, and how much those differ."""

    mean: float
    limits: tuple[float, float]  # of the mean, at 95%
    tau2: float  # the variance between the true values
    prediction: tuple[float, float] | None  # the 95% limits of a further one; None for two


def random_effects(estimates: Floats, errors: Floats) -> RandomEffects:
    """Pool two or more estimates with these standard errors, as ``metafor::rma(test="knha")``.

    The prediction interval is mean ± t(k - 2) * sqrt(tau2 + SE^2), for k estimates.
    """
    k = len(estimates)
    tau2 = _reml_variance(estimates, errors**2)
    weights = 1 / (errors**2 + tau2)
    mean = float(np.average(estimates, weights=weights))
    variance = np.average((estimates - mean) ** 2, weights=weights) / (k - 1)
    half = float(stdtrit(k - 1, 0.975) * np.sqrt(variance))
    prediction = None
    if k > 2:
        reach = float(stdtrit(k - 2, 0.975) * np.sqrt(tau2 + variance))
        prediction = (mean - reach, mean + reach)
    return RandomEffects(mean, (mean - half, mean + half), tau2, prediction)


def _reml_variance(estimates: Floats, variances: Floats) -> float:
    """Return the variance between the true values that maximises the restricted likelihood."""

    def deviance(tau2: float) -> float:
        weights = 1 / (variances + tau2)
        residuals = estimates - np.average(estimates, weights=weights)
        return float(weights @ residuals**2 - np.log(weights).sum() + np.log(weights.sum()))

    # The likelihood can have two maxima, so a grid finds the higher before it is refined.
    grid = _GRID * (estimates.var(ddof=1) + variances.max())
    best = int(np.argmin(list(map(deviance, grid))))
    if best == 0:
        return 0.0
    bounds = (grid[best - 1], grid[min(best + 1, len(grid) - 1)])
    tolerance = {"xatol": 1e-9 * bounds[1]}
    minimum = scipy.optimize.minimize_scalar(
        deviance, bounds=bounds, method="bounded", options=tolerance
    )
    return float(minimum.x)
