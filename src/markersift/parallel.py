"""The one pool that all work runs in, and the seeds that make its size irrelevant to results."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, from ``jobs`` threads (-1: one per core)."""
    if jobs in (1, None):
        return map(function, items)
    pool = Parallel(n_jobs=jobs, backend="threading", return_as="generator")
    return pool(delayed(function)(item) for item in items)


def child_seed(parent: np.random.SeedSequence, *key: int) -> np.random.SeedSequence:
    """The seed of the task that ``key`` names, whatever other tasks exist."""
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, *key))
