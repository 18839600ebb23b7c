"""This process and some helpers. Threads alone would wait for the GIL for part of every fold."""

import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from importlib import import_module
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self, TypeVar

from joblib import effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from markersift.errors import InputError

Result = TypeVar("Result")
_NEEDED = ("markersift.study.run", "markersift.report.figures", "sklearn.svm")
_held: list[Any] = []  # in a helper: the shared values of its latest task


def checked_jobs(jobs: int) -> int:
    if not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= 1024):
        raise InputError(f"--jobs cannot be {jobs!r}. Give 1 to 1024, or -1 for all cores.")
    return jobs


def _start(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this one
    if os.getppid() == parent:  # not so behind the launcher of a virtual environment on Windows
        Thread(target=leave_with_parent, daemon=True).start()
    for name in _NEEDED:
        import_module(name)
    threadpool_limits(1)


def _in_helper(task: Callable[..., Result], shared: tuple[Any, ...] | None, item: Any) -> Result:
    if shared is not None:
        _held[:] = shared
    return task(*_held, item)


class _Helper:
    def __init__(self) -> None:
        self.executor = ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),))
        self._sent: tuple[Any, ...] = ()

    def call(self, task: Callable[..., Result], shared: tuple[Any, ...], item: Any) -> Result:
        new = None if list(map(id, shared)) == list(map(id, self._sent)) else shared
        self._sent = shared
        try:
            return self.executor.submit(_in_helper, task, new, item).result()
        except BrokenExecutor:
            raise InputError(
                "A worker process was ended, most likely for lack of memory. Run the same command "
                "with fewer --jobs, and it resumes."
            ) from None


class Processes:
    """Use in a ``with`` block. Helpers start at once, and get tasks when they are ready."""

    def __init__(self, jobs: int = -1) -> None:
        self.jobs: int = effective_n_jobs(checked_jobs(jobs))
        self._helpers = [_Helper() for _ in range(min(self.jobs, os.cpu_count() or 1) - 1)]
        self._free: SimpleQueue[_Helper | None] = SimpleQueue()
        self._free.put(None)  # this process
        for helper in self._helpers:
            helper.executor.submit(int).add_done_callback(lambda _, own=helper: self._free.put(own))

    def call(self, task: Callable[..., Result], shared: tuple[Any, ...], item: Any) -> Result:
        """``task(*shared, item)`` in the next free process, for any of ``jobs`` waiting threads."""
        helper = self._free.get()
        try:
            return task(*shared, item) if helper is None else helper.call(task, shared, item)
        finally:
            self._free.put(helper)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for helper in self._helpers:
            helper.executor.shutdown(kill_workers=True)
