"""Rounding summaries, so that a median is not one patient's exact value."""

import math

import numpy as np

from markersift.core.arrays import Floats


def round_to_scale(value: float, scale: float) -> float:
    """Round a value to the second significant digit of ``scale``, such as a standard deviation.

    Unless the scale is positive, the value keeps three significant digits of its own.
    """
    if not scale > 0:
        return float(f"{value:.3g}")
    return float(round(float(value), 1 - math.floor(math.log10(scale))))


def round_each_to_scale(values: Floats, scales: Floats) -> Floats:
    """Round each value to the second significant digit of its scale, which must be positive."""
    decimals = 1 - np.floor(np.log10(scales))
    power = 10.0 ** np.minimum(abs(decimals), 300)
    # Dividing by an exact power of ten gives the float that prints as a short decimal.
    return np.where(decimals > 0, np.rint(values * power) / power, np.rint(values / power) * power)
