"""The one rule that says whether a model was shown to predict the outcome."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markersift.model.saved import Verdict
    from markersift.validation.intervals import Estimate

CHANCE = 0.5  # the concordance of scores that are unrelated to the outcome


def verdict(concordance: Estimate) -> Verdict:
    """Return ``"signal"`` if the whole 95% interval lies above chance, else ``"not_shown"``.

    For two classes the concordance is the AUC.
    """
    if concordance.low > CHANCE:
        return "signal"
    return "not_shown"
