"""Comparing many predictions of the same held-out rows by their AUC within folds."""

from itertools import permutations

import numpy as np
from scipy.stats import rankdata

from markersift.core.arrays import Floats, Ints


def _ranks_in_fold(scores: Floats, fold: Ints) -> Floats:
    """How many of the fold's other rows each row beats, ties counting half."""
    sizes = np.bincount(fold)
    # Ranked first, so that adding the fold rounds no two scores into one.
    spread = rankdata(scores, axis=-1) + (len(fold) + 1) * fold
    return rankdata(spread, axis=-1) - 1 - (np.cumsum(sizes) - sizes)[fold]


def fold_percentiles(probabilities: Floats, fold: Ints) -> Floats:
    """(rows, classes): each row's place in its fold, which no recalibration of a fold changes."""
    return ((_ranks_in_fold(probabilities.T, fold) + 0.5) / np.bincount(fold)[fold]).T


def auc_and_influence(y: Ints, fold: Ints, probabilities: Floats) -> tuple[Floats, Floats]:
    """For (predictions, rows, classes): each one's AUC, and each row's share of its error.

    Only pairs of rows within a fold are compared. The shares are DeLong's centred placements over
    the class sizes, so the sum of their squares is the variance: of a difference, too.
    """
    n_classes, n_folds = probabilities.shape[2], fold.max() + 1
    pairs = [(1, 0)] if n_classes == 2 else list(permutations(range(n_classes), 2))
    aucs, influence = np.zeros(len(probabilities)), np.zeros(probabilities.shape[:2])
    for own, other in pairs:
        rows = np.flatnonzero((y == own) | (y == other))
        both = _ranks_in_fold(probabilities[:, rows, own], fold[rows])
        for side, rival in ((own, other), (other, own)):
            mine = rows[y[rows] == side]
            beaten = both[:, y[rows] == side] - _ranks_in_fold(
                probabilities[:, mine, own], fold[mine]
            )
            share = beaten / np.bincount(fold[y == rival], minlength=n_folds)[fold[mine]]
            share = share if side == own else 1 - share
            influence[:, mine] += (share - share.mean(axis=1, keepdims=True)) / len(mine)
            aucs += share.mean(axis=1) / 2
    return aucs / len(pairs), influence / len(pairs)
