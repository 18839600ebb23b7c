"""ROC analysis. A higher score always speaks for the positive class, and ties count half."""

from itertools import permutations

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints

Z_95 = 1.959963984540054


def _counts_up_to(
    positive: Bools, scores: Floats, tie: float = 0.0
) -> tuple[Floats, Floats, Ints, Floats]:
    """The number of positives and of negatives up to each distinct score, rising.

    Also where each run of equal scores ends among the sorted scores, and those scores.
    """
    order = np.argsort(scores)
    ordered = scores[order]
    ends = np.flatnonzero(np.append(np.diff(ordered) > tie, True))
    positives = np.cumsum(positive[order], dtype=float)[ends]
    return positives, ends + 1 - positives, ends, ordered


def auc(positive: Bools, scores: Floats, weights: Floats | Bools | None = None) -> Floats:
    """The AUC, or one for each row of ``weights``. NaN where a class is absent."""
    held = np.ones(len(scores), bool) if weights is None else weights
    negatives = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    places = [
        np.searchsorted(scores[negatives], scores[positive], side) for side in ("left", "right")
    ]
    below = np.zeros(
        (*held.shape[:-1], len(negatives) + 1), np.int32 if held.dtype == bool else float
    )
    np.cumsum(held.take(negatives, -1), axis=-1, out=below[..., 1:])
    own = held.compress(positive, -1)
    wins = ((below.take(places[0], -1) + below.take(places[1], -1)) * own).sum(
        axis=-1, dtype=float
    ) / 2
    with np.errstate(invalid="ignore"):
        return wins / (own.sum(axis=-1, dtype=float) * below[..., -1])


def class_auc(y: Ints, probabilities: Floats, weights: Floats | Bools | None = None) -> Floats:
    """The AUC of class 1 against 0 or, with more classes, its mean over pairs (Hand and Till)."""
    if probabilities.shape[1] == 2:
        return auc(y == 1, probabilities[:, 1], weights)
    values = []
    for own, other in permutations(range(probabilities.shape[1]), 2):
        rows = (y == own) | (y == other)
        held = None if weights is None else weights[..., rows]
        values.append(auc(y[rows] == own, probabilities[rows, own], held))
    return np.mean(values, axis=0)


def mean_fold_auc(y: Ints, folds: Ints, probabilities: Floats) -> float:
    """Over folds (repeats, rows). Pooling them would mix differently calibrated models."""
    aucs = [
        class_auc(y[fold == k], risks[fold == k])
        for fold, risks in zip(folds, probabilities, strict=True)
        for k in range(fold.max() + 1)
    ]
    return float(np.mean(aucs))


def best_threshold(positive: Bools, risks: Floats) -> float:
    """The midpoint of adjacent risks with the largest TPR - FPR; positive means above it.

    Ties go to the lower Q = (1 - TPR)^2 + FPR^2, then to the threshold nearer 0.5.
    """
    missed, cleared, ends, ordered = _counts_up_to(positive, risks, tie=1e-12)
    if len(ends) == 1:
        return 0.5
    # Both rates are scaled to whole numbers, so that ties are exact.
    misses = missed[:-1] * cleared[-1]
    alarms = (cleared[-1] - cleared[:-1]) * missed[-1]
    cuts = (ordered[ends[:-1]] + ordered[ends[:-1] + 1]) / 2
    return float(cuts[np.lexsort((abs(cuts - 0.5), abs(misses - alarms), misses + alarms))[0]])


def required_threshold(
    positive: Bools, risks: Floats, sensitivity: float | None, specificity: float | None
) -> float:
    """The threshold at which a new patient is called rightly with at least the required chance.

    Of n held-out patients, the k-th most extreme leaves k / (n + 1) of new ones beyond it. With too
    few for k = 1, it is the most extreme. Positive means above the threshold.
    """
    ordered = np.sort(risks[positive]) if sensitivity else np.sort(risks[~positive])[::-1]
    k = max(1, int((1 - (sensitivity or specificity or 0)) * (len(ordered) + 1) + 1e-9))
    # The margin keeps rows that tie with this one on its side, however they are rounded.
    return float(np.clip(ordered[k - 1] * (1 - 1e-9 if sensitivity else 1 + 1e-9), 0, 1))


def sensitivity_at(positive: Bools, scores: Floats, false_positive_rates: Floats) -> Floats:
    """The height of the ROC curve at the given rates; at a vertical step, its top."""
    positives, negatives, _, _ = _counts_up_to(positive, -scores)
    x, y = np.append(0.0, negatives / negatives[-1]), np.append(0.0, positives / positives[-1])
    return np.interp(false_positive_rates + 1e-12, x, y)


def precision_at(positive: Bools, scores: Floats, sensitivities: Floats) -> Floats:
    """The share of right positive calls, at the highest threshold that reaches each sensitivity."""
    positives, negatives, _, _ = _counts_up_to(positive, -scores)
    at = np.searchsorted(positives, np.maximum(sensitivities * positives[-1] - 1e-9, 0.5))
    return positives[at] / (positives[at] + negatives[at])
