"""What reading an outcome gives, whatever its kind."""

from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Bools
from markersift.core.findings import Finding
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import Classes
from markersift.outcomes.survival import Survival
from markersift.tables.labels import Labels

FEWEST_PATIENTS = 5  # in each class, or with the event


@dataclass(frozen=True)
class OutcomeReading:
    """The outcome as it was read, and the rows of the table that it keeps."""

    outcome: Outcome  # of the rows that are kept
    kept: Bools  # (rows,)
    missing: Bools  # (rows,)
    findings: tuple[Finding, ...] = ()
    labels: Labels | None = None  # of all rows, before any merging, unless the outcome is a number
    unmatched: Bools | None = None  # (rows,), those that lack a usable matched set

    @property
    def of_other_classes(self) -> Bools:
        """Which rows were left out for their class."""
        others = ~self.kept & ~self.missing
        return others if self.unmatched is None else others & ~self.unmatched


def strata_as_classes(outcome: Outcome) -> Classes:
    """Return the outcome's strata, which the audit tests the columns against."""
    if isinstance(outcome, Classes):
        return outcome
    return Classes(outcome.name, outcome.strata_names, outcome.strata)


def early_events(outcome: Survival) -> Classes:
    """Return which rows had the earlier half of the events.

    The status alone would hide a site whose patients have the event as often, but sooner.
    """
    is_early = (outcome.event > 0) & (outcome.time <= np.median(outcome.time[outcome.event > 0]))
    return Classes(outcome.name, ("no early event", "early event"), is_early.astype(np.int64))
