"""The chart of the genetic search, and its columns in the table of the front."""

from collections.abc import Sequence

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series
from markersift.methods.pareto_knn.search import Member

_GENERATION_OFFSET = 0.12  # markers; it keeps the generations' points from hiding each other


def front_point(
    members: list[Member], names: Sequence[str], *, ensemble: bool, weights: bool, prototypes: bool
) -> dict[str, Cell]:
    """Return the cells that describe one panel. ``names`` are those of the searched markers."""
    point: dict[str, Cell]
    if ensemble:
        point = {"Members": len(members), "Least search error": members[0].error}
    else:
        point = {"Search error": members[0].error}
    if weights:
        point["Weights"] = "; ".join(_weights_text(member, names) for member in members)
    if prototypes:
        point["Prototypes"] = len({row for member in members for row in member.rows})
    return point


def _weights_text(member: Member, names: Sequence[str]) -> str:
    pairs = zip(member.markers, member.weights, strict=True)
    return ", ".join(f"{names[marker]} {weight:.1f}" for marker, weight in pairs)


def evolution_chart(
    history: list[Floats], front: list[Member], n_searched: int, error_with_all: float
) -> Chart:
    """Return the chart of error by size: the first, an early and the last generation, and front."""
    series: list[Series] = []
    for generation in sorted({0, len(history) // 10, len(history) - 1}):
        errors, sizes = np.unique(history[generation][:, :2].round(3), axis=0).T
        label = f"Generation {generation + 1}" if len(history) > 1 else "Every mask"
        offset = _GENERATION_OFFSET * len(series)
        series.append(Series(label=label, style="points", x=sizes + offset, y=errors))
    front_line = Series(
        label="Front",
        style="linked",
        x=np.array([len(member.markers) for member in front], float),
        y=np.array([member.error for member in front]),
    )
    reference = Series(
        label=f"All {n_searched} markers",
        style="reference",
        x=np.array([1.0, max(points.x.max() for points in series)]),
        y=np.full(2, error_with_all),
    )
    plot = Plot(
        x=Axis(label="Markers", scale="count"),
        y=Axis(label="Leave-one-out error"),
        series=[*series, front_line, reference],
    )
    return Chart(
        name="evolution",
        title="The population and its front",
        caption="These errors are what the search minimised, so they are optimistic. The front's "
        "table has the cross-validated figures.",
        plots=[plot],
    )
