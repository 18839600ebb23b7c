"""TCGA's clinical files in the biotab layout, whose header has three rows."""

import re
from dataclasses import replace

import numpy as np

from markersift.tables.choices import Export
from markersift.tables.exports import base
from markersift.tables.exports.base import Layout, Rows
from markersift.tables.formats.request import ReadRequest
from markersift.tables.table import Table

FORMAT = "TCGA biotab"
_COLUMNS_SEEN = 50
# The times to death and to the last contact, under the names of either header row.
_FOLLOW_UP = re.compile(r"(death|lastcontact)daysto|daysto(death|lastfollowup|lastknownalive)")


def _holds_element_ids(cells: list[str]) -> bool:
    """Tell whether a row gives each column's Common Data Element."""
    filled = list(filter(None, cells[:_COLUMNS_SEEN]))
    return 2 * sum(cell.startswith("CDE_ID:") for cell in filled) > len(filled)


def _header_row(rows: Rows) -> int | None:
    """Return the first row of names. Most files have a second one, with the names in TCGA's XML."""
    for row, cells in enumerate(rows):
        if row and _holds_element_ids(cells):
            has_two = row > 1 and sum(map(bool, rows[row - 2])) >= sum(map(bool, cells))
            return row - 2 if has_two else row - 1
    return None


def _read(table: Table, request: ReadRequest) -> Table:
    first_row = table.row_text(0)
    n_skipped = 1 if _holds_element_ids(first_row) else 2
    if len(table.positions) == n_skipped:
        raise table.error("has a header but no rows. If it was cut short, get it again.")
    aliases = dict(zip(first_row, table.names, strict=True)) if n_skipped == 2 else {}
    patients = table.take(np.arange(n_skipped, len(table.positions)))
    patients = replace(patients, aliases=aliases, top=int(table.positions[n_skipped - 1]))
    return base.as_export(
        _with_follow_up_described(patients),
        Export(format=FORMAT),
        ["The data came as a TCGA biotab file, whose further header rows were left out."],
    )


def _with_follow_up_described(table: Table) -> Table:
    """Make the times of follow-up descriptions, which can be ``--time`` but no markers."""
    keys = list(map(base.squeezed, table.names))
    ids = [keys.index(key) for key in ("bcrpatientbarcode", "bcrpatientuuid") if key in keys]
    times = [column for column, key in enumerate(keys) if _FOLLOW_UP.fullmatch(key)]
    others = [column for column in range(len(keys)) if column not in (*ids, *times)]
    if not (ids and times and others):
        return table
    table = table.select_columns([*ids, *times, *others])
    return replace(table, n_descriptions=len(ids) + len(times), sheet_decimal=table.decimal)


LAYOUT = Layout(header_row=_header_row, read=_read)
