"""Writing files so that they appear whole or not at all, and replace nothing by accident."""

import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from markersift.errors import InputError

# Lists the files of a study, so that --force replaces those and no others.
_MANIFEST = ".markersift"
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
        raise InputError(
            f"{target}: cannot be written ({error.strerror}). Choose another --out."
        ) from None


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
            if not force and any(folder.glob("[!.]*")):
                raise InputError(
                    f"{folder}: is not empty. Choose another --out, or add --force to write "
                    "the study into it, replacing any files of the same names."
                )
            return set()
        if not force:
            raise InputError(
                f"{folder}: already holds a study. Choose another --out, or add --force to "
                "replace it."
            )
        listed = map(Path, (folder / _MANIFEST).read_text().splitlines())
        return {Path(_MANIFEST)} | {
            name for name in listed if not name.is_absolute() and ".." not in name.parts
        }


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
    keeping: Callable[[str], bool] = lambda name: False,
) -> None:
    """Write a study's files, by their paths within the folder. ``keeping`` spares earlier ones."""
    earlier = check_folder(folder, force=force)
    kept = {name for name in earlier - {Path(_MANIFEST)} if keeping(name.as_posix())}
    listed = sorted({*files, *(name.as_posix() for name in kept)})
    earlier, files = (
        earlier - kept,
        {**files, _MANIFEST: "".join(f"{name}\n" for name in listed).encode()},
    )
    with _staging(folder) as scratch:
        new = scratch / "new"
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            new.rename(folder)
            return
        old = earlier | set(map(Path, files))
        moves = [
            (folder / name, scratch / "old" / name) for name in old if (folder / name).is_file()
        ]
        _move_all([*moves, *((new / name, folder / name) for name in files)])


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
