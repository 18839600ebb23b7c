"""The odds ratios of the panel's markers, as a forest plot and a table, and the model itself."""

from functools import partial
from itertools import groupby

from markersift.core.exhibits import Axis, Chart, Row, Table
from markersift.model.predictors.vote import PairwiseVote
from markersift.report.kinds.classes.names import class_name, class_names
from markersift.report.kinds.equation import formula
from markersift.report.kinds.equation.effects import (
    AFTER_SELECTION,
    contrast,
    contrasts,
    forest_plot,
    unlisted_effects,
)
from markersift.report.parts import Part, interval_cell
from markersift.results.classes import OddsRatio
from markersift.results.study import Results

_MAX_FOREST_PLOTS = 6
_AXIS = Axis(label="Odds ratio", scale="log")


def effect_parts(results: Results) -> list[Part]:
    """Return the table of odds ratios, after their forest plots unless those are too many."""
    ratios = results.panel.odds_ratios
    if not ratios:
        return []
    by_pair = groupby(ratios, partial(_pair_name, results))
    plots = [forest_plot(title, list(of_pair), _AXIS, results.labels) for title, of_pair in by_pair]
    if len(plots) > _MAX_FOREST_PLOTS:
        return [_odds_ratio_table(results)]
    caption = f"{contrasts(results)} An odds ratio above 1 favours the first class named."
    if any(ratio.refit for ratio in ratios):
        caption += f" The refit is Firth's logistic regression. {AFTER_SELECTION}"
    caption += unlisted_effects(results)
    chart = Chart(
        name="odds-ratios", title="Forest plot of the odds ratios", caption=caption, plots=plots
    )
    return [chart, _odds_ratio_table(results)]


def _pair_name(results: Results, ratio: OddsRatio) -> str:
    negative = results.labels.value(results.data.outcome, ratio.negative)
    return f"{class_name(results, ratio.positive)} vs {negative}"


def _odds_ratio_table(results: Results) -> Table:
    caption = (
        "Each is adjusted for the others in its equation. The refit is Firth's logistic regression "
        f"on these markers, with profile-likelihood confidence intervals. {AFTER_SELECTION}"
    )
    if results.model is not None and isinstance(results.model.predictor, PairwiseVote):
        caption += " Of several panels for one pair of classes, the best is shown."
    caption += unlisted_effects(results)
    rows: list[Row] = [
        [
            _pair_name(results, ratio),
            results.labels.name(ratio.marker),
            contrast(ratio, results.labels),
            ratio.odds_ratio,
            interval_cell(ratio.refit),
        ]
        for ratio in results.panel.odds_ratios
    ]
    return Table.with_intervals(
        name="odds-ratios",
        title="Adjusted odds ratios",
        caption=caption,
        columns=["Classes", "Marker", "For", "In the model", "Refit"],
        rows=rows,
        decimals=2,
        folded=True,
    )


def model_parts(results: Results) -> list[Part]:
    """Return the calculator, the equation and the nomogram, as far as the model has them."""
    return formula.model_parts(results, class_names(results))
