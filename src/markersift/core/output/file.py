"""Writing one file atomically: it is written in a scratch folder, then renamed into place."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from markersift.core.errors import InputError


def write_file(path: Path, content: bytes, replaces: bytes | None = None) -> None:
    """Write a file so that it appears whole or not at all.

    If ``replaces`` is given, overwrite only an empty file or one that starts with those bytes.
    """
    if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must not be replaced
        path.write_bytes(content)
        return
    with scratch_folder(path) as scratch:
        if replaces is not None and path.is_file():
            _require_replaceable(path, replaces)
        staged = scratch / "new"
        staged.write_bytes(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(path)


def _require_replaceable(path: Path, expected_start: bytes) -> None:
    with path.open("rb") as earlier:
        start = earlier.read(len(expected_start))
    if start not in (b"", expected_start):
        raise InputError(
            f"{path}: holds something else. Choose another --out, or add --force to replace it."
        )


@contextmanager
def scratch_folder(target: Path) -> Iterator[Path]:
    """Provide a temporary folder on the target's file system, from which a rename is atomic.

    An ``OSError`` within the block becomes an ``InputError`` that names the target.
    """
    try:
        nearest = next(path for path in (target, *target.absolute().parents) if path.is_dir())
        with tempfile.TemporaryDirectory(prefix=".markersift-", dir=nearest) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise write_error(target, error) from None


def write_error(target: Path, error: OSError) -> InputError:
    """Return the error that tells the user why ``target`` cannot be written, and what to do."""
    remedy = "Choose another --out."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy = "Free some space, and run the same command again."
    return InputError(f"{target}: cannot be written ({error.strerror}). {remedy}")
