"""Rounding summaries, so that a median is not one patient's exact value."""

import math


def coarse(value: float, spread: float) -> float:
    """To the second digit of ``spread``, such as a standard deviation."""
    if not spread > 0:
        return float(f"{value:.3g}")
    return float(round(float(value), 1 - math.floor(math.log10(spread))))
