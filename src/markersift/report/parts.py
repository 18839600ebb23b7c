"""The pieces that a page is made of, besides the tables and charts of ``core.exhibits``."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from markersift.core.exhibits import Chart, Interval, Table
from markersift.results.estimates import Estimate


@dataclass(frozen=True)
class Block:
    """A part of the page that is neither a table nor a chart.

    The ``block`` macro of ``render/templates/parts.html`` shows the content of each kind.
    """

    kind: Literal["text", "findings", "equation", "calculator", "slider", "references"]
    title: str
    content: Any
    caption: str = ""


Part = Table | Chart | Block


@dataclass(frozen=True)
class Section:
    """A heading, an opening paragraph (which may be empty) and the parts below them."""

    title: str
    lead: str
    parts: list[Part]
    folded: bool = False  # opens on a click

    @property
    def anchor(self) -> str:
        """The section's ID in the page, for links to it."""
        return re.sub(r"\W+", "-", self.title.casefold())


@dataclass(frozen=True)
class Tile:
    """A headline figure of the first screen, with its estimate and interval already formatted."""

    name: str
    estimate: str
    interval: str


def interval_cell(value: Estimate | None) -> Interval:
    """Return an estimate as a cell for ``Table.with_intervals``. None gives an empty cell."""
    if value is None:
        return Interval()
    return Interval(value.estimate, value.low, value.high)
