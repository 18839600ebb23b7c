"""Passes over a whole marker matrix."""

import math

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.jit import kernel


@kernel
def standardise(
    values: Floats, rows: Ints, marker: Ints, level: Floats, fill: Floats, out: Singles
) -> tuple[Floats, Floats]:
    """Encode, impute and standardise the given rows into ``out`` (columns, padded rows).

    Column c is marker ``marker[c]``, or its indicator of ``level[c]`` where that is a number.
    Returns each column's mean and standard deviation. A constant one gets 0 and is left as zeros.
    """
    n = len(rows)
    mean, spread, column = np.zeros(len(marker)), np.zeros(len(marker)), np.zeros(n)
    for c in range(len(marker)):
        source = np.uint64(marker[c])
        for i in range(n):
            value = values[source, np.uint64(rows[i])]
            column[i] = fill[c] if math.isnan(value) else value
        if not math.isnan(level[c]):
            for i in range(n):
                column[i] = values[source, np.uint64(rows[i])] == level[c]
        centre = squares = 0.0
        for i in range(n):
            centre += column[i]
        centre /= n
        for i in range(n):
            squares += (column[i] - centre) ** 2
        mean[c], deviation = centre, math.sqrt(squares / n)
        if deviation > 1e-12 * abs(centre):
            spread[c], inverse = deviation, 1.0 / deviation
            for i in range(n):
                out[c, i] = (column[i] - centre) * inverse
    return mean, spread


@kernel
def moments(x: Singles, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and variance under row weights that sum to 1."""
    mean, variance = np.zeros(len(x)), np.zeros(len(x))
    for c in range(len(x)):
        centre = squares = 0.0
        for i in range(len(weights)):
            centre += weights[i] * x[c, i]
        for i in range(len(weights)):
            squares += weights[i] * (x[c, i] - centre) ** 2
        mean[c], variance[c] = centre, squares if squares > 1e-24 else 0.0
    return mean, variance


@kernel
def rank_sums(x: Singles, order: Ints, y: Ints, n_classes: int) -> tuple[Floats, Floats]:
    """Each column's sum of mid-ranks in each class, and its sum of t^3 - t over runs of t ties.

    ``order`` (columns, rows) sorts each column.
    """
    sums, ties = np.zeros((len(x), n_classes)), np.zeros(len(x))
    for c in range(len(x)):
        first = 0
        for last in range(len(y)):
            if last + 1 == len(y) or x[c, order[c, last + 1]] != x[c, order[c, last]]:
                for place in range(first, last + 1):
                    sums[c, y[order[c, place]]] += 0.5 * (first + last) + 1.0
                ties[c] += (last + 1.0 - first) ** 3 - (last + 1.0 - first)
                first = last + 1
    return sums, ties
