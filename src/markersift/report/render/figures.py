"""Charts as Matplotlib figures and image files."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import font_manager, style
from matplotlib.figure import Figure

from markersift.core.exhibits import Chart, Plot, Series
from markersift.report.render.flow import LINE_HEIGHT, draw_flow, flow_height
from markersift.report.render.legible import legible
from markersift.report.render.plots import GREY, Legend, draw_plot

_WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Arial Unicode MS")
_DPI = 300
_TITLE_LETTERS = 78  # that fit across a figure
# Lengths are in inches.
_FULL_WIDTH = 8.0
_NARROW_WIDTH = 3.9
_HEIGHT_BY_N_COLUMNS = {1: 3.8, 2: 3.4, 3: 2.5}


@contextmanager
def _house_style() -> Iterator[None]:
    """Apply the report's fonts and colours, whatever the user's Matplotlib settings are."""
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
        "axes.edgecolor": GREY,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "legend.frameon": False,
    }
    with style.context(["default", settings]), warnings.catch_warnings():
        # The SVG keeps such text as text, for the viewer's own fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


class _NotebookFigure(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        with _house_style():
            self.savefig(file, format="png", dpi=110)
        return file.getvalue()


def figure(chart: Chart) -> Figure:
    """Return the chart as a new Matplotlib figure."""
    with _house_style():
        return _draw(chart)


def images(chart: Chart, formats: Iterable[str]) -> dict[str, bytes]:
    """Return the chart as an image file in each format, such as ``"svg"`` and ``"png"``."""
    files = {}
    with _house_style():
        drawn = _draw(chart)
        for extension in formats:
            options: dict[str, Any] = {}
            if extension == "png":
                options["pil_kwargs"] = {"compress_level": 3}  # quicker than the default
            file = io.BytesIO()
            drawn.savefig(file, format=extension, dpi=_DPI, metadata={"Date": None}, **options)
            drawn.set_layout_engine("none")  # the layout is settled, and costs half the time
            files[extension] = file.getvalue()
    return files


def _draw(chart: Chart) -> Figure:
    plots = Chart.model_validate(_with_legible_text(chart.model_dump())).plots
    if any(series.style == "flow" for series in plots[0].series):
        return _draw_diagram(plots[0].series)
    n_columns, plot_height = _layout(plots)
    if n_columns > 1:  # which leaves no room for them
        plots = [plot.model_copy(update={"notes": []}) for plot in plots]
    n_rows = math.ceil(len(plots) / n_columns)
    width = _NARROW_WIDTH if chart.narrow else _FULL_WIDTH
    drawn = _NotebookFigure((width, plot_height * n_rows), layout="constrained")
    label_first_column_only = _share_categories(plots)
    legends = []
    for index, plot in enumerate(plots):
        axes = drawn.add_subplot(n_rows, n_columns, index + 1)
        legends.append(draw_plot(axes, plot))
        axes.set_title(textwrap.fill(axes.get_title("left"), _TITLE_LETTERS // n_columns))
        if label_first_column_only and index % n_columns:
            axes.tick_params(labelleft=False)
    _draw_legends(drawn, legends, narrow=chart.narrow)
    return drawn


def _draw_diagram(boxes: list[Series]) -> Figure:
    drawn = _NotebookFigure((_NARROW_WIDTH, LINE_HEIGHT * flow_height(boxes)))
    draw_flow(drawn.add_axes((0, 0, 1, 1)), boxes)
    return drawn


def _with_legible_text(content: Any) -> Any:
    """Return a copy of nested dicts and lists, in which every text is legible."""
    if isinstance(content, dict):
        return {key: _with_legible_text(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(_with_legible_text, content))
    return legible(content) if isinstance(content, str) else content


def _share_categories(plots: list[Plot]) -> bool:
    """Return whether every plot lists the same categories down its side."""
    first = plots[0].categories
    return bool(first) and all(plot.categories == first for plot in plots)


def _layout(plots: list[Plot]) -> tuple[int, float]:
    """Return how many plots stand side by side, and the height of each in inches."""
    n_categories = max(len(plot.categories) for plot in plots)
    styles = {series.style for plot in plots for series in plot.series}
    compact = bool(styles & {"box", "stack"})
    needs_room_for_labels = n_categories > 0 and not compact and not _share_categories(plots)
    max_columns = 2 if needs_room_for_labels or len(plots) == 4 else 3
    n_columns = min(len(plots), max_columns)

    if compact:
        return n_columns, 0.75 + 0.25 * n_categories
    if "ruler" in styles:
        return n_columns, 0.42 * n_categories
    height = 1.1 + 0.22 * n_categories if n_categories else _HEIGHT_BY_N_COLUMNS[n_columns]
    if "at-risk" in styles:
        height *= 1.2
    if plots[0].x.scale == "hidden":
        height *= 1.5
    return n_columns, height


def _draw_legends(drawn: Figure, legends: list[Legend], *, narrow: bool) -> None:
    """Draw one legend below the plots, where it can hide nothing, unless their series differ."""
    first = legends[0]
    if any(list(legend) != list(first) for legend in legends):
        for axes, legend in zip(drawn.axes, legends, strict=True):
            if legend:
                axes.legend(legend.values(), legend, fontsize=8)
    elif first:
        letters_per_line = 52 if narrow else 110
        letters_per_entry = max(map(len, first)) + 7
        n_columns = max(letters_per_line // letters_per_entry, 1)
        drawn.legend(first.values(), first, fontsize=8, loc="outside lower center", ncols=n_columns)
