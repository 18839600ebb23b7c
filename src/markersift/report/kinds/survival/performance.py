"""The tiles and tables of how well a model predicted a time to an event."""

from markersift.core.exhibits import Cell, Interval, Row, Table
from markersift.report.kinds.calibration import slope_help
from markersift.report.kinds.follow_up import (
    coefficient_cell,
    estimator,
    horizon,
    performance_of,
    ratio_name,
)
from markersift.report.kinds.shared import (
    AFTER_A_SEARCH,
    OF_A_FIXED_MODEL,
    measures_table,
    recalibration_table,
    subgroups_table,
    tile,
)
from markersift.report.kinds.survival import curves
from markersift.report.kinds.survival.effects import hazards_parts
from markersift.report.parts import Part, Section, Tile, interval_cell
from markersift.results.common import Evaluation
from markersift.results.external import Updating, ValidationResults
from markersift.results.study import Results
from markersift.results.survival import THRESHOLDS, AtHorizon
from markersift.stats.odds import benefit_of_treating

_LISTED_THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


def tiles(results: Evaluation) -> list[Tile]:
    """Return Harrell's C, and the AUC and the Brier score at the horizon, for the first screen."""
    performance = performance_of(results)
    found = [tile("C-index (Harrell)", performance.concordance, ".2f")]
    if (at := performance.at_horizon) is not None:
        if at.auc is not None:
            found.append(tile(f"AUC at {horizon(results)}", at.auc, ".2f"))
        found.append(tile(f"Brier score at {horizon(results)}", at.brier, ".3f"))
    return found


def study_performance(results: Results, extra_measures: list[Row]) -> list[Part]:
    """Return the curves and the tables of a study's held-out performance."""
    return _parts(results, extra_measures, AFTER_A_SEARCH)


def validation_performance(results: ValidationResults, extra_measures: list[Row]) -> list[Part]:
    """Return the same for a saved model on a new cohort, and its score's effect over time."""
    return [
        *_parts(results, extra_measures, OF_A_FIXED_MODEL),
        *hazards_parts(results, performance_of(results).proportional_hazards),
    ]


def _parts(results: Evaluation, extra_measures: list[Row], caption: str) -> list[Part]:
    performance = performance_of(results)
    at = performance.at_horizon
    rows: list[Row] = [
        [
            "Harrell's C",
            interval_cell(performance.concordance),
            "The probability that the patient with the earlier event scores higher. 0.5 is chance",
        ],
        [
            "Uno's C",
            interval_cell(performance.uno),
            "The same for events up to the horizon, weighted so as not to depend on censoring",
        ],
    ]
    chart = curves.risk_group_chart(results)
    parts: list[Part] = [*([chart] if chart else []), _risk_groups_table(results)]
    if at is not None:
        rows += _rows_at_horizon(at)
        parts += [curves.calibration_chart(results, at), curves.decision_chart(results, at)]
    caption += f" The horizon is {horizon(results)}."
    table = measures_table(rows + extra_measures, caption)
    parts.append(table.model_copy(update={"decimals": 3}))
    if at is not None and results.verdict == "signal":
        parts.append(_net_benefit_table(results, at))
    if results.subgroups:
        parts.append(_subgroups_table(results))
    return parts


def _rows_at_horizon(at: AtHorizon) -> list[Row]:
    line = at.calibration
    return [
        [
            "Time-dependent AUC",
            interval_cell(at.auc),
            "The probability that a patient with the event scores higher than one without",
        ],
        [
            "Brier score",
            interval_cell(at.brier),
            "Mean squared error of the risks. Without markers it is "
            f"{at.brier_without_markers:.3f}",
        ],
        ["Scaled Brier score (IPA)", interval_cell(at.ipa), "The proportion by which it is lower"],
        [
            "Observed / expected",
            coefficient_cell(line.observed_to_expected),
            "1 is ideal. Above 1 the risks are too low, and below 1 too high",
        ],
        [
            "Calibration slope",
            coefficient_cell(line.slope),
            slope_help("risks"),
        ],
        ["ICI", Interval(line.ici), "Integrated calibration index: the mean absolute error"],
        ["E50", Interval(line.e50), "The median absolute calibration error"],
        ["E90", Interval(line.e90), "Its 90th centile"],
    ]


def _risk_groups_table(results: Evaluation) -> Table:
    groups = performance_of(results).risk_groups
    rows: list[Row] = [
        [
            group.name.capitalize(),
            group.n_samples,
            group.n_events,
            group.mean_risk,
            interval_cell(group.observed_risk),
            coefficient_cell(group.hazard_ratio),
        ]
        for group in groups
    ]
    return Table.with_intervals(
        name="risk-groups",
        title="Risk groups",
        caption=f"The risks are by {horizon(results)}, and the observed one is the "
        f"{estimator(results)} estimate. Each {ratio_name(results)} is against the first group, "
        "over the whole follow-up.",
        columns=["Group", "Rows", "Events", "Predicted risk", "Observed risk", "Hazard ratio"],
        rows=rows,
        decimals=2,
    )


def _net_benefit_table(results: Evaluation, at: AtHorizon) -> Table:
    treat_all = benefit_of_treating(at.observed_risk.estimate, THRESHOLDS)
    rows: list[list[Cell]] = [
        [f"{threshold:g}", benefit, of_all]
        for threshold, benefit, of_all in zip(THRESHOLDS, at.net_benefit, treat_all, strict=True)
        if threshold in _LISTED_THRESHOLDS
    ]
    return Table(
        name="net-benefit",
        title="Net benefit at fixed thresholds",
        caption=f"A patient is treated if the risk by {horizon(results)} is above the threshold. "
        "Treating none gives 0. A cell is empty if those treated were not followed for so long.",
        columns=["Threshold", "The model", "Treat all"],
        rows=rows,
        folded=True,
    )


def _subgroups_table(results: Evaluation) -> Table:
    risks: dict[str, Row] = {
        "Predicted risk": [one.mean_risk for one in results.subgroups],
        "Observed risk": [interval_cell(one.observed_risk) for one in results.subgroups],
    }
    return subgroups_table(results, "C-index", risks)


def recalibration_section(results: ValidationResults, updating: Updating) -> Section:
    """Return the section that says what the recalibration changed, and with what effect."""
    rows: list[Row] = []
    models = {"As saved": performance_of(results), "Recalibrated": performance_of(updating)}
    for name, performance in models.items():
        if (at := performance.at_horizon) is not None:
            line = at.calibration
            slope = None if line.slope is None else line.slope.estimate
            ratio = line.observed_to_expected.estimate
            rows.append([name, interval_cell(at.brier), ratio, slope, line.ici])
    measures = ["Brier score", "Observed / expected", "Calibration slope", "ICI"]
    table = recalibration_table(updating, measures, rows, lead=f"By {horizon(results)}. ")
    lead = (
        f"In this folder's model.json, the scores were multiplied by {updating.slope:.3g} and "
        "centred, and the baseline hazard is this cohort's. That changes the risks, and neither "
        "their order nor the risk groups."
    )
    return Section("The recalibrated model", lead, [table])
