"""The section on the patients: who was left out, and what the others are like."""

from collections.abc import Sequence

import numpy as np

from markersift.core.errors import counted
from markersift.core.exhibits import Cell, Chart, Plot, Series, Table
from markersift.report import sentences
from markersift.report.formatting import measurement, term_name, with_span
from markersift.report.kinds import terms_of
from markersift.report.parts import Block, Part, Section
from markersift.report.sections.distributions import name_with_unit
from markersift.results.common import Evaluation, MarkerSummary
from markersift.results.study import Results

_MAX_UNFOLDED_ROWS = 25


def patients_section(results: Evaluation, preprocessing: Sequence[Part] = ()) -> Section:
    """Return the patient flow, the baseline table, the findings and then ``preprocessing``."""
    parts: list[Part] = [_flow_diagram(results), flow_table(results)]
    if results.baseline:
        parts.append(_baseline_table(results))
    if findings := results.all_findings():
        parts.append(Block("findings", "Notes on the data and the analysis", findings))
    return Section("The patients", "", [*parts, *preprocessing])


def flow_table(results: Evaluation) -> Table:
    """Return the patient flow as a table, which is the diagram's counterpart in text."""
    terms = terms_of(results)
    rows: list[list[Cell]] = [["Read", _n_rows_read(results)]]
    for reason, count in results.data.left_out.items():
        rows.append([f"Left out: {reason.lower()}", count])
    rows.append(["Analysed", results.data.n_samples])
    for group in terms.groups:
        label = results.labels.value(results.data.outcome, group.label)
        rows.append([f"{terms.group_noun.capitalize()}: {label}", group.n_rows])
    return Table(
        name="flow",
        title="The flow in numbers",
        caption="",
        columns=["Step", "Rows"],
        rows=rows,
        folded=True,
    )


def _n_rows_read(results: Evaluation) -> int:
    return results.data.n_samples + sum(results.data.left_out.values())


def _flow_diagram(results: Evaluation) -> Chart:
    def box(*lines: str, aside: bool = False) -> Series:
        x = np.array([float(aside)])
        return Series(label="", style="flow", x=x, y=np.empty(0), names=list(lines))

    left_out = results.data.left_out
    reasons = [
        f"{reason} (n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{count:,})"
        for reason, count in left_out.items()
    ]
    boxes = [
        box("In the data set", counted(_n_rows_read(results), "record")),
        box(f"Left out: {sum(left_out.values()):,}", *reasons, aside=True),
        box("Analysed", sentences.cohort_size(results)),
    ]
    if results.data.outcome_kind != "continuous":  # whose halves only divide the tables
        boxes.append(box("Outcome", *sentences.group_sizes(results)))
    return Chart(
        name="flow",
        title="Flow of participants",
        caption="From the records in the data set to those that were analysed.",
        plots=[Plot(series=boxes)],
        narrow=True,
    )


def _baseline_table(results: Evaluation) -> Table:
    statistic = terms_of(results).statistic
    with_concordance = any(marker.concordance for marker in results.baseline)
    rows = []
    for marker in results.baseline:
        own = _count_rows(results, marker) if marker.counts else [_quartile_row(results, marker)]
        if with_concordance:
            own = [[*row, None, None] for row in own]
        if marker.concordance is not None:
            n_measured = results.data.n_samples - sum(marker.missing)
            own[0][-2:] = [n_measured, with_span(marker.concordance, ".2f")]
        rows += own
    caption = "Median (interquartile range), rounded, or number (percentage of those recorded)."
    if with_concordance:
        caption += (
            f" A marker's own {statistic} (95% CI) is among the rows that have it, and is below "
            "0.5 if low values go with the outcome."
        )
        if isinstance(results, Results):
            caption += " That of a selected marker is optimistic."
    if results.model and any(step.changes_values for step in results.model.measuring_steps):
        caption += " Genes are as the preprocessing leaves them."
    if len(results.baseline) < results.data.n_markers:
        caption += " Only the covariates and the panel are listed."
    groups = [f"{group.name} (n = {group.n_rows:,})" for group in terms_of(results).groups]
    columns = ["Marker", *groups, "Missing"]
    if with_concordance:
        columns += ["Measured", f"Own {statistic}"]
    return Table(
        name="baseline",
        title="Characteristics of the participants",
        caption=caption,
        columns=columns,
        rows=rows,
        folded=len(rows) > _MAX_UNFOLDED_ROWS,
    )


def _quartile_row(results: Evaluation, marker: MarkerSummary) -> list[Cell]:
    """Return a numeric marker's median and quartiles in each group."""
    cells = []
    for percentiles in marker.percentiles:
        if percentiles:
            lower, median, upper = map(measurement, percentiles[1:4])
            cells.append(f"{median} ({lower} to {upper})")
        else:
            cells.append("")
    return [name_with_unit(results, marker), *cells, sum(marker.missing) or None]


def _count_rows(results: Evaluation, marker: MarkerSummary) -> list[list[Cell]]:
    """Return a row for each level of a marker. The first also counts the missing values."""
    totals = np.maximum(np.sum(list(marker.counts.values()), axis=0), 1)
    rows: list[list[Cell]] = []
    for level, counts in marker.counts.items():
        cells = [
            f"{count:,} ({count / total:.0%})" for count, total in zip(counts, totals, strict=True)
        ]
        rows.append([term_name(marker.name, level, results.labels), *cells, None])
    rows[0][-1] = sum(marker.missing) or None
    return rows
