"""Intensities become log2(1 + x)."""

from typing import Self

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints
from markersift.preprocessing.steps.base import Notes, Setup, Step, clipped_note
from markersift.preprocessing.steps.columnwise import ColumnwiseStep
from markersift.stats.normalisation import LARGEST_LOG, log_transform

_MOST_NOTES = 3  # for one sample, since a whole array may have thousands of negative values


class Log2(ColumnwiseStep):
    """Replaces each of ``columns`` by log2(1 + x)."""

    in_calculator = True

    def transform(self, values: Floats) -> Floats:
        """Return log2(1 + x)."""
        return log_transform(values)

    def apply_to_new(self, markers: Markers, notes: Notes) -> Markers:
        """Remark on negative values, which count as 0, and apply the step."""
        is_negative = markers.values[markers.indices(self.columns)] < 0
        for row in np.flatnonzero(is_negative.any(axis=0)).tolist():
            for k in np.flatnonzero(is_negative[:, row])[:_MOST_NOTES].tolist():
                notes[row].append(clipped_note(self.columns[k]))
        return self.apply(markers)

    def term(self, text: str) -> str:
        """Return the marker's term within log2(1 + x)."""
        return f"log2(1 + {text})"


class Log(Step):
    """Takes the logarithm of expression values."""

    name = "log"
    by_table = True
    description = "Expression values were transformed to log2(1 + x)."
    record = Log2
    learns = False

    @classmethod
    def set_up(cls, setup: Setup) -> Self | None:
        """Return the step if it was named, or if ``--expression`` finds values that need it."""
        if setup.counts or cls.name not in setup.options.requested:
            return None
        markers = setup.cohort.markers
        values = markers.values[markers.indices(setup.probes)]
        if cls.name in setup.options.preprocess or (
            setup.scale != "log" and _on_linear_scale(values)
        ):
            setup.note("log-transform", "The expression values became log2(1 + x).")
            return cls(setup.probes)
        setup.note(
            "log-transform", "The expression values look like logarithms already, and were left so."
        )
        return None

    def fit(self, markers: Markers, rows: Ints) -> Log2:
        """Return the record of the probes to transform."""
        return Log2(kind=self.name, columns=self.probes)


def _on_linear_scale(values: Floats) -> bool:
    """Return whether the values are too large to be logarithms, or are all whole and positive."""
    known = np.nan_to_num(values)
    whole = known.min(initial=0) >= 0 and not (known % 1).any()
    return bool(known.max(initial=0) > LARGEST_LOG or whole)


STEP = Log
