"""CSV and TSV files, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from markersift.core.errors import InputError, counted
from markersift.tables import limits
from markersift.tables.cells import Cells
from markersift.tables.formats.header import SAMPLE, header_place, is_note, skipped
from markersift.tables.formats.text import Text
from markersift.tables.table import Table

_SEPARATORS = "\t;,|"
_FILLED = re.compile(rf'[^\s"{_SEPARATORS}]')
_SAMPLED_TEXT = 1_000_000  # characters; in a wide table, a few rows say enough

Row = tuple[int, list[str]]  # its line, and its cells


def read_delimited(text: Text, expected: Collection[str], decimal: str | None) -> Table:
    n_filled = sum(map(bool, map(_FILLED.search, text.lines)))
    limits.require_shape(text.path, n_filled - 1, 1)
    n_sampled = max(8, min(SAMPLE, _SAMPLED_TEXT // max(map(len, text.lines), default=1)))
    separator = max(_SEPARATORS, key=lambda one: _regularity(text, one, n_sampled))
    rows = _rows(text, separator)
    sample = list(islice(rows, n_sampled))
    if not sample:
        raise text.error("the file is empty. It needs a header, and rows below it.")
    top = header_place([cells for _, cells in sample], expected)
    (header_line, header), body = sample[top], sample[top + 1 :]
    limits.require_shape(text.path, n_filled - top - 1, len(header))
    if separator == "\t" and body and all(len(cells) == len(header) + 1 for _, cells in body):
        # R leaves out the cell above its row names. A tab at the end of each row looks the same.
        header = ["", *header] if any(cells[-1] for _, cells in body) else header
    named = max(place for place, name in enumerate(header, start=1) if name.strip())
    positions, notes = [], []

    def checked() -> Iterator[list[str]]:
        for line, cells in chain(body, rows):
            if cells == header or (len(cells) == 1 < named and is_note(cells[0])):
                notes.append(line)
            elif len(cells) < named or "".join(cells[len(header) :]).strip():
                raise text.error(
                    f"line {line} has {counted(len(cells), 'cell')}, but the header on line "
                    f"{header_line} has {named}. Look for a missing or extra {separator!r}, or for "
                    "a file that was cut short."
                )
            else:
                positions.append(line)
                yield cells[: len(header)] + [""] * (len(header) - len(cells))

    cells, mark = Cells.of_rows(checked(), len(header), decimal, None if separator == ";" else ".")
    if not positions:
        raise text.error("has a header but no rows. Save the table with its values.")
    return Table(
        str(text.path),
        [name.strip() for name in header],
        cells,
        np.array(positions),
        "line",
        text.sha256,
        mark,
        top=header_line,
        findings=(*skipped(len(notes), "line"), *text.findings),
    )


def _rows(text: Text, separator: str) -> Iterator[Row]:
    """The rows that are not blank."""
    # The empty line is a sentinel: only a quotation that is still open swallows it.
    reader = csv.reader(chain(text.lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num > len(text.lines):
                break
            if (more := reader.line_num - line) and len(cells) > 1:
                swallowed = more * (len(cells) - 1)  # the separators of so many whole rows
                if any(
                    cell.count(separator) == swallowed > 1 and ("\n" in cell or "\r" in cell)
                    for cell in cells
                ):
                    raise text.error(
                        f"the quotation marks on lines {line} and {reader.line_num} join the rows "
                        "between them into one cell. Delete them."
                    )
            if any(cell.strip().strip(_SEPARATORS) for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    if line <= len(text.lines):
        raise text.error(
            f"line {line} opens a quotation mark that never closes. Close or delete it."
        )


def _regularity(text: Text, separator: str, n_rows: int) -> tuple[int, int]:
    """How many of the first rows this separator splits alike, and into how many cells."""
    widths: Counter[int] = Counter()
    with suppress(InputError):
        for _, cells in islice(_rows(text, separator), n_rows):
            widths[len(cells)] += 1
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
