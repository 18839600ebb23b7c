"""Rank tests of many columns at once."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtrc, ndtr

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.columns import rank_sums

_EXACT_BELOW = 50


@lru_cache(maxsize=64)
def _exact_tail(m: int, n: int) -> Floats:
    """P(U <= u) for Mann and Whitney's U, for every u."""
    counts = np.zeros((m + 1, m * n + 1))  # of orderings, by positives so far and by their U
    counts[:, 0] = 1.0
    for negatives in range(1, n + 1):
        for positives in range(1, m + 1):
            counts[positives, negatives:] += counts[positives - 1, :-negatives]
    return counts[m].cumsum() / counts[m].sum()


def rank_test(x: Singles, y: Ints) -> Floats:
    """The p-value of each column of ``x`` (columns, rows).

    For two classes Wilcoxon's two-sided rank-sum test: exact if both are below 50 and nothing is
    tied, else normal with tie and continuity corrections. For more, Kruskal and Wallis's.
    """
    n, sizes = len(y), np.bincount(y)
    sums, ties = rank_sums(x, np.argsort(x[:, :n], axis=1), y, len(sizes))
    variance = (n * (n + 1) - ties / (n - 1)) / 12  # of the ranks
    variance = np.where(variance > 1e-9, variance, np.inf)
    excess = sums - sizes * (n + 1) / 2
    if len(sizes) > 2:
        return chdtrc(len(sizes) - 1, (excess**2 / sizes).sum(axis=1) / variance)
    distance = abs(excess[:, 1])
    tail = ndtr(-(distance - 0.5) / np.sqrt(variance * sizes.prod() / n))
    if sizes.max() < _EXACT_BELOW:
        u = np.rint(sizes.prod() / 2 - distance).astype(np.int64)
        tail = np.where(ties == 0, _exact_tail(*sizes.tolist())[u], tail)
    return np.minimum(2 * tail, 1.0)
