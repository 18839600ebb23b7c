"""Tables and charts as data, which the report shows without knowing their source."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from markersift.core.arrays import Bools, Floats
from markersift.core.schema import Record, Vector

Cell = str | int | float | None
FileStem = Annotated[str, Field(pattern=r"^[a-z0-9-]+$")]


class Table(Record):
    kind: Literal["table"] = "table"
    name: FileStem
    title: str
    caption: str
    columns: list[str]
    rows: list[list[Cell]]
    folded: bool = False  # opens on a click
    decimals: Annotated[int, Field(ge=0, le=9)] = 3  # on the page; the CSV keeps every digit


class Series(Record):
    """A line, points or bars. ``low`` and ``high`` bound ``y``, as a band or as error bars.

    Edges join the first point to the second, the third to the fourth, and so on. A box has one
    ``x`` and five percentiles. A stack's bars run from ``low`` to ``y``. A ruler has named ticks.
    """

    label: str
    style: Literal[
        "line", "reference", "points", "linked", "bars", "edges", "box", "stack", "ruler"
    ] = "line"
    x: Vector
    y: Vector
    low: Vector | None = None
    high: Vector | None = None
    names: list[str] = Field(default_factory=list)  # written beside the points


class Axis(Record):
    label: str = ""
    scale: Literal["linear", "log", "count", "hidden"] = "linear"
    limits: tuple[float, float] | None = None


class Plot(Record):
    """One pair of axes. With ``categories``, ``x`` indexes them and runs down the side."""

    title: str = ""
    x: Axis = Axis()
    y: Axis = Axis()
    categories: list[str] = Field(default_factory=list)
    series: list[Series]


class Chart(Record):
    kind: Literal["chart"] = "chart"
    name: FileStem
    title: str
    caption: str
    plots: list[Plot]
    narrow: bool = False  # half as wide as the page


Exhibit = Annotated[Table | Chart, Field(discriminator="kind")]


def marker_bars(names: list[str], shares: Floats, in_panel: Bools, label: str) -> Plot:
    """A bar for each marker, coloured by whether the panel has it."""
    series = [
        Series(label=kind, style="bars", x=np.flatnonzero(which).astype(float), y=shares[which])
        for kind, which in (("In the panel", in_panel), ("Not in it", ~in_panel))
        if which.any()
    ]
    return Plot(y=Axis(label=label, limits=(0, 1)), categories=names, series=series)
