"""Checks of arrays against each other, on the log scale. None of them sees the outcome."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.columns import quantiles

NUSE_LIMIT = 1.05
TWIN_CORRELATION = 0.95
_HUBER = 1.345


def outlying_arrays(values: Floats) -> Bools:
    """Less each probe's median: arrays whose median or IQR is beyond 1.5 IQR of the quartiles."""
    low, median, high = quantiles((values - quantiles(values, 0.5)[0][:, None]).T, 0.25, 0.5, 0.75)
    outlying = np.zeros(values.shape[1], bool)
    for statistic in (median, high - low):
        first, third = np.quantile(statistic, [0.25, 0.75])
        margin = 1.5 * (third - first) + 1e-9
        outlying |= (statistic < first - margin) | (statistic > third + margin)
    return outlying


def nuse(values: Floats, probe_set: Ints) -> Floats:
    """(probe sets, arrays): normalised unscaled standard errors, from log2 probe intensities.

    Each set gets a Huber fit of probe + array. An array's error is 1 / sqrt(its summed weights),
    over the median of that across arrays.
    """
    order, sizes = np.argsort(probe_set, kind="stable"), np.bincount(probe_set)
    firsts, errors = np.cumsum(sizes) - sizes, np.ones((len(sizes), values.shape[1]))
    for size in np.unique(sizes[sizes > 1]):  # sets of one size are fitted together
        sets = np.flatnonzero(sizes == size)
        for some in np.array_split(sets, 1 + len(sets) // 2000):
            y = values[order[firsts[some, None] + np.arange(size)]]
            errors[some] = 1 / np.sqrt(_huber_weights(y).sum(axis=1))
    return errors / np.median(errors, axis=1, keepdims=True)


def _huber_weights(y: Floats) -> Floats:
    """Of the additive fit to each (probes, arrays) table in ``y``, with the MAD as its scale."""
    weights, residuals = np.ones(y.shape), y.copy()
    for _ in range(100):
        for axis in (1, 2, 1, 2):
            mass = weights.sum(axis=axis, keepdims=True)
            residuals -= (weights * residuals).sum(axis=axis, keepdims=True) / mass
        scale = np.median(abs(residuals), axis=(1, 2), keepdims=True) / 0.6745
        limit = np.maximum(_HUBER * scale, 1e-9)
        weights, before = limit / np.maximum(abs(residuals), limit), weights
        if abs(weights - before).max() < 1e-4:
            break
    return weights


def centred_by_gene(values: Floats) -> Floats:
    """Unrelated arrays correlate above 0.9 through the genes' means, until those are removed."""
    return np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))


def near_duplicates(values: Floats) -> Ints:
    """A code for each array, shared by arrays that correlate above the limit."""
    z = centred_by_gene(values)
    z -= z.mean(axis=0)
    z /= np.maximum(np.linalg.norm(z, axis=0), 1e-300)
    n = z.shape[1]
    pairs = [
        np.argwhere(z[:, k : k + 500].T @ z > TWIN_CORRELATION) + np.array([k, 0])
        for k in range(0, n, 500)
    ]
    first, second = np.vstack(pairs).T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(n, n))
    return connected_components(links, directed=False)[1].astype(np.int64)
