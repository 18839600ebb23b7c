"""Runs a study's long tasks here or on workers, and never runs a finished one again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from joblib import effective_n_jobs

from markersift.parallel import spread
from markersift.work.checkpoints import Arrays, Checkpoints

if TYPE_CHECKING:
    from markersift.work.cluster import Cluster
    from markersift.work.processes import Processes

# A module's function of the shared values and then one item. It has no side effects.
Task = Callable[..., Arrays]


@dataclass(frozen=True)
class Pool:
    jobs: int | None = 1  # threads here; -1 is one for each core
    workers: "Cluster | Processes | None" = None  # in place of those threads
    checkpoints: Checkpoints | None = None

    @property
    def threads(self) -> int:
        return self.workers.threads if self.workers else effective_n_jobs(self.jobs)

    def run(
        self, name: str, task: Task, shared: tuple[Any, ...], items: Sequence[Any]
    ) -> Iterator[Arrays]:
        """Yield ``task(*shared, item)`` in order. Within a study, ``name`` means only this work."""
        store = self.checkpoints

        def saved(k: int) -> Arrays | None:
            return store.load(f"{name}-{k}") if store else None

        def save(k: int, result: Arrays) -> Arrays:
            if store:
                store.save(f"{name}-{k}", result)
            return result

        if self.workers is None:
            yield from spread(
                lambda k: saved(k) or save(k, task(*shared, items[k])), range(len(items)), self.jobs
            )
            return
        done = {k: result for k in range(len(items)) if (result := saved(k))}
        arriving = self.workers.run(
            task, shared, {k: item for k, item in enumerate(items) if k not in done}
        )
        for turn in range(len(items)):
            while turn not in done:
                k, result = next(arriving)
                done[k] = save(k, result)
            yield done.pop(turn)
        next(arriving, None)  # lets the workers finish


SERIAL = Pool()
