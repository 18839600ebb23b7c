"""The report's section on which markers to believe."""

from collections.abc import Iterator

import numpy as np

from markersift.core.exhibits import Cell, Chart, Exhibit, Table, marker_bars
from markersift.report import words
from markersift.report.parts import Part, Section
from markersift.study.belief import LARGEST_LOSS, LEAST_CORRELATION
from markersift.study.results import Results

_MOST_BARS = 20


def belief(results: Results) -> Section:
    selection = results.selection
    lead = f"The panels of the outer folds held {selection.mean_size:.1f} markers on average."
    if selection.stability is not None:
        lead += (
            f" Their stability index is {selection.stability:.2f}, where 1 means the same panel "
            "every time and 0 a random one. The folds overlap, so new cohorts would agree less."
        )
    exhibits: list[Part] = [*_panel_markers(results), *_frequencies(results), *_decoys(results)]
    return Section("Which markers to believe", f"{lead} {words.decoys(results)}", exhibits)


def _panel_markers(results: Results) -> Iterator[Table]:
    rows: list[list[Cell]] = [
        [
            name,
            f"{results.selection.frequency.get(name, 0.0):.0%}",
            "yes" if name in results.decoys.above_all else "no",
            round(own.auc_change_without, 3),
            "; ".join(
                f"{one.marker} (r = {one.correlation:.2f}, AUC {one.auc_change:+.3f}"
                + ("" if one.cost is None else f", panel cost {one.cost:.12g}")
                + ")"
                for one in own.substitutes
            ),
        ]
        for name, own in results.replacements.items()
    ]
    if rows:
        yield Table(
            name="substitutes",
            title="The panel's markers, and what could replace them",
            caption=f"A substitute correlates with the marker at {LEAST_CORRELATION} or more, and "
            f"in its place in the model loses at most {LARGEST_LOSS} of AUC. These changes are on "
            "the training rows, which favour the marker that was chosen.",
            columns=[
                "Marker",
                "Share of outer folds",
                "Beats every decoy",
                "Change in AUC without it",
                "Substitutes",
            ],
            rows=rows,
        )


def _frequencies(results: Results) -> Iterator[Exhibit]:
    panel, seen = set(results.panel.markers), results.selection.frequency
    frequency = seen | dict.fromkeys(sorted(panel - seen.keys()), 0.0)
    if top := list(frequency)[:_MOST_BARS]:
        share = np.array([frequency[name] for name in top])
        inside = np.array([name in panel for name in top], bool)
        yield Chart(
            name="selection-frequency",
            title="Markers selected most often",
            caption="A marker that is seldom selected may only stand in for others like it.",
            plots=[marker_bars(top, share, inside, "Share of outer folds")],
        )
        yield Table(
            name="selection-frequency",
            title="Selection frequency",
            caption="Every marker that any fold selected.",
            columns=["Marker", "Share of outer folds", "In the final panel"],
            rows=[[name, one, "yes" if name in panel else "no"] for name, one in frequency.items()],
            decimals=2,
            folded=True,
        )


def _decoys(results: Results) -> Iterator[Table]:
    decoys = results.decoys
    if decoys.scores:
        yield Table(
            name="decoys",
            title="Scores against decoys",
            caption="Each marker had a decoy: its own values, shuffled between patients. "
            f"A score is the highest share of {decoys.runs:,} half-samples in which the lasso "
            f"chose it. The best decoy scored {decoys.best_decoy:.2f}. Decoys are not correlated "
            "as markers are, and markers that stand in for each other share their score.",
            columns=["Marker", "Score", "Beats every decoy", "In the final panel"],
            rows=[
                [
                    name,
                    score,
                    *(
                        "yes" if name in them else "no"
                        for them in (decoys.above_all, results.panel.markers)
                    ),
                ]
                for name, score in decoys.scores.items()
            ],
            decimals=2,
            folded=True,
        )
