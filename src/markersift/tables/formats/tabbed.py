"""The tab-separated block inside a GEO or GCT file."""

from collections.abc import Iterator

import numpy as np

from markersift.core.errors import counted
from markersift.tables import limits
from markersift.tables.cells import Cells
from markersift.tables.formats.text import Text
from markersift.tables.table import Table


def split_line(line: str) -> list[str]:
    """Return a line's cells. These formats put quotation marks around cells, but never a tab."""
    return line.rstrip("\r\n").replace('"', "").split("\t")


def read_block(
    text: Text, start: int, end: int, decimal: str | None, *, short_rows: bool = False
) -> Table:
    """Read ``text.lines[start:end]`` as a header and its rows, of which there may be none.

    With ``short_rows``, a row may lack its last cells.
    """
    filled = [index for index in range(start, end) if not text.lines[index].isspace()]
    if not filled:
        raise text.error(f"the table at line {start + 1} has no header. Get the whole file again.")
    header_index, *row_indices = filled
    header = [name.strip() for name in split_line(text.lines[header_index].rstrip())]
    limits.require_shape(text.path, len(row_indices), len(header))

    def rows() -> Iterator[list[str]]:
        for index in row_indices:
            cells = split_line(text.lines[index])
            if (len(cells) < len(header) and not short_rows) or any(cells[len(header) :]):
                raise text.error(
                    f"line {index + 1} has {counted(len(cells), 'cell')}, but the header on line "
                    f"{header_index + 1} has {len(header)}. Look for a missing or extra tab, or "
                    "for a file that was cut short."
                )
            yield cells[: len(header)] + [""] * (len(header) - len(cells))

    cells, mark = Cells.of_rows(rows(), len(header), decimal=decimal, default=".")
    return Table(
        source=str(text.path),
        names=header,
        cells=cells,
        positions=np.array(row_indices, np.int64) + 1,
        unit="line",
        sha256=text.sha256,
        decimal=mark,
        top=header_index + 1,
        findings=text.findings,
    )
