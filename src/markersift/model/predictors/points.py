"""A point score: each marker's value earns a whole number of points, and they are added up."""

from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from markersift.core.arrays import Floats, Ints
from markersift.core.schema import Record
from markersift.model.predictors.base import Predictor

# How a marker is read. A binary one is 0 or 1, and a count is a whole number of one digit. A titre
# is its dilution, a ratio the quotient of two assays, and an order says which of two is higher.
Scale = Literal["number", "binary", "count", "grade", "titre", "ratio", "order", "category"]
# A value that is at a cut on paper stays there, whatever a logarithm or a difference rounds off.
_TOLERANCE = 1e-11


class Reading(Record):
    """How the value that a clinician reads becomes the predictor's column."""

    scale: Scale
    logged: bool = False  # by the step that takes log2(1 + x)

    def as_column(self, read: Floats) -> Floats:
        """Return the column's values for values as they are read."""
        if self.scale in ("titre", "ratio"):
            read = np.log2(read) if self.scale == "titre" else np.log(read)
        return np.log2(1 + read) if self.logged else read

    def as_read(self, column: Floats) -> Floats:
        """Return the values as they are read, for those of the column."""
        if self.logged:
            column = np.exp2(column) - 1
        if self.scale in ("titre", "ratio"):
            return np.exp2(column) if self.scale == "titre" else np.exp(column)
        return column

    def bands(self, column: Floats, cuts: Floats | list[float]) -> Ints:
        """Return how many of the cuts each of the column's values has reached."""
        limits = self.as_column(np.array(cuts, np.float64))
        return np.searchsorted(limits - _TOLERANCE * abs(limits), column, side="right")


class Item(Reading):
    """One marker's part of the card: the points of each band, or of each level of a category."""

    cuts: list[float] = Field(default_factory=list)  # as read. Each is the least of its band.
    points: list[NonNegativeInt] = Field(min_length=2)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.cuts) != (0 if self.scale == "category" else len(self.points) - 1):
            raise ValueError("the points do not match the cuts")
        with np.errstate(all="ignore"):
            limits = self.as_column(np.array(self.cuts))
        if not np.isfinite(limits).all() or any(low >= high for low, high in pairwise(self.cuts)):
            raise ValueError("the cuts are out of order, or outside their scale")
        return self

    @property
    def n_columns(self) -> int:
        """One, or for a category the number of its levels after the reference."""
        return len(self.points) - 1 if self.scale == "category" else 1

    def rows(self, x: Floats) -> Ints:
        """Return the index into ``points`` of each row of its own columns (rows, columns)."""
        if self.scale == "category":
            return (x @ np.arange(1, len(self.points))).astype(np.int64)
        return self.bands(x[:, 0], self.cuts)


class PointScore(Predictor):
    """Its score is the total of the points, which the link turns into a risk."""

    stores_rows = False

    kind: Literal["points"] = "points"
    items: list[Item]  # one for each marker

    def rows(self, x: Floats) -> list[Ints]:
        """Return, for each item, the band or the level of each row of ``x`` (rows, columns)."""
        ends = np.cumsum([item.n_columns for item in self.items], dtype=np.int64)
        return [item.rows(own) for item, own in zip(self.items, np.hsplit(x, ends), strict=False)]

    def scores(self, x: Floats) -> Floats:
        """Return each row's total."""
        totals = np.zeros(len(x))
        for item, rows in zip(self.items, self.rows(x), strict=True):
            totals += np.take(item.points, rows)
        return totals[:, None]

    def has_shape(self, n_columns: int, n_scores: int) -> bool:
        """Return whether its items read so many columns, for one score."""
        return n_scores == 1 and n_columns == sum(item.n_columns for item in self.items)

    def totals(self) -> list[int]:
        """Return every total that a patient can have, rising."""
        totals = {0}
        for item in self.items:
            totals = {total + points for total in totals for points in item.points}
        return sorted(totals)
