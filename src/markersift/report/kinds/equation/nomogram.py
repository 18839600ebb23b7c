"""The nomogram of one linear equation."""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.model.markers import CategoricalMarker
from markersift.model.predictors.linear import Linear
from markersift.model.saved import Model
from markersift.report.formatting import measurement
from markersift.report.kinds.equation.marker_axes import ROUND_STEPS, measured_name, tick_values
from markersift.report.kinds.equation.score import RISKS, Score
from markersift.results.common import Evaluation


class _Scale(NamedTuple):
    """One line of a nomogram. ``positions`` has shape (ticks,), and ``labels`` names each tick."""

    name: str
    positions: Floats
    labels: list[str]


def nomogram(results: Evaluation, model: Model, predictor: Linear, score: Score) -> Chart | None:
    """Return the nomogram of a model's linear equation, or None if that is constant.

    The marker whose range moves the score most spans 100 points.
    """
    effects = _marker_scales(results, model, predictor.coef[0])
    effects.sort(key=lambda scale: -np.ptp(scale.positions))
    ranges = [float(np.ptp(scale.positions)) for scale in effects]
    widest = ranges[0]
    if widest < 1e-9:
        return None

    points = np.arange(0.0, 101, 10)
    scales = [_Scale("Points", points, _labels(points))]
    for name, score_values, labels in effects:
        scales.append(_Scale(name, 100 * (score_values - score_values.min()) / widest, labels))

    max_total = 100 * sum(ranges) / widest
    totals = np.asarray(MaxNLocator(9, steps=ROUND_STEPS).tick_values(0, max_total))
    scales.append(_Scale("Total points", 100 * totals / totals[-1], _labels(totals)))

    score_at_zero = predictor.intercept[0] + sum(scale.positions.min() for scale in effects)
    ticks = score.at_risks
    labels = [f"{risk:g}" for risk in RISKS]
    if ticks is None:
        ends = (score_at_zero, score_at_zero + totals[-1] * widest / 100)
        ticks = np.asarray(MaxNLocator(9, steps=ROUND_STEPS).tick_values(*ends))
        labels = _labels(ticks.round(12))
    totals_at_ticks = 100 * (ticks - score_at_zero) / widest
    on_scale = np.flatnonzero((totals_at_ticks >= 0) & (totals_at_ticks <= totals[-1]))
    predictions = _Scale(
        name=score.prediction,
        positions=100 * totals_at_ticks[on_scale] / totals[-1],
        labels=[labels[k] for k in on_scale],
    )
    return _chart([*scales, predictions], "prediction" if score.at_risks is None else "risk")


def _labels(values: Floats) -> list[str]:
    return [measurement(value) for value in values]


def _marker_scales(results: Evaluation, model: Model, coef: Floats) -> list[_Scale]:
    """Return a scale for each marker, with its ticks at their contribution to the score."""
    labels = results.labels
    scales = []
    column = 0
    for marker in model.markers:
        if isinstance(marker, CategoricalMarker):
            n_indicators = len(marker.levels) - 1
            score_values = np.append(0.0, coef[column : column + n_indicators])
            levels = [labels.value(marker.name, level) for level in marker.levels]
            scales.append(_Scale(labels.name(marker.name), score_values, levels))
            column += n_indicators
        else:
            values = tick_values(results, model, marker)
            score_values = coef[column] * model.term_values(marker.name, values)
            ticks = [labels.value(marker.name, tick) for tick in _labels(values)]
            scales.append(_Scale(measured_name(model, marker, labels), score_values, ticks))
            column += 1
    return scales


def _chart(scales: list[_Scale], result: str) -> Chart:
    series = []
    for row, scale in enumerate(scales):
        x = np.full(len(scale.positions), float(row))
        series.append(Series(label="", style="ruler", x=x, y=scale.positions, names=scale.labels))
    plot = Plot(
        y=Axis(scale="hidden", limits=(-4, 104)),
        categories=[scale.name for scale in scales],
        series=series,
    )
    return Chart(
        name="nomogram",
        title="Nomogram",
        caption=f"Read each marker's points on the top scale, add them, and read the {result} "
        "below the total. The scales cover most of the study's patients.",
        plots=[plot],
    )
