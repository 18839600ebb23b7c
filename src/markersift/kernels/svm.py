"""A support vector machine with a radial kernel, by sequential minimal optimisation.

This is the algorithm of LIBSVM (Fan, Chen and Lin 2005). Importing scikit-learn's takes longer
than all the machines of a study take to fit.
"""

import math

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.jit import helper, kernel

_MOST_CACHED = 20_000_000  # cells of the kernel matrix
_LEAST_CURVATURE = 1e-12  # between two equal rows
_MOST_STEPS = 10_000_000


def fit_svm(z: Floats, signs: Floats, gamma: float, tol: float = 1e-4) -> tuple[Floats, float]:
    """Return each row's coefficient and the intercept, for ``z`` (rows, columns) and C = 1.

    ``signs`` are -1 and 1. The coefficients b minimise b'Kb / 2 - signs'b, where they sum to 0
    and each lies between 0 and its sign. ``tol`` is the KKT violation that is accepted.
    """
    n_rows = len(z)
    n_slots = min(n_rows, max(2, _MOST_CACHED // n_rows))
    coef = np.zeros(n_rows)
    residuals = signs.copy()
    low = np.minimum(signs, 0)
    high = np.maximum(signs, 0)
    cache = np.empty((n_slots, n_rows))
    cached = np.full(n_slots, -1)
    _optimise(np.ascontiguousarray(z.T), gamma, low, high, tol, coef, residuals, cache, cached)
    on_margin = (low < coef) & (coef < high)
    if on_margin.any():
        return coef, float(residuals[on_margin].mean())
    return coef, float(residuals[coef < high].max() + residuals[coef > low].min()) / 2


@helper
def _slot_of(row: int, x: Floats, gamma: float, cache: Floats, cached: Ints) -> int:
    """Return where the cache holds a row of the kernel matrix, which is computed if need be."""
    slot = row % len(cached)
    if cached[slot] != row:
        cached[slot] = row
        for i in range(x.shape[1]):
            cache[slot, i] = 0.0
        for column in range(len(x)):
            for i in range(x.shape[1]):
                difference = x[column, i] - x[column, row]
                cache[slot, i] += difference * difference
        for i in range(x.shape[1]):
            cache[slot, i] = math.exp(-gamma * cache[slot, i])
    return slot


@kernel
def _optimise(
    x: Floats,
    gamma: float,
    low: Floats,
    high: Floats,
    tol: float,
    coef: Floats,
    residuals: Floats,
    cache: Floats,
    cached: Ints,
) -> None:
    """Move weight between the two rows that gain most, until no pair violates the KKT conditions.

    ``residuals`` are the signs less the scores without the intercept. They and ``coef`` are updated
    in place.
    """
    n = len(coef)
    for _ in range(_MOST_STEPS):
        rising = 0
        largest = -math.inf
        for i in range(n):
            if coef[i] < high[i] and residuals[i] > largest:
                rising = i
                largest = residuals[i]
        slot = _slot_of(rising, x, gamma, cache, cached)
        falling = 0
        violation = best_gain = step = 0.0
        for i in range(n):
            gap = largest - residuals[i]
            if coef[i] > low[i] and gap > 0.0:
                violation = max(violation, gap)
                curvature = max(2.0 - 2.0 * cache[slot, i], _LEAST_CURVATURE)
                if gap * gap > best_gain * curvature:
                    falling = i
                    step = gap / curvature
                    best_gain = gap * step
        if violation < tol:
            return
        room_above = high[rising] - coef[rising]
        room_below = coef[falling] - low[falling]
        step = min(step, min(room_above, room_below))
        coef[rising] = high[rising] if step == room_above else coef[rising] + step
        coef[falling] = low[falling] if step == room_below else coef[falling] - step
        for i in range(n):
            residuals[i] -= step * cache[slot, i]
        slot = _slot_of(falling, x, gamma, cache, cached)
        for i in range(n):
            residuals[i] += step * cache[slot, i]
