"""What the steps that normalise a whole sample share."""

from typing import ClassVar

import numpy as np

from markersift.cohort.types import Markers
from markersift.preprocessing.steps.base import FittedStep, Notes


class WholeSampleStep(FittedStep):
    """A fitted step in which each value depends on all others of its sample."""

    whole_sample = True
    max_missing: ClassVar[float]  # the share of a new sample's values that may be missing

    def apply_to_new(self, markers: Markers, notes: Notes) -> Markers:
        """Apply the step, and blank the samples that have too many gaps to be normalised."""
        markers = self.apply(markers)
        probes = markers.indices(self.columns)
        values = markers.values[probes]
        incomplete = np.isnan(values).mean(axis=0) > self.max_missing
        for row in np.flatnonzero(incomplete):
            notes[row].append("too much of the array is missing to normalise it")
        return markers.with_values(probes, np.where(incomplete, np.nan, values))
