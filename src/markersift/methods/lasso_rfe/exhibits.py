"""The tables and charts of Lasso-RFE, which follow the paper's."""

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table, marker_bars
from markersift.methods.common.paths import PENALTY_AXIS
from markersift.methods.lasso_rfe.elimination import Round
from markersift.stats.rank_tests import benjamini_hochberg

_MOST_ROWS = 200
_MOST_BARS = 25


def filter_table(names: tuple[str, ...], passed: Ints, p_values: Floats, panel: Ints) -> Table:
    """Return the table of the strongest markers that passed the rank filter, and the panel's."""
    adjusted = benjamini_hochberg(p_values)
    strongest_first = passed[np.argsort(p_values[passed], kind="stable")]
    shown = [j for rank, j in enumerate(strongest_first) if rank < _MOST_ROWS or j in panel]
    n_markers = len(p_values)
    return Table(
        name="filter",
        title="The rank filter",
        caption=f"{len(passed):,} of {n_markers:,} markers passed at p < 0.05, where chance alone "
        f"passes about {0.05 * n_markers:,.0f}. The strongest and those of the panel are listed.",
        columns=["Marker", "p", "Benjamini-Hochberg", "In the panel"],
        rows=[[names[j], p_values[j], adjusted[j], "yes" if j in panel else "no"] for j in shown],
        folded=True,
    )


def size_chart(aucs: Floats, setting: int) -> Chart:
    """Return the chart of each setting's AUC in the inner folds, with the chosen one marked."""
    limits = np.arange(1.0, len(aucs) + 1)
    series = [
        Series(label="", style="linked", x=limits, y=aucs),
        Series(label="Chosen", style="points", x=limits[[setting]], y=aucs[[setting]]),
    ]
    plot = Plot(
        x=Axis(label="Most markers", scale="count"),
        y=Axis(label="AUC in the inner folds"),
        series=series,
    )
    return Chart(
        name="set-size",
        title="Performance by set size",
        caption="The filter and the elimination are redone in each inner fold. The highest point "
        "is chosen, so it is itself slightly optimistic.",
        plots=[plot],
    )


def frequency_chart(names: tuple[str, ...], largest: Round, panel: Ints) -> Chart:
    """Return the bar chart of the highest selection frequencies in the largest nested set."""
    top = np.lexsort((-largest.strength, -largest.frequency))[:_MOST_BARS]
    markers = largest.markers[top]
    plot = marker_bars(
        [names[j] for j in markers],
        largest.frequency[top],
        np.isin(markers, panel),
        "Share of lasso runs",
    )
    return Chart(
        name="frequency",
        title="How often the lasso runs select each marker",
        caption=f"In the largest of the nested sets, which has {len(largest.markers):,} markers.",
        plots=[plot],
    )


def sets_table(names: tuple[str, ...], rounds: list[Round]) -> Table:
    """Return the table of the nested sets, with the markers that last longest first."""
    largest = rounds[0]
    frequency = dict(zip(largest.markers, largest.frequency.tolist(), strict=True))
    smallest_set = {j: len(one.markers) for one in rounds for j in one.markers}
    rows: list[list[Cell]] = [
        [names[j], smallest_set[j], frequency[j]]
        for j in sorted(smallest_set, key=smallest_set.__getitem__)
    ]
    return Table(
        name="sets",
        title="The nested sets",
        caption="A set holds every marker whose smallest set is no larger.",
        columns=["Marker", "Smallest set with it", "Frequency in the largest"],
        rows=rows,
        decimals=2,
        folded=True,
    )


def penalty_chart(runs: Round) -> Chart:
    """Return the chart of the runs' cross-validated deviance, and the penalties they choose."""
    low, high = np.quantile(runs.deviance, [0.05, 0.95], axis=0)
    deviance = Series(label="", x=runs.lambdas, y=runs.deviance.mean(axis=0), low=low, high=high)
    counts = np.bincount(runs.chosen, minlength=len(runs.lambdas)).astype(float)
    chosen = Series(label="", x=runs.lambdas, y=counts)
    return Chart(
        name="penalty",
        title="Deviance by penalty, and the penalty that each run chooses",
        caption=f"{len(runs.chosen):,} runs of 10-fold lasso on the filtered markers (mean and 90% "
        "range). The filter saw these folds' rows, so this deviance is optimistic.",
        plots=[
            Plot(x=PENALTY_AXIS, y=Axis(label="Cross-validated deviance"), series=[deviance]),
            Plot(x=PENALTY_AXIS, y=Axis(label="Runs", scale="count"), series=[chosen]),
        ],
    )
