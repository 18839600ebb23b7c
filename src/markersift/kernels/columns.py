"""Standardisation, moments and rank sums of every column of a marker matrix."""

import math

import numpy as np
from numpy.typing import NDArray

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.jit import kernel

LEAST_VARIANCE = 1e-24  # of a standardised column. Any less is rounding error.
_CLASS_BITS = 16
_CLASS_MASK = 2**_CLASS_BITS - 1


@kernel
def standardise(
    values: Floats, rows: Ints, marker: Ints, level: Floats, fill: Floats, out: Singles
) -> tuple[Floats, Floats]:
    """Encode, impute and standardise the given rows into ``out`` (columns, padded rows).

    ``values`` is (markers, all rows). Column c is marker ``marker[c]`` with ``fill[c]`` for its
    missing values or, unless ``level[c]`` is NaN, the indicator of that level of the marker.

    Returns each column's mean and standard deviation. A constant column gets a standard deviation
    of 0, and is left as zeros.
    """
    n = len(rows)
    means = np.zeros(len(marker))
    sds = np.zeros(len(marker))
    column = np.zeros(n)
    for c in range(len(marker)):
        source = np.uint64(marker[c])
        for i in range(n):
            value = values[source, np.uint64(rows[i])]
            column[i] = fill[c] if math.isnan(value) else value
        if not math.isnan(level[c]):
            for i in range(n):
                column[i] = values[source, np.uint64(rows[i])] == level[c]
        mean = squares = 0.0
        for i in range(n):
            mean += column[i]
        mean /= n
        for i in range(n):
            squares += (column[i] - mean) ** 2
        sd = math.sqrt(squares / n)
        means[c] = mean
        if sd > 1e-12 * abs(mean):
            inverse_sd = 1.0 / sd
            sds[c] = sd
            for i in range(n):
                out[c, i] = (column[i] - mean) * inverse_sd
    return means, sds


@kernel
def standardise_within(x: Singles, columns: Ints, blocks: Ints) -> Floats:
    """Centre some standardised columns of ``x`` within blocks, in place, and rescale them.

    ``blocks`` holds a code from 0 for each row. Returns the columns' standard deviations within
    the blocks. A column that differs only between blocks gets 0, and becomes zeros.
    """
    n = len(blocks)
    sizes = np.zeros(max(blocks) + 1)
    for i in range(n):
        sizes[blocks[i]] += 1.0
    sums = np.zeros(len(sizes))
    centred = np.zeros(n)
    sds = np.zeros(len(columns))
    for k, c in enumerate(columns):
        sums[:] = 0.0
        for i in range(n):
            sums[np.uint64(blocks[i])] += x[c, i]
        squares = 0.0
        for i in range(n):
            block = np.uint64(blocks[i])
            centred[i] = x[c, i] - sums[block] / sizes[block]
            squares += centred[i] ** 2
        sd = math.sqrt(squares / n)
        inverse_sd = 0.0
        if sd > 1e-6:
            sds[k] = sd
            inverse_sd = 1.0 / sd
        for i in range(n):
            x[c, i] = centred[i] * inverse_sd
    return sds


@kernel
def moments(x: Singles, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weighted mean and variance of each column of ``x`` (columns, padded rows).

    ``weights`` is (rows,) and sums to 1. A variance that is only rounding error is returned as 0.
    """
    means = np.zeros(len(x))
    variances = np.zeros(len(x))
    for c in range(len(x)):
        mean = variance = 0.0
        for i in range(len(weights)):
            mean += weights[i] * x[c, i]
        for i in range(len(weights)):
            variance += weights[i] * (x[c, i] - mean) ** 2
        means[c] = mean
        variances[c] = variance if variance > LEAST_VARIANCE else 0.0
    return means, variances


@kernel
def rank_keys(x: NDArray[np.int32], y: Ints) -> Ints:
    """Return integers (columns, rows) that sort as the values do, and end in each row's class.

    ``x`` (columns, padded rows) holds the bits of single-precision values. Sorting these keys is
    several times as quick as finding the order that sorts the values.
    """
    keys = np.empty((len(x), len(y)), np.int64)
    for c in range(len(x)):
        for i in range(len(y)):
            magnitude = np.int64(x[c, i] & 0x7FFFFFFF)
            keys[c, i] = ((-magnitude if x[c, i] < 0 else magnitude) << _CLASS_BITS) + y[i]
    return keys


@kernel
def rank_sums(keys: Ints, n_classes: int) -> tuple[Floats, Floats]:
    """Return the sums of mid-ranks (columns, classes), and each column's correction for ties.

    ``keys`` are those of ``rank_keys``, sorted within each column. The correction is the sum of
    t^3 - t over runs of t equal values.
    """
    n_columns, n = keys.shape
    sums = np.zeros((n_columns, n_classes))
    ties = np.zeros(n_columns)
    ranks = np.zeros(n)
    for c in range(n_columns):
        first = 0
        for i in range(n):
            ranks[i] = i + 1.0
        for last in range(n):
            if last + 1 < n and keys[c, last + 1] >> _CLASS_BITS == keys[c, last] >> _CLASS_BITS:
                continue
            if last > first:
                for i in range(first, last + 1):
                    ranks[i] = 0.5 * (first + last) + 1.0
                n_tied = last + 1.0 - first
                ties[c] += n_tied**3 - n_tied
            first = last + 1
        for k in range(n_classes):
            total = 0.0
            for i in range(n):
                total += ranks[i] if keys[c, i] & _CLASS_MASK == k else 0.0
            sums[c, k] = total
    return sums, ties
