"""The lock that keeps two runs from writing to one folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from markersift.core.errors import InputError
from markersift.core.output.file import write_error

_LOCK_FILE = ".markersift-lock"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder for the length of the block, which may be nested.

    The folder is created if need be. Folders created here are removed again if they stay empty.
    """
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = FileLock(folder.resolve() / _LOCK_FILE, blocking=False, is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder}: another run is writing there. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise write_error(folder, error) from None
    try:
        yield
    finally:
        is_outermost = lock.lock_counter == 1
        if is_outermost:
            # Delete the file while the lock is held, so that no other run can be holding it.
            with suppress(OSError):
                (folder / _LOCK_FILE).unlink()
        lock.release()
        with suppress(OSError):
            for path in created:
                path.rmdir()
