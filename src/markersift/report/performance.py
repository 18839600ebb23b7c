"""The report's section on how well the predictions did."""

from collections.abc import Iterator

import numpy as np

from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.report import words
from markersift.report.parts import (
    Block,
    Part,
    class_name,
    class_names,
    diagonal,
    limits,
    roc_plot,
    target,
    unit_square,
)
from markersift.study.results import Evaluation
from markersift.validation.performance import GRID, Calibration, ClassPerformance

_CUTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def performance_parts(results: Evaluation, measures: Table) -> list[Part]:
    """Without a signal there is nothing to set a threshold for."""
    useful = results.verdict == "signal"
    return [
        *_curves(results),
        *([_slider(results)] if useful else []),
        measures,
        *_classes(results),
        _confusion(results),
        *_predictive_values(results),
        _cut_offs(results),
        *_subgroups(results),
    ]


def calibration_rows(calibration: Calibration) -> list[list[Cell]]:
    slope = "1 is ideal. Below it the risks are too extreme, and above it too timid"
    if calibration.slope is None:
        slope = "Undefined: the risks separate the classes, or are all equal, or all but 0 or 1"
    return [
        [
            "Calibration slope",
            calibration.slope,
            *(calibration.slope_limits or (None, None)),
            slope,
        ],
        [
            "Calibration intercept",
            calibration.intercept,
            *(calibration.intercept_limits or (None, None)),
            "0 is ideal. Above it the risks are too low, and below it too high",
        ],
    ]


def measures(results: Evaluation, more: list[list[Cell]], caption: str) -> Table:
    performance, positive = results.performance, results.data.positive
    whose = target(results) if positive else "each class"
    rows: list[list[Cell]] = [
        [
            "AUC",
            *limits(performance.auc),
            "How well the risks rank patients. 0.5 is chance, and 1 is perfect",
        ],
        ["Sensitivity", *limits(performance.sensitivity), f"The share of {whose} that was found"],
        [
            "Specificity",
            *limits(performance.specificity),
            "The share of the others that was cleared",
        ],
        [
            "Brier score",
            *limits(performance.brier),
            "The squared error of the risks. Without markers it is "
            f"{performance.brier_without_markers:.2f}",
        ],
        *(calibration_rows(performance.classes[positive].calibration) if positive else ()),
        *more,
    ]
    columns = ["Measure", "Estimate", "from", "to", "How to read it"]
    return Table(
        name="performance",
        title="Measures",
        caption=caption,
        columns=columns,
        rows=rows,
        decimals=2,
    )


def _curves(results: Evaluation) -> Iterator[Chart]:
    classes, n = results.performance.classes, results.data.n_samples
    names = {
        label: "The model" if results.data.positive else class_name(results, label)
        for label in classes
    }
    each = "" if results.data.positive else " Each class is set against all others."

    def chart(name: str, title: str, caption: str, plot: Plot) -> Chart:
        return Chart(name=name, title=title, caption=caption + each, plots=[plot], narrow=True)

    yield chart(
        "roc",
        "ROC curve",
        "Each point is one threshold. The nearer the top left corner, the better.",
        roc_plot({names[label]: own.roc for label, own in classes.items()}),
    )
    points = [
        Series(
            label=names[label],
            style="linked",
            x=own.calibration.predicted,
            y=own.calibration.observed,
        )
        for label, own in classes.items()
    ]
    yield chart(
        "calibration",
        "Calibration",
        "Patients in groups of equal size. On the diagonal, risks can be taken at face value.",
        unit_square("Predicted risk", "Observed share", [*points, diagonal("Ideal")]),
    )
    precision = [
        Series(label=names[label], x=GRID, y=own.precision) for label, own in classes.items()
    ]
    if results.data.positive:
        share = results.data.classes[results.data.positive] / n
        precision.append(
            Series(label="Chance", style="reference", x=GRID, y=np.full(len(GRID), share))
        )
    yield chart(
        "precision-recall",
        "Precision and recall",
        "How many positive calls are right, as more of the class is found.",
        unit_square("Sensitivity (recall)", "Positive predictive value", precision),
    )
    yield chart(
        "decision-curve",
        "Decision curve",
        "Right calls for each patient, less false alarms weighted by the threshold's odds. The "
        "model helps where its curve lies above the others. That holds at this cohort's "
        "prevalence.",
        _decision_plot(results, names),
    )


def _decision_plot(results: Evaluation, names: dict[str, str]) -> Plot:
    series, top = [], 0.0
    for label, own in results.performance.classes.items():
        t, share = (
            own.by_threshold.threshold[2:-2:2],
            results.data.classes[label] / results.data.n_samples,
        )
        series.append(Series(label=names[label], x=t, y=own.by_threshold.net_benefit[2:-2:2]))
        top = max(top, share)
    if results.data.positive:
        series.append(Series(label="Treat all", x=t, y=top - (1 - top) * t / (1 - t)))
    series.append(Series(label="Treat none", style="reference", x=t, y=0 * t))
    return Plot(
        x=Axis(label="Risk at which one would act", limits=(0, 1)),
        y=Axis(label="Net benefit", limits=(-0.2 * top, 1.1 * top)),
        series=series,
    )


