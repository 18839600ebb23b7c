"""The report of matched sets. This module satisfies ``ReportKind``."""

from dataclasses import replace

import numpy as np

from markersift.core.exhibits import Axis, Chart, Interval, Plot, Row, Series, Table
from markersift.outcomes.matched import NO_ABSOLUTE_RISK
from markersift.report.formatting import listed, with_ci, with_limits, with_span
from markersift.report.kinds.base import Sentences, Terms
from markersift.report.kinds.calibration import slope_faults, slope_help
from markersift.report.kinds.classes import names
from markersift.report.kinds.equation import formula
from markersift.report.kinds.equation.effects import (
    AFTER_SELECTION,
    CONTRASTS,
    RatioEffect,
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
from markersift.results.external import Updating, ValidationResults
from markersift.results.matched import MatchedPerformance
from markersift.results.study import Results

_CONCORDANCE = "Concordance within sets"


def _performance_of(results: Evaluation | Updating) -> MatchedPerformance:
    assert isinstance(results.performance, MatchedPerformance)
    return results.performance


def terms(results: Evaluation) -> Terms:
    """Return the names of the classes and of the concordance within sets."""
    return replace(
        names.terms(results),
        statistic="concordance",
        statistic_with_article="a concordance",
        headline_statistic="concordance within matched sets",
        squared_error="conditional Brier score",
        glossary_template="glossary-matched.html",
    )


def sentences(results: Evaluation) -> Sentences:
    """Return the sentences that are particular to matched sets."""
    performance = _performance_of(results)
    slope = performance.calibration_slope
    calibration = None
    if slope is not None:
        calibration = (
            f"Within sets, the calibration slope was {with_limits(slope, performance.slope_limits)}"
            ", where 1 is ideal."
        )
    faults = slope_faults(slope, performance.slope_limits)
    shapes = listed([f"{count:,} of {shape}" for shape, count in performance.sets.items()])
    return Sentences(
        tiles_note=NO_ABSOLUTE_RISK,
        headline_figures=[NO_ABSOLUTE_RISK],
        calibration=calibration,
        decision_rule=None,
        outcome_statement=f"The cases were {names.target(results)}. They were matched to their "
        f"controls by '{results.labels.name(performance.set_column)}', in sets with these numbers "
        f"of cases to controls: {shapes}.",
        output_statement="The model is a conditional logistic regression. Its output is a score "
        "on the scale of a log odds ratio. A matched design gives no absolute risk, and so the "
        "model has no threshold.",
        performance_statement=f"{_CONCORDANCE} {with_span(performance.concordance)}",
        results_statement="The conditional Brier score was "
        f"{with_ci(performance.conditional_brier, '.3f')}, against "
        f"{performance.brier_without_markers:.3f} without markers.",
        miscalibration=f"its odds ratios are {faults[0]}" if faults else None,
    )


def measures_statement(results: Evaluation, cite: Citations) -> str:
    """Return the sentence of the methods paragraph on how performance was assessed."""
    return (
        "We assessed discrimination by the concordance within matched sets, which is the "
        "proportion of a set's case-control pairs in which the case has the higher score. "
        f"Calibration and the Brier score were conditional on the sets{cite('conditional')}."
    )


def tiles(results: Evaluation) -> list[Tile]:
    """Return the concordance within sets, for the first screen."""
    return [tile(_CONCORDANCE, results.performance.concordance, ".2f")]


def study_performance(results: Results, extra_measures: list[Row]) -> list[Part]:
    """Return the calibration plot and the tables of a study's held-out performance."""
    return _performance_parts(results, extra_measures, AFTER_A_SEARCH)


def validation_performance(results: ValidationResults, extra_measures: list[Row]) -> list[Part]:
    """Return the same, for a saved model on new sets."""
    return _performance_parts(results, extra_measures, OF_A_FIXED_MODEL)


def _performance_parts(results: Evaluation, extra_measures: list[Row], caption: str) -> list[Part]:
    performance = _performance_of(results)
    rows: list[Row] = [
        [
            _CONCORDANCE,
            interval_cell(performance.concordance),
            "The probability that a case scores higher than a control of its set. 0.5 is chance",
        ],
        [
            "Calibration slope",
            Interval(performance.calibration_slope, *performance.slope_limits or ()),
            slope_help("odds ratios"),
        ],
        [
            "Conditional Brier score",
            interval_cell(performance.conditional_brier),
            f"Lower is better. Without markers it is {performance.brier_without_markers:.2f}",
        ],
    ]
    table = measures_table(rows + extra_measures, f"{caption} {NO_ABSOLUTE_RISK}")
    parts: list[Part] = [_calibration_chart(performance), table]
    if results.subgroups:
        parts.append(subgroups_table(results, _CONCORDANCE))
    return parts


def _calibration_chart(performance: MatchedPerformance) -> Chart:
    ends = np.array([0.0, 1.0])
    groups = Series(
        label="Groups",
        style="points",
        x=performance.predicted,
        y=performance.observed,
        colour="black",
    )
    plot = Plot(
        x=Axis(label="Probability of being a case, given the set", limits=(0, 1)),
        y=Axis(label="Observed proportion of cases", limits=(0, 1)),
        series=[Series(label="Ideal", style="reference", x=ends, y=ends), groups],
    )
    return Chart(
        name="calibration",
        title="Calibration within matched sets",
        caption="Each point is a group of equal size. These probabilities follow from the scores "
        "and the number of cases in a set, and are not risks.",
        plots=[plot],
        narrow=True,
    )


def effect_parts(results: Results) -> list[Part]:
    """Return the conditional odds ratios, as a forest plot and a table."""
    ratios = [RatioEffect.of(effect) for effect in results.panel.effects]
    if not ratios:
        return []
    errors = "robust" if _performance_of(results).robust_errors else "Wald"
    caption = (
        f"{CONTRASTS} The refit is by conditional logistic regression without shrinkage, with "
        f"{errors} confidence intervals. {AFTER_SELECTION}{unlisted_effects(results)}"
    )
    plot = forest_plot("", ratios, Axis(label="Odds ratio", scale="log"), results.labels)
    return [
        Chart(
            name="odds-ratios",
            title="Forest plot of the odds ratios",
            caption=caption,
            plots=[plot],
        ),
        effects_table(
            ratios,
            name="odds-ratios",
            title="Conditional odds ratios",
            labels=results.labels,
            caption=f"Each is adjusted for the others and the matching.{unlisted_effects(results)}",
        ),
    ]


def model_parts(results: Results) -> list[Part]:
    """Return the equation."""
    return formula.model_parts(results)


def method_exhibits(results: Results) -> tuple[list[Chart], list[Table]]:
    """Return nothing: the methods are compared by their concordance."""
    return [], []


def recalibration_section(results: ValidationResults, updating: Updating) -> Section:
    """Return the section that says what the recalibration changed, and with what effect."""
    models = {"As saved": _performance_of(results), "Recalibrated": _performance_of(updating)}
    rows: list[Row] = [
        [name, one.calibration_slope, interval_cell(one.conditional_brier)]
        for name, one in models.items()
    ]
    table = recalibration_table(updating, ["Calibration slope", "Conditional Brier score"], rows)
    lead = (
        f"In this folder's model.json, the scores were multiplied by {updating.slope:.3g}, and "
        "centred on this cohort."
    )
    return Section("The recalibrated model", lead, [table])
