"""ROC analysis. A higher score always speaks for the positive class, and ties count half."""

from itertools import permutations

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints

Z_95 = 1.959963984540054  # the 97.5th percentile of the standard normal distribution


def _counts_up_to(
    positive: Bools, scores: Floats, tie: float = 0.0
) -> tuple[Floats, Floats, Ints, Floats]:
    """Count the positives and the negatives at or below each distinct score, in rising order.

    Also returns the index at which each run of equal scores ends among the sorted scores, and the
    sorted scores. Neighbours that differ by no more than ``tie`` are equal.
    """
    order = scores.argsort()
    ordered = scores[order]
    is_end = np.ones(len(scores), bool)
    np.greater(ordered[1:] - ordered[:-1], tie, out=is_end[:-1])
    (ends,) = is_end.nonzero()
    positives = positive[order].cumsum(dtype=float)[ends]
    return positives, ends + 1 - positives, ends, ordered


def auc(positive: Bools, scores: Floats, weights: Floats | Bools | None = None) -> Floats:
    """Return the AUC, which is NaN where a class is absent.

    ``weights`` (..., rows) may be row weights or masks, and gives one AUC for each set of them.
    """
    negatives = np.flatnonzero(~positive)
    negatives = negatives[scores[negatives].argsort()]
    positives = np.flatnonzero(positive)
    positives = positives[scores[positives].argsort()]  # which makes the searches quick
    n_below = scores[negatives].searchsorted(scores[positives], "left")
    n_below_or_tied = scores[negatives].searchsorted(scores[positives], "right")
    if weights is None:
        weights = np.ones(len(scores), bool)
    # cumulative[..., k] is the weight of the k negatives with the lowest scores.
    dtype = np.int32 if weights.dtype == bool else float
    cumulative = np.zeros((*weights.shape[:-1], len(negatives) + 1), dtype)
    np.cumsum(weights.take(negatives, -1), axis=-1, out=cumulative[..., 1:])
    positive_weights = weights.take(positives, -1)
    twice_outscored = cumulative.take(n_below, -1) + cumulative.take(n_below_or_tied, -1)
    concordant = (twice_outscored * positive_weights).sum(axis=-1, dtype=float) / 2
    with np.errstate(invalid="ignore"):
        return concordant / (positive_weights.sum(axis=-1, dtype=float) * cumulative[..., -1])


def class_auc(y: Ints, probabilities: Floats, weights: Floats | Bools | None = None) -> Floats:
    """Return the AUC of class 1 against 0 or, with more classes, its mean over pairs of classes.

    The mean is Hand and Till's. ``probabilities`` is (rows, classes); ``weights`` is as in ``auc``.
    """
    if probabilities.shape[1] == 2:
        return auc(y == 1, probabilities[:, 1], weights)
    aucs = []
    for label, other_label in permutations(range(probabilities.shape[1]), 2):
        rows = (y == label) | (y == other_label)
        pair_weights = None if weights is None else weights[..., rows]
        aucs.append(auc(y[rows] == label, probabilities[rows, label], pair_weights))
    return np.mean(aucs, axis=0)


def best_threshold(positive: Bools, risks: Floats) -> float:
    """Return the midpoint of adjacent risks with the largest Youden index, TPR - FPR.

    Positive means above the threshold. Ties go to the lower Q = (1 - TPR)^2 + FPR^2, then to the
    threshold nearer 0.5.
    """
    false_negatives, true_negatives, ends, ordered = _counts_up_to(positive, risks, tie=1e-12)
    if len(ends) == 1:
        return 0.5
    # Both rates are scaled to whole numbers, so that ties are exact.
    scaled_fnr = false_negatives[:-1] * true_negatives[-1]
    scaled_fpr = (true_negatives[-1] - true_negatives[:-1]) * false_negatives[-1]
    errors = scaled_fnr + scaled_fpr
    (best,) = (errors == errors.min()).nonzero()
    thresholds = (ordered[ends[best]] + ordered[ends[best] + 1]) / 2
    # Where the sum of the two error rates ties, Q is lower when they are closer to each other.
    imbalance = abs(scaled_fnr[best] - scaled_fpr[best])
    return float(thresholds[np.lexsort((abs(thresholds - 0.5), imbalance))[0]])


def required_threshold(
    positive: Bools, risks: Floats, sensitivity: float | None, specificity: float | None
) -> float:
    """Return a threshold that gives new patients at least the required sensitivity or specificity.

    Of n held-out patients, the k-th most extreme leaves on average k / (n + 1) of new ones beyond
    it. With too few for k = 1, it is the most extreme. Positive means above the threshold.
    """
    if sensitivity:
        required = sensitivity
        ordered = np.sort(risks[positive])
        margin = 1 - 1e-9
    else:
        required = specificity or 0
        ordered = np.sort(risks[~positive])[::-1]
        margin = 1 + 1e-9
    k = max(1, int((1 - required) * (len(ordered) + 1) + 1e-9))
    # The margin keeps rows that tie with this one on its side, however they are rounded.
    return float(np.clip(ordered[k - 1] * margin, 0, 1))


def sensitivity_at(positive: Bools, scores: Floats, false_positive_rates: Floats) -> Floats:
    """Return the height of the ROC curve at the given rates; at a vertical step, its top."""
    positives, negatives, _, _ = _counts_up_to(positive, -scores)
    fpr = np.concatenate([[0.0], negatives / negatives[-1]])
    tpr = np.concatenate([[0.0], positives / positives[-1]])
    return np.interp(false_positive_rates + 1e-12, fpr, tpr)


def precision_at(positive: Bools, scores: Floats, sensitivities: Floats) -> Floats:
    """Return the positive predictive value at the highest threshold with each sensitivity."""
    positives, negatives, _, _ = _counts_up_to(positive, -scores)
    index = np.searchsorted(positives, np.maximum(sensitivities * positives[-1] - 1e-9, 0.5))
    return positives[index] / (positives[index] + negatives[index])
