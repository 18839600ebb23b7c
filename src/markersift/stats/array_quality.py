"""Checks of arrays against each other, on the log scale. None of them sees the outcome."""

import numpy as np
import scipy

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.columns import quantiles

NUSE_LIMIT = 1.05  # an array whose median NUSE is higher is of poor quality
DUPLICATE_CORRELATION = 0.95  # arrays that correlate more are near duplicates
_HUBER_K = 1.345  # Huber's tuning constant, in standard deviations
_MAD_OF_NORMAL = 0.6745
_MAX_ITERATIONS = 100
# Working in blocks bounds the memory.
_SETS_PER_BLOCK = 2000
_ARRAYS_PER_BLOCK = 500


def outlying_arrays(values: Floats) -> Bools:
    """Return which arrays of ``values`` (probes, arrays) have outlying relative log expression.

    That is each value less its probe's median. An array is an outlier if its median or its IQR
    lies outside Tukey's fences, which are 1.5 IQR beyond the quartiles of all arrays.
    """
    probe_medians = quantiles(values, 0.5)[0]
    relative = values - probe_medians[:, None]
    lower, median, upper = quantiles(relative.T, 0.25, 0.5, 0.75)
    return _outside_fences(median) | _outside_fences(upper - lower)


def _outside_fences(statistic: Floats) -> Bools:
    lower, upper = np.quantile(statistic, [0.25, 0.75])
    margin = 1.5 * (upper - lower) + 1e-9
    return (statistic < lower - margin) | (statistic > upper + margin)


def nuse(values: Floats, probe_set: Ints) -> Floats:
    """Return the normalised unscaled standard errors (probe sets, arrays).

    ``values`` (probes, arrays) are log2 intensities, and ``probe_set`` has each probe's set. Each
    set gets a Huber fit of probe + array. An array's error is 1 / sqrt(sum of its weights),
    divided by the median of that across arrays.
    """
    probes_by_set = np.argsort(probe_set, kind="stable")
    set_sizes = np.bincount(probe_set)
    set_starts = np.cumsum(set_sizes) - set_sizes
    errors = np.ones((len(set_sizes), values.shape[1]))
    for size in np.unique(set_sizes[set_sizes > 1]):  # sets of one size are fitted together
        sets = np.flatnonzero(set_sizes == size)
        for block in np.array_split(sets, 1 + len(sets) // _SETS_PER_BLOCK):
            probes = probes_by_set[set_starts[block, None] + np.arange(size)]
            weights = _huber_weights(values[probes])
            errors[block] = 1 / np.sqrt(weights.sum(axis=1))
    return errors / np.median(errors, axis=1, keepdims=True)


def _huber_weights(y: Floats) -> Floats:
    """Return the weights of a Huber fit of probe + array to each set of y (sets, probes, arrays).

    The fit is by iteratively reweighted least squares, with the MAD as its scale.
    """
    weights = np.ones(y.shape)
    residuals = y.copy()
    for _ in range(_MAX_ITERATIONS):
        for axis in (1, 2, 1, 2):  # backfitting: remove the arrays' and the probes' means, twice
            total_weight = weights.sum(axis=axis, keepdims=True)
            residuals -= (weights * residuals).sum(axis=axis, keepdims=True) / total_weight
        scale = np.median(abs(residuals), axis=(1, 2), keepdims=True) / _MAD_OF_NORMAL
        limit = np.maximum(_HUBER_K * scale, 1e-9)
        previous = weights
        weights = limit / np.maximum(abs(residuals), limit)
        if abs(weights - previous).max() < 1e-4:
            break
    return weights


def centred_by_gene(values: Floats) -> Floats:
    """Return ``values`` (genes, arrays) less each gene's mean, with 0 for a missing value.

    Unrelated arrays correlate above 0.9 through the genes' means, until those are removed.
    """
    return np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))


def near_duplicates(values: Floats) -> Ints:
    """Return a code for each array of ``values`` (genes, arrays), which near duplicates share.

    Those are arrays that correlate above ``DUPLICATE_CORRELATION``, directly or through others.
    """
    z = centred_by_gene(values)
    z -= z.mean(axis=0)
    z /= np.maximum(np.linalg.norm(z, axis=0), 1e-300)
    n_arrays = z.shape[1]
    pairs = []
    for start in range(0, n_arrays, _ARRAYS_PER_BLOCK):
        correlations = z[:, start : start + _ARRAYS_PER_BLOCK].T @ z
        block_pairs = np.argwhere(correlations > DUPLICATE_CORRELATION)
        block_pairs[:, 0] += start
        pairs.append(block_pairs)
    first, second = np.vstack(pairs).T
    graph = scipy.sparse.coo_array(
        (np.ones(len(first)), (first, second)), shape=(n_arrays, n_arrays)
    )
    _, component = scipy.sparse.csgraph.connected_components(graph, directed=False)
    return component.astype(np.int64)
