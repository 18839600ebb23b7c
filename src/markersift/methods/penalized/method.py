"""Penalised logistic paths on one kernel, on glmnet's scale (Friedman et al. 2010)."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Floats, Singles
from markersift.core.errors import InputError, suggestion
from markersift.kernels.columns import moments
from markersift.kernels.solvers import Path, PathSolver
from markersift.methods.base import Training
from markersift.methods.common.paths import PathProposal, first_markers
from markersift.methods.common.screen import Screen, strongest
from markersift.methods.spec import Method, Traits

# The derivative over lambda of each concave penalty, at a coefficient of t lambdas.
_SLOPES: dict[str, Callable[[Floats], Floats]] = {
    "scad": lambda t: np.clip((3.7 - t) / 2.7, 0, 1),
    "mcp": lambda t: np.maximum(1 - t / 3, 0),
}


@dataclass(frozen=True)
class Penalized(Method):
    penalty: str = "lasso"
    mix: float = 0.5  # of the elastic net
    weights: Floats | None = None  # per marker: 0 is unpenalised, and infinity keeps it out
    max_size: int | None = None
    n_lambdas: int = 100
    lambda_min_ratio: float | None = None
    tol: float = 1e-5
    max_rows: int | None = None

    @property
    def traits(self) -> Traits:
        return Traits(reference=self.penalty == "ridge", max_rows=self.max_rows)

    def _factor(self, training: Training, y: Floats, row_weights: Floats) -> Floats:
        design = training.design
        weights = np.ones(len(design.starts) - 1) if self.weights is None else self.weights.copy()
        weights[training.constraints.covariates] = 0.0
        if self.penalty == "ridge" and self.max_size:
            screen = Screen(design, training.y, row_weights > 0)
            strength = np.where(weights == 0, np.inf, screen.overall())
            kept = strongest(np.where(np.isinf(weights), -1, strength), self.max_size)
            weights = np.where(np.isin(np.arange(len(weights)), kept), weights, np.inf)
        factor = weights[design.marker]
        if self.penalty == "adaptive-lasso":
            start = plain_ridge(design.x, y, row_weights)
            spread = np.sqrt(moments(design.x, row_weights / row_weights.sum())[1])
            sizes = np.zeros(len(factor))
            sizes[start.columns] = np.linalg.norm(start.coef[0], axis=0) * spread[start.columns]
            factor = np.where(
                (sizes > 1e-10) | (factor == 0), factor / np.maximum(sizes, 1e-10), np.inf
            )
        # As in glmnet, the weights are scaled to average 1, with an excluded column counted as 1.
        overall = np.where(np.isinf(factor), 1.0, factor).sum()
        return factor * (len(factor) / overall if overall else 1.0)

    def path(
        self, training: Training, lambdas: Floats | None = None, row_weights: Floats | None = None
    ) -> Path:
        """The path at ``lambdas``, or at the usual ones, as far as ``max_size`` allows."""
        x, marker = training.design.x, training.design.marker
        y = training.outcome.glm_response()
        row_weights = np.ones(len(training.y)) if row_weights is None else row_weights
        factor = self._factor(training, y, row_weights)
        solver = PathSolver(x, y, row_weights, factor, self.tol)
        l1_ratio = {"elastic-net": self.mix, "ridge": 0.0}.get(self.penalty, 1.0)
        if lambdas is None:
            usual = 0.01 if len(marker) > len(training.y) else 1e-4
            # glmnet's usual ridge path ends while the penalty is still too strong for most data.
            lowest = self.lambda_min_ratio or (1e-5 if self.penalty == "ridge" else usual)
            top = max(solver.lambda_max(), 1e-6) / max(l1_ratio, 1e-3)
            lambdas = top * np.geomspace(1, lowest, self.n_lambdas)
        cap = self.max_size or len(marker)
        if self.penalty in _SLOPES:
            return solver.concave_path(lambdas, _SLOPES[self.penalty], marker, cap)
        if self.penalty == "ridge" and (factor.all() or len(x) > len(training.y)):
            return ridge_path(x, y, row_weights, np.maximum(factor, 1e-6), lambdas, self.tol)
        return solver.path(lambdas, l1_ratio, marker, cap)

    def propose(self, training: Training) -> PathProposal:
        path = first_markers(lambda lambdas: self.path(training, lambdas), self.n_lambdas)
        return PathProposal(training, path, self.n_lambdas)


def ridge_path(
    x: Singles, y: Floats, weights: Floats, factor: Floats, lambdas: Floats, tol: float
) -> Path:
    """Ridge, solved in the span of the rows, so that width costs one matrix product."""
    n, shares = len(weights), weights / weights.sum()
    mean, variance = moments(x, shares)
    columns = np.flatnonzero((variance > 0) & np.isfinite(factor))
    mean, scale = mean[columns], 1 / np.sqrt(variance[columns] * factor[columns])
    z = x[columns, :n] - mean[:, None]
    z *= scale[:, None]
    if wide := len(z) > n:
        squares, axes = np.linalg.eigh(z.T @ z)
        real = squares > 1e-12 * squares[-1]
        axes = axes[:, real] / np.sqrt(squares[real])  # times z, they are the basis
        scores = (axes * squares[real]).T
    else:
        axes = np.linalg.eigh(z @ z.T)[1]
        scores = axes.T @ z
    rotated = np.zeros((len(scores), x.shape[1]), np.float32)
    rotated[:, :n] = scores
    # The kernel standardises its columns. This factor gives them back their common penalty.
    undo = 1 / np.maximum(moments(rotated, shares)[1], 1e-40)
    path = PathSolver(rotated, y, weights, undo, tol).path(
        lambdas, 0.0, np.arange(len(undo)), len(undo)
    )
    coef = np.tensordot(path.coef, axes[:, path.columns], (2, 1))
    coef = (np.tensordot(coef, z, (2, 1)) if wide else coef) * scale
    return path._replace(columns=columns, coef=coef, intercept=path.intercept - coef @ mean)


def plain_ridge(x: Singles, y: Floats, weights: Floats) -> Path:
    """Ridge without tuning, at columns / rows: the prior under which the logit has variance 1."""
    return ridge_path(
        x, y, weights, np.ones(len(x)), np.array([max(len(x), 1) / weights.sum()]), 1e-7
    )


def marker_weights(
    given: Mapping[str, float], names: tuple[str, ...], keep: Collection[str], max_size: int | None
) -> Floats:
    """Return each marker's penalty weight, and refuse more unpenalised ones than a panel holds."""
    weights = np.ones(len(names))
    for name, weight in given.items():
        if name not in names:
            raise InputError(f"--penalty-weights: '{name}' is no marker. {suggestion(name, names)}")
        weights[names.index(name)] = weight
    n_unpenalised = len({*keep, *(name for name, weight in given.items() if weight == 0)})
    if max_size is not None and n_unpenalised > max_size:
        raise InputError(
            f"--penalty-weights puts {n_unpenalised} markers into every panel, but --max-size is "
            f"{max_size}. Raise --max-size."
        )
    return weights
