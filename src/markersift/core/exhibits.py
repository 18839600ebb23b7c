"""Tables and charts as data, which the report shows without knowing their source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from markersift.core.arrays import Bools, Floats
from markersift.core.schema import Record, Vector

Cell = str | int | float | None
Colour = Literal["blue", "orange", "red", "black"]
FileStem = Annotated[str, Field(pattern=r"^[a-z0-9-]+$")]

_LIMIT_HEADINGS = ("from", "to")


@dataclass(frozen=True)
class Interval:
    """A cell for ``Table.with_intervals``: an estimate and its 95% confidence limits.

    Whatever is unknown is None, so ``Interval()`` is an empty cell.
    """

    estimate: float | None = None
    low: float | None = None
    high: float | None = None


Row = list[Cell | Interval]


class Table(Record):
    """A table of the report, which is also written to ``tables/<name>.csv``.

    ``columns`` and ``rows`` are flat. ``intervals`` has the index of each column that holds an
    estimate and is followed by its lower and upper limit. ``with_intervals`` builds such a table.
    """

    kind: Literal["table"] = "table"
    name: FileStem
    title: str
    caption: str
    columns: list[str]
    rows: list[list[Cell]]
    intervals: list[int] = Field(default_factory=list)
    folded: bool = False  # opens on a click
    decimals: Annotated[int, Field(ge=0, le=9)] = 3  # on the page; the CSV keeps every digit

    @model_validator(mode="after")
    def _check_intervals(self) -> Self:
        first_free = 0
        for column in self.intervals:
            if not first_free <= column < len(self.columns) - 2:
                raise ValueError("each interval needs three columns of its own, in rising order")
            first_free = column + 3
        return self

    @classmethod
    def with_intervals(
        cls,
        *,
        name: str,
        title: str,
        caption: str,
        columns: Sequence[str],
        rows: Sequence[Sequence[Cell | Interval]],
        folded: bool = False,
        decimals: int = 3,
    ) -> Self:
        """Return a table in which each column of ``Interval`` cells has become three columns.

        ``columns`` has one heading for each cell of a row. A column holds ``Interval`` cells in
        every row or in none, so a table without rows has no intervals.
        """
        flat_columns: list[str] = []
        intervals = []
        for index, heading in enumerate(columns):
            is_interval = [isinstance(row[index], Interval) for row in rows]
            if not any(is_interval):
                flat_columns.append(heading)
            elif all(is_interval):
                intervals.append(len(flat_columns))
                flat_columns += [heading, *_LIMIT_HEADINGS]
            else:
                raise ValueError(f"column '{heading}' mixes intervals with other cells")
        return cls(
            name=name,
            title=title,
            caption=caption,
            columns=flat_columns,
            rows=[_flatten(row) for row in rows],
            intervals=intervals,
            folded=folded,
            decimals=decimals,
        )


def _flatten(row: Sequence[Cell | Interval]) -> list[Cell]:
    cells: list[Cell] = []
    for cell in row:
        if isinstance(cell, Interval):
            cells += [cell.estimate, cell.low, cell.high]
        else:
            cells.append(cell)
    return cells


class Series(Record):
    """A line, points or bars. ``low`` and ``high`` bound ``y``, as a band or as error bars.

    Edges join the first point to the second, the third to the fourth, and so on. A box has one
    ``x`` and five percentiles. A stack's bars run from ``low`` to ``y``. A ruler has named ticks.
    Numbers at risk are a row of ``y`` below the axis, which then has its ticks at ``x``.
    A flow is one box of a diagram, with its lines in ``names``: in the main line if its one ``x``
    is 0, and else beside the arrow to the next. Without a ``colour``, a series takes the next one.
    """

    label: str
    style: Literal[
        "line",
        "reference",
        "points",
        "linked",
        "bars",
        "edges",
        "box",
        "stack",
        "ruler",
        "at-risk",
        "flow",
    ] = "line"
    x: Vector
    y: Vector
    low: Vector | None = None
    high: Vector | None = None
    names: list[str] = Field(default_factory=list)  # written beside the points
    colour: Colour | None = None


class Axis(Record):
    """One axis of a plot. A ``"count"`` scale is linear, with ticks at whole numbers only."""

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
    notes: list[str] = Field(default_factory=list)  # on the right: a heading, and each category's


class Chart(Record):
    """A figure of the report, with one or more plots. It is also written to ``figures/``."""

    kind: Literal["chart"] = "chart"
    name: FileStem
    title: str
    caption: str
    plots: list[Plot]
    narrow: bool = False  # half as wide as the page


Exhibit = Annotated[Table | Chart, Field(discriminator="kind")]


def marker_bars(names: list[str], shares: Floats, in_panel: Bools, label: str) -> Plot:
    """Return a plot with a bar for each marker, coloured by whether the panel has it.

    ``shares`` and ``in_panel`` have shape (markers,). ``label`` names the axis of the shares.
    """
    series = []
    for legend, members in (("In the panel", in_panel), ("Not in it", ~in_panel)):
        if members.any():
            positions = np.flatnonzero(members).astype(float)
            series.append(Series(label=legend, style="bars", x=positions, y=shares[members]))
    return Plot(y=Axis(label=label, limits=(0, 1)), categories=names, series=series)
