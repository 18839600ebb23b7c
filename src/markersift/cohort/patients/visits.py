"""Visits of one patient, which repeat some values exactly, such as height and age at entry."""

from itertools import combinations

import numpy as np
from scipy.special import bdtrc

from markersift.cohort.patients.stems import with_own_codes
from markersift.core.arrays import Floats, Ints

_FEWEST_VALUES = 8
_MOST_COLUMNS = 8
_LEAST_AGREEMENT = 0.95
_ALPHA = 1e-6


def groups_by_constant_values(values: Floats, y: Ints) -> Ints | None:
    """Return the groups of rows that share the values of two or more markers, if they are patients.

    They are if many rows do, and such rows all but always have the same outcome, whereas rows with
    neighbouring values do not. A marker that predicts the outcome does so for neighbours too.
    ``values`` has shape (markers, rows).
    """
    n_rows = len(y)
    # A file may be sorted by its outcome, and equal rows must not follow each other for that.
    shuffled = np.random.default_rng(0).permutation(n_rows)
    y = y[shuffled]
    chance = float(np.square(np.bincount(y) / n_rows).sum())
    agreements = {}
    codes = {}
    for j, marker in enumerate(values[:, shuffled]):
        distinct, own = np.unique(marker, return_inverse=True)
        if _FEWEST_VALUES <= len(distinct) <= 0.75 * n_rows:
            codes[j] = with_own_codes(np.where(np.isnan(marker), -1, own))
            equal, adjacent = _agreements(codes[j], y)
            agreements[j] = equal.sum() / max(len(equal), 1) - adjacent.mean()
    likeliest = sorted(agreements, key=agreements.__getitem__, reverse=True)[:_MOST_COLUMNS]
    found = []
    beyond_noise = [j for j in likeliest if agreements[j] > 0.7 / np.sqrt(n_rows)]
    for first, second in combinations(beyond_noise, 2):
        pair = np.unique(codes[first] * n_rows * 2 + codes[second], return_inverse=True)[1]
        equal, adjacent = _agreements(pair, y)
        if (
            len(equal) >= n_rows / 4
            and equal.mean() >= _LEAST_AGREEMENT
            and adjacent.mean() < (1 + chance) / 2
            and bdtrc(equal.sum() - 1, len(equal), max(chance, adjacent.mean())) < _ALPHA
        ):
            found.append(pair[shuffled.argsort()])
    # The pair of markers that tells most patients apart joins fewest of them by chance.
    return max(found, key=np.max, default=None)


def _agreements(codes: Ints, y: Ints) -> tuple[Ints, Ints]:
    """Return whether rows that follow each other in the order of the codes have one outcome.

    The first array is for the rows of equal code, and the second for the others.
    """
    order = np.argsort(codes * len(codes) + np.arange(len(codes)))
    agree = np.diff(y[order]) == 0
    is_equal = np.diff(codes[order]) == 0
    return agree[is_equal], agree[~is_equal]
