"""A flow diagram of participants, drawn on Matplotlib axes."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from markersift.core.exhibits import Series

LINE_HEIGHT = 0.155  # inches. Heights below are in lines, and widths are shares of the figure's.
_PADDING = 0.5
_GAP = 1.2
_MAIN = (0.01, 0.68)  # the left and the right edge of a box
_ASIDE = (0.42, 0.99)
_ARROW_AT = 0.2
_LETTERS_IN_FULL_WIDTH = 54


def flow_height(boxes: list[Series]) -> float:
    """Return the height of the diagram, in lines."""
    return sum(_height(box) + _GAP for box in boxes) - _GAP


def draw_flow(axes: Axes, boxes: list[Series]) -> None:
    """Draw the boxes from the top down, with an arrow to each from the main box above it."""
    top = 0.0
    last_bottom = None
    for box in boxes:
        left, right = _edges(box)
        height = _height(box)
        axes.add_patch(Rectangle((left, top), right - left, height, fill=False, linewidth=0.8))
        for k, (line, is_heading) in enumerate(_lines(box)):
            weight = "bold" if is_heading else "normal"
            axes.text(
                left + 0.025, top + _PADDING + k + 0.55, line, va="center", weight=weight, size=8
            )
        if box.x[0]:
            _arrow(axes, (_ARROW_AT, top + height / 2), (left, top + height / 2))
        else:
            if last_bottom is not None:
                _arrow(axes, (_ARROW_AT, last_bottom), (_ARROW_AT, top))
            last_bottom = top + height
        top += height + _GAP
    axes.set(xlim=(0, 1), ylim=(flow_height(boxes) + 0.2, -0.2))
    axes.set_axis_off()


def _edges(box: Series) -> tuple[float, float]:
    return _ASIDE if box.x[0] else _MAIN


def _lines(box: Series) -> list[tuple[str, bool]]:
    """Return a box's wrapped lines, and whether each is of its heading."""
    left, right = _edges(box)
    width = int(_LETTERS_IN_FULL_WIDTH * (right - left))
    return [
        (line, k == 0)
        for k, text in enumerate(box.names)
        for line in textwrap.wrap(text, width, subsequent_indent="  ")
    ]


def _height(box: Series) -> float:
    return len(_lines(box)) + 2 * _PADDING


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", xy=end, xytext=start, arrowprops=style)
