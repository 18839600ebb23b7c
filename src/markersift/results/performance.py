"""The record of held-out performance, which has another type for each kind of outcome."""

from typing import TypeAlias

from markersift.results.classes import Performance
from markersift.results.continuous import ContinuousPerformance
from markersift.results.matched import MatchedPerformance
from markersift.results.survival import SurvivalPerformance

# Each has ``concordance`` and ``permutation``.
AnyPerformance: TypeAlias = (
    Performance | SurvivalPerformance | ContinuousPerformance | MatchedPerformance
)
