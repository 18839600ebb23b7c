"""Charts as Matplotlib figures and image files."""

import io
import math
import textwrap
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from matplotlib import font_manager, get_data_path, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from markersift.core.exhibits import Chart, Plot, Series
from markersift.report.render.flow import LINE_HEIGHT, draw_flow, flow_height
from markersift.report.render.legible import legible
from markersift.report.render.plots import GREY, Legend, draw_plot
from markersift.report.render.png import png_bytes

_MAIN_FONT = "DejaVu Sans"
_WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Arial Unicode MS")
_DPI = 300
_TITLE_LETTERS = 78  # that fit across a figure
# Lengths are in inches.
_FULL_WIDTH = 8.0
_NARROW_WIDTH = 3.9
_HEIGHT_BY_N_COLUMNS = {1: 3.8, 2: 3.4, 3: 2.5}


@contextmanager
def _house_style(*, one_font: bool = False) -> Iterator[None]:
    """Apply the report's fonts and colours, whatever the user's Matplotlib settings are.

    Matplotlib looks up every font each time that it measures a text, so ``one_font`` is quicker.
    """
    fonts = ["sans-serif"]  # which is the main font, and in an SVG the viewer's next best
    if not one_font:
        installed = set(font_manager.fontManager.get_font_names())
        fonts = [_MAIN_FONT, *(name for name in _WIDE_FONTS if name in installed), *fonts]
    settings = {
        "font.family": fonts,
        "font.size": 9,
        "text.parse_math": False,  # a marker may be called $a_b$
        "text.hinting": "none",  # which is slow, and of no use at 300 dpi
        "svg.fonttype": "none",
        "svg.hashsalt": "markersift",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # nothing stands above the axes, so Matplotlib need not look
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
        return _draw(_legible_chart(chart))


def images(chart: Chart, formats: Collection[Literal["svg", "png"]]) -> dict[str, bytes]:
    """Return the chart as an image file in each of these formats."""
    chart = _legible_chart(chart)
    files = {}
    with _house_style(one_font=_main_font_suffices(chart)):
        drawn = _draw(chart)
        drawn.set_dpi(_DPI)
        canvas: Any = FigureCanvasAgg(drawn)
        _settle_layout(drawn)
        if "png" in formats:
            canvas.draw()
            files["png"] = png_bytes(np.asarray(canvas.buffer_rgba()), _DPI)
        if "svg" in formats:
            file = io.BytesIO()
            drawn.savefig(file, format="svg", metadata={"Date": None})
            files["svg"] = file.getvalue()
    return files


def _legible_chart(chart: Chart) -> Chart:
    return Chart.model_validate(_with_legible_text(chart.model_dump()))


def _main_font_suffices(chart: Chart) -> bool:
    """Return whether the main font has every letter of the chart."""
    font = font_manager.get_font(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    return all(font.get_char_index(ord(letter)) for letter in set(chart.model_dump_json()))


def _settle_layout(drawn: Figure) -> None:
    """Lay the figure out once, or Matplotlib would draw it twice for each file to do so."""
    engine = drawn.get_layout_engine()
    if engine is not None:
        engine.execute(drawn)
        drawn.set_layout_engine(None)


def _draw(chart: Chart) -> Figure:
    plots = chart.plots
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
