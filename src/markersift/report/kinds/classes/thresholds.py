"""How the predicted classes turned out, at the model's threshold and at others."""

import numpy as np

from markersift.core.exhibits import Cell, Row, Table
from markersift.report.kinds.classes.curves import prevalence
from markersift.report.kinds.classes.names import class_name, class_names, performance_of
from markersift.report.kinds.classes.wording import threshold_rule
from markersift.report.parts import Block, interval_cell
from markersift.results.classes import ByThreshold, OperatingPoint
from markersift.results.common import Evaluation
from markersift.results.study import Results

_CUT_OFFS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def slider(results: Evaluation) -> Block:
    """Return the tool for trying other thresholds, with the data that ``slider.js`` reads."""
    point = results.operating_point
    stated_prevalence = None
    if point is not None and point.in_population is not None:
        stated_prevalence = point.in_population.prevalence
    classes = [
        {
            "label": class_name(results, label),
            "own": [performance.sensitivity.estimate, performance.specificity.estimate],
            "share": prevalence(results, label),
            "sensitivity": performance.by_threshold.sensitivity.round(6).tolist(),
            "specificity": performance.by_threshold.specificity.round(6).tolist(),
        }
        for label, performance in performance_of(results).classes.items()
    ]
    content = {
        "classes": classes,
        "threshold": results.panel.threshold or 0.5,
        "prevalence": stated_prevalence,
        "rule": _own_rule(results),
    }
    caption = (
        "The risks refer to this cohort's prevalence. The figures of a threshold that is chosen by "
        "looking at them are optimistic."
    )
    return Block("slider", "Performance at other thresholds", content, caption)


def _own_rule(results: Evaluation) -> str:
    """Say how the classes behind the headline figures were assigned."""
    if results.data.positive is None:
        return "each patient is given one class, and the headline is the mean over the classes"
    if results.panel.threshold is None:
        return "each patient's class is decided by a vote"
    if isinstance(results, Results):
        return "each fold set its own threshold, without its test patients"
    return f"the model's saved threshold of {100 * results.panel.threshold:.3g}% is applied"


def confusion_table(results: Evaluation) -> Table:
    """Return the confusion matrix: a row for each true class, a column for each predicted one."""
    names = class_names(results)
    performance = performance_of(results)
    whole_numbers = all(count % 1 == 0 for row in performance.confusion for count in row)
    caption = "Numbers of rows."
    if not whole_numbers:
        caption = "Numbers of rows, as the mean over the repeats."
    if results.data.positive is None and performance.not_likeliest:
        caption += (
            f" For {performance.not_likeliest:.1%} the vote differed from the likeliest class."
        )
    return Table(
        name="confusion",
        title="Confusion matrix",
        caption=caption,
        columns=["Observed class", *(f"Predicted: {name}" for name in names)],
        rows=[[name, *row] for name, row in zip(names, performance.confusion, strict=True)],
        decimals=0 if whole_numbers else 1,
    )


def predictive_values_table(results: Evaluation, point: OperatingPoint) -> Table:
    """Return the predictive values in this cohort and, if a prevalence was stated, at that one."""
    settings = {"This cohort": point.in_cohort, "The population": point.in_population}
    rows: list[Row] = [
        [setting, values.prevalence, interval_cell(values.positive), interval_cell(values.negative)]
        for setting, values in settings.items()
        if values is not None
    ]
    return Table.with_intervals(
        name="predictive-values",
        title="Positive and negative predictive values",
        caption=f"{threshold_rule(results, point)} A predictive value is the proportion of "
        "positive, or of negative, results that are correct. It depends on the prevalence.",
        columns=["In", "Prevalence", "Positive predictive value", "Negative predictive value"],
        rows=rows,
        decimals=2,
    )


def cut_offs_table(results: Evaluation) -> Table:
    """Return the rates, predictive values and net benefit of each class at fixed cut-offs."""
    rows: list[list[Cell]] = []
    for label, performance in performance_of(results).classes.items():
        for cut_off in _CUT_OFFS:
            figures = _at_cut_off(performance.by_threshold, cut_off, prevalence(results, label))
            rows.append([class_name(results, label), f"{cut_off:g}", *figures])
    return Table(
        name="cut-offs",
        title="Performance at fixed cut-offs",
        caption="A patient is classified as positive at a risk of at least the cut-off.",
        columns=[
            "Class",
            "Cut-off",
            "Sensitivity",
            "Specificity",
            "Positive predictive value",
            "Negative predictive value",
            "Net benefit",
        ],
        rows=rows,
        decimals=2,
        folded=True,
    )


def _at_cut_off(curve: ByThreshold, cut_off: float, class_share: float) -> list[Cell]:
    """Return the sensitivity, the specificity, both predictive values and the net benefit.

    The predictive values are not stored, and follow from the rates by Bayes' theorem.
    """
    index = int(np.argmin(abs(curve.threshold - cut_off)))
    sensitivity = curve.sensitivity[index]
    specificity = curve.specificity[index]
    # These are shares of all rows.
    true_positives = class_share * sensitivity
    false_positives = (1 - class_share) * (1 - specificity)
    true_negatives = 1 - class_share - false_positives
    return [
        sensitivity,
        specificity,
        _ratio(true_positives, true_positives + false_positives),
        _ratio(true_negatives, 1 - true_positives - false_positives),
        curve.net_benefit[index],
    ]


def _ratio(part: float, whole: float) -> float | None:
    """Return ``part / whole``, or None if ``whole`` is zero but for rounding error."""
    return part / whole if whole > 1e-12 else None
