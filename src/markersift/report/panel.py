"""The report's section on the panel's markers and their effects."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np

from markersift.core.exhibits import Axis, Chart, Plot, Series, Table
from markersift.report import words
from markersift.report.parts import Block, Part, Section, class_name, limits, target
from markersift.report.patients import distributions
from markersift.study.results import MOST_ODDS_RATIOS, OddsRatio, Results

_MOST_FORESTS = 6
_ODDS = (1e-5, 1e5)  # as far as a plot goes


def _term(ratio: OddsRatio) -> str:
    return ratio.marker if ratio.level is None else f"{ratio.marker}: {ratio.level}"


def _pair(results: Results, ratio: OddsRatio) -> str:
    return f"{class_name(results, ratio.positive)} vs {ratio.negative}"


def _step(ratio: OddsRatio) -> str:
    if ratio.level is not None:
        return f"{ratio.level} vs {ratio.reference}"
    return "+1" if ratio.step == 1 else f"+{ratio.step:.3g} (1 SD)"


def panel_section(results: Results) -> Section:
    panel, ratios = results.panel, results.panel.odds_ratios
    lead = f"The markers are {words.marker_list(panel.markers, 40)}.{words.cost(results)}"
    if panel.threshold is not None:
        lead += f" A patient is called {target(results)} at a risk above {panel.threshold:.3g}."
    table = Table(
        name="odds-ratios",
        title="Odds ratios",
        caption="Each is adjusted for the others in its equation; of several panels for one pair "
        "of classes, the best is shown. The refit is Firth's logistic regression on these markers, "
        "without any shrinkage, with 95% profile intervals. It follows selection on the same "
        "patients, so it overstates the effects and is no test of them."
        + (
            f" Only the {MOST_ODDS_RATIOS} largest of an equation are listed."
            if len(panel.markers) > MOST_ODDS_RATIOS
            else ""
        ),
        columns=["Classes", "Marker", "For", "In the model", "Refit", "from", "to"],
        rows=[
            [
                _pair(results, ratio),
                ratio.marker,
                _step(ratio),
                ratio.odds_ratio,
                *limits(ratio.refit),
            ]
            for ratio in ratios
        ],
        decimals=2,
        folded=True,
    )
    parts: list[Part] = [*_forest(results), table] if ratios else []
    if results.verdict == "signal":
        return Section("The panel", lead, [*distributions(results, panel.markers), *parts])
    warning = "A search always ends with some panel, also on pure noise. This one is not a finding."
    return Section(
        "What the search picked", warning, [Block("text", "", [lead]), *parts], folded=True
    )


def _forest(results: Results) -> Iterator[Chart]:
    plots = []
    for title, group in groupby(results.panel.odds_ratios, partial(_pair, results)):
        terms = list(group)
        place, ends = np.arange(len(terms), dtype=float), np.array([-0.5, len(terms) - 0.5])
        series = [Series(label="", style="reference", x=ends, y=np.ones(2))]
        refits = [(k, *limits(term.refit)) for k, term in enumerate(terms) if term.refit]
        if refits:
            at, (y, low, high) = (
                np.array(refits, float)[:, 0],
                np.clip(np.array(refits, float).T[1:], *_ODDS),
            )
            series.append(
                Series(label="Refit, 95% interval", style="points", x=at, y=y, low=low, high=high)
            )
        in_model = np.clip([term.odds_ratio for term in terms], *_ODDS)
        if len(refits) < len(terms) or not np.allclose(in_model, series[-1].y):
            series.append(Series(label="In the model", style="points", x=place, y=in_model))
        axis = Axis(label="Odds ratio", scale="log")
        plots.append(Plot(title=title, y=axis, categories=list(map(_term, terms)), series=series))
    if len(plots) <= _MOST_FORESTS:
        caption = (
            "For a rise of one standard deviation; for a category or a marker coded 0 and 1, "
            "against the reference. Right of the line, it speaks for the first class named."
        )
        if any(ratio.refit for ratio in results.panel.odds_ratios):
            caption += (
                " The refit has no shrinkage and follows selection, so it overstates effects."
            )
        yield Chart(name="odds-ratios", title="Effect of each marker", caption=caption, plots=plots)


def added_value(results: Results) -> Iterator[Section]:
    if (added := results.added_value) is None:
        return
    table = Table(
        name="added-value",
        title="With and without the markers",
        caption="The differences are paired: both models are scored on the same held-out patients.",
        columns=["Figure", "Estimate", "from", "to"],
        rows=[
            ["AUC of the covariates alone", *limits(results.methods["covariates"].auc)],
            ["AUC of the whole procedure", *limits(results.performance.auc)],
            ["Rise in AUC", *limits(added.auc_gain)],
            ["Fall in Brier score", *limits(added.brier_gain)],
        ],
    )
    yield Section("What the markers add", words.added_value(results) or "", [table])
