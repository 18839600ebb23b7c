"""The measures that are particular to a continuous outcome."""

from markersift.core.schema import Record, Vector
from markersift.results.estimates import Band, ConcordanceEstimate, Estimate, PermutationTest


class CalibrationLine(Record):
    """The observed values against the predicted: their least-squares slope, and binned means."""

    slope: float | None  # None if all predictions are equal
    slope_limits: tuple[float, float] | None  # in an external validation
    mean_error: Estimate  # observed less predicted
    predicted: Vector
    observed: Vector
    curve: Band | None  # the smooth curve; None if all predictions are equal


class ContinuousPerformance(Record):
    """The performance on held-out rows."""

    concordance: ConcordanceEstimate
    r2: Estimate  # 1 less the mean squared error over the outcome's variance
    rmse: Estimate
    sd: float  # of the outcome, which is the RMSE without markers
    calibration: CalibrationLine
    coverage: Estimate  # of the 95% prediction intervals
    interval_width: float  # their mean
    permutation: PermutationTest | None
