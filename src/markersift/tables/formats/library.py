"""Calling another library's reader on a file that may be damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from markersift.core.errors import InputError


@contextmanager
def library_errors(
    path: Path, kind: str, only: type[BaseException] = BaseException
) -> Iterator[None]:
    """Turn any failure, or ``only`` some, into an ``InputError``.

    ``kind`` is the format, such as "a workbook".
    """
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except only as error:
        # Each library has errors of its own, and a Rust panic is not an Exception.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{path}: cannot be read as {kind} ({cause}). Save it again, without a password, or "
            "give it the ending of its real format."
        ) from None
