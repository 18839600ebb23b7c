"""Telling a sheet's header from the titles above it, and its rows from the notes among them."""

import re
from collections.abc import Collection, Sequence

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.tables.table import name_key

SAMPLE_ROWS = 50  # the header is looked for in so many first rows


def find_header(sample: Sequence[list[str]], expected: Collection[str]) -> int:
    """Return the index of the header among a sheet's first rows.

    It is the first well-filled row with an expected name in it, or else the first well-filled
    row. A row is well filled if it has over half as many cells as the fullest.
    """
    n_filled = [len(cells) - cells.count("") for cells in sample]
    fullest = max(n_filled)
    wanted = set(map(name_key, expected))
    if len(wanted & {name_key(cells[0]) for cells in sample}) > 1:
        # The names run down the first column, and the cell above them may be empty.
        return next(row for row, count in enumerate(n_filled) if count >= fullest - 1)
    well_filled = [row for row, count in enumerate(n_filled) if 2 * count > fullest]
    if not wanted:
        return well_filled[0]
    with_name = [
        row
        for row in well_filled[:5]
        if not wanted.isdisjoint(map(name_key, sample[row]))
        and (row == well_filled[0] or _are_names(sample[row]))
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
    words = {cell for cell in rest if re.search(r"[^\W\deE]", cell)}  # "e" may be an exponent
    return 2 * len(words) > len(rest)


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
