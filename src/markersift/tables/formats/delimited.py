"""CSV and TSV files, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import TypeVar

import numpy as np

from markersift.core.errors import InputError, counted
from markersift.tables import limits
from markersift.tables.bulk import Unsplit
from markersift.tables.cells import Cells
from markersift.tables.formats.header import SAMPLE_ROWS, find_header, is_note, skipped_findings
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import Text
from markersift.tables.names import is_id_name
from markersift.tables.table import Table, name_key

SEPARATORS = "\t;,|"  # in order of preference
_CONTENT = re.compile(rf'[^\s"{SEPARATORS}]')
_QUOTED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+\s*')  # a header as R's write.table has it
_SAMPLE_CHARACTERS = 1_000_000  # in a wide table, a few rows say enough
_START_CELLS = 2  # a row that differs from the header in these is no repeat of it

Row = tuple[int, list[str]]  # its line number, and its cells
_Taken = TypeVar("_Taken")


def read_delimited(text: Text, request: ReadRequest) -> Table:
    """Read delimited text. Its first rows show the separator and the header.

    Titles above the header, notes and repeats of the header are skipped. Any other row with too
    few or too many cells is refused.
    """
    n_filled_lines = sum(map(bool, map(_CONTENT.search, text.lines)))
    limits.require_shape(text.path, n_filled_lines - 1, 1)
    longest_line = max(text.lines, key=len, default="")
    n_separators = max(map(longest_line.count, SEPARATORS))
    if n_separators > 3 * limits.MOST_COLUMNS:  # too many to be within cells, or to be split
        limits.require_shape(text.path, 1, n_separators + 1)
    n_sampled = max(8, min(SAMPLE_ROWS, _SAMPLE_CHARACTERS // (len(longest_line) or 1)))
    separator = separator_of(text, n_sampled, request.expected)
    sample = list(islice(_rows(text, separator), n_sampled))
    if not sample:
        raise text.error("the file is empty. It needs a header, and rows below it.")

    header_index, header = find_header([cells for _, cells in sample], request)
    header_line, last_header_row = sample[header_index]
    first_rows = sample[header_index + 1 :]
    limits.require_shape(text.path, n_filled_lines - header_index - 1, len(header))
    if _has_r_row_names(text, separator, header, first_rows):
        header = ["", *header]
    min_cells = _n_named(header)  # unnamed columns at the end need no cells
    data_lines = []
    skipped_lines = []

    header_starts = [_start(cells) for cells in (header, last_header_row)]

    def unsplit(line: str) -> Unsplit | None:
        """Return a line that is surely one whole row of data, or else None."""
        plain = _without_quotes(line, separator)
        if plain is None or plain.count(separator) != len(header) - 1 or len(header) == 1:
            return None
        if _start(plain.split(separator, _START_CELLS)) in header_starts:
            return None
        return Unsplit(plain, separator)

    def data_rows() -> Iterator[list[str] | Unsplit]:
        for line, cells in islice(_rows_from(text, separator, header_line, unsplit), 1, None):
            if isinstance(cells, Unsplit):
                data_lines.append(line)
                yield cells
            elif cells in (header, last_header_row) or (
                len(cells) == 1 < min_cells and is_note(cells[0])
            ):
                skipped_lines.append(line)
            elif len(cells) < min_cells or "".join(cells[len(header) :]).strip():
                raise text.error(ragged(line, len(cells), header_line, min_cells, separator))
            else:
                data_lines.append(line)
                yield cells[: len(header)] + [""] * (len(header) - len(cells))

    # Semicolons are used with either decimal mark, so such a file has no default.
    default = None if separator == ";" else "."
    cells, mark = Cells.of_rows(data_rows(), len(header), decimal=request.decimal, default=default)
    if not data_lines:
        raise text.error("has a header but no rows. Save the table with its values.")
    return Table(
        source=str(text.path),
        names=[name.strip() for name in header],
        cells=cells,
        positions=np.array(data_lines),
        unit="line",
        sha256=text.sha256,
        decimal=mark,
        top=header_line,
        preamble=tuple(cells for _, cells in sample[:header_index]),
        findings=(*skipped_findings(len(skipped_lines), "line"), *text.findings),
    )


def ragged(line: int, n_cells: int, header_line: int, n_names: int, separator: str) -> str:
    """Return the message about a row with too few or too many cells."""
    return (
        f"line {line} has {counted(n_cells, 'cell')}, but the header on line {header_line} has "
        f"{n_names}. Look for a missing or extra {separator!r}, or for a file that was cut short."
    )


def _n_named(header: list[str]) -> int:
    """Return the number of columns up to the last that has a name."""
    return max(number for number, name in enumerate(header, start=1) if name.strip())


def separator_of(text: Text, n_rows: int, expected: Collection[str]) -> str:
    """Return the separator that splits most of the first rows alike.

    Names and labels have spaces too, so a space is taken only where no other separator serves,
    or where it stands between the quoted names of a header.
    """
    regularity = {one: _regularity(text, one, n_rows) for one in SEPARATORS}
    best = max(SEPARATORS, key=regularity.__getitem__)
    lines = list(islice(filter(_CONTENT.search, text.lines), n_rows))
    if not lines or name_key(lines[0]).strip('"') in map(name_key, expected):
        return best  # at most one column
    if _QUOTED_NAMES.fullmatch(lines[0]):
        return " "
    if 2 * regularity[best][0] < len(lines) <= 2 * _regularity(text, " ", n_rows)[0]:
        return " "
    return best


def _has_r_row_names(text: Text, separator: str, header: list[str], rows: list[Row]) -> bool:
    """Tell whether the header lacks the cell above the row names, as R's ``write.table`` does.

    A separator at the end of each row looks the same, but leaves every last cell empty. So does a
    lost name, or a column of decimal commas between commas, and those must not shift the names.
    """
    n_named = _n_named(header)
    one_cell_longer = all(len(cells) == len(header) + 1 for _, cells in rows)
    if not (one_cell_longer and any(any(cells[n_named:]) for _, cells in rows)):
        return False
    if separator == "\t":
        return True
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    if len(set(columns[0])) < len(rows):
        return False
    are_quoted = all(text.lines[line - 1].startswith('"') for line, _ in rows)
    counts_rows = columns[0] == tuple(map(str, range(1, len(rows) + 1)))
    if is_id_name(header[0]):
        # The header names the first column, unless a count of the rows precedes the IDs.
        return len(set(columns[1])) == len(rows) and (are_quoted or counts_rows)
    are_whole = [all(cell.lstrip("-").isdecimal() for cell in column) for column in columns]
    splits_decimals = separator == "," and any(map(all, pairwise(are_whole)))
    return are_quoted or not splits_decimals


def _start(cells: list[str]) -> list[str]:
    return list(map(str.strip, cells[:_START_CELLS]))


def _without_quotes(line: str, separator: str) -> str | None:
    """Return a line whose cells are simply what stands between its separators, or else None.

    It loses its ending, and any quotation marks that open a cell and enclose no separator.
    """
    if not _CONTENT.search(line):
        return None
    plain = line.rstrip("\r\n")
    if '"' in plain:
        parts = plain.split('"')
        n_opening = plain.startswith('"') + plain.count(separator + '"')
        if len(parts) != 2 * n_opening + 1 or separator in "".join(parts[1::2]):
            return None
        plain = "".join(parts)
    if separator == " " and (plain.startswith(" ") or "  " in plain):
        return None  # several spaces are one separator
    # A cell that is too long would cover one of these stretches.
    stretch = csv.field_size_limit() // 2
    for end in range(stretch, len(plain) + 1, stretch):
        if plain.find(separator, end - stretch, end) < 0:
            return None
    return plain


def _rows(text: Text, separator: str) -> Iterator[Row]:
    """Yield the rows that are not blank. Refuse stray quotation marks."""
    return _rows_from(text, separator, 1, lambda line: None)


def _rows_from(
    text: Text, separator: str, line: int, take: Callable[[str], _Taken | None]
) -> Iterator[tuple[int, list[str] | _Taken]]:
    """Yield the rows from a line on, as ``take`` returns them or, if it does not, as cells."""
    last_line = line - 1  # that has been read

    def unread_lines() -> Iterator[str]:
        nonlocal last_line
        while True:
            last_line += 1
            if last_line > len(text.lines):
                return
            yield text.lines[last_line - 1]

    reader = csv.reader(unread_lines(), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        while line <= len(text.lines):
            if (taken := take(text.lines[line - 1])) is not None:
                last_line = line
                yield line, taken
            else:
                cells = next(reader)
                if last_line > len(text.lines):
                    break  # only a quotation that is still open asks for a line past the last
                if last_line > line and _swallows_rows(cells, separator, last_line - line):
                    raise text.error(
                        f"the quotation marks on lines {line} and {last_line} join the rows "
                        "between them into one cell. Delete them."
                    )
                if any(cell.strip().strip(SEPARATORS) for cell in cells):
                    yield line, cells
            line = last_line + 1
    if line <= len(text.lines) and '"' not in text.lines[line - 1]:
        raise text.error(
            f"line {line} has a cell of more than {csv.field_size_limit():,} characters. Separate "
            "its cells with commas or tabs."
        )
    if line <= len(text.lines):
        raise text.error(
            f"line {line} opens a quotation mark that never closes. Close or delete it."
        )


def _swallows_rows(cells: list[str], separator: str, n_rows: int) -> bool:
    """Tell whether a cell of several lines holds exactly the separators of so many whole rows."""
    n_separators = n_rows * (len(cells) - 1)
    return n_separators > 1 and any(
        cell.count(separator) == n_separators and ("\n" in cell or "\r" in cell) for cell in cells
    )


def _regularity(text: Text, separator: str, n_rows: int) -> tuple[int, int]:
    """Return how many of the first rows this separator splits alike, and into how many cells."""
    widths: Counter[int] = Counter()
    with suppress(InputError):
        for _, cells in islice(_rows(text, separator), n_rows):
            widths[len(cells)] += 1
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
