"""Rank tests of many columns at once."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtrc, ndtr

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.columns import rank_keys, rank_sums

_EXACT_BELOW = 50
_CELLS_AT_ONCE = 60_000  # which fit in the processor's cache


@lru_cache(maxsize=64)
def _exact_tail(m: int, n: int) -> Floats:
    """Return P(U <= u) for every u, for the Mann-Whitney U of samples of sizes m and n."""
    counts = np.zeros((m + 1, m * n + 1))  # orderings, by their number of positives and their U
    counts[:, 0] = 1.0
    for negatives in range(1, n + 1):
        for positives in range(1, m + 1):
            counts[positives, negatives:] += counts[positives - 1, :-negatives]
    return counts[m].cumsum() / counts[m].sum()


def rank_test(x: Singles, y: Ints) -> Floats:
    """Return the p-value of a rank test between classes, for each column of ``x`` (columns, rows).

    For two classes it is Wilcoxon's two-sided rank-sum test: exact if both have fewer than 50 rows
    and nothing is tied, else normal with tie and continuity corrections. For more classes it is the
    Kruskal-Wallis test.
    """
    n = len(y)
    class_sizes = np.bincount(y)
    sums = np.zeros((len(x), len(class_sizes)))
    ties = np.zeros(len(x))
    size = max(1, _CELLS_AT_ONCE // n)
    for first in range(0, len(x), size):
        block = slice(first, first + size)
        keys = rank_keys(x[block].view(np.int32), y)
        keys.sort(axis=1)
        sums[block], ties[block] = rank_sums(keys, len(class_sizes))
    rank_variance = (n * (n + 1) - ties / (n - 1)) / 12
    rank_variance = np.where(rank_variance > 1e-9, rank_variance, np.inf)
    excess = sums - class_sizes * (n + 1) / 2
    if len(class_sizes) > 2:
        return chdtrc(len(class_sizes) - 1, (excess**2 / class_sizes).sum(axis=1) / rank_variance)
    distance = abs(excess[:, 1])
    tail = ndtr(-(distance - 0.5) / np.sqrt(rank_variance * class_sizes.prod() / n))
    if class_sizes.max() < _EXACT_BELOW:
        u = np.rint(class_sizes.prod() / 2 - distance).astype(np.int64)
        tail = np.where(ties == 0, _exact_tail(*class_sizes.tolist())[u], tail)
    return np.minimum(2 * tail, 1.0)


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Return the adjusted p-values. ``scipy.stats`` has them too, but is slow to import."""
    order = np.argsort(-p_values)
    ranks = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(p_values[order] * len(order) / ranks)
    return adjusted
