"""Pieces that several sections of the report use."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.study.results import Evaluation
from markersift.validation.intervals import Estimate
from markersift.validation.performance import Roc


@dataclass(frozen=True)
class Block:
    """A part of the page that is neither a table nor a chart. The template has one macro a kind."""

    kind: Literal["text", "flow", "findings", "equation", "calculator", "slider", "references"]
    title: str
    content: Any
    caption: str = ""


Part = Table | Chart | Block


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    parts: list[Part]
    folded: bool = False  # opens on a click

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.casefold())


def class_name(results: Evaluation, label: str) -> str:
    """A label such as 1 or yes says nothing without its column."""
    bare = re.fullmatch(r"[-+]?[\d.]*|y|n|yes|no|t|f|true|false", label.casefold())
    return f"{results.data.outcome} = {label}" if bare else label


def class_names(results: Evaluation) -> list[str]:
    return [class_name(results, label) for label in results.data.classes]


def target(results: Evaluation) -> str:
    """What the model predicts, in quotes."""
    positive = results.data.positive
    return f"'{class_name(results, positive) if positive else results.data.outcome}'"


def limits(value: Estimate | None) -> list[Cell]:
    """Under the headings NAME, "from" and "to", the page shows these as one cell."""
    return [None] * 3 if value is None else [value.estimate, value.low, value.high]


def number(value: float) -> str:
    """A measurement, without an exponent where it can do without."""
    return f"{value:,.6g}" if 1e-4 <= abs(value) < 1e6 or value == 0 else f"{value:.3g}"


def unit_square(x: str, y: str, series: list[Series]) -> Plot:
    reach = (-0.02, 1.02)
    return Plot(x=Axis(label=x, limits=reach), y=Axis(label=y, limits=reach), series=series)


def diagonal(label: str) -> Series:
    return Series(label=label, style="reference", x=np.array([0.0, 1.0]), y=np.array([0.0, 1.0]))


def roc_plot(curves: dict[str, Roc]) -> Plot:
    series = [
        Series(
            label=label, x=np.append(0, roc.false_positive_rate), y=np.append(0, roc.sensitivity)
        )
        for label, roc in curves.items()
    ]
    return unit_square("1 \N{MINUS SIGN} specificity", "Sensitivity", [*series, diagonal("Chance")])
