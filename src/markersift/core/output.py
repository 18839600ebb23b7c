"""Writing files so that they appear whole or not at all, and replace nothing by accident."""

import csv
import errno
import hashlib
import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from markersift.core.errors import InputError

# Lists the files of a study, so that --force replaces those and no others.
_MANIFEST = ".markersift"
_LAST = "results.json"
_LOCK = ".markersift-lock"
CHECKPOINTS = Path("private", "checkpoints")
_FORMULA = re.compile(r"(?![+-]?[\d.]*\Z)\s*[=+\-@]")


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe before it."""

    def cell(value: object) -> object:
        if isinstance(value, str):
            return f"'{value}" if _FORMULA.match(value) else value
        return None if value != value else value  # NaN is an empty cell

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(cell, header))
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue().encode()


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """A scratch folder on the target's file system."""
    try:
        near = next(path for path in (target, *target.absolute().parents) if path.is_dir())
        with tempfile.TemporaryDirectory(prefix=".markersift-", dir=near) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise _unwritable(target, error) from None


def _unwritable(target: Path, error: OSError) -> InputError:
    remedy = "Choose another --out."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy = "Free some space, and run the same command again."
    return InputError(f"{target}: cannot be written ({error.strerror}). {remedy}")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. If it was made for this and stays empty, it is removed."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = FileLock(folder.resolve() / _LOCK, blocking=False, is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder}: another run is writing there. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise _unwritable(folder, error) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # while it is held, so that no other run can have it
                (folder / _LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()


def drop_checkpoints(folder: Path) -> None:
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
    with suppress(OSError):
        (folder / CHECKPOINTS.parent).rmdir()


def _others(folder: Path) -> set[Path]:
    """What a folder holds, apart from hidden files and checkpoints."""
    private = folder / CHECKPOINTS.parent
    only_checkpoints = list(private.glob("*")) == [folder / CHECKPOINTS]
    return set(folder.glob("[!.]*")) - ({private} if only_checkpoints else set())


def write_file(path: Path, content: bytes, replaces: bytes | None = None) -> None:
    """With ``replaces``, overwrite only an empty file or one that starts with those bytes."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must not be replaced
        path.write_bytes(content)
        return
    with _staging(path) as scratch:
        if replaces is not None and path.is_file():
            with path.open("rb") as earlier:
                if earlier.read(len(replaces)) not in (b"", replaces):
                    raise InputError(
                        f"{path}: holds something else. Choose another --out, or add --force to "
                        "replace it."
                    )
        (scratch / "new").write_bytes(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        (scratch / "new").replace(path)


def check_folder(folder: Path, *, force: bool) -> set[Path]:
    """Refuse a folder that a study cannot go to. Returns the files of the study it replaces."""
    with _staging(folder):
        if any(path.is_file() for path in (folder, *folder.parents)):
            raise InputError(f"{folder}: is a file, or lies under one. Give --out a folder.")
        if not (folder / _MANIFEST).exists():
            if not force and _others(folder):
                raise InputError(
                    f"{folder}: is not empty. Choose another --out, or add --force to write "
                    "the study into it, replacing any files of the same names."
                )
            return set()
        # results.json arrives last. Without it, and with checkpoints, a run was killed as it saved.
        if not force and ((folder / _LAST).exists() or not (folder / CHECKPOINTS).is_dir()):
            raise InputError(
                f"{folder}: already holds a study. Choose another --out, or add --force to "
                "replace it."
            )
        listed = map(Path, _manifest(folder))
        return {Path(_MANIFEST)} | {
            name for name in listed if not name.is_absolute() and ".." not in name.parts
        }


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _manifest(folder: Path) -> dict[str, str]:
    """Each file's digest, as it was written."""
    file = folder / _MANIFEST
    lines = file.read_text().splitlines() if file.is_file() else []
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def edited(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Those of these files whose place holds something that markersift did not write."""
    written = _manifest(folder)
    return [
        name
        for name, new in files.items()
        if (folder / name).is_file()
        and _digest((folder / name).read_bytes()) not in (written.get(name), _digest(new))
    ]


def require_no_study(folder: Path) -> None:
    if "settings.toml" in _manifest(folder):
        raise InputError(
            f"{folder}: holds a study, which a validation never replaces. Choose another --out."
        )


def require_inputs_kept(folder: Path, inputs: Iterable[Path | str | None]) -> None:
    """Refuse a folder in which new output would take the place of a file that it is made from."""
    replaced = {
        *check_folder(folder, force=True),
        *map(Path, ("heldout.csv", "model.json", "results.json")),
    }
    places = {(folder / name).resolve() for name in replaced}
    for path in filter(None, inputs):
        if Path(path).resolve() in places:
            raise InputError(f"{path}: the output would replace it. Choose another --out.")


def write_folder(
    folder: Path,
    files: Mapping[str, bytes],
    *,
    force: bool,
    keeping: Iterable[str] = (),
) -> None:
    """Write a study's files, by their paths within the folder. ``keeping`` spares earlier ones."""
    check_folder(folder, force=True)
    with claimed(folder), _staging(folder) as scratch:
        earlier = {name.as_posix() for name in check_folder(folder, force=force)}
        kept = {name: (folder / name).read_bytes() for name in keeping if (folder / name).is_file()}
        listed = "".join(
            f"{_digest(content)}  {name}\n" for name, content in sorted({**files, **kept}.items())
        )
        files = {_MANIFEST: listed.encode(), **files}
        for name, content in files.items():
            (scratch / "new" / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / "new" / name).write_bytes(content)
        old = [name for name in (earlier - set(kept)) | set(files) if (folder / name).is_file()]
        # At every moment the manifest lists what is there.
        old.sort(key=lambda name: (name != _LAST, name == _MANIFEST))
        new = sorted(files, key=lambda name: name == _LAST)
        _move_all(
            [(folder / name, scratch / "old" / name) for name in old]
            + [(scratch / "new" / name, folder / name) for name in new]
        )


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, after a failure or an interrupt, none."""
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.is_file() and not source.exists():
                target.rename(source)
        raise
