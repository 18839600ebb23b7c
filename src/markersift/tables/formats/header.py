"""Telling a sheet's header from the titles above it, and its rows from the notes among them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.tables.formats.request import ReadRequest
from markersift.tables.table import name_key

SAMPLE_ROWS = 50  # the header is looked for in so many first rows
_LETTER = re.compile(r"[^\W\deE]")  # "e" may be an exponent


class Header(NamedTuple):
    """A sheet's header, which may take two rows."""

    row: int  # the index of its last row
    names: list[str]


def find_header(sample: Sequence[list[str]], request: ReadRequest) -> Header:
    """Return the header among a sheet's first rows."""
    if request.known_header and (row := request.known_header(sample)) is not None:
        return Header(row, sample[row])
    wanted = set(map(name_key, request.expected))
    if wanted and request.is_long_header(sample[_header_row(sample, set())]):
        wanted = set()  # a long table has a model's markers in its cells, and not in its header
    row = _header_row(sample, wanted)
    cells = sample[row]
    if row > 0 and (names := _joined_names(sample[row - 1], cells, wanted)):
        return Header(row, names)
    below = sample[row + 1] if row + 1 < len(sample) else []
    if _continues(cells, below) and (names := _joined_names(cells, below, wanted)):
        return Header(row + 1, names)
    return Header(row, cells)


def _continues(upper: list[str], lower: list[str]) -> bool:
    """Tell whether ``lower`` may be the second row of a header, and not a patient or the units.

    It must add nothing to the first name, and ``upper`` must have a name for several columns.
    """
    first = next((column for column, name in enumerate(upper) if name), 0)
    if first >= len(lower) or lower[first] not in ("", upper[first]):
        return False
    above = [name for name, cell in zip_longest(upper, lower, fillvalue="") if cell or name]
    return "" in above[1:] or len(set(above)) < len(above)


def _joined_names(upper: list[str], lower: list[str], wanted: set[str]) -> list[str] | None:
    """Return the names of a header in two rows, or None if these rows are no such header.

    A name in the upper row reaches to the next one. It is put before each lower name that repeats,
    as in "IL6 pre" and "TNF pre", or that is expected so. The names must then be distinct.
    """
    counts = Counter(cell.strip() for cell in lower)
    names = []
    group = ""
    is_needed = False
    for above, below in zip_longest(map(str.strip, upper), map(str.strip, lower), fillvalue=""):
        group = above or group
        both = f"{group} {below}"
        if group and below and (counts[below] > 1 or name_key(both) in wanted):
            names.append(both)
            is_needed = True
        else:
            names.append(below or above)
    filled = list(filter(None, names))
    return names if is_needed and len(set(filled)) == len(filled) else None


def _header_row(sample: Sequence[list[str]], wanted: set[str]) -> int:
    """Return the index of the row that is most like a header. ``wanted`` are keys of names.

    It is the first well-filled row with an expected name in it, or else the first well-filled
    row. A row is well filled if it has over half as many cells as the fullest.
    """
    n_filled = [len(cells) - cells.count("") for cells in sample]
    fullest = max(n_filled)
    if len(wanted & {name_key(cells[0]) for cells in sample}) > 1:
        # The names run down the first column, and the cell above them may be empty.
        return next(row for row, count in enumerate(n_filled) if count >= fullest - 1)
    well_filled = [row for row, count in enumerate(n_filled) if 2 * count > fullest]
    if not wanted:
        return well_filled[0]
    with_name = [
        row
        for row in well_filled[:5]
        if (row == well_filled[0] or _are_names(sample[row]))
        and not wanted.isdisjoint(map(name_key, sample[row]))
    ]
    if not with_name:
        return well_filled[0]
    # Of a header in two rows, whose merged cells stand in both, the lower names each column.
    next_row = with_name[0] + 1
    return next_row if next_row in with_name else with_name[0]


def _are_names(cells: list[str]) -> bool:
    """Tell whether the cells after the first are mostly distinct words, as in a header.

    In a transposed table, an expected name is followed by numbers, or by classes that repeat.
    """
    rest = list(filter(None, cells[1:]))
    if not _LETTER.search(" ".join(rest)):
        return False
    return 2 * len(set(filter(_LETTER.search, rest))) > len(rest)


def is_note(cell: str) -> bool:
    """Tell whether a row's only cell is a note: a comment, or several words.

    One word may be a row that was cut short.
    """
    return bool(re.search(r"^[#!*]|\w\W* +\W*\w", cell))


def skipped_findings(n_skipped: int, unit: str) -> tuple[Finding, ...]:
    """Return a finding about the skipped lines or rows (the ``unit``), if there were any."""
    if not n_skipped:
        return ()
    message = f"Skipped {counted(n_skipped, unit)} holding only a note or the header again."
    return (Finding(code="skipped-lines", message=message),)
