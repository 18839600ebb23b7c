"""Stability selection against decoy markers (Hédou et al. 2024)."""

from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.execution.seeds import child_seed
from markersift.kernels.simd import LANES, vectors
from markersift.kernels.solvers import PathSolver
from markersift.methods.base import Training
from markersift.methods.common.refit import Refits
from markersift.methods.spec import Method
from markersift.stats.splits import half_samples
from markersift.stats.stability import DecoyCut, decoy_cut

_N_LAMBDAS, _LOWEST = 20, 0.05
_BATCH = 25  # runs
_BLOCK = 2000  # markers that are shuffled at once


@dataclass(frozen=True)
class Scores:
    """Each marker's highest selection frequency over the penalties. A covariate's is 0."""

    real: Floats
    decoys: Floats
    cut: DecoyCut

    @property
    def selected(self) -> Ints:
        """The best first."""
        order = np.argsort(-self.real, kind="stable")
        return order[: np.count_nonzero(self.real > self.cut.threshold)]


def _with_decoys(training: Training, rng: np.random.Generator) -> Singles:
    """The design's columns, and then each again with whole patients shuffled, marker by marker."""
    design, n = training.design, len(training.y)
    x = vectors(2 * len(design.x), design.x.shape[1] // LANES).reshape(-1, design.x.shape[1])
    x[: len(design.x)] = design.x
    groups = np.arange(n) if training.groups is None else training.groups
    _, patient, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_patient, firsts = np.argsort(patient, kind="stable"), np.cumsum(sizes) - sizes
    visit = np.argsort(by_patient) - firsts[patient]
    for first in range(0, len(design.starts) - 1, _BLOCK):
        bounds = design.starts[first : first + _BLOCK + 1]
        donors = rng.permuted(np.tile(np.arange(len(sizes)), (len(bounds) - 1, 1)), axis=1)
        donor = donors[design.marker[bounds[0] : bounds[-1]] - first][:, patient]
        rows = by_patient[firsts[donor] + visit % sizes[donor]]
        own = design.x[bounds[0] : bounds[-1]]
        x[len(design.x) + bounds[0] : len(design.x) + bounds[-1], :n] = np.take_along_axis(
            own, rows, 1
        )
    return x


def decoy_scores(training: Training, n_runs: int) -> Scores:
    """The lasso path on half-samples of the patients, with a decoy beside every marker.

    A path ends before it holds half of the candidates, or one for every four of its patients:
    beyond that it selects by what is left of the noise.
    """
    design, kept = training.design, training.constraints.covariates
    rng, n_markers = np.random.default_rng(child_seed(training.seed, 7)), len(design.starts) - 1
    x, y = _with_decoys(training, rng), training.outcome.glm_response()
    marker, covariate = (
        np.append(design.marker, n_markers + design.marker),
        np.isin(design.marker, kept),
    )
    factor = np.append(1.0 - covariate, np.where(covariate, np.inf, 1.0))
    halves = half_samples(training.y, training.groups, n_runs, rng).astype(np.float64)
    n_patients = len(training.y if training.groups is None else np.unique(training.groups))
    most = len(kept) + min(n_markers - len(kept), max(4, n_patients // 8) * len(y))
    top = PathSolver(x, y, np.ones(len(training.y)), factor, 1e-4).lambda_max()
    lambdas = 1.5 * max(top, 1e-6) * np.geomspace(1, _LOWEST, _N_LAMBDAS)

    def count(batch: Floats) -> Ints:
        solver, counts = (
            PathSolver(x, y, batch[0], factor, 1e-4),
            np.zeros((_N_LAMBDAS, 2 * n_markers), np.int64),
        )
        for weights in batch:
            solver.reweight(weights)
            path = solver.path(lambdas, 1.0, marker, most)
            if len(path.columns):
                markers, firsts = np.unique(marker[path.columns], return_index=True)
                active = np.logical_or.reduceat((path.coef != 0).any(axis=1), firsts, axis=1)
                counts[:, markers] += active[np.minimum(np.arange(_N_LAMBDAS), len(active) - 1)]
        return counts

    batches = [halves[k : k + _BATCH] for k in range(0, n_runs, _BATCH)]
    scores = np.max(sum(training.executor.local.map(count, (), batches)), axis=0) / n_runs
    scores[kept] = 0.0
    real, decoys = scores[:n_markers], scores[n_markers:]
    return Scores(real, decoys, decoy_cut(real, decoys))


@dataclass(frozen=True)
class Stability(Method):
    max_size: int
    runs: int

    def propose(self, training: Training) -> "StabilityProposal":
        return StabilityProposal(self, training)


class StabilityProposal(Refits):
    """Setting k has the k + 1 best of the selected markers. The method's own choice is all."""

    def __init__(self, method: Stability, training: Training) -> None:
        selected = decoy_scores(training.original or training, method.runs).selected
        room = min(method.max_size, len(training.design.markers.names)) - len(
            training.constraints.covariates
        )
        super().__init__(training, [selected[:size] for size in range(1, room + 1)])
        self.choice = room - 1
