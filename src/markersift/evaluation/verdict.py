"""The one place that decides whether a signal was shown."""

from markersift.model.saved import Verdict
from markersift.outcomes.base import CHANCE
from markersift.results.estimates import Estimate


def verdict(concordance: Estimate) -> Verdict:
    """Return ``"signal"`` if the whole 95% interval lies above chance, else ``"not_shown"``."""
    return "signal" if concordance.low > CHANCE else "not_shown"
