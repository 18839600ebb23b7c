"""The report's sections on the choice: the front, and why one panel was recommended."""

from collections.abc import Iterator

import numpy as np

from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.report import words
from markersift.report.parts import Part, Section, limits
from markersift.study.results import FrontPoint, Results
from markersift.validation.recommend import MARKER_WORTH

_YARDSTICKS = {
    "single": "Best single marker",
    "ridge": "Ridge on all markers",
    "covariates": "Covariates alone",
}


def _burdens(points: list[FrontPoint]) -> np.ndarray:
    return np.array([len(p.markers) if p.cost is None else p.limit for p in points], float)


def _chart(results: Results) -> Chart:
    panel, x = results.panel, _burdens(results.front)
    y, low, high = np.array([limits(point.auc) for point in results.front], float).T
    series = [
        Series(label="Best panel within the limit", style="linked", x=x, y=y, low=low, high=high)
    ]
    own = np.array([len(panel.markers) if panel.cost is None else panel.cost], float)
    estimate = np.array([results.performance.auc.estimate])
    series.append(Series(label="The saved model", style="points", x=own, y=estimate))
    ends = np.array([min(x.min(), own[0]), max(x.max(), own[0])])
    for name, label in _YARDSTICKS.items():
        if name in results.methods and name != panel.method:
            level = np.full(2, results.methods[name].auc.estimate)
            label += " (affordable ones)" * (
                name != "covariates" and results.settings["budget"] is not None
            )
            series.append(Series(label=label, x=ends, y=level))
    axis = Axis(label="Markers", scale="log" if x.max() > 40 else "count")
    return Chart(
        name="front",
        title=f"Held-out AUC by panel {'size' if panel.cost is None else 'cost'}",
        caption="The band is the 95% interval. The saved model stands at the estimate of the whole "
        "procedure, whose choice of size is made again in every fold.",
        plots=[
            Plot(
                x=axis
                if panel.cost is None
                else Axis(label="Limit on the cost", scale="log" if ends[0] > 0 else "linear"),
                y=Axis(label="Held-out AUC"),
                series=series,
            )
        ],
    )


def _table(name: str, title: str, points: list[FrontPoint], *, across: bool, folded: bool) -> Table:
    priced = points[0].cost is not None
    more = [] if across else list(points[0].details)

    def row(point: FrontPoint) -> list[Cell]:
        return [
            *([f"{point.limit:.12g}", f"{point.cost:.12g}"] if priced else []),
            len(point.markers),
            *([point.method] if across else []),
            words.marker_list(point.markers, 40),
            *map(point.details.get, more),
            *limits(point.auc),
        ]

    columns = [*["Limit", "Cost"] * priced, "Size", *["Method"] * across, "Markers", *more]
    return Table(
        name=name,
        title=title,
        caption="The markers are those found on all rows. The AUC is that of searching within this "
        f"{'cost' if priced else 'size'}, in the outer folds.",
        columns=[*columns, "Held-out AUC", "from", "to"],
        rows=list(map(row, points)),
        decimals=2,
        folded=folded,
    )


def own_front(method: str, points: list[FrontPoint], *, folded: bool) -> Table:
    return _table(f"front-{method}", f"The front of {method}", points, across=False, folded=folded)


def front(results: Results) -> Iterator[Section]:
    if not results.front:
        return
    several, hidden = len(results.methods) > 1, results.verdict != "signal"
    exhibits: list[Part] = [_chart(results)]
    if several:
        exhibits.append(
            _table(
                "front",
                "The best panel within each limit",
                results.front,
                across=True,
                folded=hidden,
            )
        )
    else:
        exhibits += [
            own_front(name, own.front, folded=hidden)
            for name, own in results.methods.items()
            if own.front
        ]
    what = "--size K" if results.panel.cost is None else "--cost C"
    lead = (
        f"To save another point as the model, run: markersift pick STUDY DATA {what} --out FILE. "
        "The AUC of a point that you pick for its AUC is a little too good."
    )
    yield Section("Smaller and larger panels", lead, exhibits)


def recommendation(results: Results) -> Iterator[Section]:
    if not results.contenders:
        return
    default = next(one for one in results.contenders if one.default)
    priced, worth = default.cost is not None, MARKER_WORTH / (len(results.data.classes) - 1)
    lead = (
        f"Among many panels, the best is often only the luckiest. So the default is a simple, "
        f"shrunken one, here {default.method} with {default.size} markers. Another replaces it if "
        "its gain in AUC outweighs the doubt about that gain, with "
        f"{worth:.2g} for each {'typical marker price' if priced else 'marker'} that it saves. "
        "This choice was made again in every fold, so the estimate allows for it."
    )
    contest = Table(
        name="recommendation",
        title="The contenders",
        caption="In the inner folds of all rows, so these AUCs are no estimates. The score is the "
        "gain over the default, less one standard error (for another kind of method, two), plus "
        "the credit for what it saves. The highest wins.",
        columns=[
            "Method",
            "Markers",
            *["Cost"] * priced,
            "Inner AUC",
            "Standard error",
            "Score",
            "",
        ],
        rows=[
            [
                one.method,
                one.size,
                *([f"{one.cost:.12g}"] if priced else []),
                one.inner_auc,
                one.standard_error,
                round(one.score, 3),
                ", ".join(["chosen"] * one.chosen + ["default"] * one.default),
            ]
            for one in results.contenders
        ],
        folded=True,
    )
    by_reason: dict[str, list[str]] = {}
    for name, reason in results.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    left_out = Table(
        name="left-out",
        title="Methods that were left out",
        caption="To add one, give both --method auto and --method NAME.",
        columns=["Method", "Why"],
        rows=[[", ".join(names), reason] for reason, names in by_reason.items()],
    )
    yield Section(
        "Why this panel" if results.verdict == "signal" else "How the search chose",
        lead,
        [contest, left_out],
    )
