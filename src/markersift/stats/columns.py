"""Summaries of many columns at once."""

import numpy as np

from markersift.core.arrays import Floats, Ints


def submatrix(values: Floats, markers: Ints, rows: Ints) -> Floats:
    """Return ``values[markers][:, rows]``, in whichever order of the two steps copies less."""
    if len(markers) * values.shape[1] <= len(values) * len(rows):
        return values.take(markers, axis=0).take(rows, axis=1)
    return values.take(rows, axis=1).take(markers, axis=0)


def quantiles(values: Floats, *levels: float) -> Floats:
    """Return the quantiles of each row of ``values`` at these levels, as (levels, rows).

    NaN is ignored, and a row that is all NaN gives 0. This is far quicker than ``np.nanquantile``.
    """
    ordered = np.sort(values, axis=1)
    rows = np.arange(len(values))
    n_present = (~np.isnan(values)).sum(axis=1)
    positions = np.multiply.outer(levels, np.maximum(n_present - 1, 0))
    below = ordered[rows, np.floor(positions).astype(int)]
    above = ordered[rows, np.ceil(positions).astype(int)]
    return np.where(n_present > 0, below + (above - below) * (positions % 1), 0.0)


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
    mean = x.sum(axis=0) / len(x)
    deviations = x - mean
    return mean, divisor(mean, np.sqrt(np.einsum("rc,rc->c", deviations, deviations) / len(x)))
