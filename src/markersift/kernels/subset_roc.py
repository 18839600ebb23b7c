"""The ROC curve of a subset's scores: a coarse bound, a close one, and its exact figures.

The positive rows come first. Q is (1 - TPR)^2 + FPR^2.
"""

import math

import numpy as np

from markersift.core.arrays import Floats, Singles
from markersift.kernels.jit import helper
from markersift.kernels.lane_fits import Batch
from markersift.kernels.simd import (
    LANES,
    Vector,
    absolute,
    clear_last_bit,
    element,
    load,
    set_element,
    set_last_bit,
    splat,
    store,
    where,
)

TIE = 1e-12  # figures that differ by no more than this are equal
_BINNED_RANGE = 7.0  # mean absolute deviations, around the mean score


@helper
def binned_bounds(batch: Batch, n_positive: int, offset: Vector) -> tuple[Vector, Vector]:
    """Return each lane's greatest possible AUC and least possible Q, without sorting.

    The scores are counted into bins, after adding ``offset`` to those of the positive rows. Within
    a bin, the positive rows are taken to score highest.
    """
    margins = batch.margins
    keys = batch.keys
    counts = batch.counts
    n = len(keys)
    n_bins = counts.shape[1]
    mean = load(batch.coef, 0)  # since the columns are centred
    deviations = splat(1e-20)
    for i in range(n):
        margin = load(margins, i)
        score = (margin + offset if i < n_positive else 0.0 - margin) - mean
        store(keys, i, score)
        deviations = deviations + absolute(score)
    per_unit = (n * n_bins / _BINNED_RANGE) / deviations
    for i in range(n):  # a score that is not a number gets the first bin
        store(keys, i, min(max(load(keys, i) * per_unit + 0.5 * n_bins, 0.0), n_bins - 1.0))
    for b in range(n_bins):
        store(counts, (0, b), splat(0.0))
        store(counts, (1, b), splat(0.0))
    for i in range(n):
        own = counts[int(i >= n_positive)]
        for lane in range(LANES):
            own[np.uint32(np.int32(keys[i, lane])), lane] += np.float32(1.0)

    auc = false_negative_rate = true_negative_rate = splat(0.0)
    least_q = splat(1.0)
    for b in range(n_bins):
        positives = load(counts, (0, b)) * (1.0 / n_positive)
        true_negative_rate = true_negative_rate + load(counts, (1, b)) * (1.0 / (n - n_positive))
        auc = auc + positives * true_negative_rate
        false_positive_rate = 1.0 - true_negative_rate
        q = false_negative_rate * false_negative_rate + false_positive_rate * false_positive_rate
        least_q = min(least_q, q)
        false_negative_rate = false_negative_rate + positives
    return auc, least_q


@helper
def _sort(keys: Floats | Singles) -> None:
    """Sort numbers, or each lane of vectors, in place by Batcher's merge exchange.

    Its comparisons do not depend on the data, so all lanes sort together.
    """
    n = len(keys)
    top = 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q = top
        offset = 0
        distance = p
        while distance:
            # The k-th index whose bit p is clear is k + (k & -p).
            k = 0
            i = offset
            while i + distance < n:
                low = element(keys, i)
                high = element(keys, i + distance)
                set_element(keys, i, min(low, high))
                set_element(keys, i + distance, max(low, high))
                k += 1
                i = k + (k & -p) + offset
            distance = q - p
            offset = p
            q >>= 1
        p >>= 1


@helper
def roc_statistics(batch: Batch, n_positive: int, offset: Vector) -> tuple[Vector, Vector, Vector]:
    """Summarise each lane's ROC curve, after adding ``offset`` to the scores of the positive rows.

    Returns the number of concordant positive-negative pairs (a tie is half of one), the number of
    tied pairs, and the least Q = (1 - TPR)^2 + FPR^2 along the curve.
    """
    margins = batch.margins
    keys = batch.keys
    n = len(keys)
    # Each score carries its label through the sort in its last bit. The 1e-20 keeps a score
    # of zero from turning into a subnormal number, which is slow.
    for i in range(n_positive):
        store(keys, i, set_last_bit(load(margins, i) + offset + 1e-20))
    for i in range(n_positive, n):
        store(keys, i, clear_last_bit(1e-20 - load(margins, i)))
    _sort(keys)
    wins = ties = negatives = positives = tied_negatives = tied_positives = splat(0.0)
    least_q = splat(1.0)
    previous = splat(-3e38)
    for i in range(n):
        key = load(keys, i)
        score = clear_last_bit(key)
        negative = key == score
        same = score == previous
        tied_negatives = tied_negatives * same + negative
        tied_positives = tied_positives * same + (1.0 - negative)
        ties = ties + where(negative, tied_positives, tied_negatives)
        negatives = negatives + negative
        positives = positives + (1.0 - negative)
        wins = wins + where(negative, 0.0, negatives - tied_negatives)
        false_negative_rate = (positives - tied_positives) * (1.0 / n_positive)
        false_positive_rate = 1.0 - negatives * (1.0 / (n - n_positive))
        q = false_negative_rate * false_negative_rate + false_positive_rate * false_positive_rate
        least_q = min(least_q, q)
        previous = score
    return wins + ties * 0.5, ties, least_q


@helper
def auc_and_q(scores: Floats, n_positive: int) -> tuple[float, float]:
    """Return the AUC, and Q at the threshold with the largest Youden index, TPR - FPR.

    Of several such thresholds, the one with the least Q counts. Each class's scores get sorted.
    """
    n_negative = len(scores) - n_positive
    _sort(scores[:n_positive])
    _sort(scores[n_positive:])
    positives = negatives = 0  # below the threshold
    tied_positives = tied_negatives = 0
    wins = 0.0
    best_youden = previous = -math.inf
    best_q = 1.0
    for rank in range(len(scores)):
        next_positive = scores[positives] if positives < n_positive else math.inf
        next_negative = scores[n_positive + negatives] if negatives < n_negative else math.inf
        score = min(next_positive, next_negative)
        if score - previous > TIE and rank > 0:
            wins += tied_positives * (negatives - 0.5 * tied_negatives)
            tied_positives = tied_negatives = 0
            youden = negatives * n_positive - positives * n_negative
            q = (positives / n_positive) ** 2 + ((n_negative - negatives) / n_negative) ** 2
            if youden > best_youden or (youden == best_youden and q < best_q):
                best_youden = youden
                best_q = q
        is_positive = next_positive < next_negative
        positives += is_positive
        tied_positives += is_positive
        negatives += not is_positive
        tied_negatives += not is_positive
        previous = score
    wins += tied_positives * (negatives - 0.5 * tied_negatives)
    return wins / (n_positive * n_negative), best_q
