"""The leave-one-out error of k nearest neighbours, for many weightings of the columns."""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.jit import allocating, kernel
from markersift.kernels.simd import LANES, load, splat_double, store, vectors

TIE = 1e-9  # squared distances of standardised columns within this are equal
_FAR = 1e300


class Sample(NamedTuple):
    """The training rows of a k-nearest-neighbour classifier, and its settings."""

    z: Floats  # (columns, rows), standardised
    y: Ints  # (rows,): class codes
    groups: Ints  # a row's neighbours are sought outside its group
    partners: Ints  # the group of a synthetic row's second parent; for a real row, its own
    costs: Floats  # the cost of misclassifying each row; they sum to 1
    covariance: Floats  # of z, for the Mahalanobis distance; empty for the Euclidean
    k: int  # the number of neighbours
    n_classes: int


@allocating
def _coordinates(sample: Sample, weights: Floats, out: Floats) -> int:
    """Write the columns of nonzero weight to ``out``, and return their number.

    They are weighted, and whitened if the sample has a covariance.
    """
    used = np.flatnonzero(weights)
    n = len(sample.y)
    whiten = len(sample.covariance) > 0
    factor = np.zeros((len(used), len(used) if whiten else 0))
    for a in range(len(used)):
        for i in range(n):
            out[a, i] = weights[used[a]] * sample.z[used[a], i]
        if not whiten:
            continue
        for b in range(a + 1):  # a row of the Cholesky factor, and forward substitution with it
            value = sample.covariance[used[a], used[b]]
            for c in range(b):
                value -= factor[a, c] * factor[b, c]
            factor[a, b] = value / factor[b, b] if b < a else math.sqrt(value)
            for i in range(n):
                out[a, i] = (
                    out[a, i] - factor[a, b] * out[b, i] if b < a else out[a, i] / factor[a, a]
                )
    return len(used)


@allocating
def _tie_credit(
    y: Ints, distances: Floats, votes: Floats, radius: float, row: int, lane: int
) -> float:
    """Return the fraction of a row that counts as correct when its class ties in the vote.

    The tied class with the least summed distance wins. Classes that still tie share the row.
    """
    true_class = y[row]
    sums = np.zeros(len(votes))
    for j in range(len(y)):
        if distances[j, lane] < radius:
            sums[y[j]] += math.sqrt(distances[j, lane])
    n_tied = 0
    for c in range(len(votes)):
        if votes[c, lane] == votes[true_class, lane]:
            if sums[c] < sums[true_class] - TIE:
                return 0.0
            n_tied += sums[c] <= sums[true_class] + TIE
    return 1.0 / n_tied


def errors(sample: Sample, weights: Floats, kept: Bools) -> Floats:
    """Return the leave-one-out misclassification cost under each weighting of the columns.

    ``weights`` is (weightings, columns). ``kept`` (weightings, rows) marks the rows that may be
    neighbours. Every row that ties with the k-th neighbour votes, so the order of the rows never
    matters.
    """
    n = len(sample.y)
    points = vectors(len(sample.z), math.ceil(n / LANES), dtype=float)
    # Sorted by group, the rows that belong to one group or were made from it form one run.
    keys = np.append(sample.groups, sample.partners)
    order = np.argsort(keys, kind="stable")
    spans = np.array([np.searchsorted(keys[order], sample.groups + end) for end in (0, 1)])
    return _errors(
        sample=sample,
        weights=weights,
        kept=kept,
        related=order % n,
        spans=spans,
        points=points,
        flat=points.reshape(len(points), -1),
        distances=vectors(n + n % 2, dtype=float),
        nearest=vectors(sample.k, dtype=float),
        votes=vectors(sample.n_classes, dtype=float),
    )


@kernel
def _errors(
    sample: Sample,
    weights: Floats,
    kept: Bools,
    related: Ints,
    spans: Ints,
    points: Floats,
    flat: Floats,
    distances: Floats,
    nearest: Floats,
    votes: Floats,
) -> Floats:
    """Compute ``errors`` for sixteen rows at a time, so that no matrix is rows by rows.

    Each lane is a row whose neighbours are sought. Row i may not have
    ``related[spans[0, i] : spans[1, i]]`` as neighbours. Candidates go two at a time, which halves
    the loads and stores. ``flat`` is the memory of ``points`` as (columns, padded rows).
    """
    y = sample.y
    costs = sample.costs
    n = len(sample.y)
    k = sample.k
    result = np.zeros(len(weights))
    for weighting in range(len(weights)):
        d = _coordinates(sample, weights[weighting], flat)
        for v in range(points.shape[1]):
            for pair in range(len(distances) // 2):
                j = np.uint64(2 * pair)
                first = second = splat_double(0.0)
                for a in range(d):
                    query = load(points, (a, v))
                    first_gap = query - flat[a, j]
                    second_gap = query - flat[a, j + np.uint64(1)]
                    first = first + first_gap * first_gap
                    second = second + second_gap * second_gap
                store(distances, 2 * pair, first)
                store(distances, 2 * pair + 1, second)
            for i in range(len(distances)):
                if i == n or not kept[weighting, i]:
                    store(distances, i, splat_double(_FAR))
            n_lanes = min(LANES, n - v * LANES)
            for lane in range(n_lanes):
                for index in range(spans[0, v * LANES + lane], spans[1, v * LANES + lane]):
                    distances[related[index], lane] = _FAR

            for rank in range(k):
                store(nearest, rank, splat_double(_FAR))
            for pair in range(len(distances) // 2):  # insertion into each lane's sorted list
                first = load(distances, 2 * pair)
                second = load(distances, 2 * pair + 1)
                for rank in range(k):
                    held = load(nearest, rank)
                    smaller = min(held, first)
                    first = max(held, first)
                    store(nearest, rank, min(smaller, second))
                    second = max(smaller, second)
            radius = min(load(nearest, k - 1) + TIE, 0.5 * _FAR)
            store(nearest, k - 1, radius)

            for label in range(len(votes)):
                store(votes, label, splat_double(0.0))
            for i in range(n):
                store(votes, y[i], load(votes, y[i]) + (load(distances, i) < radius))
            for lane in range(n_lanes):
                row = v * LANES + lane
                n_above = 0
                n_tied = 0
                for c in range(len(votes)):
                    n_above += votes[c, lane] > votes[y[row], lane]
                    n_tied += votes[c, lane] == votes[y[row], lane]
                credit = 0.0 if n_above else 1.0
                if n_tied > 1 and n_above == 0:
                    credit = _tie_credit(y, distances, votes, nearest[k - 1, lane], row, lane)
                result[weighting] += costs[row] * (1.0 - credit)
    return result
