"""REDCap's exports, raw or with labels, which have a row for each event and repeated instrument."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted
from markersift.tables.cells import Cells
from markersift.tables.choices import ALL_VISITS, Choices, Export
from markersift.tables.exports import base, replicates
from markersift.tables.exports.base import Layout, column_named, squeezed
from markersift.tables.exports.pivot import crossed, differing_rows
from markersift.tables.exports.records import Coded, first_rows
from markersift.tables.formats.request import ReadRequest
from markersift.tables.labels import label_key
from markersift.tables.matrix import told_apart
from markersift.tables.table import Table, name_key

FORMAT = "REDCap"
_EVENT = ("redcapeventname", "eventname")
_INSTANCE = ("redcaprepeatinstance", "repeatinstance")
_STRUCTURE = {*_EVENT, *_INSTANCE, "redcaprepeatinstrument", "repeatinstrument"}
_SURVEY = re.compile(r"redcap_survey_identifier|\w+_timestamp|Survey (Identifier|Timestamp)")
_STATUS_NAME = re.compile(r"\w+_complete|Complete\?(\.\d+)?")  # pandas numbers repeated names
_STATES = {"", "0", "1", "2", "incomplete", "unverified", "complete"}
_CHECKBOX = re.compile(r"\w+___\w+|.*\(choice=.*\)")
_UNTICKED = {"", "0", "unchecked", "incomplete"}
_ARM = re.compile(r"(?i)_arm_\d+$| \(Arm \d+:.*\)$")


@dataclass(frozen=True)
class _Rows:
    """Whose each row of an export is, and at which event."""

    record: Ints
    event: Ints
    events: list[str]  # without their arms, and just "" in a project that has none


class _Column(NamedTuple):
    name: str
    cells: Cells
    is_marker: bool


def _is_header(names: list[str]) -> bool:
    keys = base.outer_keys(names)
    if {"redcapeventname", "redcaprepeatinstance"} & keys:
        return True
    return {"repeatinstrument", "repeatinstance"} <= keys or "Complete?" in names


def _read(table: Table, request: ReadRequest) -> Table | None:
    keys = list(map(squeezed, table.names))
    structure = [k for k, key in enumerate(keys) if key in _STRUCTURE]
    # REDCap puts the record's ID first, under any name.
    first = next(k for k, name in enumerate(table.names) if name)
    id_column = keys.index("recordid") if "recordid" in keys else first
    if id_column in structure:
        return None  # a report without the record's ID
    is_needed = base.is_needed(table.names, request)
    statuses = [
        column
        for column, name in enumerate(table.names)
        if _STATUS_NAME.fullmatch(name) and set(map(label_key, table.text(column))) <= _STATES
    ]
    if not structure and not statuses:
        return None  # a column "Complete?" with other answers than REDCap's
    surveys = [k for k, name in enumerate(table.names) if _SURVEY.fullmatch(name)]
    metadata = [k for k in sorted({*statuses, *surveys}) if not is_needed[k]]
    taken = {*range(first), id_column, *structure, *metadata}
    fields = [column for column in range(len(keys)) if column not in taken]
    left_out = [table.names[column] for column in (*structure, *metadata)]

    table = _in_order_of_instances(table)
    rows = _rows_of(table, id_column)
    table = _without_unopened_forms(table, rows, fields, statuses)
    names, _, findings = told_apart([table.names[column] for column in fields])
    given = tuple(_ARM.sub("", visit) for visit in request.choices.visits)
    applies = any(rows.events) or tuple(map(label_key, given)) == (ALL_VISITS,)
    choices = replace(request.choices, visits=given if applies else ())
    visits = replicates.chosen_visits(table, choices, rows.events, table.names[id_column])

    merger = _Merger(table, rows, id_column, choices, visits)
    markers: dict[str, Cells] = {}
    described: dict[str, Cells] = {}
    for column, name in zip(fields, names, strict=True):
        for own_name, cells, is_marker in merger.columns_of(column, name):
            (markers if is_marker else described)[own_name] = cells
    if not visits and not choices.learned:
        no_markers = set(map(name_key, (*choices.dropped, *request.expected)))
        possible = [k for k in fields if name_key(table.names[k]) not in no_markers]
        _require_one_event(table, rows, possible)
    ids = table.cells.columns(slice(id_column, id_column + 1)).rows(merger.first_rows)
    result = base.by_sample(
        table,
        [table.names[id_column], *described, *markers],
        [ids, *described.values(), *markers.values()],
        n_described=1 + len(described) if described else 0,
    )
    sentences = [
        f"The data came as a REDCap export, with {counted(len(table.positions), 'row')} of "
        f"{counted(int(rows.record.max()) + 1, 'record')}.",
        replicates.visits_sentence(visits),
        replicates.replicates_sentence(choices.replicate_rule, merger.n_repeated),
    ]
    export = Export(
        format=FORMAT,
        visits=visits,
        replicates=choices.replicate_rule,
        visit_fields=tuple(merger.visit_fields),
        dropped=tuple(merger.dropped),
    )
    result = replace(result, assay=False).with_findings(*findings)
    return base.as_export(result, export, sentences, left_out=[*left_out, *merger.left_out])


def _in_order_of_instances(table: Table) -> Table:
    """Return the rows with each record's instances in rising order, however they were sorted."""
    column = column_named(table.names, *_INSTANCE)
    if column is None:
        return table
    return table.take(np.argsort(np.nan_to_num(table.cells.numbers[column]), kind="stable"))


