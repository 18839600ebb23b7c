"""The exports that are recognised, and the choice among them.

A new export is one module and one line here. The first one that recognises a file reads it.
"""

from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd

from markersift.tables.exports import large
from markersift.tables.exports.base import Layout, LongReader, Rows
from markersift.tables.exports.records import Records
from markersift.tables.formats import frames
from markersift.tables.formats.registry import file_ending, is_text_file, read_file
from markersift.tables.formats.request import ReadRequest
from markersift.tables.table import Table

_MODULES = (
    "olink",
    "somascan",
    "maxquant",
    "diann",
    "featurecounts",
    "h5ad",
    "redcap",
    "biotab",
    "cbioportal",
    "long",  # which is last, since several of the others are long tables too
)
LAYOUTS: list[Layout] = [import_module(f"{__package__}.{name}").LAYOUT for name in _MODULES]
_MOST_LONG_COLUMNS = 500
_ROWS_SEEN = 8  # below a table's header


def read_source(source: Path | pd.DataFrame, request: ReadRequest) -> Table:
    """Read a file or a DataFrame: as the export that it is, or else as a plain table."""
    reader_for = partial(_long_reader, request)
    if isinstance(source, pd.DataFrame):
        if request.choices.plain:
            return frames.read_frame(source, request.decimal)
        table = large.read_data_frame(source, request, reader_for)
        return table or _as_export(frames.read_frame(source, request.decimal), request)

    ending = file_ending(source)
    for layout in LAYOUTS:
        if layout.by_ending and layout.by_ending[0] == ending:
            return layout.by_ending[1](source, request)
    if request.choices.plain:
        return read_file(source, request)
    request = replace(request, is_long_header=reader_for)
    table = None
    if ending in frames.PARQUET_ENDINGS:
        table = large.read_parquet_file(source, request, reader_for)
    elif is_text_file(source):
        table = large.read_text_file(source, request, reader_for)
    text_readers = [layout.read_text for layout in LAYOUTS if layout.read_text]
    request = replace(request, known_header=_header_row)
    return table or _as_export(read_file(source, request, text_readers), request)


def _header_row(rows: Rows) -> int | None:
    found = (layout.header_row(rows) for layout in LAYOUTS)
    return next((row for row in found if row is not None), None)


def _long_reader(request: ReadRequest, names: list[str]) -> LongReader | None:
    if len(names) > _MOST_LONG_COLUMNS:
        return None
    readers = (layout.long for layout in LAYOUTS if layout.long)
    return next((reader for reader in readers if reader.fits(names, request)), None)


def _as_export(table: Table, request: ReadRequest) -> Table:
    """Return the export that a table's cells hold, or the table itself."""
    if table.exports or table.n_descriptions:
        return table
    n_above = len(table.preamble)
    below = [table.row_text(row) for row in range(min(_ROWS_SEEN, len(table.positions)))]
    rows = [*table.preamble, table.names, *below]
    reader = _long_reader(request, table.names)
    for layout in LAYOUTS:
        export = None
        header = layout.header_row(rows)
        if reader is not None and layout.long is reader:
            export = reader.read(Records(table), request)
        elif header is not None and header >= n_above and not request.choices.long:
            export = layout.read(_from_row(table, rows, header), request)
        if export is not None:
            return export
    return table


def _from_row(table: Table, rows: Rows, header: int) -> Table:
    """Return the table below a header. In a DataFrame, that may be one of the first rows."""
    n_skipped = header - len(table.preamble)
    if not n_skipped:
        return table
    below = table.take(table.positions > table.positions[n_skipped - 1])
    return replace(below, names=rows[header], preamble=tuple(rows[:header]))
