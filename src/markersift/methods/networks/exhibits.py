"""The table of what a network relies on."""

import numpy as np

from markersift.core.exhibits import Table
from markersift.methods.base import Training
from markersift.methods.networks.reliance import reliance
from markersift.model.panel import Panel


def reliance_table(
    training: Training, panel: Panel, *, n_units: int, n_weights: int, effective: float | None
) -> Table:
    """Return the panel's markers by falling reliance, under a caption with the nets' size."""
    size = f"Each net has {n_units} hidden units and {n_weights} weights."
    if effective is not None:
        size += f" Its effective number of parameters is {effective:.1f}."
    names = training.design.markers.names
    changes = np.sqrt(reliance(training, panel))
    largest_first = np.argsort(-changes, kind="stable")
    return Table(
        name="reliance",
        title="What the network relies on",
        caption=f"{size} The figure is the root mean square change in its output when the "
        "marker is set to its mean, for each of its columns.",
        columns=["Marker", "Change in the output"],
        rows=[[names[panel.markers[index]], changes[index]] for index in largest_first],
    )
