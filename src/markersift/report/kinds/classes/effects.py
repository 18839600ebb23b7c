"""The odds ratios of the panel's markers, as a forest plot and as a table."""

from functools import partial
from itertools import groupby

import numpy as np

from markersift.core.exhibits import Axis, Chart, Plot, Row, Series, Table
from markersift.model.predictors.linear import Linear
from markersift.report.formatting import term_name
from markersift.report.kinds.classes.names import class_name
from markersift.report.parts import Part, interval_cell
from markersift.results.classes import MOST_ODDS_RATIOS, OddsRatio
from markersift.results.study import Results

_MAX_FOREST_PLOTS = 6
_PLOTTED_RANGE = (1e-5, 1e5)  # odds ratios beyond it are drawn at its ends


def effect_parts(results: Results) -> list[Part]:
    """Return the table of odds ratios, after their forest plots unless those are too many."""
    ratios = results.panel.odds_ratios
    if not ratios:
        return []
    by_pair = groupby(ratios, partial(_pair_name, results))
    plots = [_forest_plot(title, list(of_pair)) for title, of_pair in by_pair]
    if len(plots) > _MAX_FOREST_PLOTS:
        return [_odds_ratio_table(results)]
    caption = (
        "For a rise of one standard deviation of the term; for a category or a marker coded 0 and "
        "1, against the reference. Right of the line, it speaks for the first class named."
    )
    if any(ratio.refit for ratio in ratios):
        caption += " The refit has no shrinkage and follows selection, so it overstates effects."
    chart = Chart(name="odds-ratios", title="Effect of each marker", caption=caption, plots=plots)
    return [chart, _odds_ratio_table(results)]


def _pair_name(results: Results, ratio: OddsRatio) -> str:
    return f"{class_name(results, ratio.positive)} vs {ratio.negative}"


def _contrast(ratio: OddsRatio) -> str:
    """Return the change in the marker that an odds ratio refers to."""
    if ratio.level is not None:
        return f"{ratio.level} vs {ratio.reference}"
    if ratio.log_offset is not None:
        times = f"\N{MULTIPLICATION SIGN}{np.exp(ratio.step):.3g} (1 SD of the log)"
        return f"{times}, after adding {ratio.log_offset:g}" if ratio.log_offset else times
    return "+1" if ratio.step == 1 else f"+{ratio.step:.3g} (1 SD)"


def _odds_ratio_table(results: Results) -> Table:
    caption = (
        "Each is adjusted for the others in its equation; of several panels for one pair "
        "of classes, the best is shown. The refit is Firth's logistic regression on these markers, "
        "without any shrinkage, with 95% profile intervals. It follows selection on the same "
        "patients, so it overstates the effects and is no test of them."
    )
    if (
        results.model
        and isinstance(results.model.predictor, Linear)
        and results.model.predictor.terms
    ):
        caption += " A marker in a spline or a product has no single odds ratio, and is not listed."
    if len(results.panel.markers) > MOST_ODDS_RATIOS:
        caption += f" Only the {MOST_ODDS_RATIOS} largest of an equation are listed."
    rows: list[Row] = [
        [
            _pair_name(results, ratio),
            ratio.marker,
            _contrast(ratio),
            ratio.odds_ratio,
            interval_cell(ratio.refit),
        ]
        for ratio in results.panel.odds_ratios
    ]
    return Table.with_intervals(
        name="odds-ratios",
        title="Odds ratios",
        caption=caption,
        columns=["Classes", "Marker", "For", "In the model", "Refit"],
        rows=rows,
        decimals=2,
        folded=True,
    )


def _forest_plot(title: str, ratios: list[OddsRatio]) -> Plot:
    """Return the odds ratios of one pair of classes: refitted and, if they differ, as modelled."""
    ends = np.array([-0.5, len(ratios) - 0.5])
    series = [Series(label="", style="reference", x=ends, y=np.ones(2))]
    in_model = np.clip([ratio.odds_ratio for ratio in ratios], *_PLOTTED_RANGE)

    refits = {row: ratio.refit for row, ratio in enumerate(ratios) if ratio.refit}
    same_as_refit = False
    if refits:
        values = np.array([[refit.estimate, refit.low, refit.high] for refit in refits.values()])
        estimates, low, high = np.clip(values.T, *_PLOTTED_RANGE)
        series.append(
            Series(
                label="Refit, 95% interval",
                style="points",
                x=np.array(list(refits), float),
                y=estimates,
                low=low,
                high=high,
            )
        )
        same_as_refit = len(refits) == len(ratios) and np.allclose(in_model, estimates)
    if not same_as_refit:
        rows = np.arange(len(ratios), dtype=float)
        series.append(Series(label="In the model", style="points", x=rows, y=in_model))
    return Plot(
        title=title,
        y=Axis(label="Odds ratio", scale="log"),
        categories=[term_name(ratio.marker, ratio.level) for ratio in ratios],
        series=series,
    )
