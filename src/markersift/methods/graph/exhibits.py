"""The selected subnetwork."""

import numpy as np

from markersift.cohort.side_files.graph import Structure
from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Chart, Exhibit, Plot, Series, Table
from markersift.stats.graphs import layout

_MOST_NODES = 50
_MOST_SETS = 6


def subnetwork(
    structure: Structure, names: tuple[str, ...], effects: Floats, classes: tuple[str, ...]
) -> list[Exhibit]:
    """``effects`` is each marker's standardised coefficient, and 0 outside the panel."""
    selected = np.argsort(-abs(effects), kind="stable")[: np.count_nonzero(effects)]
    shown = selected[:_MOST_NODES]
    if not len(shown):
        return []
    labels, links = [names[j] for j in shown], structure.members[:, shown]
    if structure.set_names is None:
        adjacent, caption = links[shown].toarray(), "Lines are the graph's edges."
    else:
        fullest = np.argsort(-links.sum(axis=1), kind="stable")[:_MOST_SETS]
        fullest = fullest[links[fullest].sum(axis=1) > 0]
        labels += [structure.set_names[g] for g in fullest]
        adjacent = np.zeros((len(labels), len(labels)), bool)
        adjacent[len(shown) :, : len(shown)] = links[fullest].toarray()
        caption = "Lines lead to the gene sets that hold the most of them."
    first, second = np.nonzero(np.triu(adjacent | adjacent.T, 1))
    x, y = layout(adjacent).T

    signs = np.append(np.sign(effects[shown]), np.zeros(len(labels) - len(shown)))
    kinds = {
        1: f"Raises the risk of {classes[1]}",
        -1: f"Lowers the risk of {classes[1]}",
        0: "Gene set",
    }
    kinds = kinds if len(classes) == 2 else {1: "Marker", 0: "Gene set"}
    ends = np.column_stack([first, second]).ravel()
    series = [Series(label="", style="edges", x=x[ends], y=y[ends])]
    for sign, label in kinds.items():
        nodes = np.flatnonzero(signs == sign)  # an empty series keeps each sign to one colour
        named = [labels[k] for k in nodes]
        series.append(
            Series(
                label=label if named else "", style="points", x=x[nodes], y=y[nodes], names=named
            )
        )
    which = "The selected markers."
    if len(shown) < len(selected):
        which = f"The {len(shown)} strongest of {len(selected):,} selected markers."
    hidden = Axis(scale="hidden")
    return [
        Chart(
            name="subnetwork",
            title="The selected subnetwork",
            caption=f"{which} {caption}",
            plots=[Plot(x=hidden, y=hidden, series=series)],
        ),
        Table(
            name="subnetwork",
            title="Its edges",
            caption="As drawn above.",
            columns=["From", "To"],
            rows=[[labels[a], labels[b]] for a, b in zip(first, second, strict=True)],
            folded=True,
        ),
    ]
