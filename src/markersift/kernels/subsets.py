"""Score a run of marker subsets, and keep the best in a list of fixed length.

Each subset is fitted in float32, sixteen at a time, which gives a bound on how good it can be.
Only a subset whose bound could put it on the list is fitted again in float64, and only those
figures are ranked. The list is therefore that of a plain float64 enumeration.
"""

from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.jit import helper, kernel
from markersift.kernels.lane_fits import Batch, fit, new_batch, roc, solve
from markersift.kernels.logistic import ridge_fit
from markersift.kernels.simd import LANES, load, maximum, splat, store, total, vectors

RIDGE = 1e-4
TIE = 1e-12


class Pair(NamedTuple):
    """The rows of two classes, positives first."""

    x: Floats  # (columns, rows), standardised
    y: Floats
    starts: Ints  # marker m owns the columns from starts[m] up to starts[m + 1]
    signed: Singles  # x with the negative rows negated, then a column of zeros for unused slots
    gram: Singles  # of the columns of `signed`, with those of negative rows as in x
    contrast: Singles  # each column's sum over the positive rows


class Leaders(NamedTuple):
    """The best subsets so far, best first. An empty place has infinite loss."""

    markers: Ints  # (places, largest size), padded with -1
    scores: Floats  # (places, 5): loss, size and deviance, which rank them, then AUC and Q


def new_pair(x: Floats, n_positive: int, starts: Ints) -> Pair:
    y = (np.arange(x.shape[1]) < n_positive).astype(np.float64)
    padded = np.vstack([x, np.zeros(len(y))])
    singles = (padded * (2 * y - 1), padded @ padded.T, padded @ y)
    return Pair(x, y, starts, *(array.astype(np.float32) for array in singles))


def new_leaders(places: int, largest_size: int) -> Leaders:
    return Leaders(np.full((places, largest_size), -1), np.full((places, 5), np.inf))


def scan(
    pair: Pair, first: Ints, count: int, by_q: bool, leaders: Leaders, histogram: Ints
) -> None:
    """Offer ``count`` subsets to ``leaders``, in lexicographic order from ``first``.

    Their AUCs are counted into ``histogram`` (even steps from 0 to 1), unless it is empty.
    """
    n_slots = 1 + int(np.sort(np.diff(pair.starts))[-len(first) :].sum())
    batch = new_batch(len(pair.y), n_slots)
    batch.z[0, : len(pair.y)] = (2 * pair.y - 1)[:, None]
    columns = np.full((n_slots, LANES), len(pair.x))
    subsets = np.zeros((LANES, len(first)), np.int64)
    _scan(pair, batch, first.copy(), count, by_q, leaders, histogram, subsets, columns, vectors(4))


@helper
def _advance(subset: Ints, n_markers: int) -> None:
    size = len(subset)
    place = size - 1
    while place > 0 and subset[place] == n_markers - size + place:
        place -= 1
    subset[place] += 1
    for later in range(place + 1, size):
        subset[later] = subset[later - 1] + 1


@helper
def _gather(pair: Pair, z: Singles, subsets: Ints, columns: Ints) -> int:
    """Put each lane's columns into its slots, where they changed. Returns the slots in use."""
    starts, signed = pair.starts, pair.signed
    d = 1
    for lane in range(LANES):
        place, column = 0, starts[subsets[lane, 0]]
        for slot in range(1, len(columns)):
            if columns[slot, lane] != column:
                columns[slot, lane] = column
                for i in range(signed.shape[1]):
                    z[slot, i, lane] = signed[np.uint64(column), i]
            if place < subsets.shape[1]:
                d = max(d, slot + 1)
                column += 1
                if column == starts[subsets[lane, place] + 1]:
                    place += 1
                    column = starts[subsets[lane, place] if place < subsets.shape[1] else -1]
    return d


@helper
def _start(pair: Pair, batch: Batch, columns: Ints, d: int, n_positive: int) -> None:
    """Start from the linear discriminant, which is close and needs no pass over the rows."""
    hessian, step, coef = batch.hessian, batch.step, batch.coef
    for a in range(d - 1):
        for lane in range(LANES):
            column = np.uint64(columns[a + 1, lane])
            step[a, lane] = pair.contrast[column]
            for b in range(a + 1):
                hessian[a, b, lane] = pair.gram[column, np.uint64(columns[b + 1, lane])]
        store(hessian, (a, a), load(hessian, (a, a)) * 1.001 + RIDGE)
    explained, _ = solve(hessian, step, d - 1)
    n = len(pair.y)
    share = n_positive / n
    variance = maximum(share * (1 - share) - explained / n, 0.1 * share * (1 - share))
    for a in range(d - 1):
        store(coef, a + 1, load(step, a) / variance)
    midpoint = explained * (0.5 / n_positive - 0.5 / (n - n_positive))
    store(coef, 0, np.log(share / (1 - share)) - midpoint / variance)


