"""The curves of the risk groups, the calibration curve and the decision curve."""

import numpy as np

from markersift.core.exhibits import Axis, Chart, Colour, Plot, Series
from markersift.report.kinds.follow_up import (
    estimator,
    has_competing,
    horizon,
    performance_of,
    time_label,
)
from markersift.report.kinds.shared import (
    covariates_benefit,
    decision_caption,
    decision_plot,
    known_benefit,
)
from markersift.results.common import Evaluation
from markersift.results.study import Results
from markersift.results.survival import STEPS_PER_TICK, THRESHOLDS, AtHorizon

_GROUP_COLOURS: dict[str, Colour] = {"low": "blue", "intermediate": "orange", "high": "red"}
_RARE = 0.5  # a risk
_AXIS_ENDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1.0)  # of the calibration plot, for five round ticks


def risk_group_chart(results: Evaluation) -> Chart | None:
    """Return each risk group's curve with its numbers at risk, or None if all are too small."""
    performance = performance_of(results)
    times = performance.times
    groups = [group for group in performance.risk_groups if len(group.risk)]
    if not groups:
        return None
    rises = has_competing(results)
    series = []
    for group in groups:
        curves = np.array([group.risk, group.low, group.high])
        y, low, high = np.repeat(curves if rises else 1 - curves[[0, 2, 1]], 2, axis=1)[:, :-1]
        x = np.repeat(times[: len(group.risk)], 2)[1:]
        label = f"{group.name.capitalize()} risk"
        colour = _GROUP_COLOURS[group.name]
        series.append(Series(label=label, x=x, y=y, low=low, high=high, colour=colour))
    highest = max(group.high.max() for group in groups)
    limits = (0.0, 1.01)
    if highest < _RARE:  # the curves would otherwise be squeezed against one edge
        reach = max(1.05 * highest, 0.01)
        limits = (0.0, reach) if rises else (1 - reach, 1 + reach / 100)
    at = np.full(2, performance.follow_up.horizon)
    series.append(Series(label="Horizon", style="reference", x=at, y=np.array(limits)))
    for group in groups:
        counts = Series(
            label=group.name.capitalize(),
            style="at-risk",
            x=times[::STEPS_PER_TICK],
            y=np.array(group.at_risk, float),
            colour=_GROUP_COLOURS[group.name],
        )
        series.append(counts)
    source = "The groups are those of the saved model."
    if isinstance(results, Results):
        source = (
            "Each patient's group comes from a model and thresholds that were fitted without that "
            "patient, in the first repeat. The bands do not allow for marker selection."
        )
    plot = Plot(
        x=Axis(label=time_label(results), limits=(0, 1.02 * max(times[-1], at[0]))),
        y=Axis(label="Cumulative incidence" if rises else "Event-free probability", limits=limits),
        series=series,
    )
    return Chart(
        name="risk-groups",
        title=f"{estimator(results)} curves by risk group",
        caption=f"The shaded areas are pointwise 95% confidence bands. {source} The curves are "
        "evaluated at equal steps of time, and stop where few patients remain at risk.",
        plots=[plot],
    )


def calibration_chart(results: Evaluation, at: AtHorizon) -> Chart:
    """Return the observed against the predicted risk: in groups, and as a smooth curve."""
    line = at.calibration
    shown = [line.predicted, line.observed, line.curve_predicted, line.curve_observed]
    top = _AXIS_ENDS[np.searchsorted(_AXIS_ENDS[:-1], np.concatenate(shown).max())]
    ends = np.array([0, top])
    limits = (-0.02 * top, 1.02 * top)
    series = [
        Series(
            label="Smooth curve",
            x=line.curve_predicted,
            y=line.curve_observed,
            low=line.curve_low,
            high=line.curve_high,
        ),
        Series(label="Groups", style="points", x=line.predicted, y=line.observed, colour="black"),
        Series(label="Ideal", style="reference", x=ends, y=ends),
    ]
    plot = Plot(
        x=Axis(label=f"Predicted risk by {horizon(results)}", limits=limits),
        y=Axis(label="Observed risk", limits=limits),
        series=series,
    )
    return Chart(
        name="calibration",
        title="Calibration plot",
        caption="The observed against the predicted risk: as a restricted cubic spline with its "
        f"pointwise 95% confidence band, and as {estimator(results)} estimates in groups of equal "
        "size. The diagonal is perfect calibration.",
        plots=[plot],
        narrow=True,
    )


def decision_chart(results: Evaluation, at: AtHorizon) -> Chart:
    """Return the net benefit by threshold, up to the first at which it is unknown."""
    model = known_benefit("The model", at.net_benefit, THRESHOLDS)
    risk = at.observed_risk.estimate
    highest = model.x[model.y != 0].max(initial=risk)
    models = [model, *covariates_benefit(results, THRESHOLDS)]
    plot = decision_plot(models, THRESHOLDS, risk, treat_all=True)
    x_axis = plot.x.model_copy(update={"limits": (0, min(1.25 * highest, 1))})
    return Chart(
        name="decision-curve",
        title="Decision curve",
        caption=f"For the event by {horizon(results)}. {decision_caption(results)}",
        plots=[plot.model_copy(update={"x": x_axis})],
        narrow=True,
    )
