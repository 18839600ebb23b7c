"""The report of a continuous outcome. This module satisfies ``ReportKind``."""

import numpy as np

from markersift.core.exhibits import Axis, Chart, Interval, Plot, Row, Series, Table
from markersift.report.formatting import number, with_ci, with_limits, with_span
from markersift.report.kinds.base import Group, Sentences, Terms
from markersift.report.kinds.calibration import band_series, miscalibration, slope_help
from markersift.report.kinds.equation import formula
from markersift.report.kinds.equation.effects import (
    AFTER_SELECTION,
    CONTRASTS,
    effects_table,
    forest_plot,
    unlisted_effects,
)
from markersift.report.kinds.shared import (
    AFTER_A_SEARCH,
    OF_A_FIXED_MODEL,
    measures_table,
    recalibration_table,
    subgroups_table,
    tile,
)
from markersift.report.parts import Part, Section, Tile, interval_cell
from markersift.report.references import Citations
from markersift.results.common import Evaluation
from markersift.results.continuous import ContinuousPerformance
from markersift.results.external import Updating, ValidationResults
from markersift.results.study import Results

_R2 = "R\N{SUPERSCRIPT TWO}"
_TOLERATED_ERROR = 0.1  # of the outcome's standard deviation, for the mean error


def _performance_of(results: Evaluation | Updating) -> ContinuousPerformance:
    assert isinstance(results.performance, ContinuousPerformance)
    return results.performance


def _style(performance: ContinuousPerformance) -> str:
    """Return the format spec that gives the outcome's errors three significant digits."""
    decimals = 2 - int(np.floor(np.log10(performance.sd)))
    return f",.{max(decimals, 0)}f" if decimals < 8 else ".3g"


def terms(results: Evaluation) -> Terms:
    """Return the names of the outcome, its halves and the concordance."""
    outcome = results.labels.name(results.data.outcome)
    halves = results.data.classes.items()
    return Terms(
        statistic="concordance",
        statistic_with_article="a concordance",
        headline_statistic="concordance",
        target=f"'{outcome}'",
        group_noun="group",
        groups=[Group(label, f"{outcome} {label}", n_rows) for label, n_rows in halves],
        squared_error="mean squared error",
        glossary_template="glossary-continuous.html",
    )


def sentences(results: Evaluation) -> Sentences:
    """Return the sentences that are particular to a continuous outcome."""
    performance = _performance_of(results)
    style = _style(performance)
    line = performance.calibration
    outcome = results.data.outcome
    unit = f" {results.labels.units[outcome]}" if outcome in results.labels.units else ""
    calibration = None
    if line.slope is not None:
        calibration = (
            f"The calibration slope was {with_limits(line.slope, line.slope_limits)}, where 1 is "
            "ideal, and the mean error (observed less predicted) was "
            f"{with_ci(line.mean_error, f'z{style}')}{unit}."
        )
    errors = f"{_R2} {with_span(performance.r2)}, RMSE {with_span(performance.rmse, style)}"
    coverage = (
        f"The 95% prediction intervals covered {performance.coverage.estimate:.0%} of the values, "
        f"and were {performance.interval_width:{style}}{unit} wide on average."
    )
    return Sentences(
        tiles_note=f"RMSE is the root mean squared error, which is {performance.sd:{style}}{unit} "
        "without markers.",
        headline_figures=[f"{errors}. {coverage}"],
        calibration=calibration,
        decision_rule=None,
        outcome_statement=f"The outcome was '{results.labels.with_unit(outcome)}', a continuous "
        "variable.",
        output_statement="The model is a linear regression. Its output is a predicted value, with "
        "a 95% prediction interval from cross-validated errors. It classifies no patient, and so "
        "has no threshold.",
        performance_statement=f"{errors}, concordance {with_span(performance.concordance)}",
        results_statement=f"{_R2} was {with_ci(performance.r2, 'z.2f')}, and the RMSE was "
        f"{with_ci(performance.rmse, style)}{unit}, against {performance.sd:{style}} without "
        f"markers. {coverage}",
        miscalibration=miscalibration(
            "predictions",
            excess=line.mean_error.estimate,
            excess_limits=(line.mean_error.low, line.mean_error.high),
            tolerated=_TOLERATED_ERROR * performance.sd,
            slope=line.slope,
            slope_limits=line.slope_limits,
        ),
    )


def measures_statement(results: Evaluation, cite: Citations) -> str:
    """Return the sentence of the methods paragraph on how performance was assessed."""
    return (
        f"We assessed accuracy by {_R2} and the root mean squared error (RMSE); discrimination by "
        "the concordance; calibration by its slope, the mean error and a calibration plot with a "
        "restricted cubic spline and its confidence band; and the prediction intervals by their "
        "coverage."
    )


