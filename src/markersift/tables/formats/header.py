"""Telling a sheet's header from the titles above it, and its rows from the notes among them."""

import re
from collections.abc import Collection, Sequence

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.tables.table import name_key

SAMPLE = 50  # rows that show the header


def header_place(sample: Sequence[list[str]], expected: Collection[str]) -> int:
    """The first well-filled row with an expected name in it, or else the first well-filled row."""
    filled = [len(cells) - cells.count("") for cells in sample]
    candidates = [place for place, count in enumerate(filled) if 2 * count > max(filled)]
    wanted = set(map(name_key, expected))
    if len(wanted & {name_key(cells[0]) for cells in sample}) > 1:
        # The names run down the first column, and the cell above them may be empty.
        return next(place for place, count in enumerate(filled) if count >= max(filled) - 1)
    with_name = [
        place
        for place in candidates[: 5 if wanted else 0]
        if not wanted.isdisjoint(map(name_key, sample[place]))
        if place == candidates[0] or _are_names(sample[place])
    ]
    # Of a header in two rows, whose merged cells stand in both, the lower names each column.
    two_rows = with_name[1:2] == [with_name[0] + 1] if with_name else False
    return with_name[two_rows] if with_name else candidates[0]


def _are_names(cells: list[str]) -> bool:
    """In a table on its side, an expected name comes before numbers, or classes that repeat."""
    rest = list(filter(None, cells[1:]))
    return 2 * len({cell for cell in rest if re.search(r"[^\W\deE]", cell)}) > len(rest)


def is_note(cell: str) -> bool:
    """Of a row's only cell. One word may be a row that was cut short."""
    return bool(re.search(r"^[#!*]|\w\W* +\W*\w", cell))


def skipped(notes: int, unit: str) -> tuple[Finding, ...]:
    message = f"Skipped {counted(notes, unit)} holding only a note or the header again."
    return (Finding(code="skipped-lines", message=message),) if notes else ()
