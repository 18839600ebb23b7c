"""The section on the Pareto front: the best panel within each limit on size or cost."""

import numpy as np

from markersift.core.errors import counted
from markersift.core.exhibits import Axis, Chart, Plot, Row, Series, Table
from markersift.report.formatting import marker_list, price
from markersift.report.kinds import terms_of
from markersift.report.parts import Part, Section, interval_cell
from markersift.results.study import FrontPoint, Results

# The methods that are drawn as level lines to compare the front with, and their labels.
_BASELINES = {
    "single": "Best single marker",
    "ridge": "Ridge on all markers",
    "covariates": "Covariates alone",
}
_MAX_SIZE_ON_LINEAR_AXIS = 40


def front_section(results: Results) -> Section | None:
    """Return the section on smaller and larger panels, or None if the study has no front."""
    if not results.front:
        return None
    folded = results.verdict != "signal"
    parts: list[Part] = [_front_chart(results)]
    if len(results.methods) > 1:
        parts.append(front_table(results, method=None, folded=folded))
    else:
        for name, method in results.methods.items():
            if method.front:
                parts.append(front_table(results, method=name, folded=folded))
    option = "--size K" if results.panel.cost is None else "--cost C"
    statistic = terms_of(results).statistic
    lead = f"The {statistic} of a panel that is picked for its {statistic} is optimistic."
    if results.verdict == "signal":
        lead += (
            f" To save another as the model, run: markersift pick STUDY DATA {option} --out FILE."
        )
    return Section("Smaller and larger panels", lead, parts)


def front_table(results: Results, *, method: str | None, folded: bool) -> Table:
    """Return one method's front, with its details of each point, or for None that of all."""
    if method is None:
        name = "front"
        title = "The best panel within each limit"
        points = results.front
        details = []
        n_repeats = results.procedure.repeats
    else:
        name = f"front-{method}"
        title = f"The Pareto front of {method}"
        points = results.methods[method].front
        details = list(points[0].details)
        n_repeats = results.methods[method].repeats
    priced = points[0].cost is not None
    statistic = terms_of(results).statistic

    columns = ["Limit", "Cost", "Size"] if priced else ["Size"]
    if method is None:
        columns.append("Method")
    columns += ["Markers", *details, f"Cross-validated {statistic}"]

    rows = []
    for point in points:
        row: Row = []
        if point.cost is not None:
            row += [price(point.limit), price(point.cost)]
        row.append(len(point.markers))
        if method is None:
            row.append(point.method)
        row.append(marker_list(results.labels.names_of(point.markers), 40))
        row += [point.details.get(detail) for detail in details]
        row.append(interval_cell(point.concordance))
        rows.append(row)

    return Table.with_intervals(
        name=name,
        title=title,
        caption=f"The markers are those found on all rows. The {statistic} is that of searching "
        f"within this {'cost' if priced else 'size'}, in the outer folds of "
        f"{counted(n_repeats, 'repeat')}.",
        columns=columns,
        rows=rows,
        decimals=2,
        folded=folded,
    )


def _size_or_cost_limit(point: FrontPoint) -> float:
    return len(point.markers) if point.cost is None else point.limit


def _front_chart(results: Results) -> Chart:
    panel = results.panel
    points = results.front
    front = Series(
        label="Best panel within the limit",
        style="linked",
        x=np.array([_size_or_cost_limit(point) for point in points], float),
        y=np.array([point.concordance.estimate for point in points]),
        low=np.array([point.concordance.low for point in points]),
        high=np.array([point.concordance.high for point in points]),
    )
    saved = Series(
        label="The saved model",
        style="points",
        x=np.array([len(panel.markers) if panel.cost is None else panel.cost], float),
        y=np.array([results.performance.concordance.estimate]),
    )
    series = [front, saved]
    ends = np.array([min(front.x.min(), saved.x[0]), max(front.x.max(), saved.x[0])])
    for name, label in _BASELINES.items():
        if name not in results.methods or name == panel.method:
            continue
        if name != "covariates" and results.procedure.budget is not None:
            label += " (affordable ones)"
        if results.methods[name].repeats < results.procedure.repeats:
            label += f", in {counted(results.methods[name].repeats, 'repeat')}"
        level = np.full(2, results.methods[name].concordance.estimate)
        series.append(Series(label=label, x=ends, y=level))

    if panel.cost is None:
        constraint = "size"
        many_markers = front.x.max() > _MAX_SIZE_ON_LINEAR_AXIS
        x_axis = Axis(label="Markers", scale="log" if many_markers else "count")
    else:
        constraint = "cost"
        x_axis = Axis(label="Limit on the cost", scale="log" if ends[0] > 0 else "linear")
    y_label = f"Cross-validated {terms_of(results).statistic}"
    return Chart(
        name="front",
        title=f"{y_label} by panel {constraint}",
        caption="The shaded area is the 95% confidence band. The saved model stands at the "
        "estimate of the whole procedure, whose choice of size is made again in every fold.",
        plots=[Plot(x=x_axis, y=Axis(label=y_label), series=series)],
    )
