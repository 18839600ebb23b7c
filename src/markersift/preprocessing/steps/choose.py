"""Only the markers of ``--markers`` or ``--panel`` go on to the methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from markersift.cohort.choosing_columns import matching
from markersift.cohort.types import Markers
from markersift.core.arrays import Ints
from markersift.core.errors import counted, quoted, suggestion
from markersift.preprocessing.steps.base import FittedStep, Setup, Step


class Chosen(FittedStep):
    """Keeps ``columns`` alone."""

    changes_values = False

    def apply(self, markers: Markers) -> Markers:
        """Return the chosen markers."""
        return markers.take(markers.indices(self.columns))

    def restricted_to(self, outputs: Sequence[str]) -> None:
        """Return no record, since a model names its own markers."""


@dataclass(frozen=True)
class Choose(Step):
    """Leaves out the markers that were not chosen, once no normalisation needs them."""

    name = "choose"
    record = Chosen
    by_name = False

    @classmethod
    def set_up(cls, setup: Setup) -> Self | None:
        """Leave out the other markers at once or, if steps come before, return the step."""
        patterns = setup.columns.chosen
        if not patterns:
            return None
        markers = setup.cohort.markers
        # The names that come out of the steps are the same for all training rows.
        for step in setup.steps:
            record = step.fit(markers, setup.cohort.rows) if step.learns else None
            markers = markers if record is None else record.apply(markers)
        chosen = _chosen(setup, patterns, markers.names)
        if others := markers.names_of(np.delete(np.arange(len(markers.names)), chosen)):
            option = next(iter(patterns.values()))
            left_out = f"{counted(len(others), 'marker')} that {option} does not name"
            setup.note("not-chosen", f"Left out {left_out}: {quoted(others)}.")
        if any(step.learns for step in setup.steps):
            return cls(markers.names_of(chosen))
        setup.cohort = replace(setup.cohort, markers=markers.take(chosen))
        left = set(setup.cohort.markers.names)
        setup.probes = [name for name in setup.probes if name in left]
        return None

    def fit(self, markers: Markers, rows: Ints) -> Chosen:
        """Return the record of the chosen markers."""
        return Chosen(kind=self.name, columns=self.probes)


def _chosen(setup: Setup, patterns: Mapping[str, str], names: Sequence[str]) -> Ints:
    """Return the markers that the patterns match, and refuse one that matches none."""
    chosen = np.zeros(len(names), bool)
    for pattern, option in patterns.items():
        matches = matching(pattern, names)
        if not matches.any():
            remedy = suggestion(pattern, names)
            if matching(pattern, setup.table.names).any():
                remedy = "It is constant, dropped or left out: 'markersift inspect' says which."
            raise setup.table.error(f"'{pattern}' is not among the markers ({option}). {remedy}")
        chosen |= matches
    return np.flatnonzero(chosen)


STEP = Choose
