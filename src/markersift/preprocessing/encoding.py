"""From markers to the numeric columns that predictors take."""

from dataclasses import dataclass

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Encoding:
    """How each of a predictor's columns is made from a marker. Every array has shape (columns,).

    A numeric marker has one column, in its own units. A categorical marker has an indicator for
    each level but the reference. A missing or unknown level sets none of them, and so counts as
    the reference.
    """

    marker: Ints  # in increasing order
    level: Floats  # the level that the column indicates, or NaN for a numeric marker
    fill: Floats  # stands in for a missing value: the median, or the reference level

    @property
    def markers(self) -> Ints:
        """The distinct markers, in increasing order."""
        return np.unique(self.marker)

    def apply(self, values: Floats, rows: Ints) -> Floats:
        """Return the matrix (rows, columns) of some rows of ``values`` (markers, all rows)."""
        raw = values[self.marker, rows[:, None]]
        imputed = np.where(np.isnan(raw), self.fill, raw)
        return np.where(np.isnan(self.level), imputed, raw == self.level)

    def contrast(self, column: int, markers: Markers) -> tuple[str, str] | tuple[None, None]:
        """Return the level that a column indicates and its reference, or None for a number."""
        levels = markers.levels.get(self.marker[column])
        if levels is None:
            return None, None
        return levels[int(self.level[column])], levels[int(self.fill[column])]
