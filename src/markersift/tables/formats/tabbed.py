"""The tab-separated block inside a GEO or GCT file."""

from collections.abc import Iterator

import numpy as np

from markersift.core.errors import counted
from markersift.tables import limits
from markersift.tables.cells import Cells
from markersift.tables.formats.text import Text
from markersift.tables.table import Table


def split(line: str) -> list[str]:
    """These formats put quotation marks around cells, but never around a tab."""
    return line.rstrip("\r\n").replace('"', "").split("\t")


def read_block(
    text: Text, first: int, end: int, decimal: str | None, *, short_rows: bool = False
) -> Table:
    """Lines ``first`` to ``end``, counted from 0. It may have no rows."""
    places = [place for place in range(first, end) if not text.lines[place].isspace()]
    if not places:
        raise text.error(f"the table at line {first + 1} has no header. Get the whole file again.")
    top, *places = places
    header = [name.strip() for name in split(text.lines[top].rstrip())]
    limits.require_shape(text.path, len(places), len(header))

    def rows() -> Iterator[list[str]]:
        for place in places:
            cells = split(text.lines[place])
            if (len(cells) < len(header) and not short_rows) or any(cells[len(header) :]):
                raise text.error(
                    f"line {place + 1} has {counted(len(cells), 'cell')}, but the header on line "
                    f"{top + 1} has {len(header)}. Look for a missing or extra tab."
                )
            yield cells[: len(header)] + [""] * (len(header) - len(cells))

    cells, mark = Cells.of_rows(rows(), len(header), decimal, ".")
    return Table(
        str(text.path),
        header,
        cells,
        np.array(places, np.int64) + 1,
        "line",
        text.sha256,
        mark,
        top=top + 1,
        findings=text.findings,
    )
