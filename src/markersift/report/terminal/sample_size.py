"""Required sample sizes as text for the terminal."""

from markersift.report.sample_size import criteria
from markersift.stats.sample_curves import SampleCurves
from markersift.stats.sample_size import SampleSize


def riley_text(size: SampleSize, prevalence: float) -> str:
    """Return the sample size that Riley's criteria ask for, and that of each criterion."""
    lines = [
        f"{size.n:,} patients are needed, about {size.n * prevalence:,.0f} of them with the "
        "outcome.",
        "",
        f"That is the largest of Riley's three criteria, at a Cox-Snell R2 of {size.r2:.3f}:",
        f"{size.for_shrinkage:>9,}  so that the coefficients need shrinking by at most 10%",
        f"{size.for_optimism:>9,}  so that the apparent Nagelkerke R2 is at most 0.05 too high",
        f"{size.for_prevalence:>9,}  so that the overall risk is known to within 0.05",
    ]
    return "\n".join(lines)


def curves_text(curves: SampleCurves) -> str:
    """Return the sample size from which each curve stays below its limit."""
    lines = [f"Patients needed for this fixed panel, from resamples of {curves.sizes[-1]:,}:"]
    for title, quantity, curve in criteria(curves):
        enough = curve.sufficient_size(curves.sizes)
        size = "not reached" if enough is None else f"{enough:,}"
        lines.append(f"{size:>12}  {title}: {quantity.lower()} stays below {curve.limit}")
    return "\n".join([*lines, "", "They do not allow for having searched for the panel."])
