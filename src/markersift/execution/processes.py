"""Tasks on this process and on worker processes, which loky starts, feeds and watches.

Threads alone would wait for the GIL for part of every fold. Each worker has an executor of its
own, so that the shared values are sent to it once and not with every task, and so that this
process can take tasks while the workers are still importing.
"""

import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread, Timer
from typing import Any, Self

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count
from threadpoolctl import threadpool_limits

from markersift.core.errors import InputError
from markersift.execution.base import Executor, Result
from markersift.execution.memory import memory_limit
from markersift.execution.threads import Threads
from markersift.options.running import checked_jobs

_BYTES_PER_PROCESS = 1_900_000_000
# A worker needs over a second to import and to load its kernels, so less work does not repay it.
_SECONDS_THAT_REPAY = 3.0
_LONGEST_WAIT = 5.0  # seconds, after which the workers start whatever is left
_WORKER_ENVIRONMENT = {
    # loky would take a large cohort for a memory leak, and replace the worker that holds it.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
    # Libraries that a task imports later than ``threadpool_limits`` get one thread too.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

_shared: tuple[Any, ...] = ()  # in a worker, the shared values that it was last sent


def _leave_with(parent_id: int) -> None:
    """End this worker once its parent is gone, as a parent that was killed cannot end it."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _start_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this one
    Thread(target=_leave_with, args=(parent_id,), daemon=True).start()


def _prepare_worker(warm_up: Callable[[], None]) -> None:
    warm_up()
    threadpool_limits(1)


def _run_in_worker(
    task: Callable[..., Result], shared: tuple[Any, ...] | None, item: Any
) -> Result:
    global _shared
    if shared is not None:
        _shared = shared
    return task(*_shared, item)


class _Worker:
    def __init__(self, warm_up: Callable[[], None], ready: Callable[["_Worker"], None]) -> None:
        self._pool = ProcessPoolExecutor(
            max_workers=1,
            initializer=_start_worker,
            initargs=(os.getpid(),),
            env=_WORKER_ENVIRONMENT,
        )
        self._sent: tuple[Any, ...] = ()
        starting = self._pool.submit(_prepare_worker, warm_up)
        starting.add_done_callback(lambda _: ready(self))

    def call(self, task: Callable[..., Result], shared: tuple[Any, ...], item: Any) -> Result:
        """Run one task in the worker, and wait for its result."""
        already_sent = list(map(id, shared)) == list(map(id, self._sent))
        try:
            future = self._pool.submit(_run_in_worker, task, None if already_sent else shared, item)
            self._sent = shared
            return future.result()
        except BrokenProcessPool:
            raise InputError(
                "A worker process was ended, most likely for lack of memory. Run the same command "
                "with fewer --jobs, and it resumes."
            ) from None

    def stop(self) -> None:
        """End the worker, also in the middle of a task."""
        self._pool.shutdown(kill_workers=True)


def n_processes(jobs: int) -> int:
    """Return the number of processes that ``--jobs`` gives on this machine."""
    if checked_jobs(jobs) < 0:
        jobs = memory_limit() // _BYTES_PER_PROCESS
    return max(1, min(jobs, cpu_count()))


def _seconds_left(durations: list[float], n_tasks: int) -> float:
    """Return the least time that the unfinished ones among so many tasks are likely to take."""
    return min(durations[1:], default=0) * (n_tasks - len(durations))  # the first also loads code


class ProcessPool(Executor):
    """Runs tasks on ``jobs`` processes, this one among them. Use it in a ``with`` block.

    The workers call ``warm_up`` to import what they will need, and then get tasks. A given number
    of them start at once. With -1 there is a process for each core, as far as ``memory_limit`` has
    2 GB for each, and the workers start once the work proves long enough to repay them.
    """

    def __init__(self, jobs: int, warm_up: Callable[[], None]) -> None:
        self.jobs: int = n_processes(jobs)
        self._idle: SimpleQueue[_Worker | None] = SimpleQueue()
        self._idle.put(None)  # this process
        self._warm_up = warm_up
        self._workers: list[_Worker] = []
        self._n_unstarted = self.jobs - 1
        self._starting = Lock()
        self._timer = Timer(_LONGEST_WAIT, self._start_workers)
        self._timer.daemon = True
        if jobs > 0:
            self._start_workers()
        else:
            self._timer.start()

    def _start_workers(self) -> None:
        with self._starting:
            while self._n_unstarted:
                self._workers.append(_Worker(self._warm_up, self._idle.put))
                self._n_unstarted -= 1

    @property
    def workers(self) -> int:
        """The number of processes."""
        return self.jobs

    @property
    def local(self) -> Executor:
        """As many threads of this process."""
        return Threads(self.jobs)

    def as_completed(
        self, task: Callable[..., Result], shared: tuple[Any, ...], items: Sequence[Any]
    ) -> Iterator[tuple[int, Result]]:
        """Yield each item's index with its result. Each process runs one task at a time."""
        idle = self._idle
        durations: list[float] = []  # of the tasks that this process has run

        def on_idle_process(item: Any) -> Result:
            worker = idle.get()
            try:
                if worker is not None:
                    return worker.call(task, shared, item)
                start = time.perf_counter()
                result = task(*shared, item)
                durations.append(time.perf_counter() - start)
                if _seconds_left(durations, len(items)) > _SECONDS_THAT_REPAY:
                    self._start_workers()
                return result
            finally:
                idle.put(worker)

        return self.local.as_completed(on_idle_process, (), items)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        with self._starting:
            self._n_unstarted = 0
        for worker in self._workers:
            worker.stop()
        # Any later task runs in this process.
        self._idle = SimpleQueue()
        self._idle.put(None)
