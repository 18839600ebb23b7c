"""Charts to Matplotlib figures and image files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import font_manager, style, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.figure import Figure

from markersift.exhibits import Axis, Chart, Plot, Series

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#B8A800")
_DASHES = ("-", "-.", ":")
_GREY = "#777777"
_WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Arial Unicode MS")
_WIDTH = 8.0  # inches
_LONGEST_LABEL = 40


@contextmanager
def _house_style() -> Iterator[None]:
    installed = set(font_manager.fontManager.get_font_names())
    settings = {
        "font.family": [
            "DejaVu Sans",
            *(name for name in _WIDE_FONTS if name in installed),
            "sans-serif",
        ],
        "font.size": 9,
        "text.parse_math": False,  # a marker may be called $a_b$
        "svg.fonttype": "none",
        "svg.hashsalt": "markersift",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": _GREY,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "legend.frameon": False,
    }
    with style.context(["default", settings]), warnings.catch_warnings():
        # The SVG keeps such text as text, for the viewer's own fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def images(chart: Chart, *formats: str) -> dict[str, bytes]:
    """The chart in each format, such as ``"svg"`` and ``"png"``."""
    files = {}
    with _house_style():
        figure = _draw(chart)
        for kind in formats:
            file = io.BytesIO()
            figure.savefig(file, format=kind, dpi=200, metadata={"Date": None})
            figure.set_layout_engine("none")  # the layout is settled, and costs half the time
            files[kind] = file.getvalue()
    return files


def _draw(chart: Chart) -> Figure:
    plots = chart.plots
    listed = max(len(plot.categories) for plot in plots)
    across = min(len(plots), 2 if listed or len(plots) <= 4 else 3)
    down = -(-len(plots) // across)
    height = 1.1 + 0.22 * listed if listed else {1: 3.6, 2: 3.4, 3: 2.5}[across]
    height *= 1.5 if plots[0].x.scale == "hidden" else 1
    figure = Figure((_WIDTH, height * down), layout="constrained")
    for place, plot in enumerate(plots):
        _draw_plot(
            figure.add_subplot(down, across, place + 1), plot, legend=place == 0 or len(plots) <= 2
        )
    return figure


def _short(label: str) -> str:
    return (
        label
        if len(label) <= _LONGEST_LABEL
        else label[: _LONGEST_LABEL - 1] + "\N{HORIZONTAL ELLIPSIS}"
    )


def _draw_plot(axes: Axes, plot: Plot, *, legend: bool) -> None:
    looks = cycle((colour, dash) for dash in _DASHES for colour in _COLOURS)
    handles = []
    for series in plot.series:
        colour, dash = (_GREY, "--") if series.style in ("reference", "edges") else next(looks)
        handles.append(_draw_series(axes, series, colour, dash, sideways=bool(plot.categories)))
    if plot.categories:
        axes.set_yticks(range(len(plot.categories)), map(_short, plot.categories))
        axes.set_ylim(len(plot.categories) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
    else:
        _set_axis(axes, "x", plot.x)
    _set_axis(axes, "x" if plot.categories else "y", plot.y)
    axes.set_title(_short(plot.title))
    named = [
        (handle, _short(s.label)) for handle, s in zip(handles, plot.series, strict=True) if s.label
    ]
    if named and legend:
        above: dict[str, Any] = {
            "loc": "lower right",
            "bbox_to_anchor": (1, 1),
            "ncols": 2,
            "borderaxespad": 0,
        }
        handles, labels = map(list, zip(*named, strict=True))
        axes.legend(
            handles,
            labels,
            fontsize=8,
            **(above if plot.categories or plot.x.scale == "hidden" else {}),
        )


def _draw_series(axes: Axes, series: Series, colour: str, dash: str, *, sideways: bool) -> Any:
    if series.style == "bars":
        return (axes.barh if sideways else axes.bar)(series.x, series.y, 0.7, color=colour)
    if series.style == "edges":
        ends = series.x.reshape(-1, 2).T, series.y.reshape(-1, 2).T
        return axes.plot(*ends, color="#bbbbbb", linewidth=0.8, zorder=1)
    for name, x, y in zip(series.names, series.x, series.y, strict=False):
        axes.annotate(
            _short(name), (x, y), (0, 5), textcoords="offset points", ha="center", size=7.5
        )
    if series.low is not None and series.high is not None:
        if series.style == "points":
            (axes.hlines if sideways else axes.vlines)(series.x, series.low, series.high, colour)
        else:
            axes.fill_between(series.x, series.low, series.high, color=colour, alpha=0.2, lw=0)
    (line,) = axes.plot(
        *((series.y, series.x) if sideways else (series.x, series.y)),
        color=colour,
        linestyle="" if series.style == "points" else dash,
        linewidth=1 if series.style == "reference" else 1.6,
        marker="o" if series.style in ("points", "linked") else "",
        markersize=5 if series.style == "points" else 3.5,
    )
    return line


def _set_axis(axes: Axes, which: str, axis: Axis) -> None:
    target: MatplotlibAxis = getattr(axes, f"{which}axis")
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
        decades = abs(np.diff(np.log10(target.get_view_interval()))[0])
        target.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,), numticks=7)
        )
        target.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        target.set_minor_locator(ticker.NullLocator())
