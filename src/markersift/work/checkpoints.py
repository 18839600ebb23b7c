"""Finished tasks on disk. They hold plain arrays, so reading one never runs code."""

import hashlib
import tempfile
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np
from numpy.typing import NDArray

from markersift.errors import InputError

Arrays = dict[str, NDArray[Any]]


@cache
def code_digest() -> str:
    """Tells apart two states of markersift, even under one version number."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode()).hexdigest()


class Checkpoints:
    def __init__(self, folder: Path, *inputs: object) -> None:
        """``inputs`` are all that decides the results. Other inputs get another subfolder."""
        self._folder = folder / joblib.hash((code_digest(), inputs), "sha1")

    def load(self, name: str) -> Arrays | None:
        try:
            with (self._folder / f"{name}.npz").open("rb") as file:
                return dict(np.load(file, allow_pickle=False))
        except (OSError, EOFError, ValueError, BadZipFile):  # absent, or cut short by a power cut
            return None

    def save(self, name: str, result: Arrays) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                np.savez(new := Path(scratch, "new.npz"), **result)  # type: ignore[arg-type]
                new.replace(self._folder / f"{name}.npz")
        except OSError as error:
            raise InputError(
                f"{self._folder.parent}: cannot be written ({error.strerror}). Once that is "
                "mended, the same command resumes."
            ) from None
