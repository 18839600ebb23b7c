"""The largest input that is read. Anything larger is refused before it fills the memory."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from markersift.core.errors import InputError

MOST_ROWS = 1_000_000
MOST_COLUMNS = 1_000_000
MOST_LONG_ROWS = 50_000_000  # of a table with a row for each value
MOST_CELLS = 250_000_000
MOST_BYTES = 2_000_000_000  # unpacked
# Lines are counted before they are parsed, so these leave room for blank lines and for notes.
MOST_TABLE_LINES = 3_000_000
MOST_LINES = 50_000_000  # of a long table, or of a text that is no table, such as a list of edges
MOST_LINE_BYTES = 100_000_000

_REMEDY = "Save a part of it, chosen without looking at the outcome."


def require_shape(
    source: object, n_rows: int, n_columns: int, most_rows: int | None = None
) -> None:
    """Refuse a table that has too many rows, columns or cells."""
    for count, most, what in (
        (n_rows, most_rows or MOST_ROWS, "rows"),
        (n_columns, MOST_COLUMNS, "columns"),
        (n_rows * n_columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(
                f"{source}: has {count:,} {what}, and the limit is {most:,}. {_REMEDY}"
            )


def require_long_shape(source: object, n_rows: int, n_columns: int) -> None:
    """Refuse a table with a row for each value that has too many rows or cells."""
    require_shape(source, n_rows, n_columns, MOST_LONG_ROWS)


def require_size(source: object, n_bytes: int) -> None:
    """Refuse a file that has too many bytes."""
    if n_bytes > MOST_BYTES:
        raise InputError(
            f"{source}: is larger than the limit of {MOST_BYTES / 1e9:g} GB, unpacked. Save fewer "
            "digits, or a part of it, chosen without looking at the outcome."
        )


class LineCounter:
    """Refuses a text with too many lines, or too long a line, while its bytes are being read."""

    def __init__(self, source: object, most_lines: int) -> None:
        self._source = source
        self._most_lines = most_lines
        self._n_line_feeds = 0
        self._n_carriage_returns = 0
        self._open_line_bytes = 0  # since the last line ending

    def add(self, chunk: bytes) -> None:
        """Count the next bytes of the text. Lines may end in LF, CR or both."""
        self._n_line_feeds += chunk.count(b"\n")
        if b"\r" in chunk:
            self._n_carriage_returns += chunk.count(b"\r")
        n_lines = max(self._n_line_feeds, self._n_carriage_returns)
        if n_lines > self._most_lines:
            raise InputError(
                f"{self._source}: has more than {self._most_lines:,} lines, and the limit is "
                f"{MOST_ROWS:,} rows for a table and {MOST_LINES:,} lines for a list. {_REMEDY}"
            )
        last_ending = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        if last_ending >= 0:
            self._open_line_bytes = 0
        self._open_line_bytes += len(chunk) - last_ending - 1
        if self._open_line_bytes > MOST_LINE_BYTES:
            raise InputError(
                f"{self._source}: line {n_lines + 1:,} is longer than the limit of "
                f"{MOST_LINE_BYTES / 1e6:g} MB. Save the file with a line for each row."
            )


@contextmanager
def memory_errors(source: object) -> Iterator[None]:
    """Turn running out of memory, while ``source`` is read, into an ``InputError``."""
    try:
        yield
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)  # frees what was read so far
        raise InputError(
            f"{source}: does not fit in the memory that is available. Run with more memory, or "
            "save a part of it, chosen without looking at the outcome."
        ) from None
