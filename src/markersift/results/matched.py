"""The measures that are particular to matched sets."""

from markersift.core.schema import ConcordanceRecord, Vector
from markersift.results.estimates import ConcordanceEstimate, Estimate, PermutationTest


class MatchedPerformance(ConcordanceRecord):
    """The performance on held-out sets.

    A row's *conditional probability* is its chance of being a case, given the scores and the number
    of cases in its set.
    """

    concordance: ConcordanceEstimate  # of the pairs of a case and a control of one set
    set_column: str
    sets: dict[str, int]  # their number for each ratio of cases to controls, such as "1:2"
    robust_errors: bool  # of the odds ratios, because a patient has several rows in a set
    calibration_slope: float | None  # None if the scores are equal, or order every set rightly
    slope_limits: tuple[float, float] | None
    predicted: Vector  # the mean conditional probability in groups of rows,
    observed: Vector  # and their share of cases
    conditional_brier: Estimate
    brier_without_markers: float
    permutation: PermutationTest | None

    @property
    def n_sets(self) -> int:
        """The number of sets that have a case and a control."""
        return sum(self.sets.values())
