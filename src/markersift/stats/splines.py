"""Restricted cubic splines, which are linear beyond their outer knots (Harrell 2015, 2.4.5)."""

import numpy as np

from markersift.core.arrays import Floats

_KNOT_LEVELS = (0.1, 0.5, 0.9)


def three_knots(values: Floats) -> Floats:
    """Return Harrell's knots, or fewer if they are not distinct."""
    return np.unique(np.quantile(values, _KNOT_LEVELS).round(9))


def linear_tails(knots: Floats) -> Floats:
    """Return the weights (knots, knots - 2, ...) of truncated cubes that sum to linear tails.

    ``knots`` is (knots, ...), where further axes are for further markers.
    """
    n_free = len(knots) - 2
    weights = np.zeros((len(knots), n_free, *knots.shape[1:]))
    weights[range(n_free), range(n_free)] = 1
    last_gap = knots[-1] - knots[-2]
    weights[-2] = -(knots[-1] - knots[:-2]) / last_gap
    weights[-1] = (knots[-2] - knots[:-2]) / last_gap
    return weights


def spline_columns(values: Floats, knots: Floats) -> Floats:
    """Return the values and their spline's further columns. Under three knots there are none."""
    if len(knots) < 3:
        return values[:, None]
    cubes = np.maximum(values[:, None] - knots, 0) ** 3
    return np.column_stack([values, cubes @ linear_tails(knots)])
