"""Round numbers at which a marker may be cut. A value at a cut belongs to the band above it."""

import math

import numpy as np

from markersift.core.arrays import Floats
from markersift.stats.rounding import round_each_to_scale

N_WINDOWS = 10  # of equally many rows, each of which gives one cut
FEWEST_ROWS = 5  # on either side of a cut
_STEPS = (10, 5, 2)  # times a power of ten, the roundest first
_DIGITS = 12


def tidy(values: Floats) -> Floats:
    """Return numbers without the rounding error of the arithmetic that made them."""
    return round_each_to_scale(values, np.maximum(abs(values), 1e-280) * 10.0 ** (2 - _DIGITS))


def roundest(low: float, high: float, near: float) -> float:
    """Return the roundest number above ``low`` and up to ``high``: of several, the nearest."""
    largest = math.ceil(math.log10(max(abs(low), abs(high))))
    for exponent in range(largest, largest - _DIGITS, -1):
        for factor in _STEPS:
            below = math.floor(near / (factor * 10.0**exponent))
            multiples = (float(f"{k * factor}e{exponent}") for k in (below, below + 1))
            if within := [number for number in multiples if low < number <= high]:
                return min(within, key=lambda number: abs(number - near))
    return high


def candidate_cuts(values: Floats, *, at_values: bool = False) -> Floats:
    """Return rising cuts that divide the values in different ways, with enough on either side.

    A marker of few distinct values can be cut between any two. Otherwise the sorted values are
    divided into windows, and each gives its roundest number. With ``at_values``, every cut is one
    of the values, as it must be for grades and titres.
    """
    ordered = np.sort(values[~np.isnan(values)])
    distinct = np.unique(ordered)
    if len(distinct) < 2:
        return np.zeros(0)
    fewest = min(FEWEST_ROWS, max(len(ordered) // 4, 1))
    if at_values:
        cuts = distinct[1:]
    else:
        cuts = np.unique([roundest(*window) for window in _windows(ordered, distinct, fewest)])
    n_below, first = np.unique(np.searchsorted(ordered, cuts), return_index=True)
    return cuts[first[(n_below >= fewest) & (n_below <= len(ordered) - fewest)]]


def _windows(ordered: Floats, distinct: Floats, fewest: int) -> list[tuple[float, float, float]]:
    """Return the ends and the middle of each range that is to give a cut."""
    edges = distinct
    if len(distinct) > N_WINDOWS:
        ranks = np.linspace(fewest - 1, len(ordered) - fewest, N_WINDOWS + 1)
        edges = np.unique(ordered[ranks.round().astype(np.int64)])
        if edges[0] == distinct[0]:  # many lie at the lowest value, so leaving it may matter
            edges = np.union1d(edges, distinct[1])
    # A result of "<0.7" is read as 0.35. A cut between the two could not be applied to it by eye.
    limit = 2 * distinct[0]
    floor = math.nextafter(limit, 0) if 0 < limit <= distinct[1] else -math.inf
    lows = np.maximum(edges[:-1], floor).tolist()
    ends = zip(lows, edges[1:].tolist(), strict=True)
    return [(low, high, (low + high) / 2) for low, high in ends]
