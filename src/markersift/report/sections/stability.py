"""The section on selection stability: which markers were selected reliably, and which by luck."""

import numpy as np

from markersift.core.errors import counted
from markersift.core.exhibits import Cell, Chart, Table, marker_bars
from markersift.report.formatting import marker_list, number, price, yes_or_no
from markersift.report.kinds import terms_of
from markersift.report.parts import Part, Section
from markersift.results.study import LARGEST_LOSS, LEAST_CORRELATION, Replacements, Results

_MAX_BARS = 20


def stability_section(results: Results) -> Section:
    """Return the section on selection frequencies, substitutes and decoys."""
    selection = results.selection
    lead = f"The panels of the outer folds held {selection.mean_size:.1f} markers on average."
    if selection.stability is not None:
        lead += (
            f" Their stability index is {number(selection.stability, 'z.2f')}, where 1 means the "
            "same panel every time and 0 a random one of that size. The folds overlap, so new "
            "cohorts would agree less."
        )
    parts: list[Part] = []
    if results.replacements:
        parts.append(_substitutes_table(results))
    parts += _frequency_parts(results)
    if results.decoys.scores:
        parts.append(_decoys_table(results))
    return Section("Stability of the selection", f"{lead} {_decoys_text(results)}", parts)


def _decoys_text(results: Results) -> str:
    decoys = results.decoys
    text = (
        "No marker was selected more often than the best decoy (a marker with permuted values), so "
        "none is shown to matter on its own."
    )
    if decoys.above_all:
        names = marker_list(results.labels.names_of(decoys.above_all), 10)
        text = (
            "Each marker also competed with a decoy (its own values, permuted), and "
            f"{counted(len(decoys.above_all), 'marker')} outscored every decoy: {names}. On pure "
            "noise, about one does."
        )
    proportion = decoys.false_discovery_proportion
    if decoys.above_all and proportion is not None and proportion <= 0.5:
        text += (
            f" Of the {len(decoys.selected):,} with the best scores, an estimated {proportion:.0%} "
            "are false discoveries. That false discovery proportion is rough, and counts at least "
            "one of them."
        )
    return text


def _substitutes_table(results: Results) -> Table:
    statistic = terms_of(results).statistic
    rows: list[list[Cell]] = [
        [
            results.labels.name(name),
            f"{results.selection.frequency.get(name, 0.0):.0%}",
            yes_or_no(name in results.decoys.above_all),
            round(replacements.concordance_change_without, 3),
            _substitutes_cell(results, replacements),
        ]
        for name, replacements in results.replacements.items()
    ]
    return Table(
        name="substitutes",
        title="The panel's markers, and what could replace them",
        caption=f"A substitute correlates with the marker at {LEAST_CORRELATION} or more, and "
        f"in its place in the model loses at most {LARGEST_LOSS} of {statistic}. These changes "
        "are on the training rows, which favour the marker that was chosen.",
        columns=[
            "Marker",
            "Selection frequency",
            "Outscores every decoy",
            f"Change in {statistic} without it",
            "Substitutes",
        ],
        rows=rows,
    )


def _substitutes_cell(results: Results, replacements: Replacements) -> str:
    statistic = terms_of(results).statistic
    entries = []
    for substitute in replacements.substitutes:
        details = (
            f"r = {substitute.correlation:.2f}, {statistic} {substitute.concordance_change:+z.3f}"
        )
        if substitute.cost is not None:
            details += f", panel cost {price(substitute.cost)}"
        entries.append(f"{results.labels.name(substitute.marker)} ({details})")
    return "; ".join(entries)


def _frequency_parts(results: Results) -> list[Part]:
    """Return the share of outer folds that selected each marker, as a chart and as a table."""
    panel = set(results.panel.markers)
    never_selected = sorted(panel - results.selection.frequency.keys())
    frequency = results.selection.frequency | dict.fromkeys(never_selected, 0.0)
    if not frequency:
        return []
    most_frequent = list(frequency)[:_MAX_BARS]
    shares = np.array([frequency[name] for name in most_frequent])
    in_panel = np.array([name in panel for name in most_frequent], bool)
    chart = Chart(
        name="selection-frequency",
        title="Markers selected most often",
        caption="The proportion of outer folds that selected each marker. One that is seldom "
        "selected may only stand in for correlated ones.",
        plots=[
            marker_bars(
                results.labels.names_of(most_frequent), shares, in_panel, "Selection frequency"
            )
        ],
    )
    table = Table(
        name="selection-frequency",
        title="Selection frequency",
        caption="Every marker that any fold selected.",
        columns=["Marker", "Selection frequency", "In the final panel"],
        rows=[
            [results.labels.name(name), share, yes_or_no(name in panel)]
            for name, share in frequency.items()
        ],
        decimals=2,
        folded=True,
    )
    return [chart, table]


def _decoys_table(results: Results) -> Table:
    decoys = results.decoys
    rows: list[list[Cell]] = [
        [
            results.labels.name(name),
            score,
            yes_or_no(name in decoys.above_all),
            yes_or_no(name in results.panel.markers),
        ]
        for name, score in decoys.scores.items()
    ]
    return Table(
        name="decoys",
        title="Scores against decoys",
        caption="Each marker had a decoy: its own values, permuted between patients. "
        f"A score is the highest proportion of {decoys.runs:,} half-samples in which the lasso "
        f"chose it. The best decoy scored {decoys.best_decoy:.2f}. Decoys are not correlated "
        "as markers are, and markers that stand in for each other share their score.",
        columns=["Marker", "Score", "Outscores every decoy", "In the final panel"],
        rows=rows,
        decimals=2,
        folded=True,
    )
