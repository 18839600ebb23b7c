"""The chart of the markers whose effects are curved, or depend on another marker."""

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.model.markers import CategoricalMarker, Marker
from markersift.model.predictors.linear import Linear
from markersift.model.saved import Model
from markersift.report.formatting import measurement
from markersift.report.kinds.equation.marker_axes import is_logged, measured_name, tick_values
from markersift.report.kinds.equation.score import Score
from markersift.results.common import Evaluation

_N_POINTS = 60


def shape_chart(results: Evaluation, model: Model, predictor: Linear, score: Score) -> Chart:
    """Return the score against each marker of a spline, and against one of each product."""
    encoding = model.panel().encoding
    together = dict.fromkeys(
        tuple(sorted({int(encoding.marker[column]) for column in term.columns}))
        for term in predictor.terms
    )
    plots = []
    for indices in together:
        # A number is drawn along the axis, and a category as separate lines.
        along, *others = sorted(indices, key=lambda j: model.markers[j].kind != "numeric")
        plot = _plot(results, model, along, others[0] if others else None)
        plots.append(plot.model_copy(update={"y": Axis(label=score.noun.capitalize())}))
    caption = "The saved equation, with every other marker at its typical value."
    return Chart(
        name="shapes", title="Non-linear effects and interactions", caption=caption, plots=plots
    )


def _plot(results: Evaluation, model: Model, along: int, other: int | None) -> Plot:
    marker = model.markers[along]
    panel = model.panel()
    labels = results.labels
    if isinstance(marker, CategoricalMarker):
        x = np.arange(len(marker.levels), dtype=float)
        entering = x
        levels = ", ".join(labels.value(marker.name, level) for level in marker.levels)
        axis = Axis(label=f"{labels.name(marker.name)}: {levels}, from 0", scale="count")
    else:
        ticks = tick_values(results, model, marker)
        on_log_axis = is_logged(model, marker) and ticks[0] > 0
        x = (np.geomspace if on_log_axis else np.linspace)(ticks[0], ticks[-1], _N_POINTS)
        entering = model.term_values(marker.name, x)
        axis = Axis(
            label=measured_name(model, marker, labels), scale="log" if on_log_axis else "linear"
        )
    typical = [one.fill if one.kind == "numeric" else 0 for one in model.markers]
    values = np.array(typical, float)[:, None].repeat(len(x), axis=1)
    values[along] = entering
    series = []
    lines = {"": 0.0} if other is None else _lines(results, model, model.markers[other])
    for label, value in lines.items():
        if other is not None:
            values[other] = value
        scores: Floats = panel.scores(values, np.arange(len(x)))[:, 0]
        series.append(Series(label=label, x=x, y=scores))
    return Plot(x=axis, series=series)


def _lines(results: Evaluation, model: Model, marker: Marker) -> dict[str, float]:
    """Return the label and the entering value of each level of a marker, or of a low and a high."""
    name = results.labels.name(marker.name)
    if isinstance(marker, CategoricalMarker):
        levels = (results.labels.value(marker.name, level) for level in marker.levels)
        return {f"{name} = {level}": code for code, level in enumerate(levels)}
    ticks = tick_values(results, model, marker)
    ends = ticks[[1, -2]] if len(ticks) > 3 else ticks[[0, -1]]
    pairs = zip(ends, model.term_values(marker.name, ends), strict=True)
    return {f"{name} = {measurement(end)}": entering for end, entering in pairs}
