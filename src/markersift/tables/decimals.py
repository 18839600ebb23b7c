"""Which decimal mark some cells are written with."""

import re
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
WRITTEN_WITH = {
    ".": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?"),
}


def bare_number(mark: str | None) -> str:
    """The pattern of a number with nothing around it. Without a mark, of a whole number."""
    digits = r"\d+" if mark is None else rf"(?:\d+[{mark}]?\d*|[{mark}]\d+)"
    return rf"^-?{digits}(?:[eE][-+]?\d{{1,3}})?$"


def shows(cells: Iterable[str], mark: str) -> bool:
    """Whether some cell can only be a number with this decimal mark."""
    return any(
        mark in cell and WRITTEN_WITH[mark].fullmatch(cell) and not AMBIGUOUS.fullmatch(cell)
        for cell in cells
        if len(cell) > 1
    )


def decimal_mark(cells: pa.Array, usual: str | None) -> str | None:
    """The decimal mark that a table's cells show. None if they show both, or leave it open."""

    def having(mark: str) -> Iterator[str]:
        for first in range(0, len(cells), 1 << 16):
            some = cells[first : first + (1 << 16)]
            yield from some.filter(pc.match_substring(some, mark)).to_pylist()

    if shown := [mark for mark in ",." if shows(having(mark), mark)]:
        return shown[0] if len(shown) == 1 else None
    return None if any(map(AMBIGUOUS.fullmatch, having(","))) else usual
