"""When a model counts as miscalibrated in a new cohort, and the plot of its calibration."""

from markersift.core.exhibits import Colour, Series
from markersift.results.estimates import Band

Limits = tuple[float, float] | None
_TOLERATED_SLOPES = (0.8, 1.25)


def miscalibration(
    noun: str,
    *,
    excess: float,
    excess_limits: Limits,
    tolerated: float,
    slope: float | None,
    slope_limits: Limits,
) -> str | None:
    """Return a clause on what is wrong with the predictions, which are called ``noun``, or None.

    ``excess`` is the observed less the predicted, on any scale where 0 is ideal. It counts, as the
    slope does, if its confidence interval excludes the ideal and it is too large to be tolerated.
    """
    faults = []
    if _excludes(excess_limits, 0) and abs(excess) >= tolerated:
        faults.append("too low" if excess > 0 else "too high")
    faults += slope_faults(slope, slope_limits)
    return f"its {noun} are {' and '.join(faults)}" if faults else None


def slope_faults(slope: float | None, limits: Limits) -> list[str]:
    """Return "too extreme" or "too moderate" if the calibration slope shows it, or else nothing."""
    if slope is None or not _excludes(limits, 1):
        return []
    if slope < _TOLERATED_SLOPES[0]:
        return ["too extreme"]
    return ["too moderate"] if slope > _TOLERATED_SLOPES[1] else []


def _excludes(limits: Limits, value: float) -> bool:
    return limits is not None and not limits[0] <= value <= limits[1]


def band_series(label: str, band: Band, colour: Colour | None = None) -> Series:
    """Return a curve with its confidence band."""
    return Series(label=label, x=band.x, y=band.y, low=band.low, high=band.high, colour=colour)


def slope_help(noun: str) -> str:
    """Return how to read the calibration slope of predictions that are called ``noun``."""
    return f"1 is ideal. Below 1 the {noun} are too extreme, and above 1 too moderate"
