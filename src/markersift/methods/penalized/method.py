"""Penalised regression paths on one kernel, on glmnet's scale (Friedman et al. 2010)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Floats, Singles
from markersift.core.likelihood import Likelihood
from markersift.kernels.columns import moments
from markersift.kernels.solvers import Path, PathSolver, origin_and_unit
from markersift.methods.base import Training
from markersift.methods.common.paths import PathProposal, default_path
from markersift.methods.common.screen import screen_of, strongest
from markersift.methods.effort import Effort, Workload
from markersift.methods.penalized.ridge import ridge_path, untuned_ridge
from markersift.methods.spec import Method, Traits

# Each concave penalty's derivative divided by lambda, at a coefficient of t * lambda.
_CONCAVE_SLOPES: dict[str, Callable[[Floats], Floats]] = {
    "scad": lambda t: np.clip((3.7 - t) / 2.7, 0, 1),
    "mcp": lambda t: np.maximum(1 - t / 3, 0),
}


@dataclass(frozen=True)
class Penalized(Method):
    """Logistic, Cox or linear regression along a decreasing grid of penalties.

    The elastic net, which includes the lasso and ridge, minimises the mean loss plus
    lambda * sum(factor * (l1_ratio * |coef| + (1 - l1_ratio) / 2 * coef**2)), on standardised
    columns. For a continuous outcome, the squares are divided by its standard deviation.

    Attributes
    ----------
    penalty : one of ``PENALTIES``.
    l1_ratio : the elastic net's share of the lasso penalty, which glmnet calls alpha.
    weights : each marker's penalty weight. With 0 it is unpenalised, and infinity keeps it out.
    max_size : the path ends before it has more markers. Ridge is fitted to so many of the
        strongest.
    n_lambdas : the number of penalties in the default grid.
    lambda_min_ratio : the grid's last penalty over its first.
    tol : the violation of the KKT conditions that is accepted.
    max_rows : see ``Traits``.
    """

    penalty: str = "lasso"
    l1_ratio: float = 0.5
    weights: Floats | None = None
    max_size: int | None = None
    n_lambdas: int = 100
    lambda_min_ratio: float | None = None
    tol: float = 1e-5
    max_rows: int | None = None

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(reference=self.penalty == "ridge", max_rows=self.max_rows)

    def effort(self, work: Workload) -> Effort:
        """Return the time of one path. A concave penalty takes several, and ridge a rotation."""
        if self.penalty in _CONCAVE_SLOPES:
            slowness = max(1.0, work.logistic_rows / work.n_rows / work.n_scores)
            return Effort(slowness * (4e-3 + 5e-9 * work.n_cells) + 3 * work.regressions())
        if self.penalty != "ridge":
            return Effort(super().effort(work).seconds)  # short equations need no time to describe
        n_components = min(work.n_rows, work.n_columns)
        rotation = work.n_cells * (1e-8 * work.n_scores + 8e-11 * n_components)
        path = 1e-9 * self.n_lambdas * work.logistic_rows * n_components
        return Effort(7e-4 * work.n_scores + rotation + path)

    def propose(self, training: Training) -> PathProposal:
        """Return the fit at each penalty of the default grid."""
        path = default_path(lambda lambdas: self.path(training, lambdas), self.n_lambdas)
        return PathProposal(training, path, self.n_lambdas)

    def path(
        self, training: Training, lambdas: Floats | None = None, row_weights: Floats | None = None
    ) -> Path:
        """Return the path at ``lambdas``, or on the default grid, as far as ``max_size`` allows."""
        x = training.design.x
        marker = training.design.marker
        likelihood = training.outcome.likelihood()
        if row_weights is None:
            row_weights = np.ones(training.n_rows)
        wide = len(x) > training.n_rows
        factor = self._penalty_factor(training, likelihood, row_weights)
        solver = PathSolver(x, likelihood, row_weights, factor, self.tol)
        if lambdas is None:
            lambdas = self._default_lambdas(solver.first_lambda(), wide=wide)

        max_size = self.max_size or len(marker)
        if self.penalty in _CONCAVE_SLOPES:
            return solver.concave_path(lambdas, _CONCAVE_SLOPES[self.penalty], marker, max_size)
        if self.penalty == "ridge" and (factor.all() or wide):
            # The rotation cannot leave a column unpenalised, so such a one gets a tiny penalty.
            factor = np.maximum(factor, 1e-6)
            return ridge_path(
                x, likelihood, weights=row_weights, factor=factor, lambdas=lambdas, tol=self.tol
            )
        return solver.path(lambdas, self._l1_ratio, marker, max_size)

    @property
    def _l1_ratio(self) -> float:
        return {"elastic-net": self.l1_ratio, "ridge": 0.0}.get(self.penalty, 1.0)

    def _default_lambdas(self, lasso_lambda_max: float, *, wide: bool) -> Floats:
        """Return glmnet's geometric grid. A ``wide`` design has more columns than rows."""
        if self.lambda_min_ratio:
            min_ratio = self.lambda_min_ratio
        elif self.penalty == "ridge":
            # glmnet's usual ridge path ends while the penalty is still too strong for most data.
            min_ratio = 1e-5
        else:
            min_ratio = 0.01 if wide else 1e-4
        lambda_max = lasso_lambda_max / max(self._l1_ratio, 1e-3)
        return lambda_max * np.geomspace(1, min_ratio, self.n_lambdas)

    def _penalty_factor(
        self, training: Training, likelihood: Likelihood, row_weights: Floats
    ) -> Floats:
        """Return what multiplies each column's penalty: 0 for a covariate, infinity to exclude."""
        design = training.design
        weights = np.ones(training.n_markers) if self.weights is None else self.weights.copy()
        weights[training.constraints.covariates] = 0.0
        if self.penalty == "ridge" and self.max_size:
            strength = screen_of(design, training.outcome, row_weights > 0).overall()
            weights = _exclude_weakest(weights, strength, self.max_size)
        factor = weights[design.marker]
        if self.penalty == "adaptive-lasso":
            factor = _adaptive_factor(factor, design.x, likelihood, row_weights)
        # As in glmnet, the factors are scaled to average 1, with an excluded column counted as 1.
        total = np.where(np.isinf(factor), 1.0, factor).sum()
        return factor * (len(factor) / total if total else 1.0)


def _exclude_weakest(weights: Floats, strength: Floats, max_size: int) -> Floats:
    """Return the weights with all but ``max_size`` markers excluded. Unpenalised ones stay."""
    priority = np.where(weights == 0, np.inf, strength)
    priority = np.where(np.isinf(weights), -1, priority)
    included = strongest(priority, max_size)
    limited = np.full(len(weights), np.inf)
    limited[included] = weights[included]
    return limited


def _adaptive_factor(
    factor: Floats, x: Singles, likelihood: Likelihood, row_weights: Floats
) -> Floats:
    """Return the factors divided by the absolute standardised coefficients of a ridge fit.

    A penalised column whose ridge coefficient is zero is excluded.
    """
    ridge = untuned_ridge(x, likelihood, row_weights)
    sd = np.sqrt(moments(x, row_weights / row_weights.sum())[1])
    magnitudes = np.zeros(len(factor))
    magnitudes[ridge.columns] = np.linalg.norm(ridge.coef[0], axis=0) * sd[ridge.columns]
    magnitudes /= origin_and_unit(likelihood, row_weights)[1]
    included = (magnitudes > 1e-10) | (factor == 0)
    return np.where(included, factor / np.maximum(magnitudes, 1e-10), np.inf)