def _rows_of(table: Table, id_column: int) -> _Rows:
    record = Coded.of(table.cells.text_array(id_column))
    if record.is_blank.any():
        raise table.cell_error(int(record.is_blank.argmax()), id_column, "is empty. Fill it in.")
    column = column_named(table.names, *_EVENT)
    texts = [""] * len(table.positions) if column is None else table.text(column)
    event, events = pd.factorize(np.array([_ARM.sub("", text) for text in texts], object))
    # The records stay in the file's order.
    in_order = np.argsort(table.positions)
    codes = np.empty(len(in_order), np.int64)
    codes[in_order] = pd.factorize(record.codes[in_order])[0]
    return _Rows(codes, event, events.tolist())


def _without_unopened_forms(
    table: Table, rows: _Rows, fields: list[int], statuses: list[int]
) -> Table:
    """Empty the checkboxes of a form that was not filled in, if its record has it on another row.

    REDCap exports them as unticked. A form's columns end with its status.
    """
    is_unopened = np.zeros(table.cells.numbers.shape, bool)
    for start, end in zip([-1, *statuses], [*statuses, len(table.names)], strict=True):
        form = [column for column in fields if start < column < end]
        boxes = [column for column in form if _CHECKBOX.fullmatch(table.names[column])]
        if not boxes:
            continue
        is_opened = np.zeros(len(table.positions), bool)
        for column in form + [end] * (end in statuses):
            untouched = _UNTICKED if column in boxes or column == end else {""}
            is_opened |= [label_key(cell) not in untouched for cell in table.text(column)]
        has_other = np.bincount(rows.record, is_opened)[rows.record] > 0
        is_unopened[boxes] = ~is_opened & has_other
    return replace(table, cells=table.cells.emptied(is_unopened))


def _require_one_event(table: Table, rows: _Rows, fields: list[int]) -> None:
    """Refuse fields unless one event has all their values.

    A later event may follow the outcome. The data access group is on every row, and so of no event.
    """
    if len(rows.events) < 2:
        return
    has_all = np.ones(len(rows.events), bool)
    for column in fields:
        if squeezed(table.names[column]).endswith("dataaccessgroup"):
            continue
        filled = replicates.has_value(table.cells.columns(slice(column, column + 1)))
        at_event = np.zeros((rows.record.max() + 1, len(rows.events)), bool)
        at_event[rows.record[filled], rows.event[filled]] = True
        has_all &= at_event[at_event.any(axis=1)].all(axis=0)
        if not has_all.any():
            raise table.error(
                f"has values of several events, as in '{table.names[column]}'. "
                f"{_events_remedy(rows)}."
            )


def _events_remedy(rows: _Rows) -> str:
    return (
        f"The events are {quoted(rows.events, 12)}. Choose those whose values are the markers "
        f"with --visit, or make each a row of its patient with --visit {ALL_VISITS}"
    )


