"""Long tables of more rows than a table of patients may have, which Arrow reads by column."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from markersift.core.errors import InputError
from markersift.tables import limits
from markersift.tables.decimals import decimal_mark
from markersift.tables.exports.base import LongReader
from markersift.tables.exports.records import ArrowRecords, Records
from markersift.tables.formats import delimited, frames
from markersift.tables.formats.header import SAMPLE_ROWS, is_note, skipped_findings
from markersift.tables.formats.library import library_errors
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import read_bytes, read_start, whole_encoding
from markersift.tables.table import Table

FEWEST_ROWS = 1_000  # a shorter table is read like any other
_START_BYTES = 1 << 20

# Returns the reader of a long table that has these names, if there is one.
ReaderFor = Callable[[list[str]], LongReader | None]


def read_text_file(path: Path, request: ReadRequest, reader_for: ReaderFor) -> Table | None:
    """Read a large CSV or TSV file if it is a long table. Its first lines show its layout."""
    text = read_start(path, request.encoding, _START_BYTES)
    if text is None or len(text.lines) < FEWEST_ROWS:
        return None
    text = replace(text, lines=text.lines[: 4 * SAMPLE_ROWS])
    try:
        start = delimited.read_delimited(text, request)
    except InputError:
        return None  # reading the whole file will tell what is wrong, if anything is
    if (reader := reader_for(start.names)) is None:
        return None
    separator = delimited.separator_of(text, SAMPLE_ROWS, request.expected)
    records = _text_records(path, request, start, separator, reader)
    return None if records is None else reader.read(records, request)


def _text_records(
    path: Path, request: ReadRequest, start: Table, separator: str, reader: LongReader
) -> Records | None:
    """Return the file's columns, or None if its rows are irregular, and must be read one by one."""
    content, sha256 = read_bytes(path, limits.LineCounter(path, limits.MOST_LINES))
    encoding, findings = whole_encoding(path, content, request.encoding)
    keys = [str(column) for column in range(len(start.names))]
    used = [key for key, name in zip(keys, start.names, strict=True) if not reader.ignores(name)]
    skipped: list[int] = []
    ragged: list[Any] = []

    def on_odd_row(row: Any) -> str:
        is_blank = not row.text.replace(separator, "").strip()
        if is_blank or (row.actual_columns == 1 and is_note(row.text)):
            skipped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    try:
        with library_errors(path, "a long table"):
            read = csv.read_csv(
                pa.BufferReader(content),
                csv.ReadOptions(
                    use_threads=False, skip_rows=start.top, column_names=keys, encoding=encoding
                ),
                csv.ParseOptions(
                    delimiter=separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_odd_row,
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(keys, pa.large_string()), include_columns=used
                ),
            )
    except InputError:
        if not ragged:
            raise
        if content.count(b"\n") <= limits.MOST_ROWS:
            return None
        row = ragged[0]
        cause = delimited.ragged(row.number, row.actual_columns, start.top, len(keys), separator)
        raise start.error(cause) from None
    del content
    limits.require_long_shape(path, read.num_rows, len(keys))
    lines = np.arange(read.num_rows + len(skipped)) + start.top + 1
    lines = np.delete(lines, np.array(skipped, np.int64) - start.top - 1)

    first_row = read.slice(int(np.searchsorted(lines, start.positions[0])), 1).to_pylist()[0]
    if any(cell.strip() != start.text(int(key))[0] for key, cell in first_row.items()):
        return None  # as when a space stands before a quotation mark

    # Files that were joined end to end have the header again.
    named = next(key for key in used if start.names[int(key)])
    is_header = pc.equal(read[named], start.names[int(named)]).to_numpy()
    if is_header.any():
        read = read.filter(~is_header)
        lines = lines[~is_header]
    findings += skipped_findings(len(skipped) + int(is_header.sum()), "line")
    start = replace(start, sha256=sha256, findings=findings)
    if start.decimal is None:
        texts = pa.chunked_array([chunk for column in read.columns for chunk in column.chunks])
        start = replace(start, decimal=decimal_mark(texts, None))
    return ArrowRecords(start, lines, {int(key): read[key] for key in used})


def read_parquet_file(path: Path, request: ReadRequest, reader_for: ReaderFor) -> Table | None:
    """Read a large Parquet file if it is a long table."""
    from pyarrow.parquet import ParquetFile

    with library_errors(path, "a Parquet file"):
        content, sha256 = read_bytes(path)
        file = ParquetFile(pa.BufferReader(content))
        names = file.schema_arrow.names
        n_rows = file.metadata.num_rows
        if n_rows < FEWEST_ROWS or (reader := reader_for(names)) is None:
            return None
        limits.require_long_shape(path, n_rows, len(names))
        frames.require_unpacked_size(path, file)
        first = next(file.iter_batches(SAMPLE_ROWS)).to_pandas(ignore_metadata=True)
        read = file.read([name for name in names if not reader.ignores(name)])
    start = replace(frames.read_frame(first, request.decimal, str(path)), sha256=sha256)
    columns = {names.index(name): read[name] for name in read.column_names}
    with library_errors(path, "a long table", only=pa.ArrowException):
        return reader.read(ArrowRecords(start, np.arange(1, n_rows + 1), columns), request)


def read_data_frame(
    frame: pd.DataFrame, request: ReadRequest, reader_for: ReaderFor
) -> Table | None:
    """Read a large DataFrame if it is a long table."""
    if len(frame) < FEWEST_ROWS or frame.empty:
        return None
    start = frames.read_frame(frame.head(SAMPLE_ROWS), request.decimal)
    if (reader := reader_for(start.names)) is None:
        return None
    limits.require_long_shape(start.source, *frame.shape)
    every = [*frames.identifying_levels(frame), *(values for _, values in frame.items())]
    digest = hashlib.sha256(repr(start.names).encode())
    columns = {}
    for column, (name, values) in enumerate(zip(start.names, every, strict=True)):
        if not reader.ignores(name):
            typed = values if values.dtype.kind in "fiu" else values.astype("string")
            digest.update(pd.util.hash_pandas_object(typed, index=False).to_numpy().data)
            array = pa.array(typed, from_pandas=True)
            columns[column] = pa.chunked_array(getattr(array, "chunks", [array]))
    start = replace(start, sha256=digest.hexdigest())
    return reader.read(ArrowRecords(start, np.arange(1, len(frame) + 1), columns), request)
