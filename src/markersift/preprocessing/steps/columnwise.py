"""What the steps that transform each marker on its own share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, NamedArrays
from markersift.preprocessing.steps.base import FittedStep


class ColumnwiseStep(FittedStep):
    """A fitted step of which each array field has one entry for each of ``columns``.

    A model saves the entries of its own markers alone, so ``predict`` needs only the panel.
    """

    @abstractmethod
    def transform(self, values: Floats) -> Floats:
        """Return the transformed values (columns, rows). A missing value is NaN."""

    def _arrays(self) -> NamedArrays:
        return {name: value for name, value in self if isinstance(value, np.ndarray)}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, values in self._arrays().items():
            if len(values) != len(self.columns):
                raise ValueError(f"{name} does not match the columns")
        return self

    def apply(self, markers: Markers) -> Markers:
        """Return the markers with ``columns`` transformed."""
        columns = markers.indices(self.columns)
        return markers.with_values(columns, self.transform(markers.values[columns]))

    def restricted_to(self, outputs: Sequence[str]) -> Self | None:
        """Return the record of those columns alone that are needed, or None if there are none."""
        needed = set(outputs)
        kept = [k for k, name in enumerate(self.columns) if name in needed]
        return self._of(kept) if kept else None

    def _of(self, kept: list[int]) -> Self:
        arrays = {name: values[kept] for name, values in self._arrays().items()}
        return self.model_copy(update={**arrays, "columns": [self.columns[k] for k in kept]})

    def abridged(self) -> Self:
        """Return the record of no column."""
        return self._of([])
