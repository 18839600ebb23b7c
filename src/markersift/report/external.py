"""The report of an external validation."""

from collections.abc import Iterator

import numpy as np

from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.report import words
from markersift.report.manuscript import for_the_manuscript
from markersift.report.parts import Part, Section, limits, number
from markersift.report.patients import distributions, patients
from markersift.report.performance import calibration_rows, measures, performance_parts
from markersift.study.external.run import ValidationResults
from markersift.study.external.shift import Shift
from markersift.study.external.updating import FOLDS, REPEATS

_MOST_DRAWN = 40


def validation_sections(results: ValidationResults) -> list[Section]:
    return [
        _availability(results),
        _performance(results),
        *_comparison(results),
        _shift(results),
        *_updating(results),
        patients(results),
        for_the_manuscript(results),
    ]


def _availability(results: ValidationResults) -> Section:
    rows: list[list[Cell]] = [
        [name, 100 * share]
        for name, share in sorted(results.missing.items(), key=lambda one: -one[1])
    ]
    table = Table(
        name="missing",
        title="Missing values of each marker",
        caption="A gap counts as the study's typical value. A row that lacks more than half of the "
        "panel gets no prediction.",
        columns=["Marker", "Missing, %"],
        rows=rows,
        decimals=1,
        folded=not any(results.missing.values()),
    )
    return Section("What was measured", "", [table])


def _performance(results: ValidationResults) -> Section:
    development, positive = results.development, results.data.positive
    more: list[list[Cell]] = [
        ["AUC in its own study", *development.auc, "Held out there, for comparison"]
    ]
    if (
        positive
        and (joint := results.performance.classes[positive].calibration.joint_intercept) is not None
    ):
        more.insert(
            0, ["Intercept beside the slope", joint, None, None, "Where both are fitted at once"]
        )
    caption = "With 95% intervals: DeLong's for the AUC, and Wilson's for the two rates."
    lead = "The model and its threshold were applied as they were saved. Nothing was refitted."
    return Section(
        "Performance", lead, performance_parts(results, measures(results, more, caption))
    )


def _comparison(results: ValidationResults) -> Iterator[Section]:
    if (rival := results.comparison) is None:
        return
    table = Table(
        name="comparison",
        title="The paired test",
        caption=f"DeLong's, on the {rival.n_samples:,} rows that have both. A higher score is "
        "taken to mean a higher risk.",
        columns=["Against", "Its AUC", "from", "to", "The model's gain", "from", "to", "p"],
        rows=[[rival.name, *limits(rival.auc), *limits(rival.difference), rival.p]],
    )
    yield Section("Comparison", words.comparison(results) or "", [table])


def _term(shift: Shift) -> str:
    return shift.marker if shift.level is None else f"{shift.marker}: {shift.level}"


def _shift(results: ValidationResults) -> Section:
    parts: list[Part] = []
    known = [one for one in results.shifts if one.standardised is not None]
    if known := sorted(known, key=lambda one: -abs(one.standardised or 0))[:_MOST_DRAWN]:
        places, sizes = (
            np.arange(len(known), dtype=float),
            np.array([one.standardised for one in known]),
        )
        plot = Plot(
            y=Axis(label="Change in the mean, in the study's standard deviations"),
            categories=list(map(_term, known)),
            series=[Series(label="", style="bars", x=places, y=sizes)],
        )
        caption = "A large shift may be another population, another assay or another unit."
        parts.append(
            Chart(name="shift", title="Shift of each marker", caption=caption, plots=[plot])
        )

    def shown(value: float | None) -> Cell:
        return None if value is None else number(float(f"{value:.3g}"))

    parts.append(
        Table(
            name="shift",
            title="Each marker, then and now",
            caption="Means or, for a category, shares.",
            columns=[
                "Marker",
                "In the study",
                "Its SD",
                "Here",
                "Shift in SD",
                "Far outside its range, %",
            ],
            rows=[
                [
                    _term(one),
                    *map(shown, (one.before, one.spread, one.now)),
                    one.standardised,
                    100 * one.outside,
                ]
                for one in results.shifts
            ],
            decimals=1,
            folded=True,
        )
    )
    parts += distributions(results, results.panel.markers)
    return Section("How the cohort differs", "", parts)


def _updating(results: ValidationResults) -> Iterator[Section]:
    if (updating := results.updating) is None:
        return
    rates = ("auc", "sensitivity", "specificity")
    rows: list[list[Cell]] = []
    for title, performance in (
        ("As saved", results.performance),
        ("Recalibrated", updating.performance),
    ):
        line = (
            calibration_rows(performance.classes[results.data.positive].calibration)
            if results.data.positive
            else []
        )
        rows.append(
            [
                title,
                *(getattr(performance, name).estimate for name in rates),
                *limits(performance.brier),
                *(row[1] for row in line),
            ]
        )
    table = Table(
        name="recalibration",
        title="Before and after",
        caption=f"The second row is cross-validated ({FOLDS} folds, {REPEATS} times): no patient's "
        "risk comes from a recalibration that saw that patient.",
        columns=[
            "Model",
            "AUC",
            "Sensitivity",
            "Specificity",
            "Brier score",
            "from",
            "to",
            *(["Slope", "Intercept"] if results.data.positive else []),
        ],
        rows=rows,
    )
    change = "scores were multiplied by {:.3g} and shifted. That changes calls as well as risks"
    if results.data.positive:
        change = "log odds were multiplied by {:.3g}, and {:+.3g} was added"
        change += ". That changes the risks, and neither their order nor the calls"
    lead = f"In this folder's model.json, the {change.format(updating.slope, updating.shift[1])}."
    yield Section("The recalibrated model", lead, [table])
