"""A file of display names and units for a table's columns and their values."""

import re
from itertools import product
from pathlib import Path
from typing import NamedTuple

from markersift.core.errors import quoted
from markersift.options.table import ReadOptions
from markersift.tables.labels import label_key
from markersift.tables.read import read_table
from markersift.tables.table import Table, name_key

_COLUMN = r"(column|variable|var|marker|biomarker|field|feature|predictor|gene|protein)s?( ?name)?"
# The headings of each role, the likeliest first. "name" is the label beside a heading "column".
_HEADINGS = {
    "column": (_COLUMN, r"name|old( ?name)?"),
    "value": (r"values?|class|level|category|code",),
    "label": (
        r"((display|variable|field) ?)?labels?",
        r"(display|full|long|new)( ?name)?",
        r"name|description",
    ),
    "unit": (r"units?( of measure(ment)?)?",),
}
_NO_UNIT = ("-", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "none")


class LabelRow(NamedTuple):
    """One row of the file. A cell that is empty, or has no column, is an empty string."""

    column: str
    value: str  # the class or category that is labelled; if empty, the column itself is
    label: str
    unit: str


def read_label_rows(path: Path) -> list[LabelRow]:
    """Read the file, and refuse one that labels anything in two ways."""
    table = read_table(path, ("column", "label", "unit"), ReadOptions())
    columns = _columns_by_heading(table)
    lines = [table.row_text(k) for k in range(len(table.positions))]
    locations = list(map(table.row_location, range(len(lines))))
    if "label" in columns:
        table.require_unique_names()
    if len(table.names) == 2 and "unit" not in columns:
        # Two columns can only be a name and its label. A first line such as "protein,Total protein"
        # is no header, so only a heading for the labels shows that there is one.
        if "label" not in columns:
            lines.insert(0, table.names)
            locations.insert(0, f"{table.unit} {table.top}")
        label = columns.get("label", 1)
        columns = {"column": 1 - label, "label": label}
    # A file may give units alone, but then has no further column that might be meant as labels.
    has_only_units = "unit" in columns and len(table.names) == 2
    if "column" not in columns or not ("label" in columns or has_only_units):
        raise table.error(
            f"has the columns {quoted(table.names)}. It needs a header with 'column' and 'label', "
            "and a row below it. It may have 'unit', and 'value' for a class or a category."
        )
    rows = []
    first_of: dict[tuple[str, str], tuple[LabelRow, str]] = {}
    for line, location in zip(lines, locations, strict=True):
        row = LabelRow(*(line[columns[role]] if role in columns else "" for role in _HEADINGS))
        if name_key(row.unit) in _NO_UNIT:
            row = row._replace(unit="")
        if not row.label and not row.unit:
            continue
        if not row.column:
            raise table.error(f"{location} names no column. Fill it in.")
        earlier, there = first_of.setdefault((row.column, label_key(row.value)), (row, location))
        if row != earlier:
            raise table.error(
                f"'{row.value or row.column}' is on {there} and {location}. Keep one. To label a "
                "class or a category, put it in a column 'value'."
            )
        rows.append(row)
    return rows


def _columns_by_heading(table: Table) -> dict[str, int]:
    """Return the column of each role that a heading names. No column has two roles."""
    keys = [name_key(name.replace("_", " ")) for name in table.names]
    columns: dict[str, int] = {}
    for role, patterns in _HEADINGS.items():
        for pattern, (column, key) in product(patterns, enumerate(keys)):
            if re.fullmatch(pattern, key) and column not in columns.values():
                columns.setdefault(role, column)
    return columns
