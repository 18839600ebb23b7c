"""Summaries of many columns at once."""

import numpy as np

from markersift.core.arrays import Floats


def quantiles(values: Floats, *shares: float) -> Floats:
    """(shares, rows), ignoring NaN, and 0 where all are NaN. Far quicker than ``nanquantile``."""
    ordered, each = np.sort(values, axis=1), np.arange(len(values))
    at = np.multiply.outer(shares, np.maximum((~np.isnan(values)).sum(axis=1) - 1, 0))
    below, above = ordered[each, np.floor(at).astype(int)], ordered[each, np.ceil(at).astype(int)]
    return np.nan_to_num(below + (above - below) * (at % 1))


def divisor(center: Floats, scale: Floats) -> Floats:
    """Return the scale to divide by, which is infinite for a column that is constant.

    A column counts as constant when its scale is no more than the rounding error of its center.
    Dividing by infinity makes such a column zero.
    """
    return np.where(scale > 1e-12 * abs(center), scale, np.inf)


def mean_and_sd(x: Floats) -> tuple[Floats, Floats]:
    """Return the means and standard deviations that standardise ``x`` (rows, columns).

    The standard deviation of a constant column is infinite, so that it standardises to zero.
    """
    mean = x.mean(axis=0)
    return mean, divisor(mean, x.std(axis=0))
