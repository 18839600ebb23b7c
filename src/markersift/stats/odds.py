"""Odds ratios from log odds."""

import numpy as np

from markersift.core.arrays import Floats


def odds_ratio(coef: Floats, step: float) -> Floats:
    """Return exp(coef * step), which is kept finite under separation."""
    return np.exp(np.clip(coef * step, -700, 700))
