"""The stability of selection across training sets, and a threshold for stability selection."""

from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints


def stability_index(frequencies: Floats, n_selections: int) -> float | None:
    """Return the index of Nogueira et al. (2018): 1 for identical panels, about 0 for random ones.

    ``frequencies`` holds every candidate's selection frequency among ``n_selections`` panels. The
    index is None if all candidates or none are always selected.
    """
    mean_frequency = frequencies.mean()
    if not 0 < mean_frequency < 1:
        return None
    variance = n_selections / (n_selections - 1) * (frequencies * (1 - frequencies)).mean()
    return float(1 - variance / (mean_frequency * (1 - mean_frequency)))


class DecoyCut(NamedTuple):
    """A threshold on selection frequencies, chosen by comparison with decoy markers."""

    threshold: float  # markers that score above it are selected; 1 selects none
    estimate: float  # the estimated false discovery proportion among them
    curve: Floats  # that estimate at each threshold 0, 0.01, ... 0.99


def decoy_cut(real: Floats, decoys: Floats) -> DecoyCut:
    """Return the first threshold with the least (1 + decoys above it) / (markers above it).

    That ratio estimates the false discovery proportion (Hédou et al. 2024). With no marker above
    the threshold, or an estimate above 1, nothing is selected.
    """
    thresholds = np.arange(100) / 100
    n_real = _count_above(real, thresholds)
    n_decoys = _count_above(decoys, thresholds)
    curve = (1 + n_decoys) / np.maximum(n_real, 1)
    best = int(curve.argmin())
    threshold = 1.0 if curve[best] > 1 else float(thresholds[best])
    return DecoyCut(threshold=threshold, estimate=float(curve[best]), curve=curve)


def _count_above(scores: Floats, thresholds: Floats) -> Ints:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds, side="right")
