"""The nomogram of a logistic regression for two classes."""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from scipy.special import logit

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.model.markers import CategoricalMarker
from markersift.model.predictors.linear import Linear
from markersift.model.saved import Model
from markersift.report.formatting import measurement
from markersift.report.kinds.classes.marker_axes import ROUND_STEPS, measured_name, tick_values
from markersift.report.kinds.classes.names import class_names
from markersift.results.common import Evaluation

_RISKS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)


class _Scale(NamedTuple):
    """One line of a nomogram. ``positions`` has shape (ticks,), and ``labels`` names each tick."""

    name: str
    positions: Floats
    labels: list[str]


def nomogram(results: Evaluation, model: Model, predictor: Linear) -> Chart | None:
    """Return the nomogram of a model's linear equation, or None if that is constant.

    The marker whose range moves the log odds most spans 100 points.
    """
    effects = _log_odds_scales(results, model, predictor.coef[0])
    effects.sort(key=lambda scale: -np.ptp(scale.positions))
    ranges = [float(np.ptp(scale.positions)) for scale in effects]
    widest = ranges[0]
    if widest < 1e-9:
        return None

    points = np.arange(0.0, 101, 10)
    scales = [_Scale("Points", points, _labels(points))]
    for name, log_odds, labels in effects:
        scales.append(_Scale(name, 100 * (log_odds - log_odds.min()) / widest, labels))

    max_total = 100 * sum(ranges) / widest
    totals = np.asarray(MaxNLocator(9, steps=ROUND_STEPS).tick_values(0, max_total))
    scales.append(_Scale("Total points", 100 * totals / totals[-1], _labels(totals)))

    log_odds_at_zero = predictor.intercept[0] + sum(scale.positions.min() for scale in effects)
    totals_at_risks = 100 * (logit(_RISKS) - log_odds_at_zero) / widest
    on_scale = (totals_at_risks >= 0) & (totals_at_risks <= totals[-1])
    risks = _Scale(
        name=f"Risk of {class_names(results)[1]}",
        positions=100 * totals_at_risks[on_scale] / totals[-1],
        labels=[f"{risk:g}" for risk in np.array(_RISKS)[on_scale]],
    )
    return _chart([*scales, risks])


def _labels(values: Floats) -> list[str]:
    return [measurement(value) for value in values]


def _log_odds_scales(results: Evaluation, model: Model, coef: Floats) -> list[_Scale]:
    """Return a scale for each marker, with its ticks at their contribution to the log odds."""
    scales = []
    column = 0
    for marker in model.markers:
        if isinstance(marker, CategoricalMarker):
            n_indicators = len(marker.levels) - 1
            log_odds = np.append(0.0, coef[column : column + n_indicators])
            scales.append(_Scale(marker.name, log_odds, marker.levels))
            column += n_indicators
        else:
            values = tick_values(results, model, marker)
            log_odds = coef[column] * model.term_values(marker.name, values)
            scales.append(_Scale(measured_name(model, marker), log_odds, _labels(values)))
            column += 1
    return scales


def _chart(scales: list[_Scale]) -> Chart:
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
        caption="Read each marker's points on the top scale, add them, and read the risk below the "
        "total. The scales cover most of the study's patients.",
        plots=[plot],
    )
