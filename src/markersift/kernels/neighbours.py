"""The leave-one-out error of k nearest neighbours, for many weightings of the columns."""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.jit import helper, kernel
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


@helper
def _tie_credit(
    y: Ints, distances: Floats, votes: Floats, reach: float, row: int, lane: int
) -> float:
    """Tied classes compare summed distances, and then share the row."""
    own, sums = y[row], np.zeros(len(votes))
    for j in range(len(y)):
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
    points = vectors(len(sample.z), n_vectors, dtype=float)
    keys = np.append(sample.groups, sample.partners)
    order = np.argsort(keys, kind="stable")
    spans = np.array([np.searchsorted(keys[order], sample.groups + end) for end in (0, 1)])
    work = (vectors(size, dtype=float) for size in (n + n % 2, sample.k, sample.n_classes))
    flat = points.reshape(len(points), -1)
    return _errors(sample, weights, kept, order % n, spans, points, flat, *work)


@kernel
def _errors(
    sample: Sample,
    weights: Floats,
    kept: Bools,
    kin: Ints,
    spans: Ints,
    points: Floats,
    flat: Floats,
    distances: Floats,
    nearest: Floats,
    votes: Floats,
) -> Floats:
    """Each lane is a row whose neighbours are sought, so nothing is rows by rows.

    Row i may not have ``kin[spans[0, i] : spans[1, i]]`` as neighbours. Candidates go two at a
    time, which halves the loads and stores.
    """
    y, costs, n, k = sample.y, sample.costs, len(sample.y), sample.k
    result = np.zeros(len(weights))
    for one in range(len(weights)):
        d = _coordinates(sample, weights[one], flat)
        for v in range(points.shape[1]):
            for half in range(len(distances) // 2):
                j = np.uint64(2 * half)
                first = second = splat_double(0.0)
                for a in range(d):
                    own = load(points, (a, v))
                    gap, other = own - flat[a, j], own - flat[a, j + np.uint64(1)]
                    first, second = first + gap * gap, second + other * other
                store(distances, 2 * half, first)
                store(distances, 2 * half + 1, second)
            for i in range(len(distances)):
                if i == n or not kept[one, i]:
                    store(distances, i, splat_double(_FAR))
            n_lanes = min(LANES, n - v * LANES)
            for lane in range(n_lanes):
                for at in range(spans[0, v * LANES + lane], spans[1, v * LANES + lane]):
                    distances[kin[at], lane] = _FAR

            for place in range(k):
                store(nearest, place, splat_double(_FAR))
            for half in range(len(distances) // 2):  # insertion into each lane's sorted list
                first, second = load(distances, 2 * half), load(distances, 2 * half + 1)
                for place in range(k):
                    held = load(nearest, place)
                    held, first = minimum(held, first), maximum(held, first)
                    store(nearest, place, minimum(held, second))
                    second = maximum(held, second)
            reach = minimum(load(nearest, k - 1) + TIE, 0.5 * _FAR)
            store(nearest, k - 1, reach)

            for label in range(len(votes)):
                store(votes, label, splat_double(0.0))
            for i in range(n):
                store(votes, y[i], load(votes, y[i]) + (load(distances, i) < reach))
            for lane in range(n_lanes):
                row, n_above, n_tied = v * LANES + lane, 0, 0
                for c in range(len(votes)):
                    n_above += votes[c, lane] > votes[y[row], lane]
                    n_tied += votes[c, lane] == votes[y[row], lane]
                credit = 0.0 if n_above else 1.0
                if n_tied > 1 and n_above == 0:
                    credit = _tie_credit(y, distances, votes, nearest[k - 1, lane], row, lane)
                result[one] += costs[row] * (1.0 - credit)
    return result
