"""The chart and the table of the selected subnetwork."""

import numpy as np

from markersift.cohort.side_files.graph import Structure
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.exhibits import Axis, Chart, Exhibit, Plot, Series, Table
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import as_classes
from markersift.stats.graphs import layout

_MAX_MARKERS = 50
_MAX_GENE_SETS = 6


def subnetwork(
    structure: Structure, names: tuple[str, ...], effects: Floats, outcome: Outcome
) -> list[Exhibit]:
    """Return a drawing of the selected markers and a table of its edges, if any was selected.

    ``effects`` has each marker's standardised coefficient, and 0 outside the panel.
    """
    selected = np.argsort(-abs(effects), kind="stable")[: np.count_nonzero(effects)]
    shown = selected[:_MAX_MARKERS]
    if not len(shown):
        return []
    set_names, adjacent = _adjacency(structure, shown)
    labels = [names[marker] for marker in shown] + set_names
    signs = np.append(np.sign(effects[shown]), np.zeros(len(set_names)))
    edges = np.argwhere(np.triu(adjacent | adjacent.T, 1))

    x, y = layout(adjacent).T
    ends = edges.ravel()
    series = [Series(label="", style="edges", x=x[ends], y=y[ends])]
    for sign, meaning in _legend(outcome).items():
        nodes = np.flatnonzero(signs == sign)
        # An empty series is drawn too, which keeps each sign to one colour.
        points = Series(
            label=meaning if len(nodes) else "",
            style="points",
            x=x[nodes],
            y=y[nodes],
            names=[labels[node] for node in nodes],
        )
        series.append(points)

    hidden = Axis(scale="hidden")
    chart = Chart(
        name="subnetwork",
        title="The selected subnetwork",
        caption=_caption(structure, len(shown), len(selected)),
        plots=[Plot(x=hidden, y=hidden, series=series)],
    )
    table = Table(
        name="subnetwork",
        title="Its edges",
        caption="As drawn above.",
        columns=["From", "To"],
        rows=[[labels[first], labels[second]] for first, second in edges],
        folded=True,
    )
    return [chart, table]


def _adjacency(structure: Structure, markers: Ints) -> tuple[list[str], Bools]:
    """Return the gene sets to draw, and the adjacency matrix of the markers and then those sets.

    They are the sets that hold the most of these markers. A graph has none.
    """
    members = structure.members[:, markers]
    if structure.set_names is None:
        return [], members[markers].toarray()
    sets = np.argsort(-members.sum(axis=1), kind="stable")[:_MAX_GENE_SETS]
    sets = sets[members[sets].sum(axis=1) > 0]
    n_nodes = len(markers) + len(sets)
    adjacent = np.zeros((n_nodes, n_nodes), bool)
    adjacent[len(markers) :, : len(markers)] = members[sets].toarray()
    return [structure.set_names[index] for index in sets], adjacent


def _legend(outcome: Outcome) -> dict[int, str]:
    """Return what each sign of a node's effect means."""
    if outcome.n_scores > 1:
        return {1: "Marker", 0: "Gene set"}
    if outcome.kind == "classes":
        what = f"the risk of {as_classes(outcome).classes[1]}"
    elif outcome.kind == "matched":
        what = f"the odds of {outcome.strata_names[1]}"
    else:
        what = "the hazard" if outcome.kind == "survival" else f"the predicted {outcome.name}"
    return {1: f"Raises {what}", -1: f"Lowers {what}", 0: "Gene set"}


def _caption(structure: Structure, n_shown: int, n_selected: int) -> str:
    nodes = "The selected markers."
    if n_shown < n_selected:
        nodes = f"The {n_shown} strongest of {n_selected:,} selected markers."
    if structure.set_names is None:
        return f"{nodes} Lines are the graph's edges."
    return f"{nodes} Lines lead to the gene sets that hold the most of them."
