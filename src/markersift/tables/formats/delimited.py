"""CSV and TSV files, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise

import numpy as np

from markersift.core.errors import InputError, counted
from markersift.tables import limits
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

Row = tuple[int, list[str]]  # its line number, and its cells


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
    rows = _rows(text, separator)
    sample = list(islice(rows, n_sampled))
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

    def data_rows() -> Iterator[list[str]]:
        for line, cells in chain(first_rows, rows):
            is_header = cells in (header, last_header_row)
            if is_header or (len(cells) == 1 < min_cells and is_note(cells[0])):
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


def _rows(text: Text, separator: str) -> Iterator[Row]:
    """Yield the rows that are not blank. Refuse stray quotation marks."""
    # The empty line is a sentinel: only a quotation that is still open swallows it.
    reader = csv.reader(chain(text.lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num > len(text.lines):
                break
            n_extra_lines = reader.line_num - line
            if n_extra_lines and _swallows_rows(cells, separator, n_extra_lines):
                raise text.error(
                    f"the quotation marks on lines {line} and {reader.line_num} join the rows "
                    "between them into one cell. Delete them."
                )
            if any(cell.strip().strip(SEPARATORS) for cell in cells):
                yield line, cells
            line = reader.line_num + 1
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
