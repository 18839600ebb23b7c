"""The terms of an equation that are not plain columns: products, splines and logarithms."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from markersift.core.arrays import Floats
from markersift.core.schema import Record


class Factor(Record):
    """A function of one column less its ``origin``.

    ``cubed_excess`` is the cube of the positive part, of which a spline has one for each knot.
    """

    column: NonNegativeInt
    origin: float = 0.0
    function: Literal["identity", "ln", "cubed_excess"] = "identity"

    def values(self, x: Floats) -> Floats:
        """Return its value in each row of ``x`` (rows, columns), or NaN where it has none."""
        distance = x[:, self.column] - self.origin
        if self.function == "ln":
            return np.log(np.where(distance > 0, distance, np.nan))
        if self.function == "cubed_excess":
            excess = np.maximum(distance, 0)
            return excess * excess * excess
        return distance

    def text(self, columns: Sequence[str]) -> str:
        """Return how an equation writes it, given how it writes each column."""
        text = columns[self.column]
        if self.origin:
            sign = "\N{MINUS SIGN}" if self.origin > 0 else "+"
            text = f"{text} {sign} {abs(self.origin):.10g}"
        if self.function == "ln":
            return f"ln({text})"
        if self.function == "cubed_excess":
            return f"max(0, {text})\N{SUPERSCRIPT THREE}"
        return f"({text})" if self.origin else text


class Term(Record):
    """A product of factors."""

    factors: list[Factor] = Field(min_length=1)

    @property
    def columns(self) -> set[int]:
        """The columns that it reads."""
        return {factor.column for factor in self.factors}

    def values(self, x: Floats) -> Floats:
        """Return its value in each row of ``x`` (rows, columns)."""
        return np.prod([factor.values(x) for factor in self.factors], axis=0)

    def text(self, columns: Sequence[str]) -> str:
        """Return how an equation writes it, given how it writes each column."""
        return " \N{MULTIPLICATION SIGN} ".join(factor.text(columns) for factor in self.factors)


def with_terms(x: Floats, terms: Sequence[Term]) -> Floats:
    """Return the columns (rows, columns), followed by a column for each term."""
    return np.column_stack([x, *(term.values(x) for term in terms)]) if terms else x