@helper
def _auc_and_q(scores: Floats, n_positive: int) -> tuple[float, float]:
    """The AUC, and Q at the cut with the largest TPR - FPR (of those, the one with least Q)."""
    n_negative = len(scores) - n_positive
    order = np.argsort(scores)
    positives = negatives = tied_positives = tied_negatives = 0
    wins, best_gain, best_q = 0.0, -np.inf, 1.0
    for rank in range(len(order)):
        if order[rank] < n_positive:
            tied_positives += 1
        else:
            tied_negatives += 1
        last = rank == len(order) - 1
        if last or scores[order[rank + 1]] - scores[order[rank]] > TIE:
            wins += tied_positives * (negatives + 0.5 * tied_negatives)
            positives += tied_positives
            negatives += tied_negatives
            tied_positives = tied_negatives = 0
            gain = negatives * n_positive - positives * n_negative
            q = (positives / n_positive) ** 2 + ((n_negative - negatives) / n_negative) ** 2
            if not last and (gain > best_gain or (gain == best_gain and q < best_q)):
                best_gain, best_q = gain, q
    return wins / (n_positive * n_negative), best_q


@helper
def _beats(loss: float, size: float, deviance: float, scores: Floats, place: int) -> bool:
    """A full tie goes to the holder, which came earlier in lexicographic order."""
    if abs(loss - scores[place, 0]) > TIE:
        return loss < scores[place, 0]
    if size != scores[place, 1]:
        return size < scores[place, 1]
    return deviance < scores[place, 2] - TIE * max(1.0, scores[place, 2])


@kernel
def offer(
    leaders: Leaders, subset: Ints, loss: float, deviance: float, auc: float, q: float
) -> None:
    """Put a subset in its place on the list, if it has one."""
    markers, scores = leaders
    size = float(len(subset))
    place = len(scores)
    while place > 0 and _beats(loss, size, deviance, scores, place - 1):
        place -= 1
    if place == len(scores):
        return
    for later in range(len(scores) - 1, place, -1):
        for k in range(scores.shape[1]):
            scores[later, k] = scores[later - 1, k]
        for k in range(markers.shape[1]):
            markers[later, k] = markers[later - 1, k]
    for k, value in enumerate((loss, size, deviance, auc, q)):
        scores[place, k] = value
    for k in range(markers.shape[1]):
        markers[place, k] = subset[k] if k < len(subset) else -1


@helper
def _refit(pair: Pair, subset: Ints, n_positive: int, by_q: bool, leaders: Leaders) -> float:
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
    auc, q = _auc_and_q(scores, n_positive)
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
    n_positive = 0
    for label in pair.y:
        n_positive += int(label)
    n_pairs = n_positive * (len(pair.y) - n_positive)
    rounding = 0.0 if n_pairs < 2**23 else 1e-4 * n_pairs  # float32 counts halves up to there
    last = len(leaders.scores) - 1
    for done in range(0, count, LANES):
        used = min(LANES, count - done)
        for lane in range(LANES):
            for place in range(len(subset)):
                subsets[lane, place] = subset[place]
            if done + lane + 1 < count:
                _advance(subset, len(pair.starts) - 1)
        d = _gather(pair, batch.z, subsets, columns)
        _start(pair, batch, columns, d, n_positive)
        close, error, least_deviance = fit(batch, d, RIDGE)
        most_wins, _, least_q = roc(batch, n_positive, error)

        bar = leaders.scores[last, 0] + 1e-4
        hopeful = least_q < bar if by_q else (1.0 - bar) * n_pairs < most_wins
        if len(histogram) == 0 and total(maximum(hopeful, 1.0 - close)) == 0.0:
            continue
        # The bound counted identical rows as wins, yet they tie under any coefficients. One
        # pair is left to spare, for two different rows whose float32 scores happen to be equal.
        wins, ties, _ = roc(batch, n_positive, splat(0.0))
        store(lanes, 0, least_q if by_q else most_wins - maximum(ties * 0.5 - 1.0, 0.0))
        store(lanes, 1, least_deviance)
        store(lanes, 2, close)
        store(lanes, 3, wins)
        for lane in range(used):
            bound, auc = float(lanes[0, lane]), float(lanes[3, lane]) / n_pairs
            loss = max(0.0, bound - 1e-6 if by_q else 1.0 - (bound + rounding) / n_pairs)
            size, deviance = float(len(subset)), float(lanes[1, lane])
            if not lanes[2, lane] or _beats(loss, size, deviance, leaders.scores, last):
                auc = _refit(pair, subsets[lane], n_positive, by_q, leaders)
            if len(histogram):
                histogram[int(min(auc, 1.0) * (len(histogram) - 1) + 0.5)] += 1
