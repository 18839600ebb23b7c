"""Sample sizes in words, and their curves as a table and a figure."""

import numpy as np

from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.core.output import csv_bytes
from markersift.stats.sample_curves import Curve, SampleCurves
from markersift.stats.sample_size import SampleSize


def riley_text(size: SampleSize, prevalence: float) -> str:
    return (
        f"{size.n:,} patients are needed, about {size.n * prevalence:,.0f} of them with the "
        "outcome.\n\nThat is the largest of Riley's three criteria, at a Cox-Snell R2 of "
        f"{size.r2:.3f}:\n{size.for_shrinkage:>9,}  so that the coefficients need shrinking by at "
        f"most 10%\n{size.for_optimism:>9,}  so that the apparent Nagelkerke R2 is at most 0.05 "
        f"too high\n{size.for_prevalence:>9,}  so that the overall risk is known to within 0.05"
    )


def _named(curves: SampleCurves) -> list[tuple[str, str, Curve]]:
    return [
        ("Interval", "Widest 95% interval of a coefficient", curves.interval),
        ("Learning curve", "Test less training log-loss", curves.learning),
        ("KL", "Divergence on leaving one patient out", curves.divergence),
    ]


def curves_text(curves: SampleCurves) -> str:
    lines = [f"Patients needed for this fixed panel, from resamples of {curves.sizes[-1]:,}:"]
    for title, what, curve in _named(curves):
        enough = curve.enough(curves.sizes)
        figure = "not reached" if enough is None else f"{enough:,}"
        lines.append(f"{figure:>12}  {title}: {what.lower()} stays below {curve.limit}")
    return "\n".join([*lines, "", "They do not allow for having searched for the panel."])


def curves_files(curves: SampleCurves) -> dict[str, bytes]:
    from markersift.report.figures import images

    sizes, patients = curves.sizes.astype(float), Axis(label="Patients", scale="count")
    plots = [
        Plot(
            title=title,
            x=patients,
            y=Axis(label=what, scale="log" if (curve.values > 0).all() else "linear"),
            series=[
                Series(label="", x=sizes, y=curve.values),
                Series(
                    label="Limit", style="reference", x=sizes[[0, -1]], y=np.full(2, curve.limit)
                ),
            ],
        )
        for title, what, curve in _named(curves)
    ]
    tested = [Series(label="", x=sizes, y=curves.test_auc)]
    plots.append(
        Plot(
            title="Fitted to half", x=patients, y=Axis(label="AUC on the other half"), series=tested
        )
    )
    drawn = images(Chart(name="sample-size", title="", caption="", plots=plots), ["svg", "png"])
    columns = [curves.sizes, *(curve.values for *_, curve in _named(curves)), curves.test_auc]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    table = csv_bytes(["patients", "interval", "learning", "kl", "test_auc"], rows)
    return {"sample-size.csv": table} | {
        f"sample-size.{kind}": image for kind, image in drawn.items()
    }
