"""Stability selection against decoy markers (Hédou et al. 2024)."""

from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.execution.seeds import child_seed
from markersift.kernels.simd import LANES, vectors
from markersift.kernels.solvers import PathSolver
from markersift.methods.base import Training
from markersift.methods.common.refit import Recipe, Refits, max_added_markers
from markersift.methods.effort import Effort, Workload
from markersift.methods.spec import Method
from markersift.stats.splits import half_samples
from markersift.stats.stability import DecoyCut, decoy_cut

_N_LAMBDAS = 20
_LAMBDA_MIN_RATIO = 0.05
_TOLERANCE = 1e-4
_RUNS_PER_TASK = 25
_MARKERS_PER_BLOCK = 2000  # that are permuted at once, which bounds the memory


@dataclass(frozen=True)
class StabilityScores:
    """Each marker's highest selection frequency over the penalties. A covariate's is 0."""

    real: Floats  # (markers,)
    decoys: Floats  # (markers,), for each marker's decoy
    cut: DecoyCut

    @property
    def selected(self) -> Ints:
        """The markers above the threshold, the most often selected first."""
        order = np.argsort(-self.real, kind="stable")
        return order[: np.count_nonzero(self.real > self.cut.threshold)]


def _with_decoys(training: Training, rng: np.random.Generator) -> Singles:
    """Return the design's columns, followed by a decoy of each, in the layout of ``Design.x``.

    A decoy is the marker with whole patients permuted, and each marker has its own permutation.
    A patient's k-th row gets the donor's k-th, starting again if the donor has fewer rows.
    """
    design = training.design
    n_rows = training.n_rows
    n_columns, padded_rows = design.x.shape
    x = vectors(2 * n_columns, padded_rows // LANES).reshape(-1, padded_rows)
    x[:n_columns] = design.x
    decoys = x[n_columns:]

    groups = np.arange(n_rows) if training.groups is None else training.groups
    _, patient, n_visits = np.unique(groups, return_inverse=True, return_counts=True)
    rows_by_patient = np.argsort(patient, kind="stable")
    patient_starts = np.cumsum(n_visits) - n_visits
    visit = np.argsort(rows_by_patient) - patient_starts[patient]

    for first in range(0, design.n_markers, _MARKERS_PER_BLOCK):
        last = min(first + _MARKERS_PER_BLOCK, design.n_markers)
        columns = slice(design.starts[first], design.starts[last])
        patients = np.tile(np.arange(len(n_visits)), (last - first, 1))
        permutations = rng.permuted(patients, axis=1)  # (markers, patients)
        donor = permutations[design.marker[columns] - first][:, patient]  # (columns, rows)
        donor_rows = rows_by_patient[patient_starts[donor] + visit % n_visits[donor]]
        decoys[columns, :n_rows] = np.take_along_axis(design.x[columns], donor_rows, axis=1)
    return x


def _max_path_size(training: Training, n_equations: int) -> int:
    """Return the most markers and decoys that a half-sample's path may hold.

    Beside the covariates, that is half of the candidates, or for each equation one for every four
    of the half-sample's patients: beyond that it selects by what is left of the noise.
    """
    n_covariates = len(training.constraints.covariates)
    n_patients = training.n_rows if training.groups is None else len(np.unique(training.groups))
    supported = max(4, n_patients // 8) * n_equations
    return n_covariates + min(training.n_markers - n_covariates, supported)


def decoy_scores(training: Training, n_runs: int) -> StabilityScores:
    """Return how often the lasso selects each marker and its decoy, on half-samples of patients."""
    design = training.design
    covariates = training.constraints.covariates
    n_markers = training.n_markers
    rng = np.random.default_rng(child_seed(training.seed, 7))
    x = _with_decoys(training, rng)
    likelihood = training.outcome.likelihood()
    marker = np.append(design.marker, n_markers + design.marker)

    # A covariate is unpenalised, and its decoy is excluded.
    is_covariate = np.isin(design.marker, covariates)
    factor = np.append(np.where(is_covariate, 0.0, 1.0), np.where(is_covariate, np.inf, 1.0))
    max_size = _max_path_size(training, training.outcome.n_scores)
    lambda_max = PathSolver(
        x, likelihood, np.ones(training.n_rows), factor, _TOLERANCE
    ).first_lambda()
    lambdas = 1.5 * lambda_max * np.geomspace(1, _LAMBDA_MIN_RATIO, _N_LAMBDAS)

    def count_selections(batch: Floats) -> Ints:
        """Count the selections (lambdas, markers and decoys) under row weights (runs, rows)."""
        solver = PathSolver(x, likelihood, batch[0], factor, _TOLERANCE)
        counts = np.zeros((_N_LAMBDAS, 2 * n_markers), np.int64)
        for weights in batch:
            solver.reweight(weights)
            path = solver.path(lambdas, l1_ratio=1.0, marker=marker, max_size=max_size)
            if not len(path.columns):
                continue
            markers, first_columns = np.unique(marker[path.columns], return_index=True)
            active_columns = (path.coef != 0).any(axis=1)
            active = np.logical_or.reduceat(active_columns, first_columns, axis=1)
            # A path that ended early keeps its last selection at the remaining penalties.
            steps = np.minimum(np.arange(_N_LAMBDAS), len(active) - 1)
            counts[:, markers] += active[steps]
        return counts

    halves = half_samples(training.outcome.strata, training.groups, n_runs, rng).astype(np.float64)
    batches = [halves[run : run + _RUNS_PER_TASK] for run in range(0, n_runs, _RUNS_PER_TASK)]
    counts = sum(training.executor.local.map(count_selections, (), batches))
    frequencies = np.max(counts, axis=0) / n_runs
    frequencies[covariates] = 0.0
    real = frequencies[:n_markers]
    decoys = frequencies[n_markers:]
    return StabilityScores(real=real, decoys=decoys, cut=decoy_cut(real, decoys))


@dataclass(frozen=True)
class Stability(Method):
    """Stability selection on ``runs`` half-samples, followed by ridge regression."""

    max_size: int
    runs: int

    def effort(self, work: Workload) -> Effort:
        """Return the time of the paths on all half-samples."""
        return Effort(work.half_sample_paths(self.runs), "--stability-runs")

    def propose(self, training: Training) -> Refits:
        """Return ridge fits in which setting k has the k + 1 best of the selected markers.

        The method's own choice is the last setting, which has as many of them as a panel may.
        """
        selected = decoy_scores(training.original or training, self.runs).selected
        n_settings = max_added_markers(training, self.max_size)
        proposal = Refits(training, [Recipe(selected[:size]) for size in range(1, n_settings + 1)])
        proposal.choice = n_settings - 1
        return proposal
