"""The largest input that is read. Anything larger is refused before it fills the memory."""

from markersift.core.errors import InputError

MOST_ROWS = 1_000_000
MOST_COLUMNS = 1_000_000
MOST_CELLS = 250_000_000
MOST_BYTES = 2_000_000_000  # unpacked


def require_shape(source: object, n_rows: int, n_columns: int) -> None:
    """Refuse a table that has too many rows, columns or cells."""
    for count, most, what in (
        (n_rows, MOST_ROWS, "rows"),
        (n_columns, MOST_COLUMNS, "columns"),
        (n_rows * n_columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(
                f"{source}: has {count:,} {what}, and the limit is {most:,}. Save a part of it, "
                "chosen without looking at the outcome."
            )


def require_size(source: object, n_bytes: int) -> None:
    """Refuse a file that has too many bytes."""
    if n_bytes > MOST_BYTES:
        raise InputError(
            f"{source}: is larger than the limit of {MOST_BYTES / 1e9:g} GB, unpacked. Save fewer "
            "digits, or a part of it, chosen without looking at the outcome."
        )
