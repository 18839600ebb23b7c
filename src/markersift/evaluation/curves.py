"""Where a smooth calibration curve is drawn, and what it is fitted to."""

import numpy as np

from markersift.core.arrays import Floats
from markersift.stats.rounding import round_summary

_N_POINTS = 50
_ENOUGH_PREDICTIONS = 50_000


def first_repeats(predicted: Floats) -> Floats:
    """Return all repeats of predictions (repeats, rows) or, of a large cohort, enough of them."""
    return predicted[: 1 + _ENOUGH_PREDICTIONS // predicted.shape[1]]


def curve_points(predicted: Floats) -> Floats:
    """Return equal steps over the middle 96% of the predictions, between two rounded ends."""
    ends = np.quantile(predicted, [0.02, 0.98])
    lowest, highest = (round_summary(end, np.ptp(ends) / 10) for end in ends)
    return np.linspace(lowest, highest, _N_POINTS)


def risk_points(risks: Floats) -> Floats:
    """Return the same for risks. They stop short of 1, whose log odds are infinite."""
    return np.minimum(curve_points(risks), 0.999)