def tiles(results: Evaluation) -> list[Tile]:
    """Return R², the RMSE and the concordance, for the first screen."""
    performance = _performance_of(results)
    return [
        tile(_R2, performance.r2, ".2f"),
        tile("RMSE", performance.rmse, _style(performance)),
        tile("Concordance", performance.concordance, ".2f"),
    ]


def study_performance(results: Results, extra_measures: list[Row]) -> list[Part]:
    """Return the calibration curve and the tables of a study's held-out performance."""
    return _performance_parts(results, extra_measures, AFTER_A_SEARCH)


def validation_performance(results: ValidationResults, extra_measures: list[Row]) -> list[Part]:
    """Return the same, for a saved model on a new cohort."""
    return _performance_parts(results, extra_measures, OF_A_FIXED_MODEL)


def _performance_parts(results: Evaluation, extra_measures: list[Row], caption: str) -> list[Part]:
    performance = _performance_of(results)
    line = performance.calibration
    rows: list[Row] = [
        [_R2, interval_cell(performance.r2), "The proportion of the variance explained"],
        [
            "RMSE",
            interval_cell(performance.rmse),
            "Root mean squared error. Without markers it is "
            f"{performance.sd:{_style(performance)}}",
        ],
        [
            "Concordance",
            interval_cell(performance.concordance),
            "The probability of ranking two patients correctly. 0.5 is chance",
        ],
        [
            "Calibration slope",
            Interval(line.slope, *line.slope_limits or ()),
            slope_help("predictions"),
        ],
        ["Mean error", interval_cell(line.mean_error), "Observed less predicted. 0 is ideal"],
        [
            "Coverage",
            interval_cell(performance.coverage),
            "The proportion of values within their 95% prediction intervals",
        ],
    ]
    table = measures_table(rows + extra_measures, caption)
    decimals = int(np.clip(2 - np.floor(np.log10(performance.sd)), 2, 9))
    parts: list[Part] = [
        _calibration_chart(results),
        table.model_copy(update={"decimals": decimals}),
    ]
    if results.subgroups:
        parts.append(subgroups_table(results, "Concordance"))
    return parts


def _calibration_chart(results: Evaluation) -> Chart:
    line = _performance_of(results).calibration
    both = np.append(line.predicted, line.observed)
    ends = np.array([both.min(), both.max()])
    outcome = results.labels.with_unit(results.data.outcome)
    curves = [] if line.curve is None else [band_series("Smooth curve", line.curve, "blue")]
    plot = Plot(
        x=Axis(label=f"Predicted {outcome}"),
        y=Axis(label=f"Observed {outcome}"),
        series=[
            Series(label="Ideal", style="reference", x=ends, y=ends),
            *curves,
            Series(
                label="Groups", style="points", x=line.predicted, y=line.observed, colour="black"
            ),
        ],
    )
    return Chart(
        name="calibration",
        title="Calibration plot",
        caption="The observed against the predicted value: as a restricted cubic spline with its "
        "pointwise 95% confidence band, and as the means of groups of equal size.",
        plots=[plot],
        narrow=True,
    )


def effect_parts(results: Results) -> list[Part]:
    """Return the change in the outcome for each marker, as a forest plot and a table."""
    effects = results.panel.effects
    if not effects:
        return []
    caption = f"{CONTRASTS} The refit is by least squares, without shrinkage. {AFTER_SELECTION}"
    caption += unlisted_effects(results)
    axis = Axis(label=f"Difference in {results.labels.with_unit(results.data.outcome)}")
    plot = forest_plot("", effects, axis, results.labels)
    return [
        Chart(name="effects", title="Forest plot of the effects", caption=caption, plots=[plot]),
        effects_table(
            effects,
            name="effects",
            title="Adjusted effects",
            labels=results.labels,
            caption=caption,
        ),
    ]


def model_parts(results: Results) -> list[Part]:
    """Return the calculator, the equation and the nomogram."""
    return formula.model_parts(results)


def method_exhibits(results: Results) -> tuple[list[Chart], list[Table]]:
    """Return nothing: the methods are compared by their concordance."""
    return [], []


def recalibration_section(results: ValidationResults, updating: Updating) -> Section:
    """Return the section that says what the recalibration changed, and with what effect."""
    models = {"As saved": _performance_of(results), "Recalibrated": _performance_of(updating)}
    rows: list[Row] = [
        [
            name,
            interval_cell(one.r2),
            one.rmse.estimate,
            one.calibration.slope,
            one.coverage.estimate,
        ]
        for name, one in models.items()
    ]
    table = recalibration_table(updating, [_R2, "RMSE", "Calibration slope", "Coverage"], rows)
    lead = (
        f"In this folder's model.json, the predictions were multiplied by {updating.slope:.3g}, "
        f"{number(updating.shift[0], '+.3g')} was added, and the intervals come from this cohort's "
        "errors."
    )
    return Section("The recalibrated model", lead, [table])
