"""Score a run of marker subsets, and keep the best in a list of fixed length.

Each subset is fitted in float32, sixteen at a time, which gives a bound on how good it can be.
Only a subset whose bound could put it on the list is fitted again in float64, and only those
figures are ranked. The list is therefore that of a plain float64 enumeration.

A subset's loss is 1 - AUC or, with ``by_q``, Q = (1 - TPR)^2 + FPR^2 at its best threshold.
"""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.jit import allocating, helper, kernel
from markersift.kernels.lane_fits import Batch, fit_lanes, ldl_solve, new_batch
from markersift.kernels.logistic import ridge_fit
from markersift.kernels.reference import by_reference
from markersift.kernels.simd import LANES, gather_rows, load, splat, store, total, vectors
from markersift.kernels.subset_roc import TIE, auc_and_q, binned_bounds, roc_statistics

RIDGE = 1e-4  # the l2 penalty, which keeps a fit finite when the classes are separated

# The rows of `lanes`, through which `_scan` reads single lanes of its vectors.
_BOUND, _DEVIANCE, _CONVERGED, _WINS = range(4)


@by_reference
class Pair(NamedTuple):
    """The rows of two classes, positives first."""

    x: Floats  # (columns, rows), standardised
    y: Floats  # (rows,), 1 or 0
    starts: Ints  # marker m owns the columns from starts[m] up to starts[m + 1]
    # (columns + 1, vectors, LANES): x with the negative rows negated, then zeros for unused slots
    signed: Singles
    gram: Singles  # the inner products of the columns of x, and of that column of zeros
    contrast: Singles  # each column's sum over the positive rows


class Leaders(NamedTuple):
    """The best subsets so far, best first. An empty row has infinite loss."""

    markers: Ints  # (n_best, largest size), padded with -1
    scores: Floats  # (n_best, 5): loss, size and deviance, which rank them, then AUC and Q


def new_pair(x: Floats, n_positive: int, starts: Ints) -> Pair:
    """Prepare standardised ``x`` (columns, rows), whose first ``n_positive`` rows are positive."""
    y = (np.arange(x.shape[1]) < n_positive).astype(np.float64)
    padded = np.vstack([x, np.zeros(len(y))])
    signed = vectors(len(padded), math.ceil(len(y) / LANES))
    signed.reshape(len(padded), -1)[:, : len(y)] = padded * (2 * y - 1)
    return Pair(
        x=x,
        y=y,
        starts=starts,
        signed=signed,
        gram=(padded @ padded.T).astype(np.float32),
        contrast=(padded @ y).astype(np.float32),
    )


def new_leaders(n_best: int, largest_size: int) -> Leaders:
    """Return an empty list with room for ``n_best`` subsets."""
    return Leaders(np.full((n_best, largest_size), -1), np.full((n_best, 5), np.inf))


def scan(
    pair: Pair, first: Ints, count: int, by_q: bool, leaders: Leaders, histogram: Ints
) -> None:
    """Offer ``count`` subsets to ``leaders``, in lexicographic order from ``first``.

    Their AUCs are counted into ``histogram`` (even steps from 0 to 1), unless it is empty.
    """
    n_slots = 1 + int(np.sort(np.diff(pair.starts))[-len(first) :].sum())
    batch = new_batch(len(pair.y), n_slots)
    batch.z[0, : len(pair.y)] = (2 * pair.y - 1)[:, None]
    _scan(
        pair=pair,
        batch=batch,
        subset=first.copy(),
        count=count,
        by_q=by_q,
        leaders=leaders,
        histogram=histogram,
        subsets=np.zeros((LANES, len(first)), np.int64),
        columns=np.full((n_slots, LANES), len(pair.x)),
        lanes=vectors(4),
    )


@helper
def _advance(subset: Ints, n_markers: int) -> None:
    """Change ``subset`` in place into the next one of its size, in lexicographic order."""
    size = len(subset)
    position = size - 1
    while position > 0 and subset[position] == n_markers - size + position:
        position -= 1
    subset[position] += 1
    for later in range(position + 1, size):
        subset[later] = subset[later - 1] + 1


@helper
def _gather(pair: Pair, z: Singles, subsets: Ints, columns: Ints) -> int:
    """Put each lane's columns into its slots, where they changed. Returns the slots in use."""
    starts = pair.starts
    d = 1
    first_changed = len(columns)
    for lane in range(LANES):
        position = 0
        column = starts[subsets[lane, 0]]
        for slot in range(1, len(columns)):
            if columns[slot, lane] != column:
                columns[slot, lane] = column
                first_changed = min(first_changed, slot)
            if position < subsets.shape[1]:
                d = max(d, slot + 1)
                column += 1
                if column == starts[subsets[lane, position] + 1]:
                    position += 1
                    column = starts[subsets[lane, position] if position < subsets.shape[1] else -1]
    for slot in range(first_changed, len(columns)):
        for v in range(pair.signed.shape[1]):
            gather_rows(pair.signed, columns[slot], v, z[slot])
    return d


@helper
def _warm_start(pair: Pair, batch: Batch, columns: Ints, d: int, n_positive: int) -> None:
    """Start from the linear discriminant, which is close and needs no pass over the rows."""
    hessian = batch.hessian
    step = batch.step
    coef = batch.coef
    for a in range(d - 1):
        for lane in range(LANES):
            column = np.uint64(columns[a + 1, lane])
            step[a, lane] = pair.contrast[column]
            for b in range(a + 1):
                hessian[a, b, lane] = pair.gram[column, np.uint64(columns[b + 1, lane])]
        store(hessian, (a, a), load(hessian, (a, a)) * 1.001 + RIDGE)
    explained, _ = ldl_solve(hessian, step, d - 1)
    n = len(pair.y)
    prevalence = n_positive / n
    variance = max(
        prevalence * (1 - prevalence) - explained / n, 0.1 * prevalence * (1 - prevalence)
    )
    for a in range(d - 1):
        store(coef, a + 1, load(step, a) / variance)
    midpoint = explained * (0.5 / n_positive - 0.5 / (n - n_positive))
    store(coef, 0, math.log(prevalence / (1 - prevalence)) - midpoint / variance)


