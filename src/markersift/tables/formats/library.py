"""Calling another library's reader on a file that may be damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from markersift.core.errors import InputError


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # each has errors of its own, and a Rust panic is no Exception
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{path}: cannot be read as {kind} ({cause}). Save it again, without a password, or "
            "give it the ending of its real format."
        ) from None
