"""The genetic search against pymoo with a NumPy fitness: one thread, 101 x 25, 10 seeds."""

from common import finish, header, require, row  # isort: skip

import time
from functools import partial

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.optimize import minimize

from markersift import ParetoKNNClassifier

P = 25
VOLUME = HV(ref_point=[1, P + 1])


class Knn(Problem):
    def __init__(self, x, y):
        super().__init__(n_var=P, n_obj=2, xl=0, xu=1, vtype=bool)
        z = (x - x.mean(0)) / x.std(0)
        self.squares, self.y = ((z[:, None] - z) ** 2).reshape(-1, P).T.astype(np.float32, "C"), y

    def _evaluate(self, masks, out, *args, **kwargs):
        n = len(self.y)
        distances = (masks @ self.squares).reshape(-1, n, n)
        distances[:, range(n), range(n)] = 1e4
        near = distances <= np.partition(distances, 4, axis=2)[..., 4:5]
        votes = near * (1 - 1e-3 * np.sqrt(distances))  # the nearer class wins a tie
        scores = votes @ np.eye(4, dtype=np.float32)[self.y]
        error, size = (scores.argmax(axis=2) != self.y).mean(axis=1), masks.sum(axis=1)
        out["F"] = np.column_stack([np.where(size, error, 1), np.maximum(size, 1)])


def ours(x, y, seed, population=None):
    fitted = ParetoKNNClassifier(n_jobs=1, population=population, random_state=seed).fit(x, y)
    front = [(member.error, len(member.markers)) for member in fitted.front_]
    return fitted.n_evaluated_, np.array(front)  # those that the cache answered are not counted


def peer(x, y, seed):
    rng = np.random.default_rng(seed)
    first = rng.permuted(np.arange(P) < rng.integers(1, P + 1, (100, 1)), axis=1)
    search = NSGA2(100, first, crossover=UniformCrossover(prob=0.9), mutation=BitflipMutation())
    result = minimize(Knn(x, y), search, ("n_gen", 100), seed=seed)
    return result.algorithm.evaluator.n_eval, result.F


def measure(search, seed):
    rng, y = np.random.default_rng(seed), np.repeat(range(4), [22, 23, 22, 34])
    x = rng.normal(size=(101, P))
    x[:, :8] += 0.7 * rng.normal(size=(4, 8))[y]
    start = time.process_time()
    evaluations, front = search(x, y, seed)
    return time.process_time() - start, evaluations, VOLUME(front) / P


if __name__ == "__main__":
    measure(ours, 99)  # compiles, if that is still to do
    header("Search, population", "Seconds", "Evaluations/s", "Ratio", "Hypervolume")
    searches = {
        "pymoo, 100": peer,
        "ours, 100": partial(ours, population=100),
        "ours, default (200)": ours,
    }
    figures = []
    for name, search in searches.items():
        seconds, evaluations, volume = np.mean(
            [measure(search, seed) for seed in range(10)], axis=0
        )
        figures.append((evaluations / seconds, volume))
        ratio = figures[-1][0] / figures[0][0]
        row(
            name,
            f"{seconds:.2f}",
            f"{evaluations / seconds:,.0f}",
            f"{ratio:.1f}x",
            f"{volume:.4f}",
        )
    require(ratio >= 5, "5x pymoo")
    require(volume >= figures[0][1], "pymoo's hypervolume")
    finish()