class _Merger:
    """Puts each field's values on one row for each record or, with all visits, for each event."""

    def __init__(
        self, table: Table, rows: _Rows, id_column: int, choices: Choices, visits: tuple[str, ...]
    ) -> None:
        self._table = table
        self._rows = rows
        self._id_column = id_column
        self._rule = choices.replicate_rule
        self._visits = visits
        learned = (name for export in choices.learned for name in export.dropped)
        self._unneeded = set(map(name_key, (*choices.dropped, *learned)))
        exports = () if choices.visits else choices.learned
        self._learned_at_visits = {name_key(name) for one in exports for name in one.visit_fields}
        self.visit_fields: list[str] = []
        self._slots = rows.record
        if visits == (ALL_VISITS,):
            self._slots = np.unique(self._occasions(), return_inverse=True)[1]
        self.first_rows = first_rows(self._slots, int(self._slots.max()) + 1)
        self.n_repeated = 0
        self.dropped: list[str] = []  # fields with several values, which --drop names
        self.left_out: list[str] = []  # others with several values, which need not stop a study

    def _occasions(self) -> Ints:
        """Return a code for each record's events or, in a project without any, its instances."""
        column = column_named(self._table.names, *_INSTANCE)
        if column is None or any(self._rows.events):
            return crossed(self._rows.record, self._rows.event)
        instances = np.nan_to_num(self._table.cells.numbers[column], nan=1)
        return crossed(self._rows.record, np.unique(instances, return_inverse=True)[1])

    def columns_of(self, column: int, name: str) -> list[_Column]:
        """Return the columns that a field becomes.

        What was recorded at a visit that was not chosen may be the outcome, but is no marker.
        """
        rows = self._rows
        values = self._table.cells.columns(slice(column, column + 1))
        filled = replicates.has_value(values)
        records = np.where(filled, rows.record, -1)
        if self._visits == (ALL_VISITS,):
            # What a record has only once, such as its outcome, holds for all its rows.
            slots = self._slots if differing_rows(self._slots, records) else rows.record
            return self._gathered(values, name, slots, filled, is_marker=True)

        events = [rows.events[event] for event in np.unique(rows.event[filled])]
        chosen = [event for event in events if event in self._visits]
        if chosen:
            self.visit_fields.append(name)
        elif self._visits and name_key(name) in self._learned_at_visits:
            # These records lack it at the model's visit, and no other visit stands in for that.
            return self._gathered(values, name, rows.record, np.zeros_like(filled), is_marker=True)
        changes = differing_rows(Coded.of(values.text_array(0)).codes, records)
        at_two_events = differing_rows(rows.event, records) if changes else None
        if not chosen and not at_two_events:
            is_marker = not (self._visits and events)
            return self._gathered(values, name, rows.record, filled, is_marker=is_marker)
        if at_two_events and not self._visits:
            return self._unless_needed(values, name, at_two_events, _events_remedy(rows))
        return [
            own
            for event in events
            for own in self._gathered(
                values,
                name if chosen == [event] else f"{name} ({event})",
                rows.record,
                filled & (rows.event == rows.events.index(event)),
                is_marker=event in chosen,
            )
        ]

    def _gathered(
        self, values: Cells, name: str, slots: Ints, used: Bools, *, is_marker: bool
    ) -> list[_Column]:
        """Return the column of one value for each slot, unless it is left out."""
        n_slots = int(slots.max()) + 1
        found = replicates.gather(values, np.where(used, slots, -1), n_slots, self._rule)
        if found.unsettled is None:
            self.n_repeated += found.n_repeated
            return [_Column(name, found.cells.rows(slots[self.first_rows]), is_marker)]
        has_no_mean = self._rule == "mean" and np.isnan(values.numbers).all()
        if name_key(name) not in self._unneeded and (has_no_mean or not is_marker):
            self.left_out.append(name)
            return []
        remedy = f"{replicates.replicates_remedy(self._rule)}, or leave it out with --drop '{name}'"
        return self._unless_needed(values, name, found.unsettled, remedy)

    def _unless_needed(
        self, values: Cells, name: str, rows: tuple[int, int], remedy: str
    ) -> list[_Column]:
        """Refuse a field that has two values for a record, or empty it if ``--drop`` names it."""
        table = self._table
        if name_key(name) not in self._unneeded:
            raise table.error(
                f"record '{table.text(self._id_column)[rows[0]]}' has '{name}' on "
                f"{table.row_location(rows[0])} and on {table.row_location(rows[1])}. {remedy}."
            )
        self.dropped.append(name)
        return [_Column(name, values.rows_or_blank(np.full(len(self.first_rows), -1)), True)]


LAYOUT = Layout(header_row=base.first_row_that(_is_header), read=_read)
