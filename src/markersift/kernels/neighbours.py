"""The leave-one-out error of k nearest neighbours, for many weightings of the columns."""

import math
from typing import NamedTuple

import numpy as np

from markersift.arrays import Bools, Floats, Ints
from markersift.kernels.jit import helper, kernel

TIE = 1e-9  # squared distances of standardised columns within this are equal
_BLOCK = 128  # rows whose neighbours are found together, so that nothing is rows by rows
_FAR = 1e300


class Sample(NamedTuple):
    z: Floats  # (columns, rows), standardised
    y: Ints
    groups: Ints  # a row's neighbours are sought outside its group
    costs: Floats  # of misclassifying each row; they sum to 1
    covariance: Floats  # of z, for Mahalanobis's distance; empty for Euclid's
    k: int
    n_classes: int


@helper
def _coordinates(sample: Sample, weights: Floats, out: Floats) -> int:
    """The weighted columns in use, whitened if there is a covariance. Returns their number."""
    used, n = np.flatnonzero(weights), out.shape[1]
    factor = np.zeros((len(used), len(used) if len(sample.covariance) else 0))
    for a in range(len(used)):
        for i in range(n):
            out[a, i] = weights[used[a]] * sample.z[used[a], i]
        for b in range(a + 1 if len(sample.covariance) else 0):  # a row of Cholesky's factor
            value = sample.covariance[used[a], used[b]]
            for c in range(b):
                value -= factor[a, c] * factor[b, c]
            factor[a, b] = value / factor[b, b] if b < a else math.sqrt(value)
            for i in range(n):
                out[a, i] = (
                    out[a, i] - factor[a, b] * out[b, i] if b < a else out[a, i] / factor[a, a]
                )
    return len(used)


@helper
def _credit(
    sample: Sample, distances: Floats, votes: Floats, reach: Floats, row: int, i: int
) -> float:
    """1 if the row's own class wins. Tied classes compare summed distances, and then share it."""
    own, most, n_tied = sample.y[row], 0.0, 0
    for c in range(sample.n_classes):
        most = max(most, votes[c, i])
    if votes[own, i] < most:
        return 0.0
    for c in range(sample.n_classes):
        n_tied += votes[c, i] == most
    if n_tied == 1 or most == 0.0:
        return 1.0 / n_tied
    sums = np.zeros(sample.n_classes)
    for j in range(len(distances)):
        if distances[j, i] <= reach[i]:
            sums[sample.y[j]] += math.sqrt(distances[j, i])
    n_tied = 0
    for c in range(sample.n_classes):
        if votes[c, i] == most:
            if sums[c] < sums[own] - TIE:
                return 0.0
            n_tied += sums[c] <= sums[own] + TIE
    return 1.0 / n_tied


@kernel
def errors(sample: Sample, weights: Floats, kept: Bools) -> Floats:
    """For each row of ``weights`` (columns) and of ``kept`` (the rows that may be neighbours).

    Every row that ties with the k-th neighbour votes, so the order of the rows never matters.
    """
    n, k, groups = len(sample.y), sample.k, sample.groups
    result, points = np.zeros(len(weights)), np.zeros(sample.z.shape)
    distances, nearest = np.zeros((n, _BLOCK)), np.zeros((k, _BLOCK))
    votes, carried = np.zeros((sample.n_classes, _BLOCK)), np.zeros(_BLOCK)
    for one in range(len(weights)):
        d = _coordinates(sample, weights[one], points)
        for first in range(0, n, _BLOCK):
            count, start = np.uint64(min(_BLOCK, n - first)), np.uint64(first)
            nearest[:] = _FAR
            votes[:] = 0.0
            for j in range(n):
                group = groups[j]
                for i in range(count):
                    carried[i] = 0.0 if kept[one, j] and groups[start + i] != group else _FAR
                for a in range(d if kept[one, j] else 0):
                    other = points[a, j]
                    for i in range(count):
                        carried[i] += (points[a, start + i] - other) ** 2
                for i in range(count):
                    distances[j, i] = carried[i]
                for place in range(k if kept[one, j] else 0):  # insertion into each sorted list
                    for i in range(count):
                        held, new = nearest[place, i], carried[i]
                        nearest[place, i] = new if new < held else held
                        carried[i] = held if new < held else new
            for i in range(count):
                carried[i] = min(nearest[k - 1, i] + TIE, 0.5 * _FAR)
            for j in range(n):
                label = sample.y[j]
                for i in range(count):
                    votes[label, i] += distances[j, i] <= carried[i]
            for place in range(min(_BLOCK, n - first)):
                credit = _credit(sample, distances, votes, carried, first + place, place)
                result[one] += sample.costs[first + place] * (1.0 - credit)
    return result
