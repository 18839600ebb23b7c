"""Charts to Matplotlib figures and image files."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import font_manager, style, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Chart, Plot, Series

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#B8A800")
_DASHES = ("-", "-.", ":")
_GREY = "#777777"
_WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Arial Unicode MS")
_WIDTH, _NARROW = 8.0, 3.9  # inches
_DPI = 300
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


class _Displayed(Figure):
    """Shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        with _house_style():
            self.savefig(file, format="png", dpi=110)
        return file.getvalue()


def figure(chart: Chart) -> Figure:
    with _house_style():
        return _draw(chart)


def images(chart: Chart, formats: Iterable[str]) -> dict[str, bytes]:
    """The chart in each format, such as ``"svg"`` and ``"png"``."""
    files = {}
    with _house_style():
        figure = _draw(chart)
        for kind in formats:
            file = io.BytesIO()
            quick: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
            figure.savefig(file, format=kind, dpi=_DPI, metadata={"Date": None}, **quick)
            figure.set_layout_engine("none")  # the layout is settled, and costs half the time
            files[kind] = file.getvalue()
    return files


def _draw(chart: Chart) -> Figure:
    plots = chart.plots
    listed = max(len(plot.categories) for plot in plots)
    styles = {series.style for plot in plots for series in plot.series}
    small = bool(styles & {"box", "stack"})
    alike = all(plot.categories == plots[0].categories for plot in plots)
    across = min(len(plots), 2 if (listed and not (small or alike)) or len(plots) == 4 else 3)
    down = -(-len(plots) // across)
    height = 1.1 + 0.22 * listed if listed else {1: 3.8, 2: 3.4, 3: 2.5}[across]
    height *= 1.5 if plots[0].x.scale == "hidden" else 1
    if small or "ruler" in styles:
        height = 0.75 + 0.25 * listed if small else 0.42 * listed
    figure = _Displayed((_NARROW if chart.narrow else _WIDTH, height * down), layout="constrained")
    keys = []
    for place, plot in enumerate(plots):
        axes = figure.add_subplot(down, across, place + 1)
        keys.append(_draw_plot(axes, plot))
        if listed and alike and place % across:
            axes.tick_params(labelleft=False)
    _draw_legends(figure, keys, narrow=chart.narrow)
    return figure


def _draw_legends(figure: Figure, keys: list[dict[str, Any]], *, narrow: bool) -> None:
    """One legend below the plots, where it can hide nothing, unless their series differ."""
    if any(list(key) != list(keys[0]) for key in keys):
        for axes, key in zip(figure.axes, keys, strict=True):
            if key:
                axes.legend(key.values(), key, fontsize=8)
    elif key := keys[0]:
        room = (52 if narrow else 110) // (max(map(len, key)) + 7)  # in letters
        figure.legend(key.values(), key, fontsize=8, loc="outside lower center", ncols=max(room, 1))


def _short(label: str) -> str:
    return (
        label
        if len(label) <= _LONGEST_LABEL
        else label[: _LONGEST_LABEL - 1] + "\N{HORIZONTAL ELLIPSIS}"
    )


def _draw_plot(axes: Axes, plot: Plot) -> dict[str, Any]:
    """Returns what a legend would show, by label."""
    looks = cycle((colour, dash) for dash in _DASHES for colour in _COLOURS)
    handles: list[Any] = []
    for series in plot.series:
        colour, dash = (_GREY, "--") if series.style in ("reference", "edges") else next(looks)
        if series.style in ("box", "stack", "ruler"):
            _draw_row(axes, series, colour)
            handles.append(None)
            continue
        handles.append(_draw_series(axes, series, colour, dash, sideways=bool(plot.categories)))
    if plot.categories:
        axes.set_yticks(range(len(plot.categories)), map(_short, plot.categories))
        axes.set_ylim(len(plot.categories) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
    else:
        _set_axis(axes, "x", plot.x)
    if plot.categories and plot.y.scale == "hidden":
        axes.set(xticks=[], xlim=plot.y.limits, frame_on=False)
    else:
        _set_axis(axes, "x" if plot.categories else "y", plot.y)
    axes.set_title(_short(plot.title))
    drawn = zip(plot.series, handles, strict=True)
    return {_short(series.label): handle for series, handle in drawn if series.label}


def _draw_row(axes: Axes, series: Series, colour: str) -> None:
    """The styles that lie along a category's row."""
    x, y = series.x, series.y
    if series.style == "box" and len(y):
        axes.plot(y[[0, 4]], [x[0]] * 2, color=colour, linewidth=1.2)
        axes.barh(x, y[3] - y[1], 0.55, y[1], color=colour, zorder=2)
        axes.plot(y[2], x[0], "o", color="white", markeredgecolor=colour, markersize=5, zorder=3)
        axes.use_sticky_edges = False
        axes.locator_params(axis="x", nbins=4)
    elif series.style == "stack" and series.low is not None:
        axes.barh(x, y - series.low, 0.7, series.low, color=to_rgba(colour, 0.3), edgecolor="white")
        for name, row, low, high in zip(series.names, x, series.low, y, strict=True):
            if high - low > 0.045 * len(name) + 0.02:
                axes.text((low + high) / 2, row, name, ha="center", va="center", size=7.5)
    elif series.style == "ruler" and len(y):
        axes.plot([y.min(), y.max()], x[:1].repeat(2), color="black", linewidth=0.8)
        shown = _spaced(y, series.names)
        axes.vlines(y[list(shown)], x[0] - 0.1, x[0], "black", linewidth=0.8)
        for k, below in shown.items():
            place: dict[str, Any] = {
                "xytext": (0, -3 if below else 5),
                "va": "top" if below else "bottom",
            }
            axes.annotate(
                _short(series.names[k]),
                (y[k], x[0]),
                textcoords="offset points",
                ha="center",
                size=7.5,
                **place,
            )


def _spaced(places: Floats, names: list[str]) -> dict[int, bool]:
    """The ticks whose names fit on a ruler of length 100, the ends first, and which go below it."""
    shown: dict[int, bool] = {}

    def fits(k: int, below: bool) -> bool:
        near = (j for j, side in shown.items() if side == below)
        return all(
            abs(places[k] - places[j]) > 0.55 * (len(names[k]) + len(names[j])) + 1 for j in near
        )

    ends = [int(places.argmin()), int(places.argmax())]
    numeric = all(re.fullmatch(r"[-\d.,e+]+", name) for name in names)
    for k in dict.fromkeys([*ends, *range(len(places))]):
        if fits(k, False):
            shown[k] = False
        elif (k in ends or not numeric) and fits(k, True):
            shown[k] = True
    return shown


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
            ticker.MaxNLocator(4, steps=[1, 2, 5, 10])
            if decades < 0.8
            else ticker.LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,), numticks=7)
        )
        target.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        target.set_minor_locator(ticker.NullLocator())
