"""A study's folder: whether it may be written to, and replacing its files all or none."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from markersift.core.errors import InputError
from markersift.core.output.file import scratch_folder
from markersift.core.output.lock import claimed
from markersift.core.output.manifest import MANIFEST, manifest_bytes, read_manifest

CHECKPOINTS = Path("private", "checkpoints")
_RESULTS = "results.json"  # arrives last and leaves first, so it marks a complete study


def check_folder(folder: Path, *, force: bool) -> set[Path]:
    """Refuse a folder that a study cannot be written to.

    Return the files of the earlier study that would be replaced, as paths within the folder.
    """
    with scratch_folder(folder):  # making one shows that the folder can be written to
        if any(path.is_file() for path in (folder, *folder.parents)):
            raise InputError(f"{folder}: is a file, or lies under one. Give --out a folder.")
        if not (folder / MANIFEST).exists():
            if not force and _visible_entries(folder):
                raise InputError(
                    f"{folder}: is not empty. Choose another --out, or add --force to write "
                    "the study into it, replacing any files of the same names."
                )
            return set()
        if not force and not _was_killed_while_saving(folder):
            raise InputError(
                f"{folder}: already holds a study. Choose another --out, or add --force to "
                "replace it."
            )
        listed = map(Path, read_manifest(folder))
        inside = {path for path in listed if not path.is_absolute() and ".." not in path.parts}
        return {Path(MANIFEST)} | inside


def _visible_entries(folder: Path) -> set[Path]:
    """Return what a folder holds, apart from hidden files and checkpoints."""
    entries = set(folder.glob("[!.]*"))
    private = folder / CHECKPOINTS.parent
    if list(private.glob("*")) == [folder / CHECKPOINTS]:
        entries.discard(private)
    return entries


def _was_killed_while_saving(folder: Path) -> bool:
    """Return whether a folder with a manifest still has its checkpoints, but no results yet."""
    return not (folder / _RESULTS).exists() and (folder / CHECKPOINTS).is_dir()


def require_no_study(folder: Path) -> None:
    """Refuse to write an external validation to a folder that holds a study."""
    if "settings.toml" in read_manifest(folder):
        raise InputError(
            f"{folder}: holds a study, which a validation never replaces. Choose another --out."
        )


def require_inputs_kept(folder: Path, inputs: Iterable[Path | str | None]) -> None:
    """Refuse a folder in which new output would replace a file that it is made from."""
    always_written = {Path("heldout.csv"), Path("model.json"), Path(_RESULTS)}
    names = check_folder(folder, force=True) | always_written
    replaced = {(folder / name).resolve() for name in names}
    for path in inputs:
        if path and Path(path).resolve() in replaced:
            raise InputError(f"{path}: the output would replace it. Choose another --out.")


def write_folder(
    folder: Path,
    files: Mapping[str, bytes],
    *,
    force: bool,
    keeping: Iterable[str] = (),
) -> None:
    """Write a study's files, all or none, and remove those of the study that it replaces.

    ``files`` maps each path within the folder to its content. ``keeping`` names the files of the
    earlier study that are to stay.
    """
    check_folder(folder, force=True)
    with claimed(folder), scratch_folder(folder) as scratch:
        earlier = {path.as_posix() for path in check_folder(folder, force=force)}
        kept = {name: (folder / name).read_bytes() for name in keeping if (folder / name).is_file()}
        files = {MANIFEST: manifest_bytes({**files, **kept}), **files}
        for name, content in files.items():
            staged = scratch / "new" / name
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(content)

        replaced = (earlier - set(kept)) | set(files)
        leaving = [name for name in replaced if (folder / name).is_file()]
        # The manifest leaves last and arrives first, so at every moment it lists what is there.
        leaving.sort(key=lambda name: (name != _RESULTS, name == MANIFEST))
        arriving = sorted(files, key=lambda name: name == _RESULTS)
        moves_out = [(folder / name, scratch / "old" / name) for name in leaving]
        moves_in = [(scratch / "new" / name, folder / name) for name in arriving]
        _move_all(moves_out + moves_in)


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


def drop_checkpoints(folder: Path) -> None:
    """Delete a study's checkpoints, and their parent folder if nothing else is in it."""
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
    with suppress(OSError):
        (folder / CHECKPOINTS.parent).rmdir()
