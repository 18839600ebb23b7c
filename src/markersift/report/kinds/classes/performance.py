"""The measures of how well classes were predicted: overall, by class and by subgroup."""

from markersift.core.exhibits import Interval, Row, Table
from markersift.report.formatting import term_name
from markersift.report.kinds.calibration import slope_help
from markersift.report.kinds.classes import thresholds
from markersift.report.kinds.classes.curves import performance_charts
from markersift.report.kinds.classes.names import class_name, performance_of, target
from markersift.report.kinds.shared import AFTER_A_SEARCH, measures_table, tile
from markersift.report.parts import Part, Tile, interval_cell
from markersift.results.classes import Calibration
from markersift.results.common import Evaluation
from markersift.results.external import ValidationResults
from markersift.results.study import Results


def tiles(results: Evaluation) -> list[Tile]:
    """Return the AUC, the sensitivity and the specificity, for the first screen."""
    performance = performance_of(results)
    return [
        tile("AUC", performance.concordance, ".2f"),
        tile("Sensitivity", performance.sensitivity, ".0%"),
        tile("Specificity", performance.specificity, ".0%"),
    ]


def study_performance(results: Results, extra_measures: list[Row]) -> list[Part]:
    """Return the curves and tables of a study's held-out performance."""
    return _parts(results, _measures_table(results, extra_measures, AFTER_A_SEARCH))


def validation_performance(results: ValidationResults, extra_measures: list[Row]) -> list[Part]:
    """Return the curves and tables of a saved model's performance on a new cohort."""
    rows: list[Row] = []
    if results.data.positive:
        intercept = (
            performance_of(results).classes[results.data.positive].calibration.joint_intercept
        )
        if intercept is not None:
            rows.append(["Joint intercept", Interval(intercept), "Fitted together with the slope"])
    caption = (
        "The confidence intervals (CI) are DeLong's for the AUC, and Wilson's for proportions."
    )
    return _parts(results, _measures_table(results, rows + extra_measures, caption))


def _parts(results: Evaluation, measures: Table) -> list[Part]:
    parts: list[Part] = [*performance_charts(results)]
    has_signal = results.verdict == "signal"  # without one there is nothing to set a threshold for
    if has_signal:
        parts.append(thresholds.slider(results))
    parts.append(measures)
    if results.data.positive is None:
        parts += [_classes_table(results), _pairs_table(results)]
    parts.append(thresholds.confusion_table(results))
    if has_signal and results.operating_point is not None:
        parts.append(thresholds.predictive_values_table(results, results.operating_point))
    if has_signal:
        parts.append(thresholds.cut_offs_table(results))
    if results.subgroups:
        parts.append(_subgroups_table(results))
    return parts


def _measures_table(results: Evaluation, extra_measures: list[Row], caption: str) -> Table:
    performance = performance_of(results)
    positive = results.data.positive
    cases = target(results) if positive else "each class"
    rows: list[Row] = [
        [
            "AUC",
            interval_cell(performance.concordance),
            "Area under the ROC curve. 0.5 is chance, and 1 is perfect",
        ],
        [
            "Sensitivity",
            interval_cell(performance.sensitivity),
            f"The proportion of {cases} classified correctly",
        ],
        [
            "Specificity",
            interval_cell(performance.specificity),
            "The proportion of the other patients classified correctly",
        ],
        [
            "Brier score",
            interval_cell(performance.brier),
            "Mean squared error of the risks. Without markers it is "
            f"{performance.brier_without_markers:.2f}",
        ],
    ]
    if positive:
        rows += _calibration_rows(performance.classes[positive].calibration)
    return measures_table(rows + extra_measures, caption)


def _calibration_rows(calibration: Calibration) -> list[Row]:
    slope = Interval(calibration.slope, *(calibration.slope_limits or (None, None)))
    intercept = Interval(calibration.intercept, *(calibration.intercept_limits or (None, None)))
    of_slope = slope_help("risks")
    if calibration.slope is None:
        of_slope = "Undefined: the risks separate the classes, or are all equal, or all but 0 or 1"
    intercept_help = "0 is ideal. Above 0 the risks are too low, and below 0 too high"
    return [
        ["Calibration slope", slope, of_slope],
        ["Calibration intercept", intercept, intercept_help],
    ]


def _classes_table(results: Evaluation) -> Table:
    rows: list[Row] = [
        [
            class_name(results, label),
            interval_cell(performance.sensitivity),
            interval_cell(performance.specificity),
            *(row[1] for row in _calibration_rows(performance.calibration)),
        ]
        for label, performance in performance_of(results).classes.items()
    ]
    return Table.with_intervals(
        name="classes",
        title="Each class against the others",
        caption="A class that is fully separated has no calibration slope.",
        columns=[
            "Class",
            "Sensitivity",
            "Specificity",
            "Calibration slope",
            "Calibration intercept",
        ],
        rows=rows,
        decimals=2,
    )


def _pairs_table(results: Evaluation) -> Table:
    return Table.with_intervals(
        name="pairs",
        title="AUC of each pair of classes",
        caption="The overall AUC is the mean of these.",
        columns=["Class", "Against", "AUC"],
        rows=[
            [
                *(class_name(results, label) for label in pair.classes),
                interval_cell(pair.concordance),
            ]
            for pair in performance_of(results).pairs
        ],
        decimals=2,
    )


def _subgroups_table(results: Evaluation) -> Table:
    binary = results.data.positive is not None
    columns = ["Subgroup", "Rows", "AUC", "Sensitivity", "Specificity"]
    if binary:
        columns += ["Mean predicted risk", "Observed proportion"]
    rows = []
    for subgroup in results.subgroups:
        n_rows = sum(subgroup.classes)
        row: Row = [
            term_name(subgroup.column, subgroup.level, results.labels),
            n_rows,
            interval_cell(subgroup.concordance),
            interval_cell(subgroup.sensitivity),
            interval_cell(subgroup.specificity),
        ]
        if binary:
            # A subgroup that is too small for an AUC gets no other figure either.
            observed = None if subgroup.concordance is None else subgroup.classes[1] / n_rows
            row += [subgroup.mean_risk, observed]
        rows.append(row)
    return Table.with_intervals(
        name="subgroups",
        title="Performance by subgroup",
        caption="The same predictions, within each subgroup that has 5 patients of every class. "
        "Subgroups also differ by chance, so compare the confidence intervals.",
        columns=columns,
        rows=rows,
        decimals=2,
    )
