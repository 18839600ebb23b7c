"""Settings in a TOML file, and the file that repeats a study."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from markersift._version import __version__
from markersift.core.errors import InputError
from markersift.study.settings import Settings, make_settings
from markersift.tables.formats.text import read_text

_FILES = ("data", "samples", "graph", "annotation", "probe_level", "costs")
_ALWAYS = {"folds", "repeats", "seed"}


def _fixed(file: Path) -> Path:
    """A link keeps its own name, whose ending tells the format."""
    return file.parent.resolve() / file.name


def _seen_from(folder: Path, file: Path) -> str:
    with suppress(ValueError):  # on Windows there is no way from one drive to another
        file = Path(os.path.relpath(_fixed(file), folder.resolve()))
    return file.as_posix()


def read_recipe(path: Path) -> dict[str, Any]:
    """The options in the file, with ``data`` if it has that. Its paths start from its folder."""
    try:
        written = tomllib.loads("".join(read_text(path).lines))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path}: is not TOML ({error}). Write each setting as name = "value", and a path '
            "with / or between single quotation marks."
        ) from None
    options = {name.casefold().replace("-", "_"): value for name, value in written.items()}
    for name in options.keys() & {"out", "jobs", "force"}:
        raise InputError(f"{path}: '{name}' decides no result. Give it as --{name} instead.")
    for name in options.keys() & _FILES:
        if not isinstance(options[name], str) or "\0" in options[name]:
            raise InputError(f"{path}: '{name}' must be a file's name, in quotation marks.")
        options[name] = _seen_from(Path(), path.parent / options[name])
    try:
        make_settings({name: value for name, value in options.items() if name != "data"})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return options


class Recipe:
    """What a study was given. Its paths are fixed now, as the working folder may change."""

    def __init__(self, settings: Settings, data: object, samples: object) -> None:
        given = settings.model_dump(
            mode="json", include=settings.model_fields_set | _ALWAYS, exclude_none=True
        )
        self._options: dict[str, Any] = {}
        if isinstance(data, str | os.PathLike):
            self._options["data"] = data
        self._options |= {name: value for name, value in given.items() if value not in ([], {})}
        for name in self._options.keys() & _FILES:
            self._options[name] = _fixed(Path(self._options[name]))
        self._whole = "data" in self._options and samples is None

    def to_toml(self, folder: Path) -> str:
        options = {
            name.replace("_", "-"): _seen_from(folder, value) if name in _FILES else value
            for name, value in self._options.items()
        }
        lacking = "" if self._whole else "# It was run on a DataFrame, which must be given again.\n"
        return (
            f"# With markersift {__version__}, this repeats the study:\n"
            f"#   markersift discover --settings settings.toml --out DIR\n{lacking}"
            f"{tomli_w.dumps(options)}"
        )
