"""This process and some helpers. Threads alone would wait for the GIL for part of every fold."""

import os
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self, TypeVar

import psutil
from joblib import cpu_count
from joblib.externals.loky.backend import get_context
from threadpoolctl import threadpool_limits

from markersift.errors import InputError

Result = TypeVar("Result")
_NEEDED = ("markersift.study.run", "markersift.report.figures", "sklearn.svm")
_BYTES_EACH = 1_900_000_000


def checked_jobs(jobs: int) -> int:
    if not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= 1024):
        raise InputError(f"--jobs cannot be {jobs!r}. Give 1 to 1024, or -1 for all cores.")
    return jobs


def _serve(line: Any, parent: int) -> None:
    """A helper's life. It keeps the shared values until it is sent others."""

    def leave_with_parent() -> None:
        while psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this one
    Thread(target=leave_with_parent, daemon=True).start()
    for name in _NEEDED:
        import_module(name)
    threadpool_limits(1)
    held: tuple[Any, ...] = ()
    answer: object = "ready"
    with suppress(EOFError, OSError):
        while True:
            line.send(answer)
            task, shared, item = line.recv()
            held = held if shared is None else shared
            try:
                answer = task(*held, item)
            except Exception as error:
                error.add_note(traceback.format_exc())
                answer = error


class _Helper:
    def __init__(self, ready: Callable[["_Helper"], None]) -> None:
        context = get_context("loky")  # which, unlike spawn, does not run the user's script again
        self._line, far = context.Pipe()
        self._process = context.Process(target=_serve, args=(far, os.getpid()), daemon=True)
        self._process.start()
        far.close()
        self._sent: tuple[Any, ...] = ()

        def wait() -> None:
            with suppress(EOFError, OSError):
                self._line.recv()
                ready(self)

        Thread(target=wait, daemon=True).start()

    def call(self, task: Callable[..., Result], shared: tuple[Any, ...], item: Any) -> Result:
        new = None if list(map(id, shared)) == list(map(id, self._sent)) else shared
        self._sent = shared
        try:
            self._line.send((task, new, item))
            answer = self._line.recv()
        except (EOFError, OSError):
            raise InputError(
                "A worker process was ended, most likely for lack of memory. Run the same command "
                "with fewer --jobs, and it resumes."
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()


class Processes:
    """Use in a ``with`` block. Helpers start at once, and get tasks when they are ready.

    By default there is a process for each core, as far as the memory has 2 GB for each.
    """

    def __init__(self, jobs: int = -1) -> None:
        room = psutil.virtual_memory().total // _BYTES_EACH if checked_jobs(jobs) < 0 else jobs
        self.jobs: int = max(1, min(room, cpu_count()))
        self._free: SimpleQueue[_Helper | None] = SimpleQueue()
        self._free.put(None)  # this process
        self._helpers = [_Helper(self._free.put) for _ in range(self.jobs - 1)]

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
            helper.stop()
