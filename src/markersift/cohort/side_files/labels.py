"""A file of display names and units for a table's columns and their values."""

import re
from pathlib import Path
from typing import NamedTuple

from markersift.core.errors import quoted
from markersift.options.table import ReadOptions
from markersift.tables.labels import label_key
from markersift.tables.read import read_table
from markersift.tables.table import Table, name_key

_HEADINGS = {
    "column": r"(columns?|variables?|markers?|fields?)( ?name)?|name",
    "value": r"values?|class|level|category|code",
    "label": r"((display|variable|field) ?)?labels?|display ?name|description",
    "unit": r"units?",
}


class LabelRow(NamedTuple):
    """One row of the file. A cell that is empty, or has no column, is an empty string."""

    column: str
    value: str  # the class or category that is labelled; if empty, the column itself is
    label: str
    unit: str


def read_label_rows(path: Path) -> list[LabelRow]:
    """Read the file, and refuse one that labels anything in two ways."""
    table = read_table(path, ("column", "label", "unit"), ReadOptions())
    table.require_unique_names()
    cells = {role: _cells(table, pattern) for role, pattern in _HEADINGS.items()}
    # A file may give units alone, but then has no further column that might be meant as labels.
    has_only_units = any(cells["unit"]) and len(table.names) == 2
    if not any(cells["column"]) or not (any(cells["label"]) or has_only_units):
        raise table.error(
            f"has the columns {quoted(table.names)}. It needs a header with 'column' and 'label', "
            "and a row below it. It may have 'unit', and 'value' for a class or a category."
        )
    rows = []
    first_of: dict[tuple[str, str], int] = {}
    for k, row in enumerate(map(LabelRow, *cells.values())):
        if not row.label and not row.unit:
            continue
        if not row.column:
            raise table.error(f"{table.row_location(k)} names no column. Fill it in.")
        earlier = first_of.setdefault((row.column, label_key(row.value)), k)
        if row != LabelRow(*(own[earlier] for own in cells.values())):
            raise table.error(
                f"'{row.value or row.column}' is on {table.row_location(earlier)} and "
                f"{table.row_location(k)}. Keep one. To label a class or a category, put it in a "
                "column 'value'."
            )
        rows.append(row)
    return rows


def _cells(table: Table, heading: str) -> list[str]:
    """Return the text of the first column with such a heading, or empty cells if there is none."""
    for column, name in enumerate(table.names):
        if re.fullmatch(heading, name_key(name.replace("_", " "))):
            return table.text(column)
    return [""] * len(table.positions)
