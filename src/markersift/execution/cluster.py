"""Tasks on the workers of a Dask scheduler."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from markersift.core.errors import InputError
from markersift.execution.base import Executor, Result
from markersift.execution.checkpoints import code_digest

_TIMEOUT = 4  # seconds, for the scheduler's first answer
_RESUME = "Finished tasks are kept, and the same command resumes."


def _on_worker(digest: str, task: Callable[..., Result], item: bytes, *shared: Any) -> Result:
    if digest != code_digest():
        raise InputError(
            "A worker has another version of markersift. Install this one on every machine."
        )
    threadpool_limits(1)  # never undone, since the worker's other threads rely on it
    return task(*shared, pickle.loads(item))


class Cluster(Executor):
    """Runs tasks on the workers of a Dask scheduler. ``connected`` makes one."""

    def __init__(self, client: Any, address: str, local: Executor) -> None:
        self._client = client
        self._address = address
        self._local = local
        self._placed: dict[int, tuple[Any, Any]] = {}  # each value, and its future

    @property
    def workers(self) -> int:
        """The number of threads that the cluster has now."""
        return max(1, sum(self._client.nthreads().values()))

    @property
    def local(self) -> Executor:
        """The threads of the process that submits the tasks."""
        return self._local

    def _place(self, value: Any) -> Any:
        """Send a value as a task's result, which workers fetch once and which outlives them."""
        if id(value) not in self._placed:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._client.submit(pickle.loads, pickle.dumps(value), pure=False)
            self._placed[id(value)] = value, future
        return self._placed[id(value)][1]

    def as_completed(
        self, task: Callable[..., Result], shared: tuple[Any, ...], items: Sequence[Any]
    ) -> Iterator[tuple[int, Result]]:
        """Yield each item's index with its result, in the order that they finish."""
        from distributed import KilledWorker, as_completed

        try:
            client = self._client
            placed = list(map(self._place, shared))
            keys = {
                client.submit(
                    _on_worker, code_digest(), task, pickle.dumps(item), *placed, pure=False
                ): key
                for key, item in enumerate(items)
            }
            for future in as_completed(list(keys), loop=client.loop):
                yield keys.pop(future), future.result()
        except KilledWorker:
            raise InputError(
                f"--scheduler {self._address}: one task ended several workers in turn, most "
                f"likely for lack of memory. Give them more, or fewer threads. {_RESUME}"
            ) from None
        except (CancelledError, OSError):
            raise InputError(
                f"--scheduler {self._address}: the connection was lost. {_RESUME}"
            ) from None


@contextmanager
def connected(address: str, local: Executor, waiting: Callable[[], None]) -> Iterator[Cluster]:
    """Connect to a scheduler, and call ``waiting`` if it has no worker yet, as in a batch queue."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it with: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_TIMEOUT, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers there. Give the address that it "
            "printed, such as tcp://node1:8786, and check that it still runs."
        ) from None
    with client:
        if not client.nthreads():
            waiting()
            client.wait_for_workers(1)
        yield Cluster(client, address, local)
