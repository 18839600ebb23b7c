"""The report's sections on the methods: side by side, by panel size, and from within."""

from collections.abc import Iterator

from markersift.core.exhibits import Cell, Chart, Table
from markersift.report.front import own_front
from markersift.report.parts import Part, Section, limits, roc_plot, target
from markersift.study.results import Results


def cut_off_table(results: Results) -> Iterator[Table]:
    rows: list[list[Cell]] = [
        [name, f"{cut.cut:.1f}", *list(dict(cut).values())[1:]]
        for name, own in results.methods.items()
        for cut in own.cut_offs
    ]
    if rows:
        yield Table(
            name="methods-cut-offs",
            title="Each method at fixed cut-offs",
            caption=f"Held-out patients are called {target(results)} at a risk of at least "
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
            folded=True,
        )


def comparison(results: Results) -> Iterator[Section]:
    if len(results.methods) == 1:
        return
    alone = Table(
        name="methods",
        title="Each method alone",
        caption="On the same folds. The best of these figures is itself a little too good, which "
        "is why the headline is that of the whole procedure.",
        columns=["Method", "AUC", "from", "to", "Apparent", "Markers", "Share of folds won"],
        rows=[
            [name, *limits(own.auc), own.auc.apparent, len(own.markers), own.chosen]
            for name, own in results.methods.items()
        ],
        decimals=2,
    )
    curves = Chart(
        name="methods-roc",
        title="Their ROC curves",
        caption="The mean over the outer folds"
        + ("." if results.data.positive else " and the classes."),
        plots=[roc_plot({name: own.roc for name, own in results.methods.items()})],
    )
    paired = Table(
        name="differences",
        title="Paired differences in AUC",
        caption="Both methods are scored on the same resampled patients. An interval that holds 0 "
        "leaves open which is better. Whether their own intervals overlap is no test.",
        columns=["Method", "Less", "Difference", "from", "to"],
        rows=[[one.first, one.second, *limits(one)] for one in results.differences],
        folded=bool(results.contenders),
    )
    by_loss = (
        "Within each training set, the method with the least log-loss in inner folds was chosen. "
        f"On all rows that was {results.panel.method}. "
    )
    lead = (
        f"{'' if results.contenders else by_loss}Reference methods are only compared with "
        "those that seek a panel. A method that stores patients' rows competes through a logistic "
        "refit of its markers."
    )
    yield Section("Comparison of methods", lead, [alone, curves, paired, *cut_off_table(results)])


def insides(results: Results) -> Iterator[Section]:
    for name, own in results.methods.items():
        exhibits: list[Part] = [
            one.model_copy(update={"name": f"{name}-{one.name}"}) for one in own.exhibits
        ]
        lead = (
            "Fitted to all rows, to show how the method works here. Nothing below is an estimate."
        )
        if own.front and len(results.methods) > 1:
            lead = lead.replace("Nothing below", "Only the front's AUC")
            exhibits.insert(0, own_front(name, own.front, folded=False))
        if exhibits:
            folded = name not in results.settings["method"] or results.verdict != "signal"
            yield Section(f"Inside the method: {name}", lead, exhibits, folded)
