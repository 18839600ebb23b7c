"""The leave-one-out error of k nearest neighbours, for many weightings of the columns."""

import math
from typing import NamedTuple

import numpy as np

from markersift.arrays import Bools, Floats, Ints
from markersift.kernels.jit import helper, inlined, kernel
from markersift.kernels.simd import LANES, load, maximum, minimum, splat_double, store, vectors

TIE = 1e-9  # squared distances of standardised columns within this are equal
_FAR = 1e300


class Sample(NamedTuple):
    z: Floats  # (columns, rows), standardised
    y: Ints
    groups: Ints  # a row's neighbours are sought outside its group
    partners: Ints  # the group of a synthetic row's second parent; for a real row, its own
    costs: Floats  # of misclassifying each row; they sum to 1
    covariance: Floats  # of z, for Mahalanobis's distance; empty for Euclid's
    k: int
    n_classes: int


@helper
def _coordinates(sample: Sample, weights: Floats, out: Floats) -> int:
    """The weighted columns in use, whitened if there is a covariance. Returns their number."""
    used, n = np.flatnonzero(weights), len(sample.y)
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


@inlined
def _credit(y: Ints, distances: Floats, votes: Floats, reach: float, row: int, lane: int) -> float:
    """1 if the row's own class wins. Tied classes compare summed distances, and then share it."""
    own, n_tied = y[row], 0
    for c in range(len(votes)):
        if votes[c, lane] > votes[own, lane]:
            return 0.0
        n_tied += votes[c, lane] == votes[own, lane]
    if n_tied == 1:
        return 1.0
    sums = np.zeros(len(votes))
    for j in range(len(distances)):
        if distances[j, lane] < reach:
            sums[y[j]] += math.sqrt(distances[j, lane])
    n_tied = 0
    for c in range(len(votes)):
        if votes[c, lane] == votes[own, lane]:
            if sums[c] < sums[own] - TIE:
                return 0.0
            n_tied += sums[c] <= sums[own] + TIE
    return 1.0 / n_tied


def errors(sample: Sample, weights: Floats, kept: Bools) -> Floats:
    """For each row of ``weights`` (columns) and of ``kept`` (the rows that may be neighbours).

    Every row that ties with the k-th neighbour votes, so the order of the rows never matters.
    """
    n, n_vectors = len(sample.y), -(-len(sample.y) // LANES)
    points, groups = vectors(len(sample.z), n_vectors, dtype=float), vectors(n_vectors, dtype=float)
    groups.reshape(-1)[:n] = sample.groups
    work = (vectors(size, dtype=float) for size in (n, sample.k, sample.n_classes))
    return _errors(sample, weights, kept, points, points.reshape(len(points), -1), groups, *work)


@kernel
def _errors(
    sample: Sample,
    weights: Floats,
    kept: Bools,
    points: Floats,
    flat: Floats,
    groups: Floats,
    distances: Floats,
    nearest: Floats,
    votes: Floats,
) -> Floats:
    """Each lane is a row whose neighbours are sought, so nothing is rows by rows."""
    y, group_of, n, k = sample.y, sample.groups, len(sample.y), sample.k
    partner_of, result = sample.partners, np.zeros(len(weights))
    for one in range(len(weights)):
        d = _coordinates(sample, weights[one], flat)
        for v in range(len(groups)):
            for place in range(k):
                store(nearest, place, splat_double(_FAR))
            for label in range(len(votes)):
                store(votes, label, splat_double(0.0))
            for j in range(n):
                if not kept[one, j]:
                    store(distances, j, splat_double(_FAR))
                    continue
                own = load(groups, v)
                squares = maximum(own == group_of[j], own == partner_of[j]) * _FAR
                for a in range(d):
                    gap = load(points, (a, v)) - flat[a, j]
                    squares = squares + gap * gap
                store(distances, j, squares)
                for place in range(k):  # insertion into each lane's sorted list
                    held = load(nearest, place)
                    store(nearest, place, minimum(held, squares))
                    squares = maximum(held, squares)
            reach = minimum(load(nearest, k - 1) + TIE, 0.5 * _FAR)
            store(nearest, k - 1, reach)
            for j in range(n):
                store(votes, y[j], load(votes, y[j]) + (load(distances, j) < reach))
            for lane in range(min(LANES, n - v * LANES)):
                row = v * LANES + lane
                credit = _credit(y, distances, votes, nearest[k - 1, lane], row, lane)
                result[one] += sample.costs[row] * (1.0 - credit)
    return result
