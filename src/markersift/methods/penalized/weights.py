"""The penalty weights that the user gives by name."""

from collections.abc import Collection, Mapping

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.errors import InputError, suggestion


def marker_weights(
    given: Mapping[str, float],
    names: tuple[str, ...],
    covariates: Collection[str],
    max_size: int | None,
) -> Floats:
    """Return each marker's penalty weight, and refuse more unpenalised ones than a panel holds."""
    weights = np.ones(len(names))
    for name, weight in given.items():
        if name not in names:
            raise InputError(f"--penalty-weights: '{name}' is no marker. {suggestion(name, names)}")
        weights[names.index(name)] = weight
    zero_weighted = [name for name, weight in given.items() if weight == 0]
    n_unpenalised = len({*covariates, *zero_weighted})
    if max_size is not None and n_unpenalised > max_size:
        raise InputError(
            f"--penalty-weights puts {n_unpenalised} markers into every panel, but --max-size is "
            f"{max_size}. Raise --max-size."
        )
    return weights
