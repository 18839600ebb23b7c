"""Findings that do not stop a study: what the user should know about how the table was read."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.cohort.column_names import is_follow_up_name, is_gene_as_date
from markersift.cohort.columns import Columns
from markersift.cohort.outcome.reading import FEWEST_PATIENTS, OutcomeReading
from markersift.cohort.patients.find import Patients
from markersift.cohort.rare import FEWEST_IN_CATEGORY, RARE, pooled
from markersift.cohort.roles import CLINICAL_WIDTH, Role
from markersift.cohort.suspect_codes import undeclared_missing_code
from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import clauses_of, counted, quoted
from markersift.core.findings import Finding
from markersift.outcomes.classes import Classes
from markersift.stats.splits import patients_per_class
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing, is_code
from markersift.tables.numbers import Numbers
from markersift.tables.table import Table

Ids = NDArray[Any]  # the ID of each row, as an array of strings
_FEW_EVENTS = 20


def about_outcome(reading: OutcomeReading, all_ids: Ids, groups: Ints | None) -> Iterator[Finding]:
    """Yield findings on the rows that were left out, on the classes, and on a small class.

    ``all_ids`` covers every row of the table, and ``groups`` only the rows that are kept.
    """
    has_no_outcome = reading.missing
    if has_no_outcome.any():
        ids = tuple(all_ids[has_no_outcome])
        message = f"Left out {counted(len(ids), 'row')} without an outcome."
        yield Finding(code="missing-outcome", message=message, ids=ids)
    is_other_class = reading.of_other_classes
    if is_other_class.any():
        ids = tuple(all_ids[is_other_class])
        message = f"Left out {counted(len(ids), 'row')} of classes not in --classes."
        yield Finding(code="other-classes", message=message, ids=ids)
    yield from reading.findings
    outcome = reading.outcome
    n_patients = patients_per_class(outcome.strata, groups)
    if isinstance(outcome, Classes) and FEWEST_PATIENTS <= n_patients.min() < _FEW_EVENTS:
        rarest = outcome.strata_names[n_patients.argmin()]
        yield Finding(
            code="few-events",
            message=f"Class '{rarest}' has only {n_patients.min()} patients, so every interval "
            "will be wide.",
        )


def about_patients(patients: Patients, ids: Ids, y: Ints | None) -> Iterator[Finding]:
    """Yield findings on groups of several rows, and on rows that are copies of each other."""
    groups = patients.groups
    original = patients.original
    is_copy = np.bincount(original)[original] > 1
    n_rows = len(original)
    n_originals = len(np.unique(original))
    if groups is not None and (n_groups := len(np.unique(groups))) < n_originals:
        message = f"The {n_rows:,} rows are of {counted(n_groups, 'group')}"
        repeated = ids[:0]
        if patients.evidence:
            evidence = " and ".join(patients.evidence)
            message = f"The {n_rows:,} rows are of {n_groups:,} patients, judging by {evidence}"
            repeated = ids[np.bincount(groups)[groups] > 1]
        message += ". Each was counted once, and never split between folds."
        yield Finding(code="repeated-patients", message=message, ids=tuple(repeated))
    if is_copy.any():
        n_sets = counted(len(np.unique(original[is_copy])), "group")
        message = (
            f"{is_copy.sum():,} rows are copies of each other, in {n_sets}. Each was counted as "
            "one patient."
        )
        yield Finding(code="duplicate-rows", message=message, ids=tuple(ids[is_copy]))
    if y is not None and (y != y[original]).any():
        conflicting = np.isin(original, original[y != y[original]])
        message = (
            f"{conflicting.sum():,} rows have a copy with a different outcome, so these "
            "conflicting outcomes cannot all be right."
        )
        yield Finding(code="conflicting-copies", message=message, ids=tuple(ids[conflicting]))


def about_rare_levels(with_rare: list[str], markers: Markers) -> Iterator[Finding]:
    """Yield a finding on the markers, of those that had rare categories, that are still used."""
    if names := sorted(set(with_rare).intersection(markers.names), key=with_rare.index):
        message = (
            f"Categories of fewer than {FEWEST_IN_CATEGORY} patients were pooled as '{RARE}', in "
            f"{quoted(names)}."
        )
        yield Finding(code="rare-categories", message=message)


def about_spellings(outcome_reading: OutcomeReading | None, columns: Columns) -> Iterator[Finding]:
    """Yield a finding on the spellings that were read as one label, in the outcome or a marker."""
    labels_by_name = {}
    if outcome_reading is not None and outcome_reading.labels is not None:
        labels_by_name[outcome_reading.outcome.name] = pooled(outcome_reading.labels, None)
    for reading in columns.readings:
        if reading.role is Role.MARKER and isinstance(reading.content, Labels):
            labels_by_name[reading.name] = reading.content
    clauses = [
        f"{quoted(spellings)} in '{name}'"
        for name, labels in labels_by_name.items()
        for spellings in labels.merged
    ]
    if clauses:
        yield Finding(
            code="merged-spellings", message=f"Read as one label each: {clauses_of(clauses)}."
        )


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
    technical = "sites, batches, run order, form status or measures of quality"
    for code, names, reason in (
        ("identifier", identifiers, "identifiers or row numbers"),
        ("technical-column", names_with(Role.BATCH, Role.TECHNICAL), technical),
        ("date-column", names_with(Role.DATE), "dates"),
        ("free-text", names_with(Role.FREE_TEXT), "free text, unnamed, or of too many categories"),
        ("sample-descriptions", names_with(Role.DESCRIPTION), "descriptions of the samples"),
        ("constant-column", constant, "empty or constant"),
    ):
        if names:
            yield Finding(code=code, message=f"Left out as {reason}: {quoted(names)}.")


def about_notations(columns: Columns) -> Iterator[Finding]:
    """Yield findings on the markers with values such as "<0.5", "<LOD", "1:160" or "2+"."""
    numbers = {
        reading.name: reading.content
        for reading in columns.readings
        if reading.role is Role.MARKER and isinstance(reading.content, Numbers)
    }
    n_at_limit = {
        name: int(one.limited.sum()) for name, one in numbers.items() if one.limited.any()
    }
    if n_at_limit:
        message = (
            f"{counted(sum(n_at_limit.values()), 'value')} at a detection limit, in "
            f"{quoted(n_at_limit)}: '<x' was read as half of x, and '>x' as x."
        )
        clauses = [
            f"'{word}' as {getattr(one.notation, side):g} in '{name}'"
            for name, one in numbers.items()
            for word, side in one.notation.sides.items()
        ]
        if clauses:
            message += f" Words were read as a little beyond the others: {clauses_of(clauses)}."
        yield Finding(code="detection-limit", message=message)
    for scale, reading in (
        ("titre", "titres, by log2 of the dilution"),
        ("grade", "ordered grades, with 0 for negative, 0.5 for trace and 1 for each plus"),
    ):
        if names := [name for name, one in numbers.items() if one.notation.scale == scale]:
            yield Finding(code="ordered-values", message=f"Read as {reading}: {quoted(names)}.")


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
            code = undeclared_missing_code(reading.values)
            if code is None:
                continue
            # A 99 that few patients have may be the oldest one's age.
            is_private = code > 0 and (reading.values == code).sum() < FEWEST_IN_CATEGORY
            suspects.append(
                f"the highest {reading.name}" if is_private else f"{reading.name}={code:g}"
            )
    if suspects:
        message = f"These lie far from their columns' other values, like codes: {quoted(suspects)}."
        yield Finding(code="suspect-code", message=message)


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
            f"({n_missing[worst]:,} of {len(ids):,} rows). Each is imputed from the "
            "training rows alone.",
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
