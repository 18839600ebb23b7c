"""Dropping the markers that many lasso runs select least often."""

from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.solvers import PathSolver
from markersift.methods.base import Training
from markersift.stats.splits import half_samples, patients_per_class, stratified_folds

_ONE_BY_ONE = 30  # above this many markers, the quick protocol drops a tenth in each round


class Round(NamedTuple):
    markers: Ints
    frequency: Floats  # the share of runs that selected each
    strength: Floats  # the mean absolute standardised coefficient
    lambdas: Floats
    deviance: Floats  # (tunings, lambdas), held out
    chosen: Ints  # each tuning's step


class _Runs:
    """Row weights for the lasso runs of one training set. They are drawn once, for all rounds."""

    def __init__(
        self, training: Training, n_tunings: int, n_folds: int, rng: np.random.Generator
    ) -> None:
        self._training, self._y = training, training.outcome.glm_response()
        y, own = training.y, np.arange(len(training.y))
        self._partner = own if training.partner is None else training.partner
        # Only real rows are scored, weighted so that the classes count as they do in the fit.
        real = self._partner == own
        self._scored = real * (np.bincount(y) / np.bincount(y, real))[y]
        self._folds = []
        if patients_per_class(y, training.groups).min() > 1:
            self._folds = [
                stratified_folds(y, training.groups, n_folds, rng) for _ in range(n_tunings)
            ]

    def _weights(self, inside: Bools) -> Floats:
        """A synthetic row is in a fit only if both of its parents are."""
        return np.ascontiguousarray(inside & inside[:, self._partner], np.float64)

    def _tune(
        self, columns: Ints, n_lambdas: int, lowest: float, tol: float
    ) -> tuple[Floats, Floats, Ints]:
        lambdas = max(self._solver(columns, tol).lambda_max(), 1e-6) * np.geomspace(
            1, lowest, n_lambdas
        )
        if not self._folds:  # a class of one patient cannot be cross-validated
            return lambdas, np.zeros((1, n_lambdas)), np.array([n_lambdas // 2])

        def held_out(folds: list[Ints]) -> list[Floats]:
            solver, deviances = self._solver(columns, tol), []
            for fold in folds:
                inside = fold != np.arange(fold.max() + 1)[:, None]
                losses, _ = solver.resampled_paths(
                    self._weights(inside), ~inside * self._scored, lambdas
                )
                deviances.append(2 * losses.sum(axis=0) / len(fold))
            return deviances

        batches = [self._folds[k : k + 10] for k in range(0, len(self._folds), 10)]
        deviance = np.vstack(list(self._training.executor.local.map(held_out, (), batches)))
        return lambdas, deviance, deviance.argmin(axis=1)

    def _solver(self, columns: Ints, tol: float) -> PathSolver:
        """The covariates come after these columns, unpenalised."""
        design = self._training.design
        fixed = design.columns_of(self._training.constraints.covariates)
        factor = np.append(np.ones(len(columns)), np.zeros(len(fixed)))
        x = design.take(np.append(columns, fixed))
        return PathSolver(x, self._y, np.ones(self._y.shape[1]), factor, tol)

    def _per_marker(self, markers: Ints, columns: Ints, sizes: Floats) -> tuple[Floats, Floats]:
        """Frequency and strength, from absolute coefficients (runs, columns)."""
        firsts = np.searchsorted(self._training.design.marker[columns], markers)
        each = np.add.reduceat(sizes[:, : len(columns)], firsts, axis=1)
        return (each > 0).mean(axis=0), each.mean(axis=0)


class CrossValidatedRuns(_Runs):
    """The paper's: each run is the lasso on all rows, at the penalty its own 10 folds choose."""

    def __init__(self, training: Training, n_runs: int, rng: np.random.Generator) -> None:
        super().__init__(training, n_runs, 10, rng)

    def __call__(self, markers: Ints) -> Round:
        columns = self._training.design.columns_of(markers)
        lowest = 0.01 if len(columns) > self._y.shape[1] else 1e-4
        lambdas, deviance, chosen = self._tune(columns, 100, lowest, 1e-5)
        # The runs differ in their penalty alone, so one path serves them all.
        fixed = self._training.design.columns_of(self._training.constraints.covariates)
        each = np.arange(len(columns) + len(fixed))
        path = self._solver(columns, 1e-5).path(lambdas[: chosen.max() + 1], 1.0, each, len(each))
        sizes = np.zeros((len(chosen), len(each)))
        sizes[:, path.columns] = abs(path.coef).sum(axis=1)[chosen]
        return Round(markers, *self._per_marker(markers, columns, sizes), lambdas, deviance, chosen)

    def to_drop(self, n_markers: int) -> int:
        return 1


class HalfSampleRuns(_Runs):
    """Each run is the lasso on half of the patients, at a penalty that is tuned once a round."""

    def __init__(
        self,
        training: Training,
        n_runs: int,
        rng: np.random.Generator,
        fast_above: int | None = None,
    ) -> None:
        """In haste, the path is coarser, and half of the markers go until so many are left."""
        super().__init__(training, 1, 3 if fast_above else 5, rng)
        self._fast_above, self._grid = fast_above, (6, 0.05) if fast_above else (15, 0.01)
        self._halves = self._weights(half_samples(training.y, training.groups, n_runs, rng))

    def __call__(self, markers: Ints) -> Round:
        columns = self._training.design.columns_of(markers)
        lambdas, deviance, chosen = self._tune(columns, *self._grid, 1e-4)
        on_the_way = lambdas[chosen[0] % 5 : chosen[0] + 1 : 5].copy()
        _, sizes = self._solver(columns, 1e-4).resampled_paths(
            self._halves, 0 * self._halves, on_the_way
        )
        return Round(markers, *self._per_marker(markers, columns, sizes), lambdas, deviance, chosen)

    def to_drop(self, n_markers: int) -> int:
        if self._fast_above:
            surplus = n_markers - self._fast_above
            return min(n_markers // 2, surplus) if surplus > 0 else max(1, n_markers // 3)
        return max(1, min(n_markers // 10, n_markers - _ONE_BY_ONE))


def eliminate(
    runs: CrossValidatedRuns | HalfSampleRuns, markers: Ints, p_values: Floats
) -> list[Round]:
    """The nested sets, largest first. There are none if no run selects anything."""
    while len(markers) and not (latest := runs(markers)).frequency.all():
        markers = markers[latest.frequency > 0]
    rounds = []
    while len(markers):
        rounds.append(latest)
        weakest_first = np.lexsort(
            (-markers, -p_values[markers], latest.strength, latest.frequency)
        )
        markers = np.delete(markers, weakest_first[: runs.to_drop(len(markers))])
        if len(markers):
            latest = runs(markers)
    return rounds
