"""The section on a point score: its card, its risks, and what rounding cost."""

from markersift.core.arrays import Floats
from markersift.core.exhibits import Cell, Row, Table
from markersift.model.card import card_lines, marker_title, point_score, risk_table
from markersift.model.saved import Model
from markersift.outcomes.survival import SurvivalLink
from markersift.report.formatting import listed
from markersift.report.kinds import terms_of
from markersift.report.kinds.classes.names import class_name, target
from markersift.report.kinds.follow_up import horizon
from markersift.report.kinds.shared import is_point_score
from markersift.report.manuscript.cohort import missing_code_clauses
from markersift.report.manuscript.points import without_points
from markersift.report.parts import Section, interval_cell
from markersift.report.sentences import offers_model
from markersift.results.common import Evaluation
from markersift.results.display_names import DisplayNames
from markersift.results.external import ValidationResults
from markersift.results.study import Results, Rounding
from markersift.tables.scales import UNITS


def points_section(results: Results) -> Section | None:
    """Return the card, its risks and what rounding cost, or None if the model is no point score."""
    model = results.model
    rounding = results.rounding
    if rounding is None or model is None or not model.markers:
        return None
    lead = (
        "The saved model is this point score. The performance above, the calculator and markersift "
        "predict are all those of the card. For research use, and not for decisions on care."
    )
    if rounding.without_points:
        lead += f" {without_points(results, rounding)}"
    parts = [_card(model, results), _risks(results, model), _loss(results, rounding)]
    return Section("The point score", lead, [*parts])


def validated_card_section(results: ValidationResults) -> Section | None:
    """Return the card that was validated, or None if there is no point score with a signal."""
    if results.model is None or not is_point_score(results) or not offers_model(results):
        return None
    lead = "This is the card that was validated. For research use, and not for decisions on care."
    if results.updating is not None:
        lead += (
            " Recalibration keeps its points and changes the risk of each total, so the study's "
            "table of risks does not hold for the recalibrated model."
        )
    card = _card(results.model, results).model_copy(update={"name": "validated-card"})
    return Section("The point score", lead, [card])


def _card(model: Model, results: Evaluation) -> Table:
    caption = (
        "For each marker, take the one line that fits the patient, and add up the points. Use the "
        "units of the study's table, and do not round a value first. A missing value scores as the "
        "study's median or most common category. With more than half of the markers missing, the "
        "score gives no risk."
    )
    if any(item.scale in ("number", "ratio") for item in point_score(model).items):
        caption += (
            " A result such as <LOD takes the band at that end of the assay's range. If the limit "
            "is stated, <4 counts as 2, and >4 as 4."
        )
    if codes := missing_code_clauses(results, model.assays):
        caption += f" Take {listed(codes)} as no value."
    caption += _stand_ins(model)
    if any(ratio.if_zero for ratio in model.ratios.values()):
        caption += " A value of 0 or less counts as not detected."
    return Table(
        name="points-card",
        title="Score card",
        caption=caption,
        columns=["Marker", "Value", "Points"],
        rows=_labelled_lines(model, results.labels),
    )


def _labelled_lines(model: Model, labels: DisplayNames) -> list[list[Cell]]:
    """Return the card's lines, with the user's names for the markers that have any."""
    markers = {marker_title(model, marker): marker for marker in model.markers}
    rows: list[list[Cell]] = []
    for title, value, points in card_lines(model):
        marker = markers[title]
        if marker.name in labels.names or marker.name in labels.units:
            unit = marker.unit if marker.kind == "numeric" else None
            title = labels.with_unit(marker.name, None if unit in UNITS.values() else unit)
        rows.append([title, labels.value(marker.name, value), points])
    return rows


def _stand_ins(model: Model) -> str:
    """Return a sentence, after a space, on each part of a ratio that has words beyond its range."""
    text = ""
    for name in model.assays:
        notation = model.notations.get(name)
        if notation is None or name in model.marker_names:
            continue
        for side, value in (("below", notation.below), ("above", notation.above)):
            if value is not None:
                text += f" In a pair, {name} {side} its range counts as {value:.12g}."
    return text


def _risks(results: Results, model: Model) -> Table:
    table = risk_table(model)
    columns: dict[str, list[Cell]] = {"Total points": table["points"].tolist()}
    if isinstance(model.link, SurvivalLink):
        columns[f"Risk by {horizon(results)}, %"] = _percentages(table["risk"])
        columns["Risk group"] = table["risk_group"].tolist()
        caption = f"The time is in the unit of '{model.time}'. The risks"
    else:
        columns[f"Risk of {target(results)}, %"] = _percentages(table[f"p_{model.classes[1]}"])
        if model.prevalence is not None:
            heading = f"Risk at a prevalence of {100 * model.prevalence:.3g}%, %"
            columns[heading] = _percentages(table["population_risk"])
        columns["Predicted class"] = [class_name(results, label) for label in table["predicted"]]
        caption = "The risks, for the study's share of cases,"
    caption += (
        " come from a regression on the total, and are not the proportions observed at each total. "
        "Few patients had the lowest and the highest totals, so those risks are the least certain."
    )
    return Table(
        name="points-risk",
        title="From points to risk",
        caption=caption,
        columns=list(columns),
        rows=[list(row) for row in zip(*columns.values(), strict=True)],
        decimals=1,
    )


def _percentages(risks: Floats) -> list[Cell]:
    """Return risks in percent. None may read as 0.0 or 100.0, which would claim certainty."""
    return [
        "< 0.1" if percent < 0.1 else "> 99.9" if percent > 99.9 else percent
        for percent in (100 * risks).tolist()
    ]


def _loss(results: Results, rounding: Rounding) -> Table:
    statistic = terms_of(results).statistic
    rows: list[Row] = [
        ["Unrounded panel", interval_cell(rounding.concordance_unrounded)],
        ["Point score", interval_cell(results.performance.concordance)],
        ["Loss by rounding", interval_cell(rounding.concordance_loss)],
    ]
    caption = (
        "With 95% confidence intervals. Each fold rounded its own panel, from its training "
        "patients alone. The loss is paired: both models are scored on the same held-out patients, "
        "with equal totals counted as ties."
    )
    if any(method.reference for method in results.methods.values()):
        caption += " The reference methods are not rounded."
    if results.added_value:
        caption += " The model of the covariates alone is not rounded."
    return Table.with_intervals(
        name="points-loss",
        title="What rounding to points costs",
        caption=caption,
        columns=["Model", f"Cross-validated {statistic}"],
        rows=rows,
    )