def _slider(results: Evaluation) -> Block:
    point, data = results.operating_point, results.data
    stated = point.in_population.prevalence if point and point.in_population else None
    classes = [
        {
            "label": label,
            "share": data.classes[label] / data.n_samples,
            "sensitivity": own.by_threshold.sensitivity.round(6).tolist(),
            "specificity": own.by_threshold.specificity.round(6).tolist(),
        }
        for label, own in results.performance.classes.items()
    ]
    content = {
        "classes": classes,
        "threshold": results.panel.threshold or 0.5,
        "prevalence": stated,
    }
    caption = (
        "From the held-out risks, which refer to this cohort's prevalence. The figures of a "
        "threshold that you choose here are a little too good."
    )
    return Block("slider", "Try another threshold", content, caption)


def _classes(results: Evaluation) -> Iterator[Table]:
    if results.data.positive is not None:
        return
    yield Table(
        name="classes",
        title="Each class against the others",
        caption="With 95% intervals. A class that is fully separated has no calibration slope.",
        columns=[
            "Class",
            "Sensitivity",
            "from",
            "to",
            "Specificity",
            "from",
            "to",
            "Calibration slope",
            "Intercept",
        ],
        rows=[
            [
                label,
                *limits(own.sensitivity),
                *limits(own.specificity),
                own.calibration.slope,
                own.calibration.intercept,
            ]
            for label, own in results.performance.classes.items()
        ],
        decimals=2,
    )
    yield Table(
        name="pairs",
        title="Each pair of classes",
        caption="With 95% intervals. The headline AUC is the mean of these.",
        columns=["Class", "Against", "AUC", "from", "to"],
        rows=[[*pair.classes, *limits(pair.auc)] for pair in results.performance.pairs],
        decimals=2,
    )


def _confusion(results: Evaluation) -> Table:
    labels, performance = class_names(results), results.performance
    whole = all(count % 1 == 0 for row in performance.confusion for count in row)
    caption = "Numbers of rows" + ("." if whole else ", as the mean over the repeats.")
    if results.data.positive is None and performance.not_likeliest:
        caption += (
            f" For {performance.not_likeliest:.1%} the vote differed from the likeliest class."
        )
    return Table(
        name="confusion",
        title="True and predicted classes",
        caption=caption,
        columns=["True class", *(f"Called: {label}" for label in labels)],
        rows=[[label, *row] for label, row in zip(labels, performance.confusion, strict=True)],
        decimals=0 if whole else 1,
    )


def _predictive_values(results: Evaluation) -> Iterator[Table]:
    if (point := results.operating_point) is None:
        return
    settings = (("This cohort", point.in_cohort), ("The population", point.in_population))
    yield Table(
        name="predictive-values",
        title="What a call is worth",
        caption=f"{words.operating_point(results)} The predictive values are the shares of "
        "positive and of negative calls that are right. They change with the prevalence.",
        columns=["In", "Prevalence", "Positive call", "from", "to", "Negative call", "from", "to"],
        rows=[
            [where, own.prevalence, *limits(own.positive), *limits(own.negative)]
            for where, own in settings
            if own is not None
        ],
        decimals=2,
    )


def _cut_offs(results: Evaluation) -> Table:
    def row(label: str, own: ClassPerformance, cut: float) -> list[Cell]:
        curve, share = own.by_threshold, results.data.classes[label] / results.data.n_samples
        at = int(np.argmin(abs(curve.threshold - cut)))
        found, cleared = curve.sensitivity[at], curve.specificity[at]
        right, alarms = share * found, (1 - share) * (1 - cleared)
        values = [
            part / whole if whole > 1e-12 else None
            for part, whole in ((right, right + alarms), (1 - share - alarms, 1 - right - alarms))
        ]
        return [label, f"{cut:g}", found, cleared, *values, curve.net_benefit[at]]

    return Table(
        name="cut-offs",
        title="At fixed cut-offs",
        caption="A patient is called positive at a risk of at least the cut-off.",
        columns=[
            "Class",
            "Cut-off",
            "Sensitivity",
            "Specificity",
            "Positive predictive value",
            "Negative predictive value",
            "Net benefit",
        ],
        rows=[
            row(label, own, cut)
            for label, own in results.performance.classes.items()
            for cut in _CUTS
        ],
        decimals=2,
        folded=True,
    )


def _subgroups(results: Evaluation) -> Iterator[Table]:
    if not results.subgroups:
        return
    two = results.data.positive is not None
    yield Table(
        name="subgroups",
        title="By subgroup",
        caption="The same predictions, within each subgroup that has 5 patients of every class. "
        "Subgroups differ by chance too: look at the intervals.",
        columns=[
            *(
                "Subgroup",
                "Rows",
                "AUC",
                "from",
                "to",
                "Sensitivity",
                "from",
                "to",
                "Specificity",
                "from",
                "to",
            ),
            *(("Mean risk", "Observed") if two else ()),
        ],
        rows=[
            [
                f"{one.column}: {one.level}",
                sum(one.classes),
                *limits(one.auc),
                *limits(one.sensitivity),
                *limits(one.specificity),
                *((one.mean_risk, one.auc and one.classes[1] / sum(one.classes)) if two else ()),
            ]
            for one in results.subgroups
        ],
        decimals=2,
    )
