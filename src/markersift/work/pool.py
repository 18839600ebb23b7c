"""Runs a study's long tasks here or on a cluster, and never runs a finished one again."""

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
    cluster: "Cluster | None" = None
    checkpoints: Checkpoints | None = None
    processes: "Processes | None" = None  # to which those threads hand their tasks

    @property
    def threads(self) -> int:
        return self.cluster.threads if self.cluster else effective_n_jobs(self.jobs)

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

        def here(k: int) -> Arrays:
            if self.processes:
                return self.processes.call(task, shared, items[k])
            return task(*shared, items[k])

        if self.cluster is None:
            yield from spread(lambda k: saved(k) or save(k, here(k)), range(len(items)), self.jobs)
            return
        done = {k: result for k in range(len(items)) if (result := saved(k))}
        arriving = self.cluster.run(
            task, shared, {k: item for k, item in enumerate(items) if k not in done}
        )
        for turn in range(len(items)):
            while turn not in done:
                k, result = next(arriving)
                done[k] = save(k, result)
            yield done.pop(turn)


SERIAL = Pool()
