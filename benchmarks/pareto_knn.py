"""The genetic search against pymoo with a NumPy fitness: one thread, 101 x 25, 10 seeds."""

from common import finish, header, require, row  # isort: skip

import time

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
        self.squares, self.y = ((z[:, None] - z) ** 2).reshape(-1, P).T.copy(), y

    def _evaluate(self, masks, out, *args, **kwargs):
        n = len(self.y)
        distances = (masks @ self.squares).reshape(-1, n, n)
        distances[:, range(n), range(n)] = np.inf
        nearest = np.argpartition(distances, 4, axis=2)[..., :5]
        votes = 1 - 1e-6 * np.sqrt(np.take_along_axis(distances, nearest, 2))  # nearer wins a tie
        scores = np.einsum("mik,mikc->mic", votes, np.eye(4)[self.y[nearest]])
        error, size = (scores.argmax(axis=2) != self.y).mean(axis=1), masks.sum(axis=1)
        out["F"] = np.column_stack([np.where(size, error, 1), np.maximum(size, 1)])


def compare(seed):
    rng, y = np.random.default_rng(seed), np.repeat(range(4), [22, 23, 22, 34])
    x = rng.normal(size=(101, P))
    x[:, :8] += 0.7 * rng.normal(size=(4, 8))[y]
    start = time.process_time()
    fitted = ParetoKNNClassifier(n_jobs=1, random_state=seed).fit(x, y)
    middle = time.process_time()
    first = rng.permuted(np.arange(P) < rng.integers(1, P + 1, (100, 1)), axis=1)
    search = NSGA2(100, first, crossover=UniformCrossover(prob=0.9), mutation=BitflipMutation())
    peer = minimize(Knn(x, y), search, ("n_gen", 100), seed=seed)
    end = time.process_time()
    front = np.array([(member.error, len(member.markers)) for member in fitted.front_])
    return (
        fitted.n_evaluated_ / (middle - start),  # those that the cache answered are not counted
        peer.algorithm.evaluator.n_eval / (end - middle),
        VOLUME(front) / P,
        VOLUME(peer.F) / P,
    )


if __name__ == "__main__":
    compare(99)  # compiles, if that is still to do
    rate, peer_rate, volume, peer_volume = np.mean([compare(seed) for seed in range(10)], axis=0)
    header("Evaluations/s", "pymoo", "Ratio", "Hypervolume", "pymoo's")
    row(
        f"{rate:,.0f}",
        f"{peer_rate:,.0f}",
        f"{rate / peer_rate:.1f}x",
        f"{volume:.4f}",
        f"{peer_volume:.4f}",
    )
    require(rate >= 3 * peer_rate, "3x pymoo")
    require(volume >= peer_volume, "pymoo's hypervolume")
    finish()
