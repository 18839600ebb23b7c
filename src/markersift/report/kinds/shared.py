"""Tiles and tables that several kinds of outcome show alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Plot, Row, Series, Table
from markersift.model.predictors.points import PointScore
from markersift.report.formatting import number, span, term_name
from markersift.report.parts import Tile, interval_cell
from markersift.results.common import Evaluation
from markersift.results.estimates import Estimate
from markersift.results.external import Updating
from markersift.results.study import Results
from markersift.stats.odds import benefit_of_treating

AFTER_A_SEARCH = (
    "Cross-validated estimates. The 95% confidence intervals (CI) allow for the selection of "
    "markers, and so are wider than those of a fixed model."
)
OF_A_FIXED_MODEL = "CI is the confidence interval."
_NET_BENEFIT = (
    "Net benefit is the proportion of true positives less that of false positives, weighted by the "
    "odds of the threshold."
)


def is_point_score(results: Evaluation) -> bool:
    """Return whether the model of a study or a validation is a point score."""
    return results.model is not None and isinstance(results.model.predictor, PointScore)


def decision_caption(results: Evaluation) -> str:
    """Return the legend of a decision curve, which promises nothing without a signal."""
    if results.verdict != "signal":
        return f"{_NET_BENEFIT} No signal was shown, so the curve is no evidence of a benefit."
    return f"{_NET_BENEFIT} The model is useful where its curve lies above the others."


def tile(name: str, value: Estimate, style: str) -> Tile:
    """Return a headline figure. ``style`` is a format spec."""
    return Tile(
        name=name, estimate=number(value.estimate, style), interval=f"95% CI {span(value, style)}"
    )


def measures_table(rows: list[Row], caption: str) -> Table:
    """Return the table of measures. Each row has a name, an ``Interval`` and an explanation."""
    return Table.with_intervals(
        name="performance",
        title="Performance measures",
        caption=caption,
        columns=["Measure", "Estimate", "Interpretation"],
        rows=rows,
        decimals=2,
    )


def recalibration_table(
    updating: Updating, measures: list[str], rows: list[Row], *, lead: str = "", end: str = "."
) -> Table:
    """Return some measures of the model as it was saved, and as it was recalibrated.

    ``lead`` opens the caption, and ``end`` closes its sentence on the cross-validation.
    """
    return Table.with_intervals(
        name="recalibration",
        title="Performance before and after recalibration",
        caption=f"{lead}The second row is cross-validated ({updating.folds} folds, "
        f"{updating.repeats} times){end}",
        columns=["Model", *measures],
        rows=rows,
    )


def subgroups_table(
    results: Evaluation, statistic: str, further: Mapping[str, Row] | None = None
) -> Table:
    """Return each subgroup's concordance, which the report calls ``statistic``.

    ``further`` has more columns by their headings, each with a cell for every subgroup.
    """
    further = further or {}
    rows: list[Row] = [
        [
            term_name(one.column, one.level, results.labels),
            sum(one.classes),
            interval_cell(one.concordance),
            *cells,
        ]
        for one, *cells in zip(results.subgroups, *further.values(), strict=True)
    ]
    return Table.with_intervals(
        name="subgroups",
        title="Performance by subgroup",
        caption="The same predictions, within each subgroup that has enough patients. Subgroups "
        "also differ by chance, so compare the confidence intervals.",
        columns=["Subgroup", "Rows", statistic, *further],
        rows=rows,
        decimals=2,
    )


def known_benefit(label: str, benefits: Sequence[float | None], thresholds: Floats) -> Series:
    """Return a curve of net benefit, up to the first threshold at which it is unknown."""
    n_known = [*benefits, None].index(None)
    return Series(label=label, x=thresholds[:n_known], y=np.array(benefits[:n_known], float))


def covariates_benefit(results: Evaluation, thresholds: Floats) -> list[Series]:
    """Return the decision curve of the covariates alone, if the study has one."""
    added = results.added_value if isinstance(results, Results) else None
    if added is None or not added.net_benefit_alone:
        return []
    return [known_benefit("Covariates alone", added.net_benefit_alone, thresholds)]


def decision_plot(
    models: list[Series], thresholds: Floats, risk: float, *, treat_all: bool
) -> Plot:
    """Return curves of net benefit, beside treating none and all in a cohort with this risk."""
    series = list(models)
    if treat_all:
        benefit = benefit_of_treating(risk, thresholds)
        series.append(Series(label="Treat all", x=thresholds, y=benefit, colour="black"))
    treat_none = np.zeros_like(thresholds)
    series.append(Series(label="Treat none", style="reference", x=thresholds, y=treat_none))
    return Plot(
        x=Axis(label="Threshold probability", limits=(0, 1)),
        y=Axis(label="Net benefit", limits=(-0.2 * risk, 1.1 * risk)),
        series=series,
    )
