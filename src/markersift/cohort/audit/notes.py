"""What the user should know about how their table was read."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.cohort.columns import Columns
from markersift.cohort.outcome.classes import FEWEST_PATIENTS, OutcomeReading
from markersift.cohort.roles import CLINICAL_WIDTH, Role, is_follow_up_name, is_gene_as_date
from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.stats.splits import patients_per_class
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing, is_code
from markersift.tables.numbers import Numbers
from markersift.tables.table import Table

Ids = NDArray[Any]
_MOST_LISTED = 12
_FEW_EVENTS = 20
_USUAL_CODES = (0, -1, -9, -99, -999, -9999, 99, 999, 9999)


def of_outcome(read: OutcomeReading, every_id: Ids, groups: Ints | None) -> Iterator[Finding]:
    none = read.labels.codes < 0
    for code, ids, message in (
        ("missing-outcome", every_id[none], "Left out {} without an outcome."),
        ("other-classes", every_id[~read.kept & ~none], "Left out {} of classes not in --classes."),
    ):
        if len(ids):
            text = message.format(counted(len(ids), "row"))
            yield Finding(code=code, message=text, ids=tuple(ids))
    yield from read.findings
    patients = patients_per_class(read.outcome.codes, groups)
    if FEWEST_PATIENTS <= patients.min() < _FEW_EVENTS:
        yield Finding(
            code="few-events",
            message=f"Class '{read.outcome.classes[patients.argmin()]}' has only {patients.min()} "
            "patients, so every interval will be wide.",
        )


def of_patients(groups: Ints | None, twins: Ids) -> Iterator[Finding]:
    if groups is not None and (n_groups := len(np.unique(groups))) < len(groups):
        yield Finding(
            code="repeated-patients",
            message=f"The {len(groups):,} rows are of {counted(n_groups, 'group')}. Each group was "
            "kept in one fold, and counted once.",
        )
    if len(twins):
        message = f"{len(twins):,} rows are copies of each other. Copies were kept in one fold."
        yield Finding(code="duplicate-rows", message=message, ids=tuple(twins))


def of_spellings(read: OutcomeReading | None, columns: Columns) -> Iterator[Finding]:
    labelled = {read.outcome.name: read.labels} if read else {}
    for reading in columns.readings:
        if reading.role is Role.MARKER and isinstance(reading.content, Labels):
            labelled[reading.name] = reading.content
    merged = [
        f"{quoted(spellings)} in '{name}'"
        for name, labels in labelled.items()
        for spellings in labels.merged
    ]
    if merged:
        more = f"; and {len(merged) - _MOST_LISTED:,} more" if len(merged) > _MOST_LISTED else ""
        message = f"Read as one label each: {'; '.join(merged[:_MOST_LISTED])}{more}."
        yield Finding(code="merged-spellings", message=message)


def of_columns(
    table: Table, columns: Columns, is_marker: Bools, id_place: int | None
) -> Iterator[Finding]:
    readings = columns.readings

    def named(*roles: Role) -> list[str]:
        return [
            reading.name or f"column {reading.place + 1}"
            for reading in readings
            if reading.role in roles and reading.place != id_place
            if not np.isnan(reading.values).all() or reading.name
        ]

    # The ID column is worth a word only if it holds numbers, which might have been a marker's.
    counter = [
        r.name
        for r in readings
        if r.place == id_place
        and r.name.casefold() not in ("", "id")
        and isinstance(r.content, Numbers)
    ]
    identifiers = counter + named(Role.IDENTIFIER, Role.ROW_NUMBER, Role.REPEATED_ID)
    constant = [table.names[place] for place in np.flatnonzero(columns.candidate & ~is_marker)]
    for code, names, what in (
        ("identifier", identifiers, "identifiers or row numbers"),
        ("date-column", named(Role.DATE), "dates"),
        ("free-text", named(Role.FREE_TEXT), "free text, unnamed, or of too many categories"),
        ("sample-descriptions", named(Role.DESCRIPTION), "descriptions of the samples"),
        ("constant-column", constant, "empty or constant"),
    ):
        if names:
            yield Finding(code=code, message=f"Left out as {what}: {quoted(names)}.")

    limited = {
        r.name: int(r.content.limited.sum())
        for r in readings
        if r.role is Role.MARKER and isinstance(r.content, Numbers) and r.content.limited.any()
    }
    if limited:
        yield Finding(
            code="detection-limit",
            message=f"{counted(sum(limited.values()), 'value')} at a detection limit, in "
            f"{quoted(limited)}: '<x' was read as half of x, and '>x' as x.",
        )


def of_codes(
    table: Table, columns: Columns, is_marker: Bools, missing: Missing
) -> Iterator[Finding]:
    """The numbers that were declared to be no value, and those that look as if they should be."""
    if missing.everywhere:
        hit = is_code(table.cells.numbers, missing.everywhere).any(axis=1) & columns.candidate
        if names := [table.names[place] for place in np.flatnonzero(hit)]:
            message = f"The numbers in --missing were taken for no value in {quoted(names)}."
            yield Finding(code="declared-missing", message=message)
    suspects = [
        f"{reading.name}={code:g}"
        for reading in (columns.readings if is_marker.sum() <= CLINICAL_WIDTH else ())
        if is_marker[reading.place] and isinstance(reading.content, Numbers)
        if (code := _stray_code(reading.values)) is not None
    ]
    if suspects:
        message = f"These lie far from their columns' other values, like codes: {quoted(suspects)}."
        yield Finding(code="suspect-code", message=message)


def _stray_code(values: Floats) -> float | None:
    distinct = np.unique(values[~np.isnan(values)])
    for end, neighbour in (distinct[:2], distinct[:-3:-1]) if len(distinct) > 10 else ():
        if end in _USUAL_CODES:
            low, high = np.nanquantile(values[values != end], [0.25, 0.75])
            if abs(end - neighbour) > (1.2 if end == 0 else 3) * (high - low):
                return float(end)
    return None


def of_markers(markers: Markers, ids: Ids) -> Iterator[Finding]:
    if dates := [name for name in markers.names if is_gene_as_date(name)]:
        yield Finding(
            code="gene-names-as-dates",
            message=f"These look like gene names that a spreadsheet turned into dates: "
            f"{quoted(dates)}. They were used as they are.",
        )
    gaps = np.isnan(markers.values)
    if gaps.any():
        shares = gaps.mean(axis=1)
        worst = int(shares.argmax())
        yield Finding(
            code="missing-values",
            message=f"{counted(int(gaps.sum()), 'missing value')} in "
            f"{counted(int((shares > 0).sum()), 'marker')}, most in '{markers.names[worst]}' "
            f"({gaps[worst].sum():,} of {len(ids):,} rows). Each is filled with the median, or "
            "the most common category, of the training rows.",
            ids=tuple(ids[gaps.any(axis=0)]),
        )


def of_follow_up(table: Table, uses: Mapping[int, str], columns: Columns) -> Iterator[Finding]:
    """For a follow-up time that does not stop the run."""
    unused = [place for place, use in uses.items() if use == "dropped"]
    unused += [reading.place for reading in columns.readings if reading.role is Role.DESCRIPTION]
    names = [table.names[place] for place in sorted({*unused, *columns.allowed})]
    if times := [name for name in names if is_follow_up_name(name)]:
        yield Finding(
            code="censoring",
            message=f"The table has a follow-up time, {quoted(times)}, but censoring is not "
            "modelled: a patient who was followed only briefly counts as one without the event.",
        )
