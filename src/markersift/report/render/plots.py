"""One plot of a chart, drawn on Matplotlib axes."""

import re
from itertools import cycle
from typing import Any, Literal

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.colors import to_rgba

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Plot, Series
from markersift.report.formatting import significant

Legend = dict[str, Any]  # the artist of each series, by its label

GREY = "#777777"
# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#B8A800")
_NAMED_COLOURS = {"blue": "#0072B2", "orange": "#E69F00", "red": "#C3300B", "black": "#333333"}
_DASHES = ("-", "-.", ":")
_MAX_LABEL_LENGTH = 48


def draw_plot(axes: Axes, plot: Plot) -> Legend:
    """Draw a plot's series, axes and title, and return what its legend would show."""
    line_styles = cycle((colour, dash) for dash in _DASHES for colour in _COLOURS)
    legend = {}
    at_risk = [series for series in plot.series if series.style == "at-risk"]
    for series in plot.series:
        if series.style == "at-risk":
            continue
        if series.style in ("reference", "edges"):
            colour = GREY
            dash = "--"
        elif series.colour is not None:
            colour = _NAMED_COLOURS[series.colour]
            dash = "-"
        else:
            colour, dash = next(line_styles)
        artist = None
        if series.style == "box":
            _draw_box(axes, series, colour)
        elif series.style == "stack":
            _draw_stack(axes, series, colour)
        elif series.style == "ruler":
            _draw_ruler(axes, series)
        else:
            artist = _draw_series(axes, series, colour, dash, sideways=bool(plot.categories))
        if series.label:
            legend[_shorten(series.label)] = artist
    if at_risk:
        _draw_numbers_at_risk(axes, at_risk)
    if plot.categories:
        _set_sideways_axes(axes, plot)
    else:
        _set_axis(axes, "x", plot.x)
        _set_axis(axes, "y", plot.y)
    axes.set_title(_shorten(plot.title))
    return legend


def _shorten(label: str, length: int = _MAX_LABEL_LENGTH) -> str:
    if len(label) <= length:
        return label
    return label[: length - 1] + "\N{HORIZONTAL ELLIPSIS}"


def _draw_numbers_at_risk(axes: Axes, rows: list[Series]) -> None:
    """Write a row of counts below the axis for each curve, in that curve's colour."""
    times = rows[0].x
    axes.set_xticks(times, [significant(time) for time in times])

    def write(text: str, time: float, line: int, *, is_label: bool, colour: str) -> None:
        axes.annotate(
            text,
            xy=(time, 0),
            xycoords=("data", "axes fraction"),
            xytext=(-22 if is_label else 0, -42 - 11 * line),
            textcoords="offset points",
            ha="right" if is_label else "center",
            size=8,
            color=colour,
            annotation_clip=False,
        )

    write("Number at risk", 0, 0, is_label=True, colour="black")
    for line, row in enumerate(rows, start=1):
        write(row.label, 0, line, is_label=True, colour=_NAMED_COLOURS[row.colour or "black"])
        for time, count in zip(row.x, row.y, strict=True):
            write(f"{count:,.0f}", time, line, is_label=False, colour="black")


def _draw_box(axes: Axes, series: Series, colour: str) -> None:
    """Draw a box plot along a category's row, from five percentiles."""
    if not len(series.y):
        return
    row = series.x[0]
    lowest, lower_quartile, median, upper_quartile, highest = series.y
    axes.plot([lowest, highest], [row, row], color=colour, linewidth=1.2)
    axes.barh(
        series.x,
        width=upper_quartile - lower_quartile,
        height=0.55,
        left=lower_quartile,
        color=colour,
        zorder=2,
    )
    axes.plot(median, row, "o", color="white", markeredgecolor=colour, markersize=5, zorder=3)
    axes.use_sticky_edges = False
    axes.locator_params(axis="x", nbins=4)


def _draw_stack(axes: Axes, series: Series, colour: str) -> None:
    """Draw one segment of each category's stacked bar, with as much of its name as fits."""
    if series.low is None:
        return
    axes.barh(
        series.x,
        width=series.y - series.low,
        height=0.7,
        left=series.low,
        color=to_rgba(colour, 0.3),
        edgecolor="white",
    )
    for name, row, low, high in zip(series.names, series.x, series.low, series.y, strict=True):
        room = int((high - low - 0.02) / 0.045)  # in letters
        if room >= min(len(name), 4):
            axes.text(
                (low + high) / 2, row, _shorten(name, room), ha="center", va="center", size=7.5
            )


