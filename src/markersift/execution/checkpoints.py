"""Finished tasks on disk. They hold plain arrays, so reading one never runs code."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np

from markersift.core.arrays import NamedArrays
from markersift.core.errors import InputError
from markersift.execution.base import Executor, Result, in_order


@cache
def code_digest() -> str:
    """Return a digest of markersift's source, which differs even under one version number."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode()).hexdigest()


class Checkpointed(Executor):
    """Wraps an executor, so that a named task that has finished never runs again."""

    def __init__(self, executor: Executor, folder: Path, inputs: object) -> None:
        """Keep checkpoints in a subfolder for ``inputs``, which are all that decides a result."""
        self._executor = executor
        self._folder = folder / joblib.hash((code_digest(), inputs), "sha1")

    @property
    def workers(self) -> int:
        """The number of workers of the wrapped executor."""
        return self._executor.workers

    @property
    def local(self) -> Executor:
        """The threads of the wrapped executor, which keep no checkpoints."""
        return self._executor.local

    def as_completed(
        self, task: Callable[..., Result], shared: tuple[Any, ...], items: Sequence[Any]
    ) -> Iterator[tuple[int, Result]]:
        """Run the tasks on the wrapped executor, without checkpoints."""
        return self._executor.as_completed(task, shared, items)

    def map(
        self,
        task: Callable[..., Result],
        shared: tuple[Any, ...],
        items: Sequence[Any],
        *,
        name: str | None = None,
        identity: object = None,
    ) -> Iterator[Result]:
        """Yield the results in order, reading those that are on disk and saving the others."""
        if name is None:
            return super().map(task, shared, items)
        if identity is not None:
            name = f"{name}-{joblib.hash(identity)}"
        return in_order(self._resume(name, task, shared, items))

    def _resume(
        self, name: str, task: Callable[..., Any], shared: tuple[Any, ...], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        pending = []
        for index in range(len(items)):
            saved = self._load(f"{name}-{index}")
            if saved is None:
                pending.append(index)
            else:
                yield index, saved
        if not pending:
            return
        for place, result in self.as_completed(task, shared, [items[k] for k in pending]):
            self._save(f"{name}-{pending[place]}", result)
            yield pending[place], result

    def _load(self, name: str) -> NamedArrays | None:
        try:
            with (self._folder / f"{name}.npz").open("rb") as file:
                return dict(np.load(file, allow_pickle=False))
        except (OSError, EOFError, ValueError, BadZipFile):  # absent, or cut short by a power cut
            return None

    def _save(self, name: str, result: NamedArrays) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                new = Path(scratch, "new.npz")
                np.savez(new, **result)  # type: ignore[arg-type]
                new.replace(self._folder / f"{name}.npz")
        except OSError as error:
            raise InputError(
                f"{self._folder.parent}: cannot be written ({error.strerror}). Once that is "
                "mended, the same command resumes."
            ) from None
