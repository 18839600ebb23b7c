"""Inferring whether numbers are written with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# In "1,234" and "1.234" the mark may be a decimal mark or a thousands separator.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# A number with each decimal mark, which may have the other mark as its thousands separator.
WRITTEN_WITH = {
    ".": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?"),
}
_BATCH_CELLS = 1 << 16
_BATCH_BYTES = 1 << 18


def plain_number_pattern(mark: str | None) -> str:
    """Return the pattern of a number with no unit, detection limit or thousands separator.

    With no ``mark``, it matches only numbers that have no decimal mark.
    """
    digits = r"\d+" if mark is None else rf"(?:\d+[{mark}]?\d*|[{mark}]\d+)"
    return rf"^-?{digits}(?:[eE][-+]?\d{{1,3}})?$"


def shows_mark(cells: Iterable[str], mark: str) -> bool:
    """Tell whether some cell can only be a number with this decimal mark."""
    return any(
        mark in cell and WRITTEN_WITH[mark].fullmatch(cell) and not AMBIGUOUS.fullmatch(cell)
        for cell in cells
        if len(cell) > 1
    )


def decimal_mark(cells: pa.Array, default: str | None) -> str | None:
    """Return the decimal mark that a table's cells show, or ``default`` if they show neither.

    Return None if they show both, or show neither and have an ambiguous cell such as "1,234".
    """
    has_commas = any(_containing(cells, ","))
    if default == "." and not has_commas:
        return default
    shown = [mark for mark in ",." if shows_mark(_containing(cells, mark), mark)]
    if len(shown) == 1:
        return shown[0]
    if shown or any(map(AMBIGUOUS.fullmatch, _containing(cells, ","))):
        return None
    return default


def _containing(cells: pa.Array, mark: str) -> Iterator[str]:
    """Yield the cells that contain ``mark``, in batches, since the first few usually decide."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    if not any(_has_byte(chunk.buffers()[2], ord(mark)) for chunk in chunks):
        return
    for start in range(0, len(cells), _BATCH_CELLS):
        batch = cells[start : start + _BATCH_CELLS]
        yield from batch.filter(pc.match_substring(batch, mark)).to_pylist()


def _has_byte(buffer: pa.Buffer, byte: int) -> bool:
    """Tell whether a buffer holds a byte, which is far quicker than a search of each cell."""
    content = np.frombuffer(buffer, np.uint8)
    starts = range(0, len(content), _BATCH_BYTES)
    return any(byte in content[start : start + _BATCH_BYTES] for start in starts)