@helper
def _beats(loss: float, size: float, deviance: float, scores: Floats, rank: int) -> bool:
    """Return whether a subset with these figures outranks the leader at ``rank``.

    A full tie goes to the leader, which came earlier in lexicographic order.
    """
    if abs(loss - scores[rank, 0]) > TIE:
        return loss < scores[rank, 0]
    if size != scores[rank, 1]:
        return size < scores[rank, 1]
    return deviance < scores[rank, 2] - TIE * max(1.0, scores[rank, 2])


@kernel
def offer(
    leaders: Leaders, subset: Ints, loss: float, deviance: float, auc: float, q: float
) -> None:
    """Insert a subset into the list at its rank, if it is good enough to be on it."""
    markers, scores = leaders
    size = float(len(subset))
    rank = len(scores)
    while rank > 0 and _beats(loss, size, deviance, scores, rank - 1):
        rank -= 1
    if rank == len(scores):
        return
    for later in range(len(scores) - 1, rank, -1):
        for k in range(scores.shape[1]):
            scores[later, k] = scores[later - 1, k]
        for k in range(markers.shape[1]):
            markers[later, k] = markers[later - 1, k]
    for k, value in enumerate((loss, size, deviance, auc, q)):
        scores[rank, k] = value
    for k in range(markers.shape[1]):
        markers[rank, k] = subset[k] if k < len(subset) else -1


@allocating
def _refit(pair: Pair, subset: Ints, n_positive: int, by_q: bool, leaders: Leaders) -> float:
    """Fit a subset in float64, offer it to ``leaders``, and return its AUC."""
    d = 1
    for marker in subset:
        d += pair.starts[marker + 1] - pair.starts[marker]
    x = np.ones((d, len(pair.y)))
    slot = 1
    for marker in subset:
        for column in range(pair.starts[marker], pair.starts[marker + 1]):
            for i in range(len(pair.y)):
                x[slot, i] = pair.x[column, i]
            slot += 1
    _, scores, deviance = ridge_fit(x, pair.y, RIDGE)
    auc, q = auc_and_q(scores, n_positive)
    offer(leaders, subset, q if by_q else 1.0 - auc, deviance, auc, q)
    return auc


@kernel
def _scan(
    pair: Pair,
    batch: Batch,
    subset: Ints,
    count: int,
    by_q: bool,
    leaders: Leaders,
    histogram: Ints,
    subsets: Ints,
    columns: Ints,
    lanes: Singles,
) -> None:
    """Do the work of ``scan``, sixteen subsets at a time.

    ``subsets`` (LANES, size) and ``columns`` (slots, LANES) hold each lane's markers and columns.
    """
    n_positive = 0
    for label in pair.y:
        n_positive += int(label)
    n_pairs = n_positive * (len(pair.y) - n_positive)
    rounding = 0.0 if n_pairs < 2**23 else 1e-4 * n_pairs  # float32 counts halves up to there
    last = len(leaders.scores) - 1
    for done in range(0, count, LANES):
        used = min(LANES, count - done)
        for lane in range(LANES):
            for position in range(len(subset)):
                subsets[lane, position] = subset[position]
            if done + lane + 1 < count:
                _advance(subset, len(pair.starts) - 1)
        d = _gather(pair, batch.z, subsets, columns)
        _warm_start(pair, batch, columns, d, n_positive)
        converged, margin_error, least_deviance = fit_lanes(batch, d, RIDGE)

        loss_to_beat = leaders.scores[last, 0] + 1e-4
        if len(histogram) == 0:
            greatest_auc, least_q = binned_bounds(batch, n_positive, margin_error)
            promising = (least_q if by_q else 1.0 - greatest_auc) < loss_to_beat
            if total(max(promising, 1.0 - converged)) == 0.0:
                continue
        most_wins, _, least_q = roc_statistics(batch, n_positive, margin_error)
        promising = least_q < loss_to_beat if by_q else (1.0 - loss_to_beat) * n_pairs < most_wins
        if len(histogram) == 0 and total(max(promising, 1.0 - converged)) == 0.0:
            continue
        # The bound counted identical rows as wins, yet they tie under any coefficients. One
        # pair is left to spare, for two different rows whose float32 scores happen to be equal.
        wins, ties, _ = roc_statistics(batch, n_positive, splat(0.0))
        store(lanes, _BOUND, least_q if by_q else most_wins - max(ties * 0.5 - 1.0, 0.0))
        store(lanes, _DEVIANCE, least_deviance)
        store(lanes, _CONVERGED, converged)
        store(lanes, _WINS, wins)
        for lane in range(used):
            bound = float(lanes[_BOUND, lane])
            auc = float(lanes[_WINS, lane]) / n_pairs
            loss = max(0.0, bound - 1e-6 if by_q else 1.0 - (bound + rounding) / n_pairs)
            size = float(len(subset))
            deviance = float(lanes[_DEVIANCE, lane])
            if not lanes[_CONVERGED, lane] or _beats(loss, size, deviance, leaders.scores, last):
                auc = _refit(pair, subsets[lane], n_positive, by_q, leaders)
            if len(histogram):
                histogram[int(min(auc, 1.0) * (len(histogram) - 1) + 0.5)] += 1
