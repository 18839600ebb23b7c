"""The sections on the panel's markers in a new cohort: what is missing, and what has shifted."""

import numpy as np

from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.report.formatting import significant, term_name
from markersift.report.parts import Part, Section
from markersift.report.sections.distributions import distribution_charts
from markersift.results.display_names import DisplayNames
from markersift.results.external import Shift, ValidationResults

_MAX_BARS = 40


def missingness_section(results: ValidationResults) -> Section:
    """Return the section on how often each marker is missing, the most often first."""
    shares = sorted(results.missing.items(), key=lambda item: -item[1])
    caption = (
        "A missing value is imputed as in development. A row that lacks more than half of the "
        "panel gets no prediction."
    )
    if results.development is None:
        caption = (
            "A typed equation cannot impute a value, so a row that lacks one gets no prediction."
        )
    table = Table(
        name="missing",
        title="Missing values of each marker",
        caption=caption,
        columns=["Marker", "Missing, %"],
        rows=[[results.labels.name(name), 100 * share] for name, share in shares],
        decimals=1,
        folded=not any(results.missing.values()),
    )
    return Section("Missing data", "", [table])


def shift_section(results: ValidationResults) -> Section:
    """Return the section on how the markers differ from those of the development cohort."""
    parts: list[Part] = []
    known = [shift for shift in results.shifts if shift.standardised is not None]
    if known:
        parts.append(_shift_chart(known, results.labels))
    parts.append(_shift_table(results.shifts, results.labels))
    parts += distribution_charts(results)
    return Section("Comparison with the development cohort", "", parts)


def _shift_chart(shifts: list[Shift], labels: DisplayNames) -> Chart:
    """Return a bar for each of the largest standardised differences in the mean."""
    largest = sorted(shifts, key=lambda shift: -abs(shift.standardised or 0))[:_MAX_BARS]
    bars = Series(
        label="",
        style="bars",
        x=np.arange(len(largest), dtype=float),
        y=np.array([shift.standardised for shift in largest]),
    )
    plot = Plot(
        y=Axis(label="Standardised difference in the mean"),
        categories=[term_name(shift.marker, shift.level, labels) for shift in largest],
        series=[bars],
    )
    caption = "A large shift may be another population, another assay or another unit."
    return Chart(name="shift", title="Shift of each marker", caption=caption, plots=[plot])


def _shift_table(shifts: list[Shift], labels: DisplayNames) -> Table:
    rows: list[list[Cell]] = [
        [
            term_name(shift.marker, shift.level, labels),
            _three_digits(shift.before),
            _three_digits(shift.spread),
            _three_digits(shift.now),
            shift.standardised,
            100 * shift.outside,
        ]
        for shift in shifts
    ]
    return Table(
        name="shift",
        title="Markers in the development and the validation cohort",
        caption="Means or, for a category, proportions. SD is the standard deviation in "
        "development.",
        columns=[
            "Marker",
            "Development",
            "SD",
            "Validation",
            "Standardised difference",
            "Far outside the range, %",
        ],
        rows=rows,
        decimals=1,
        folded=True,
    )


def _three_digits(value: float | None) -> str | None:
    if value is None:
        return None
    return significant(value)
