"""Tasks on the threads of this process. The compiled kernels release the GIL."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from markersift.execution.base import Executor, Result


@dataclass(frozen=True)
class Threads(Executor):
    """Runs tasks on ``jobs`` threads. As in scikit-learn, -1 is one for each core."""

    jobs: int | None = 1

    @property
    def workers(self) -> int:
        """The number of threads."""
        from joblib import effective_n_jobs

        return effective_n_jobs(self.jobs)

    @property
    def local(self) -> Executor:
        """These same threads."""
        return self

    def as_completed(
        self, task: Callable[..., Result], shared: tuple[Any, ...], items: Sequence[Any]
    ) -> Iterator[tuple[int, Result]]:
        """Yield each item's index with its result, in the order that they finish."""

        def run(index: int) -> tuple[int, Result]:
            return index, task(*shared, items[index])

        indices = range(len(items))
        if self.jobs in (1, None) or len(items) < 2:
            return map(run, indices)
        from joblib import Parallel, delayed  # a command without threads need not wait for it

        pool = Parallel(n_jobs=self.jobs, backend="threading", return_as="generator_unordered")
        return _quiet_if_abandoned(pool(delayed(run)(index) for index in indices))


def _quiet_if_abandoned(results: Generator[Result, None, None]) -> Iterator[Result]:
    """Yield joblib's results, without its warning of unused tasks when an error stops the run."""
    try:
        for result in results:  # noqa: UP028 (yield from would close them itself, and warn)
            yield result
    except GeneratorExit:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            results.close()
        raise


SERIAL = Threads(1)
