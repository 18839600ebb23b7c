"""The measures of each kind of outcome. A new kind is one class and one entry here."""

from markersift.cohort.types import Cohort
from markersift.evaluation.base import Measures
from markersift.evaluation.classes.measures import ClassMeasures
from markersift.evaluation.continuous import ContinuousMeasures
from markersift.evaluation.intervals import Intervals
from markersift.evaluation.matched import MatchedMeasures
from markersift.evaluation.survival.measures import SurvivalMeasures

_KINDS: dict[str, type[Measures]] = {
    "classes": ClassMeasures,
    "survival": SurvivalMeasures,
    "continuous": ContinuousMeasures,
    "matched": MatchedMeasures,
}


def measures_of(cohort: Cohort, intervals: Intervals) -> Measures:
    """Return the measures for the cohort's kind of outcome."""
    return _KINDS[cohort.outcome.kind](cohort, intervals)
