"""Worker processes on this machine. Threads would wait for the GIL for part of every fold."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from importlib import import_module
from threading import Thread
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from markersift.errors import InputError
from markersift.work.checkpoints import Arrays

_NEEDED = ("markersift.study.run", "markersift.report.figures", "sklearn.svm")


def _start(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this one
    if os.getppid() == parent:  # not so behind the launcher of a virtual environment on Windows
        Thread(target=leave_with_parent, daemon=True).start()


def _load() -> None:
    for name in _NEEDED:
        import_module(name)


def _in_process(key: int, task: Callable[..., Arrays], *arguments: Any) -> tuple[int, Arrays]:
    with threadpool_limits(1):
        return key, task(*arguments)


def in_processes(jobs: int, return_as: str = "list") -> Parallel:
    """Always with the same options, so that joblib keeps its processes. They share large arrays."""
    options = {"initializer": _start, "initargs": (os.getpid(),), "mmap_mode": "c"}
    return Parallel(jobs, backend="loky", return_as=return_as, batch_size=1, **options)


def warm_up(jobs: int) -> None:
    """Let the processes start and import while this one does, and reads the table."""
    if jobs == -1 or 1 < jobs <= (os.cpu_count() or 1):
        loads = [delayed(_load)()] * effective_n_jobs(jobs)
        Thread(target=in_processes(jobs), args=(loads,), daemon=True).start()


class Processes:
    def __init__(self, jobs: int) -> None:
        self.threads: int = effective_n_jobs(jobs)

    def run(
        self, task: Callable[..., Arrays], shared: tuple[Any, ...], items: Mapping[int, Any]
    ) -> Iterator[tuple[int, Arrays]]:
        """Yield each item's key and result, as they finish."""
        try:
            yield from in_processes(self.threads, "generator_unordered")(
                delayed(_in_process)(key, task, *shared, item) for key, item in items.items()
            )
        except BrokenExecutor:
            raise InputError(
                "A worker process was ended, most likely for lack of memory. Run the same command "
                "with fewer --jobs, and it resumes."
            ) from None
