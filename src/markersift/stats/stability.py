"""How alike the panels of different training sets are."""

from markersift.arrays import Floats


def stability_index(frequencies: Floats, n_selections: int) -> float | None:
    """The index of Nogueira et al. (2018): 1 for identical panels, about 0 for random ones.

    ``frequencies`` covers every candidate. None if all or none of them are always selected.
    """
    share = frequencies.mean()
    if not 0 < share < 1:
        return None
    variance = n_selections / (n_selections - 1) * (frequencies * (1 - frequencies)).mean()
    return float(1 - variance / (share * (1 - share)))
