"""How alike the panels of different training sets are."""

from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats


def stability_index(frequencies: Floats, n_selections: int) -> float | None:
    """The index of Nogueira et al. (2018): 1 for identical panels, about 0 for random ones.

    ``frequencies`` covers every candidate. None if all or none of them are always selected.
    """
    share = frequencies.mean()
    if not 0 < share < 1:
        return None
    variance = n_selections / (n_selections - 1) * (frequencies * (1 - frequencies)).mean()
    return float(1 - variance / (share * (1 - share)))


class DecoyCut(NamedTuple):
    threshold: float  # markers that score above it are selected; 1 selects none
    estimate: float  # of the false discovery proportion among them
    curve: Floats  # that estimate at each threshold 0, 0.01, ... 0.99


def decoy_cut(real: Floats, decoys: Floats) -> DecoyCut:
    """The first threshold with the least (1 + decoys above it) / (markers above it).

    With no marker above it, or an estimate above 1, nothing is selected (Hédou et al. 2024).
    """
    thresholds = np.arange(100) / 100
    n_real, n_decoys = (
        len(scores) - np.searchsorted(np.sort(scores), thresholds, side="right")
        for scores in (real, decoys)
    )
    curve = (1 + n_decoys) / np.maximum(n_real, 1)
    best = int(curve.argmin())
    return DecoyCut(1.0 if curve[best] > 1 else float(thresholds[best]), float(curve[best]), curve)