def _draw_ruler(axes: Axes, series: Series) -> None:
    """Draw a nomogram's scale along a category's row."""
    positions = series.y
    if not len(positions):
        return
    row = series.x[0]
    axes.plot([positions.min(), positions.max()], [row, row], color="black", linewidth=0.8)
    ticks = _ticks_that_fit(positions, series.names)
    axes.vlines(positions[list(ticks)], row - 0.1, row, "black", linewidth=0.8)
    for tick, below in ticks.items():
        axes.annotate(
            _shorten(series.names[tick]),
            xy=(positions[tick], row),
            xytext=(0, -3 if below else 5),
            textcoords="offset points",
            ha="center",
            va="top" if below else "bottom",
            size=7.5,
        )


def _ticks_that_fit(positions: Floats, names: list[str]) -> dict[int, bool]:
    """Return the ticks whose names fit on a ruler of length 100, and whether each goes below it.

    The two ends get their room first.
    """
    is_below: dict[int, bool] = {}

    def fits(tick: int, *, below: bool) -> bool:
        for other, other_is_below in is_below.items():
            room = 0.55 * (len(names[tick]) + len(names[other])) + 1
            if other_is_below == below and abs(positions[tick] - positions[other]) <= room:
                return False
        return True

    ends = [int(positions.argmin()), int(positions.argmax())]
    numeric = all(re.fullmatch(r"[-\d.,e+]+", name) for name in names)
    for tick in dict.fromkeys([*ends, *range(len(positions))]):
        if fits(tick, below=False):
            is_below[tick] = False
        elif (tick in ends or not numeric) and fits(tick, below=True):
            is_below[tick] = True
    return is_below


def _draw_series(axes: Axes, series: Series, colour: str, dash: str, *, sideways: bool) -> Any:
    """Draw bars, edges, points or a line, and return the artist for the legend."""
    if series.style == "bars":
        draw_bars = axes.barh if sideways else axes.bar
        return draw_bars(series.x, series.y, 0.7, color=colour)
    if series.style == "edges":
        x_ends = series.x.reshape(-1, 2).T
        y_ends = series.y.reshape(-1, 2).T
        return axes.plot(x_ends, y_ends, color="#bbbbbb", linewidth=0.8, zorder=1)
    for name, x, y in zip(series.names, series.x, series.y, strict=False):
        axes.annotate(
            _shorten(name),
            xy=(x, y),
            xytext=(0, 5),
            textcoords="offset points",
            ha="center",
            size=7.5,
        )
    if series.low is not None and series.high is not None:
        if series.style == "points":
            draw_error_bars = axes.hlines if sideways else axes.vlines
            draw_error_bars(series.x, series.low, series.high, colour)
        else:
            axes.fill_between(series.x, series.low, series.high, color=colour, alpha=0.17, lw=0)
    coordinates = (series.y, series.x) if sideways else (series.x, series.y)
    (line,) = axes.plot(
        *coordinates,
        color=colour,
        linestyle="" if series.style == "points" else dash,
        linewidth=1 if series.style == "reference" else 1.6,
        marker="o" if series.style in ("points", "linked") else "",
        markersize=4.5 if series.style == "points" else 3.5,
    )
    return line


def _set_sideways_axes(axes: Axes, plot: Plot) -> None:
    """List the categories down the side, and lay the plot's ``y`` axis along the bottom."""
    axes.set_yticks(range(len(plot.categories)), map(_shorten, plot.categories))
    axes.set_ylim(len(plot.categories) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    for row, note in enumerate(plot.notes, start=-1):
        axes.annotate(
            note,
            xy=(1, row),
            xycoords=("axes fraction", "data"),
            xytext=(8, 0),
            textcoords="offset points",
            va="center",
            weight="bold" if row < 0 else "normal",
            annotation_clip=False,
        )
    if plot.y.scale == "hidden":
        axes.set(xticks=[], xlim=plot.y.limits, frame_on=False)
    else:
        _set_axis(axes, "x", plot.y)


def _set_axis(axes: Axes, which: Literal["x", "y"], axis: Axis) -> None:
    target = axes.xaxis if which == "x" else axes.yaxis
    target.set_label_text(axis.label)
    if axis.scale == "log":
        axes.set(**{f"{which}scale": "log"})
    if axis.limits is not None:
        axes.set(**{f"{which}lim": axis.limits})
    if axis.scale == "hidden":
        axes.set_axis_off()
        axes.margins(0.22, 0.08)  # room for the names
    elif axis.scale == "count":
        target.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    elif axis.scale == "log":
        _set_log_ticks(target)


def _set_log_ticks(axis: MatplotlibAxis) -> None:
    """Give a logarithmic axis a few ticks in plain numbers, however many decades it spans."""
    decades = abs(np.diff(np.log10(axis.get_view_interval()))[0])
    if decades < 0.8:
        axis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    elif decades < 2.5:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=7))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1,), numticks=7))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
    axis.set_minor_locator(ticker.NullLocator())
