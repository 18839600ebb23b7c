"""The sample-size curves of a fixed panel, as a table and a figure."""

from typing import NamedTuple

import numpy as np

from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.core.output import csv_bytes
from markersift.stats.sample_curves import Curve, SampleCurves


class Criterion(NamedTuple):
    """A curve that must stay below its limit, with its title and the quantity that it shows."""

    title: str
    quantity: str
    curve: Curve


def criteria(curves: SampleCurves) -> list[Criterion]:
    """Return the three criteria for a sufficient sample size, in the order that they are shown."""
    return [
        Criterion("Interval", "Widest 95% CI of a coefficient", curves.interval),
        Criterion("Learning curve", "Test less training log-loss", curves.learning),
        Criterion("KL", "Divergence on leaving one patient out", curves.divergence),
    ]


def curves_files(curves: SampleCurves) -> dict[str, bytes]:
    """Return ``sample-size.csv``, ``.svg`` and ``.png``, by their names."""
    from markersift.report.render.figures import images  # Matplotlib is slow to import

    columns = {
        "patients": curves.sizes.tolist(),
        "interval": curves.interval.values.tolist(),
        "learning": curves.learning.values.tolist(),
        "kl": curves.divergence.values.tolist(),
        "test_auc": curves.test_auc.tolist(),
    }
    files = {"sample-size.csv": csv_bytes(list(columns), zip(*columns.values(), strict=True))}
    for extension, image in images(_chart(curves), ["svg", "png"]).items():
        files[f"sample-size.{extension}"] = image
    return files


def _chart(curves: SampleCurves) -> Chart:
    sizes = curves.sizes.astype(float)
    x_axis = Axis(label="Patients", scale="count")
    plots = []
    for title, quantity, curve in criteria(curves):
        y_axis = Axis(label=quantity, scale="log" if (curve.values > 0).all() else "linear")
        series = [
            Series(label="", x=sizes, y=curve.values),
            Series(label="Limit", style="reference", x=sizes[[0, -1]], y=np.full(2, curve.limit)),
        ]
        plots.append(Plot(title=title, x=x_axis, y=y_axis, series=series))
    test_auc = Plot(
        title="Fitted to half",
        x=x_axis,
        y=Axis(label="AUC on the other half"),
        series=[Series(label="", x=sizes, y=curves.test_auc)],
    )
    return Chart(name="sample-size", title="", caption="", plots=[*plots, test_auc])
