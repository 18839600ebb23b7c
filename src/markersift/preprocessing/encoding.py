"""From markers to the numeric columns that predictors take."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.codes import nearest_code
from markersift.stats.columns import submatrix


@dataclass(frozen=True)
class Encoding:
    """How each of a predictor's columns is made from a marker. Each vector has shape (columns,).

    A numeric marker has one column, in its own units. A categorical marker has an indicator for
    each level but the reference. A missing or unknown level sets none of them, and so counts as
    the reference.
    """

    marker: Ints  # in increasing order
    level: Floats  # the level that the column indicates, or NaN for a numeric marker
    fill: Floats  # stands in for a missing value: the median, or the reference level
    # (columns, columns). A gap in a numeric column is its ``fill``, plus its row of these slopes
    # times the other columns' distances from their ``typical`` values.
    slopes: Floats | None = None
    # The codes of each numeric marker that is taken as categories. A value counts as the nearest.
    codes: Mapping[int, Floats] = field(default_factory=dict)

    @cached_property
    def markers(self) -> Ints:
        """The distinct markers, in increasing order."""
        return np.fromiter(dict.fromkeys(self.marker.tolist()), np.int64)

    @property
    def typical(self) -> Floats:
        """The columns of a patient who has no marker measured."""
        return np.where(np.isnan(self.level), self.fill, 0.0)

    def apply(self, values: Floats, rows: Ints) -> Floats:
        """Return the matrix (rows, columns) of some rows of ``values`` (markers, all rows)."""
        raw = np.ascontiguousarray(submatrix(values, self.marker, rows).T)
        for marker, codes in self.codes.items():
            own = self.marker == marker
            raw[:, own] = nearest_code(raw[:, own], codes)
        gaps = np.isnan(raw)
        has_gaps = gaps.any()
        x = np.where(gaps, self.fill, raw) if has_gaps else raw
        is_number = np.isnan(self.level)
        if not is_number.all():
            x = np.where(is_number, x, raw == self.level)
        if has_gaps and self.slopes is not None:
            x += gaps * np.einsum("rc,ec->re", x - self.typical, self.slopes)
        return x

    def take(self, columns: Ints | Bools) -> "Encoding":
        """Return the encoding of some columns, whose gaps are filled by their medians."""
        return Encoding(
            self.marker[columns], self.level[columns], self.fill[columns], codes=self.codes
        )

    def with_categories(self, marker: int, codes: Floats) -> "Encoding":
        """Return the encoding in which a numeric marker's codes are levels, the reference first."""
        repeats = np.where(self.marker == marker, len(codes) - 1, 1)
        wider = self.take(np.arange(len(self.marker)).repeat(repeats))
        wider.level[wider.marker == marker] = codes[1:]
        wider.fill[wider.marker == marker] = codes[0]
        return replace(wider, codes={**self.codes, marker: codes})

    def levels(self, marker: int, markers: Markers) -> dict[int, str]:
        """Return the name of each of a marker's codes, the reference first. A number has none."""
        own = self.marker == marker
        if np.isnan(self.level[own][0]):
            return {}
        codes = [int(code) for code in (self.fill[own][0], *self.level[own])]
        names = markers.levels.get(marker)
        return {code: str(code) if names is None else names[code] for code in codes}

    def contrast(self, column: int, markers: Markers) -> tuple[str, str] | tuple[None, None]:
        """Return the level that a column indicates and its reference, or None for a number."""
        levels = self.levels(self.marker[column], markers)
        if not levels:
            return None, None
        return levels[int(self.level[column])], levels[int(self.fill[column])]
