"""The AUC within folds and its influence function, for many predictions of the same rows."""

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.stats.ranks import SortedFolds

_CELLS_AT_ONCE = 30_000  # predictions times rows, so that the arrays stay in the processor's cache


def mid_ranks(values: Floats) -> Floats:
    """Rank each row of a matrix from 1, with ties at their mean rank. A row with NaN is all NaN.

    This is ``scipy.stats.rankdata``, which is avoided because its module is slow to import.
    """
    return _outscored(values, np.zeros(values.shape[1], np.int64)) + 0.5


def _outscored(scores: Floats, fold: Ints) -> Floats:
    """Count the rows of its fold that each row outscores, with ties and itself counting half.

    ``scores`` and the result are (predictions, rows).
    """
    ranked = SortedFolds(scores, fold)
    counts = ranked.unsorted(ranked.outscored())
    counts[np.isnan(scores).any(axis=1)] = np.nan
    return counts


def fold_percentiles(probabilities: Floats, fold: Ints) -> Floats:
    """Return each row's percentile rank in its fold, which no recalibration of a fold changes.

    ``probabilities`` and the result, which lies between 0 and 1, are (rows, classes).
    """
    return (_outscored(probabilities.T, fold) / np.bincount(fold)[fold]).T


class _AgainstOthers:
    """How the rows of one class compare with those of each other class in their fold.

    ``scores`` (predictions, rows) speak for that class, and ``sizes`` is (folds, classes).
    """

    def __init__(self, y: Ints, fold: Ints, sizes: Ints, positive: int, scores: Floats) -> None:
        self._sizes = sizes
        self._positive = positive
        self._ranked = ranked = SortedFolds(scores, fold)
        classes = y.take(ranked.rows)
        self._is_positive = classes == positive
        self._cells = classes + ranked.fold * sizes.shape[1]
        self._n_positive = sizes[ranked.fold, positive]
        self._positives_below = ranked.outscored(self._is_positive)
        self._positives_below[np.isnan(scores).any(axis=1)] = np.nan
        self._positives_above = self._n_positive - self._positives_below

    def concordant(self) -> Floats:
        """Count the pairs (predictions, folds, other classes) that are in the right order."""
        n_predictions = len(self._cells)
        cells = self._cells + self._sizes.size * np.arange(n_predictions)[:, None]
        counts = np.bincount(
            cells.ravel(), self._positives_above.ravel(), n_predictions * self._sizes.size
        )
        return np.delete(counts.reshape(n_predictions, *self._sizes.shape), self._positive, axis=2)

    def placements(self) -> Floats:
        """Return each row's placement (predictions, rows), summed over the other classes."""
        ranked = self._ranked
        if self._sizes.shape[1] == 2:
            n_negative = self._sizes[ranked.fold, 1 - self._positive]
            of_positives = (ranked.outscored() - self._positives_below) / n_negative
        else:
            of_positives = ranked.outscored(~self._is_positive / self._sizes.take(self._cells))
        of_others = self._positives_above / self._n_positive
        return ranked.unsorted(np.where(self._is_positive, of_positives, of_others))


def _class_sizes(y: Ints, fold: Ints, n_classes: int) -> tuple[Ints, Ints]:
    """Return the folds, numbered without gaps, and their numbers of rows (folds, classes)."""
    fold = (np.bincount(fold) > 0).cumsum()[fold] - 1
    sizes = np.bincount(fold * n_classes + y, minlength=(fold.max() + 1) * n_classes)
    return fold, sizes.reshape(-1, n_classes)


def _positive_classes(n_classes: int) -> range:
    """Return the classes that are each set against the others. Of two, one says all."""
    return range(1, 2) if n_classes == 2 else range(n_classes)


def fold_aucs(y: Ints, fold: Ints, probabilities: Floats) -> Floats:
    """Return the AUC of each fold, or its mean over the ordered pairs of classes.

    ``probabilities`` is (rows, classes). The AUC is NaN where a fold lacks a class.
    """
    n_classes = probabilities.shape[1]
    fold, sizes = _class_sizes(y, fold, n_classes)
    aucs = []
    for positive in _positive_classes(n_classes):
        compared = _AgainstOthers(y, fold, sizes, positive, probabilities[None, :, positive])
        n_pairs = sizes[:, [positive]] * np.delete(sizes, positive, axis=1)
        with np.errstate(invalid="ignore"):
            aucs.append(compared.concordant()[0] / n_pairs)
    return np.hstack(aucs).mean(axis=1)


def auc_and_influence(y: Ints, fold: Ints, probabilities: Floats) -> tuple[Floats, Floats]:
    """Return each prediction's AUC (predictions,) and influence function (predictions, rows).

    ``probabilities`` is (predictions, rows, classes). Only pairs of rows within a fold are
    compared. With more than two classes, both results are means over the ordered pairs of classes.

    A row's placement is the fraction of the other class that it is correctly ordered against. Its
    influence is (placement - mean placement of its class) / (size of its class). The sum of the
    squared influences is DeLong's variance of the AUC, without the factor n / (n - 1). The
    influence function of a difference of AUCs is the difference of theirs.
    """
    n_classes = probabilities.shape[2]
    fold, sizes = _class_sizes(y, fold, n_classes)
    totals = sizes.sum(axis=0)
    positives = _positive_classes(n_classes)
    # The sum of the placements of each class's rows, and each row's own.
    sums = np.zeros((len(probabilities), n_classes))
    placements = np.zeros(probabilities.shape[:2])
    step = max(1, _CELLS_AT_ONCE // len(y))
    for first in range(0, len(probabilities), step):
        some = slice(first, first + step)
        for positive in positives:
            compared = _AgainstOthers(y, fold, sizes, positive, probabilities[some, :, positive])
            concordant = compared.concordant()
            others = np.arange(n_classes) != positive
            sums[some, positive] += (concordant / sizes[:, others]).sum(axis=(1, 2))
            sums[some, others] += (concordant / sizes[:, [positive]]).sum(axis=1)
            placements[some] += compared.placements()
    n_pairs = len(positives) * (n_classes - 1)
    means = sums / totals
    placements -= means.take(y, axis=1)
    placements /= n_pairs * totals[y]
    return means.sum(axis=1) / (2 * n_pairs), placements
