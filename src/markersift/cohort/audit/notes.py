"""Findings that do not stop a study: what the user should know about how the table was read."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.cohort.column_names import is_follow_up_name, is_gene_as_date
from markersift.cohort.columns import Columns
from markersift.cohort.outcome.classes import FEWEST_PATIENTS, OutcomeReading
from markersift.cohort.roles import CLINICAL_WIDTH, Role
from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.stats.splits import patients_per_class
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing, is_code
from markersift.tables.numbers import Numbers
from markersift.tables.table import Table

Ids = NDArray[Any]  # the ID of each row, as an array of strings
_MOST_LISTED = 12
_FEW_EVENTS = 20
_USUAL_MISSING_CODES = (0, -1, -9, -99, -999, -9999, 99, 999, 9999)


def about_outcome(reading: OutcomeReading, all_ids: Ids, groups: Ints | None) -> Iterator[Finding]:
    """Yield findings on the rows that were left out, on the classes, and on a small class.

    ``all_ids`` covers every row of the table, and ``groups`` only the rows that are kept.
    """
    has_no_outcome = reading.labels.codes < 0
    if has_no_outcome.any():
        ids = tuple(all_ids[has_no_outcome])
        message = f"Left out {counted(len(ids), 'row')} without an outcome."
        yield Finding(code="missing-outcome", message=message, ids=ids)
    is_other_class = ~reading.kept & ~has_no_outcome
    if is_other_class.any():
        ids = tuple(all_ids[is_other_class])
        message = f"Left out {counted(len(ids), 'row')} of classes not in --classes."
        yield Finding(code="other-classes", message=message, ids=ids)
    yield from reading.findings
    n_patients = patients_per_class(reading.outcome.codes, groups)
    if FEWEST_PATIENTS <= n_patients.min() < _FEW_EVENTS:
        rarest = reading.outcome.classes[n_patients.argmin()]
        yield Finding(
            code="few-events",
            message=f"Class '{rarest}' has only {n_patients.min()} patients, so every interval "
            "will be wide.",
        )


def about_patients(groups: Ints | None, copies: Ids) -> Iterator[Finding]:
    """Yield findings on groups of several rows, and on rows that are copies of each other."""
    if groups is not None and (n_groups := len(np.unique(groups))) < len(groups):
        yield Finding(
            code="repeated-patients",
            message=f"The {len(groups):,} rows are of {counted(n_groups, 'group')}. Each group was "
            "kept in one fold, and counted once.",
        )
    if len(copies):
        message = f"{len(copies):,} rows are copies of each other. Copies were kept in one fold."
        yield Finding(code="duplicate-rows", message=message, ids=tuple(copies))


def about_spellings(outcome_reading: OutcomeReading | None, columns: Columns) -> Iterator[Finding]:
    """Yield a finding on the spellings that were read as one label, in the outcome or a marker."""
    labels_by_name = {}
    if outcome_reading is not None:
        labels_by_name[outcome_reading.outcome.name] = outcome_reading.labels
    for reading in columns.readings:
        if reading.role is Role.MARKER and isinstance(reading.content, Labels):
            labels_by_name[reading.name] = reading.content
    clauses = [
        f"{quoted(spellings)} in '{name}'"
        for name, labels in labels_by_name.items()
        for spellings in labels.merged
    ]
    if clauses:
        listed = "; ".join(clauses[:_MOST_LISTED])
        if len(clauses) > _MOST_LISTED:
            listed += f"; and {len(clauses) - _MOST_LISTED:,} more"
        yield Finding(code="merged-spellings", message=f"Read as one label each: {listed}.")


def about_left_out_columns(
    table: Table, columns: Columns, is_marker: Bools, id_column: int | None
) -> Iterator[Finding]:
    """Yield one finding for each reason why columns are not markers."""

    def names_with(*roles: Role) -> list[str]:
        return [
            reading.name or f"column {reading.column + 1}"
            for reading in columns.readings
            if reading.role in roles
            and reading.column != id_column
            and (reading.name or not np.isnan(reading.values).all())
        ]

    # The ID column is worth a word only if it holds numbers, which might have been a marker's.
    numeric_id = [
        reading.name
        for reading in columns.readings
        if reading.column == id_column
        and reading.name.casefold() not in ("", "id")
        and isinstance(reading.content, Numbers)
    ]
    identifiers = numeric_id + names_with(Role.IDENTIFIER, Role.ROW_NUMBER, Role.REPEATED_ID)
    constant = [table.names[column] for column in np.flatnonzero(columns.is_candidate & ~is_marker)]
    for code, names, reason in (
        ("identifier", identifiers, "identifiers or row numbers"),
        ("date-column", names_with(Role.DATE), "dates"),
        ("free-text", names_with(Role.FREE_TEXT), "free text, unnamed, or of too many categories"),
        ("sample-descriptions", names_with(Role.DESCRIPTION), "descriptions of the samples"),
        ("constant-column", constant, "empty or constant"),
    ):
        if names:
            yield Finding(code=code, message=f"Left out as {reason}: {quoted(names)}.")


def about_detection_limits(columns: Columns) -> Iterator[Finding]:
    """Yield a finding on the markers with values such as "<0.5"."""
    n_at_limit = {
        reading.name: int(reading.content.limited.sum())
        for reading in columns.readings
        if reading.role is Role.MARKER
        and isinstance(reading.content, Numbers)
        and reading.content.limited.any()
    }
    if n_at_limit:
        yield Finding(
            code="detection-limit",
            message=f"{counted(sum(n_at_limit.values()), 'value')} at a detection limit, in "
            f"{quoted(n_at_limit)}: '<x' was read as half of x, and '>x' as x.",
        )


def about_missing_codes(
    table: Table, columns: Columns, is_marker: Bools, missing: Missing
) -> Iterator[Finding]:
    """Yield findings on the numbers that were declared missing, and those that look like codes."""
    if missing.everywhere:
        has_code = is_code(table.cells.numbers, missing.everywhere).any(axis=1)
        names = [table.names[column] for column in np.flatnonzero(has_code & columns.is_candidate)]
        if names:
            message = f"The numbers in --missing were taken for no value in {quoted(names)}."
            yield Finding(code="declared-missing", message=message)
    if is_marker.sum() > CLINICAL_WIDTH:
        return
    suspects = []
    for reading in columns.readings:
        if is_marker[reading.column] and isinstance(reading.content, Numbers):
            code = _undeclared_missing_code(reading.values)
            if code is not None:
                suspects.append(f"{reading.name}={code:g}")
    if suspects:
        message = f"These lie far from their columns' other values, like codes: {quoted(suspects)}."
        yield Finding(code="suspect-code", message=message)


def _undeclared_missing_code(values: Floats) -> float | None:
    """Return a column's minimum or maximum, if it is a usual code and lies far from the rest.

    Far means more than 3 interquartile ranges from the nearest other value, or 1.2 for a zero.
    """
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= 10:
        return None
    for extreme, neighbour in ((distinct[0], distinct[1]), (distinct[-1], distinct[-2])):
        if extreme in _USUAL_MISSING_CODES:
            lower_quartile, upper_quartile = np.nanquantile(values[values != extreme], [0.25, 0.75])
            multiplier = 1.2 if extreme == 0 else 3
            if abs(extreme - neighbour) > multiplier * (upper_quartile - lower_quartile):
                return float(extreme)
    return None


def about_markers(markers: Markers, ids: Ids) -> Iterator[Finding]:
    """Yield findings on gene names that became dates, and on missing values."""
    if names := [name for name in markers.names if is_gene_as_date(name)]:
        yield Finding(
            code="gene-names-as-dates",
            message=f"These look like gene names that a spreadsheet turned into dates: "
            f"{quoted(names)}. They were used as they are.",
        )
    is_missing = np.isnan(markers.values)
    if is_missing.any():
        n_missing = is_missing.sum(axis=1)
        worst = int(n_missing.argmax())
        yield Finding(
            code="missing-values",
            message=f"{counted(int(n_missing.sum()), 'missing value')} in "
            f"{counted(int((n_missing > 0).sum()), 'marker')}, most in '{markers.names[worst]}' "
            f"({n_missing[worst]:,} of {len(ids):,} rows). Each is filled from the training "
            "rows: from the panel's other markers where they predict it, and otherwise with the "
            "median or the most common category.",
            ids=tuple(ids[is_missing.any(axis=0)]),
        )


def about_censoring(table: Table, uses: Mapping[int, str], columns: Columns) -> Iterator[Finding]:
    """Yield a finding on a follow-up time that does not stop the run.

    That is one that is dropped, is not chosen, is allowed, or only describes the samples.
    """
    dropped = {column for column, use in uses.items() if use == "dropped"}
    descriptions = {
        reading.column
        for reading in columns.readings
        if reading.role in (Role.DESCRIPTION, Role.NOT_CHOSEN)
    }
    names = [table.names[column] for column in sorted(dropped | descriptions | columns.allowed)]
    if times := [name for name in names if is_follow_up_name(name)]:
        yield Finding(
            code="censoring",
            message=f"The table has a follow-up time, {quoted(times)}, but censoring is not "
            "modelled: a patient who was followed only briefly counts as one without the event.",
        )
