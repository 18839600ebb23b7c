"""The report's sections on the methods: side by side, by panel size, and from within."""

from collections.abc import Iterator

import numpy as np

from markersift.exhibits import Axis, Cell, Chart, Exhibit, Plot, Series, Table
from markersift.report import words
from markersift.report.parts import Section, limits, roc_plot
from markersift.study.results import Results


def cut_off_table(results: Results) -> Iterator[Table]:
    rows: list[list[Cell]] = [
        [name, f"{cut.cut:.1f}", *list(dict(cut).values())[1:]]
        for name, own in results.methods.items()
        for cut in own.cut_offs
    ]
    if rows:
        yield Table(
            name="cut-offs",
            title="At fixed cut-offs",
            caption=f"Held-out patients are called '{results.data.positive}' at a risk of at least "
            "the cut-off. Counts are the mean over the repeats.",
            columns=[
                "Method",
                "Cut-off",
                "Found",
                "Missed",
                "False alarms",
                "Cleared",
                "Sensitivity",
                "Specificity",
                "Accuracy",
            ],
            rows=rows,
            decimals=2,
        )


def comparison(results: Results) -> Iterator[Section]:
    if len(results.methods) == 1:
        return
    alone = Table(
        name="methods",
        title="Each method alone",
        caption="On the same folds. The best of these figures is itself a little too good, which "
        "is why the headline is that of the whole procedure.",
        columns=["Method", "AUC", "95% from", "to", "Apparent", "Markers", "Share of folds won"],
        rows=[
            [name, *limits(own.auc), own.auc.apparent, len(own.markers), own.chosen]
            for name, own in results.methods.items()
        ],
    )
    curves = Chart(
        name="methods-roc",
        title="Their ROC curves",
        caption="The mean over the outer folds"
        + ("." if results.data.positive else " and the classes."),
        plots=[roc_plot("", {name: own.roc for name, own in results.methods.items()})],
    )
    paired = Table(
        name="differences",
        title="Paired differences in AUC",
        caption="Both methods are scored on the same resampled patients. An interval that holds 0 "
        "leaves open which is better. Whether their own intervals overlap is no test.",
        columns=["Method", "Less", "Difference", "95% from", "to"],
        rows=[[one.first, one.second, *limits(one)] for one in results.differences],
    )
    lead = (
        "Within each training set, the method with the least log-loss in inner folds was chosen. "
        f"On all rows that was {results.panel.method}. Reference methods are only compared with "
        "those that seek a panel. A method that stores patients' rows competes through a logistic "
        "refit of its markers."
    )
    yield Section("Comparison of methods", lead, [alone, curves, paired, *cut_off_table(results)])


def front(results: Results) -> Iterator[Section]:
    fronts = {name: own.front for name, own in results.methods.items() if own.front}
    series = []
    for name, points in fronts.items():
        y, low, high = np.array([limits(point.auc) for point in points], float).T
        band = {"low": low, "high": high} if name == results.panel.method else {}
        x = np.array([len(point.markers) for point in points], float)
        series.append(Series(label=name, style="linked", x=x, y=y, **band))
    if not series:
        return
    sizes = Axis(
        label="Markers", scale="log" if max(one.x.max() for one in series) > 40 else "count"
    )
    exhibits: list[Exhibit] = [
        Chart(
            name="front",
            title="Held-out AUC by panel size",
            caption=f"The band is the 95% interval for {results.panel.method}.",
            plots=[Plot(x=sizes, y=Axis(label="Held-out AUC"), series=series)],
        )
    ]
    for name, points in fronts.items():
        more = list(points[0].details)
        exhibits.append(
            Table(
                name=f"front-{name}",
                title=f"The front of {name}",
                caption="The markers are those found on all rows. The AUC is that of searching for "
                "a panel of this size, in the outer folds.",
                columns=["Size", "Markers", *more, "Held-out AUC", "95% from", "to"],
                rows=[
                    [
                        len(p.markers),
                        words.marker_list(p.markers, 40),
                        *map(p.details.get, more),
                        *limits(p.auc),
                    ]
                    for p in points
                ],
                folded=len(fronts) > 1 or results.verdict != "signal",
            )
        )
    lead = (
        "To save another point as the model, run: markersift pick STUDY DATA --method NAME --size "
        "K --out FILE. The AUC of a point that you pick for its AUC is a little too good."
    )
    yield Section("Other panel sizes", lead, exhibits)


def insides(results: Results) -> Iterator[Section]:
    for name, own in results.methods.items():
        exhibits = [one.model_copy(update={"name": f"{name}-{one.name}"}) for one in own.exhibits]
        lead = (
            "Fitted to all rows, to show how the method works here. Nothing below is an estimate."
        )
        if exhibits:
            yield Section(f"Inside the method: {name}", lead, exhibits)
