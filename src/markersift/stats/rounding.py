"""Rounding summaries, so that a median is not one patient's exact value."""

import math


def round_to_scale(value: float, scale: float) -> float:
    """Round a value to the second significant digit of ``scale``, such as a standard deviation.

    Unless the scale is positive, the value keeps three significant digits of its own.
    """
    if not scale > 0:
        return float(f"{value:.3g}")
    return float(round(float(value), 1 - math.floor(math.log10(scale))))
