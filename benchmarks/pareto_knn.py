"""The genetic search against pymoo with a NumPy fitness: one thread, 101 x 25, 10 seeds."""

from common import cpu_time, finish, header, row, target  # isort: skip

from functools import partial

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.optimize import minimize
from run_size import sized

from markersift import ParetoKNNClassifier

N_MARKERS = 25
CLASS_SIZES = [22, 23, 22, 34]
POPULATION = 100
N_SEEDS = sized(10, tiny=1)
PEER_GENERATIONS = sized(100, tiny=2)
OUR_BUDGET = sized({}, tiny={"generations": 2})
HYPERVOLUME = HV(ref_point=[1, N_MARKERS + 1])


class KnnProblem(Problem):
    """For pymoo: the leave-one-out error of 5 nearest neighbours, and the number of markers."""

    def __init__(self, x, y):
        super().__init__(n_var=N_MARKERS, n_obj=2, xl=0, xu=1, vtype=bool)
        standardised = (x - x.mean(0)) / x.std(0)
        squares = (standardised[:, None] - standardised) ** 2
        self.squared_differences = squares.reshape(-1, N_MARKERS).T.astype(np.float32, "C")
        self.y = y

    def _evaluate(self, masks, out, *args, **kwargs):
        n_rows = len(self.y)
        distances = (masks @ self.squared_differences).reshape(-1, n_rows, n_rows)
        distances[:, range(n_rows), range(n_rows)] = 1e4  # no row is its own neighbour
        nearest = distances <= np.partition(distances, 4, axis=2)[..., 4:5]
        votes = nearest * (1 - 1e-3 * np.sqrt(distances))  # the nearer class wins a tie
        scores = votes @ np.eye(len(CLASS_SIZES), dtype=np.float32)[self.y]
        errors = (scores.argmax(axis=2) != self.y).mean(axis=1)
        sizes = masks.sum(axis=1)
        out["F"] = np.column_stack([np.where(sizes, errors, 1), np.maximum(sizes, 1)])


def our_search(x, y, seed, population=None):
    """Return the number of evaluations, and the Pareto front as rows of error and size."""
    estimator = ParetoKNNClassifier(
        n_jobs=1, population=population, random_state=seed, **OUR_BUDGET
    )
    fitted = estimator.fit(x, y)
    front = [(member.error, len(member.markers)) for member in fitted.front_]
    return fitted.n_evaluated_, np.array(front)  # those that the cache answered are not counted


def pymoo_search(x, y, seed):
    """Return the same as ``our_search``, from pymoo's NSGA-II."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, N_MARKERS + 1, (POPULATION, 1))
    first_masks = rng.permuted(np.arange(N_MARKERS) < sizes, axis=1)
    algorithm = NSGA2(
        POPULATION, first_masks, crossover=UniformCrossover(prob=0.9), mutation=BitflipMutation()
    )
    result = minimize(KnnProblem(x, y), algorithm, ("n_gen", PEER_GENERATIONS), seed=seed)
    return result.algorithm.evaluator.n_eval, result.F


def measure(search, seed):
    """Return a search's seconds, evaluations and hypervolume on one simulated cohort."""
    rng = np.random.default_rng(seed)
    y = np.repeat(range(len(CLASS_SIZES)), CLASS_SIZES)
    x = rng.normal(size=(len(y), N_MARKERS))
    x[:, :8] += 0.7 * rng.normal(size=(len(CLASS_SIZES), 8))[y]
    seconds, (n_evaluations, front) = cpu_time(lambda: search(x, y, seed))
    return seconds, n_evaluations, HYPERVOLUME(front) / N_MARKERS


def main():
    """Print a row for each search, and judge our default against pymoo."""
    measure(our_search, 99)  # compiles, if that is still to do
    header("Search, population", "Seconds", "Evaluations/s", "Ratio", "Hypervolume")
    searches = {
        f"pymoo, {POPULATION}": pymoo_search,
        f"ours, {POPULATION}": partial(our_search, population=POPULATION),
        "ours, default (200)": our_search,
    }
    rates = []
    volumes = []
    for name, search in searches.items():
        runs = [measure(search, seed) for seed in range(N_SEEDS)]
        seconds, n_evaluations, volume = np.mean(runs, axis=0)
        rate = n_evaluations / seconds
        rates.append(rate)
        volumes.append(volume)
        row(name, f"{seconds:.2f}", f"{rate:,.0f}", f"{rate / rates[0]:.1f}x", f"{volume:.4f}")
    target(rates[-1] / rates[0] >= 5, "5x pymoo")
    target(volumes[-1] >= volumes[0], "pymoo's hypervolume")
    finish()


if __name__ == "__main__":
    main()
