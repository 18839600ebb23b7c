"""The transforms that a saved model repeats on a new array."""

import numpy as np

from markersift.core.arrays import Floats, Ints

LARGEST_LOG = 50  # no logarithm of an intensity or a count is higher


def log_transform(values: Floats) -> Floats:
    """log2(1 + x). Negative intensities, which only say "below background", count as 0."""
    return np.log2(1 + np.maximum(values, 0))


def log_cpm(counts: Floats) -> Floats:
    """log2(1 + count per million), of (genes, samples). A sample needs no other for it."""
    totals = np.nansum(counts, axis=0)
    return log_transform(counts * (1e6 / np.where(totals > 0, totals, np.nan)))


def _stretched(ordered: Floats, length: int) -> Floats:
    if len(ordered) == length:
        return ordered
    return np.interp(np.linspace(0, 1, length), np.linspace(0, 1, len(ordered)), ordered)


class Quantiles:
    """Quantile normalisation. Each array is ranked once, on its own, for any later reference."""

    def __init__(self, values: Floats) -> None:
        self._n_probes = len(values)
        self._ordered, self._present, self._runs = [], [], []
        for array in np.ascontiguousarray(values.T):
            present = ~np.isnan(array)
            _, run, sizes = np.unique(array[present], return_inverse=True, return_counts=True)
            self._ordered.append(np.sort(array[present]))
            self._present.append(present)
            self._runs.append((run.astype(np.int32), np.cumsum(sizes) - sizes, sizes))

    def reference(self, arrays: Ints) -> Floats:
        """The mean of these arrays, each sorted."""
        usable = [self._ordered[k] for k in arrays if len(self._ordered[k])]
        return np.mean([_stretched(ordered, self._n_probes) for ordered in usable], axis=0)

    def normalised(self, reference: Floats) -> Floats:
        """Every value replaced by the reference at its rank. Ties get the mean over their ranks."""
        out = np.full((len(self._runs), self._n_probes), np.nan)
        for array, present, (run, firsts, sizes) in zip(
            out, self._present, self._runs, strict=True
        ):
            if len(run):
                array[present] = (np.add.reduceat(_stretched(reference, len(run)), firsts) / sizes)[
                    run
                ]
        return out.T
