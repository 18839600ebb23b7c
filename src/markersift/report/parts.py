"""Pieces that several sections of the report use."""

from dataclasses import dataclass

import numpy as np

from markersift.exhibits import Axis, Cell, Exhibit, Plot, Series
from markersift.validation.performance import Estimate, Roc


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    exhibits: list[Exhibit]
    folded: bool = False  # opens on a click


def limits(value: Estimate | None) -> list[Cell]:
    return [None] * 3 if value is None else [value.estimate, value.low, value.high]


def unit_square(title: str, x: str, y: str, diagonal: str, series: list[Series]) -> Plot:
    ends, reach = np.array([0.0, 1.0]), (-0.02, 1.02)
    series = [*series, Series(label=diagonal, style="reference", x=ends, y=ends)]
    return Plot(
        title=title, x=Axis(label=x, limits=reach), y=Axis(label=y, limits=reach), series=series
    )


def roc_plot(title: str, curves: dict[str, Roc]) -> Plot:
    series = [
        Series(
            label=label, x=np.append(0, roc.false_positive_rate), y=np.append(0, roc.sensitivity)
        )
        for label, roc in curves.items()
    ]
    return unit_square(title, "1 \N{MINUS SIGN} specificity", "Sensitivity", "Chance", series)
