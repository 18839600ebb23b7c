"""Seeds that derive from a task's name, so that the number of workers never changes a result."""

import numpy as np


def child_seed(parent: np.random.SeedSequence, *key: int) -> np.random.SeedSequence:
    """Return the seed of the task that ``key`` names, whatever other tasks exist."""
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, *key))
