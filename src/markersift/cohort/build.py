"""A table and the user's options to a cohort, or to the reasons why it cannot be studied."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.audit import leaks
from markersift.cohort.audit import notes as audit
from markersift.cohort.columns import (
    Columns,
    likeliest_id,
    read_columns,
    row_ids,
    significance_level,
)
from markersift.cohort.groups import read_groups, require_grouped, with_identical_rows
from markersift.cohort.outcome.classes import read_outcome, require_patients
from markersift.cohort.roles import CLINICAL_WIDTH, Role, is_batch_name
from markersift.cohort.subgroups import read_subgroups
from markersift.cohort.types import Cohort, Markers, Outcome
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import InputError, counted
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing
from markersift.tables.numbers import Numbers, require_numbers
from markersift.tables.table import Table


@dataclass(frozen=True)
class Examination:
    """All that the audit saw. Without an outcome, the cohort has one unnamed class."""

    table: Table  # of the rows that are kept
    cohort: Cohort
    columns: Columns
    is_marker: Bools  # by column
    uses: dict[int, str]  # what an option made of a column, or that it names the rows
    stops: list[Finding]  # each message has its own remedy


class _Stops(list[Finding]):
    def __init__(self, table: Table) -> None:
        self._prefix = f"{table.source}: "

    def add(self, code: str, message: str) -> None:
        self.append(Finding(code=code, message=message.removeprefix(self._prefix)))

    @contextmanager
    def catching(self, code: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(code, str(error))


def build_cohort(whole: Table, options: TableOptions) -> Cohort:
    if options.outcome is None:
        raise InputError("Name the column to predict with --outcome.")
    examination = examine(whole, options)
    if examination.stops:
        first, *others = examination.stops
        more = f" 'markersift inspect' shows {counted(len(others), 'further problem')}."
        raise whole.error(first.message + (more if others else ""))
    return examination.cohort


def examine(whole: Table, options: TableOptions) -> Examination:
    whole.require_unique_names()
    outcome_place, id_place, group_place = (
        None if name is None else whole.find(name, f"--{option}")
        for option in ("outcome", "id", "group")
        for name in [getattr(options, option)]
    )
    if outcome_place is not None and outcome_place in (id_place, group_place):
        raise whole.error(f"'{options.outcome}' is the outcome, so it cannot be --id or --group.")
    uses = {whole.find(name, "--drop"): "dropped" for name in options.drop}
    given = ((id_place, "ID"), (group_place, "group"), (outcome_place, "outcome"))
    uses |= {place: use for place, use in given if place is not None}
    missing, stops = Missing(whole, options.missing), _Stops(whole)

    read, rows = None, np.ones(len(whole.positions), bool)
    outcome = Outcome("", ("",), np.zeros(len(rows), np.int64))
    if outcome_place is not None:
        read = read_outcome(whole, outcome_place, options, missing.of_outcome(outcome_place))
        outcome, rows = read.outcome, read.kept
    table = whole.take(rows)
    groups = None if group_place is None else read_groups(table, group_place)
    columns = read_columns(table, options, uses, missing, outcome.codes)
    markers, is_marker = _markers(table, columns)
    grouped, twins = with_identical_rows(markers.values, groups)

    if read is not None:
        with stops.catching("too-few-patients"):
            require_patients(table, outcome, grouped)
    _check_columns(stops, table, columns, id_place, groups)
    if not markers.names:
        stops.add(
            "no-markers",
            "no column is left to be a marker: each is the outcome, dropped, constant, a date, "
            "free text or an identifier. Add measurements, or keep a column with --allow.",
        )
    if id_place is None and (id_place := likeliest_id(columns.readings)) is not None:
        uses[id_place] = "ID"
    every_id = np.array(row_ids(whole, id_place), object)
    ids = every_id[rows]
    findings = [
        *whole.findings,
        *(audit.of_outcome(read, every_id, grouped) if read else ()),
        *audit.of_patients(groups, ids[twins]),
        *audit.of_spellings(read, columns),
        *audit.of_columns(table, columns, is_marker, id_place),
        *audit.of_codes(table, columns, is_marker, missing),
        *audit.of_markers(markers, ids),
    ]
    if read is not None:
        findings += audit.of_follow_up(table, uses, columns)
        wide, many_gaps = (
            n > CLINICAL_WIDTH for n in (len(markers.names), markers.incomplete.sum())
        )
        suspicion = leaks.Suspicion(outcome, grouped, significance_level(table), wide, many_gaps)
        findings += _check_leaks(stops, table, columns, is_marker, suspicion, outcome_place)
    id_column = None if id_place is None else table.names[id_place]
    cohort = Cohort(
        markers,
        outcome,
        grouped,
        tuple(ids),
        id_column,
        tuple(findings),
        read_subgroups(table, options.subgroup, missing, groups),
    )
    return Examination(table, cohort, columns, is_marker, uses, stops)


def _markers(table: Table, columns: Columns) -> tuple[Markers, Bools]:
    """The candidates that vary."""
    values = columns.values
    is_marker = columns.candidate & (np.fmax.reduce(values, 1) > np.fmin.reduce(values, 1))
    number = np.cumsum(is_marker) - 1
    kept = [reading for reading in columns.readings if is_marker[reading.place]]
    levels = {int(number[r.place]): r.content.levels for r in kept if isinstance(r.content, Labels)}
    units = {
        r.name: r.content.unit for r in kept if isinstance(r.content, Numbers) and r.content.unit
    }
    names = tuple(table.names[place] for place in np.flatnonzero(is_marker).tolist())
    return Markers(names, values[is_marker], levels, units), is_marker


def _check_columns(
    stops: _Stops, table: Table, columns: Columns, id_place: int | None, groups: Ints | None
) -> None:
    for reading in columns.readings:
        if reading.role is Role.FOLLOW_UP:
            stops.add(
                "follow-up-time",
                f"column '{reading.name}' looks like a follow-up time, which is known only after "
                f"the outcome and would give it away. Leave it out with --drop '{reading.name}' "
                f"or, if it is known beforehand, keep it with --allow '{reading.name}'.",
            )
    repeated = [reading.place for reading in columns.readings if reading.role is Role.REPEATED_ID]
    for place in repeated if id_place is None else [id_place, *repeated]:
        with stops.catching("repeated-id"):
            require_grouped(table, place, groups)
    remedy = "Correct it, declare it with --missing, or name the column in --categorical or --drop."
    for reading in columns.readings:
        if reading.role is Role.MARKER and isinstance(reading.content, Numbers):
            with stops.catching("not-a-number"):
                require_numbers(table, reading.place, reading.content, remedy)


def _check_leaks(
    stops: _Stops,
    table: Table,
    columns: Columns,
    is_marker: Bools,
    suspicion: leaks.Suspicion,
    outcome_place: int | None,
) -> list[Finding]:
    suspects = [
        reading
        for reading in columns.readings
        if is_marker[reading.place] and (reading.place < table.described or not table.assay)
    ]
    suspects = [reading for reading in suspects if reading.place not in columns.allowed]
    # A sample sheet is a clinical table, however wide the matrix beside it.
    sheet = replace(suspicion, wide=False, many_gaps=False)
    found = leaks.restating(sheet, [r for r in suspects if r.place < table.described])
    found |= leaks.restating(suspicion, [r for r in suspects if r.place >= table.described])
    if found:
        stops.add("restates-outcome", leaks.restating_message(suspicion.outcome, found))

    dates = {reading.place for reading in columns.readings if reading.role is Role.DATE}
    edges = range(table.described if table.assay else len(table.names))
    batches = {
        place: place in dates
        for place in edges
        if place != outcome_place and (place in dates or is_batch_name(table.names[place]))
    }
    return [
        *leaks.of_near_misses(suspicion, [r for r in suspects if r.name not in found]),
        *leaks.of_batches(suspicion, table, batches),
    ]
