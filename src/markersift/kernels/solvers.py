"""The Python side of the path kernels: solvers own the working memory and gather the solutions."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.core.likelihood import Likelihood
from markersift.kernels import group_newton
from markersift.kernels.active_set import empty_active_set
from markersift.kernels.group_newton import Groups
from markersift.kernels.losses import held_out_losses
from markersift.kernels.path import Solutions, new_solutions, solve_path, workspace
from markersift.kernels.problem import GAUSSIAN

FREE = 1e-20  # the tau of a group that is not penalised
_MAX_REWEIGHTINGS = 2000
_SATURATED = 1e-3  # a mean absolute residual at which the classes are simply separated
_ORDERED = 15.0  # an interquartile range of log hazards at which the times are simply put in order


class Path(NamedTuple):
    """The solutions at each penalty, for the columns as they were given."""

    lambdas: Floats
    columns: Ints  # those that are ever in the model
    coef: Floats  # (lambdas, equations, len(columns))
    intercept: Floats  # (lambdas, equations)
    scores: Floats  # (lambdas, equations, rows), rows of zero weight included
    converged: bool


def origin_and_unit(likelihood: Likelihood, weights: Floats) -> tuple[float, float]:
    """Return a Gaussian response's weighted mean and standard deviation, and otherwise 0 and 1."""
    if likelihood.family != "gaussian":
        return 0.0, 1.0
    y = likelihood.y[0]
    shares = weights / weights.sum()
    mean = float(y @ shares)
    sd = float((y - mean) ** 2 @ shares) ** 0.5
    return mean, sd if sd > 1e-14 * abs(mean) else max(abs(mean), 1.0)


class _Solver:
    """What the solvers share.

    As in glmnet, the kernels see a Gaussian response standardised, and its penalties divided by
    its standard deviation, ``unit``. Callers give and get everything in the response's own unit.
    """

    def __init__(
        self, x: Singles, likelihood: Likelihood, weights: Floats, factor: Floats, tol: float
    ) -> None:
        self._likelihood = likelihood
        self._memory = workspace(x, likelihood, factor)
        self._problem, self._state, self._screening = self._memory
        self._tol = float(tol)
        self._one_marker = np.zeros(len(x), np.int64)  # for a path that is not to end early
        self._restart(weights)

    def _restart(self, weights: Floats) -> None:
        self._origin, self.unit = origin_and_unit(self._likelihood, weights)
        self._problem.y[:, : len(weights)] = (self._likelihood.y - self._origin) / self.unit
        self._solve(np.zeros(0), weights=weights)

    def _solve(
        self,
        lambdas: Floats,
        l1_ratio: float = 1.0,
        marker: Ints | None = None,
        max_size: int = 1,
        weights: Floats | None = None,
    ) -> tuple[Solutions, bool]:
        """Run ``solve_path``, and return its solutions and whether they converged.

        With ``weights`` it starts again. Without ``marker``, all columns count as one marker.
        """
        problem = self._problem
        if weights is not None:
            problem.weights[: len(weights)] = weights / weights.sum()
            self._active = empty_active_set(problem) if problem.family == GAUSSIAN else None
        marker = self._one_marker if marker is None else marker
        found = new_solutions(problem, len(lambdas), marker.max(initial=0) + 1)
        restart = weights is not None
        n_steps, n_slots, converged = solve_path(
            *self._memory,
            self._active,
            found,
            restart,
            lambdas,
            float(l1_ratio),
            self._tol,
            marker,
            int(max_size),
        )
        filled = found._replace(
            columns=found.columns[:n_slots],
            coef=found.coef[:n_slots, :n_steps],
            intercept=found.intercept[:n_steps],
            scores=found.scores[:n_steps],
        )
        return filled, converged

    def _unstandardised_path(self, standardised: Path) -> Path:
        """Return a path in the units of the columns and of the response."""
        columns = standardised.columns
        coef = standardised.coef * (self._problem.scale[columns] * self.unit)
        intercept = self._origin + self.unit * standardised.intercept
        scores = standardised.scores
        if self._likelihood.family == "gaussian":
            scores = self._origin + self.unit * scores
        return standardised._replace(
            coef=coef,
            intercept=intercept - coef @ self._problem.mean[columns],
            scores=scores,
        )

    def _gather(self, lambdas: Floats, solved: Iterator[bool], marker: Ints, max_size: int) -> Path:
        """Record the state after each solution, until more than ``max_size`` markers are in it.

        ``solved`` solves at each penalty in turn, and yields whether it converged.
        """
        state = self._state
        n_rows = self._problem.n_rows
        converged = True
        steps: list[tuple[Ints, Floats]] = []
        seen = np.zeros(len(marker), bool)
        intercept = np.zeros((len(lambdas), len(state.coef)))
        scores = np.zeros((*intercept.shape, n_rows))
        for step_converged in solved:
            used = np.flatnonzero(state.coef.any(axis=0))
            if len(used) > max_size and len(np.unique(marker[used])) > max_size:
                break
            intercept[len(steps)] = state.intercept
            scores[len(steps)] = state.scores[:, :n_rows]
            steps.append((used, state.coef[:, used]))
            seen[used] = True
            converged = converged and step_converged
        n_steps = len(steps)
        index_in_path = np.cumsum(seen) - 1
        coef = np.zeros((n_steps, len(state.coef), seen.sum()))
        for own, (used, values) in zip(coef, steps, strict=True):
            own[:, index_in_path[used]] = values
        columns = np.flatnonzero(seen)
        return self._unstandardised_path(
            Path(lambdas[:n_steps], columns, coef, intercept[:n_steps], scores[:n_steps], converged)
        )


class PathSolver(_Solver):
    """A solver for elastic-net regression, and for concave penalties by reweighting it.

    ``prox_newton`` gives the objective, and ``workspace`` describes ``x`` and ``factor``.
    ``weights`` are the row weights, and ``tol`` is the KKT violation that is accepted.
    """

    def reweight(self, weights: Floats) -> None:
        """Start again, with these row weights."""
        self._restart(weights)

    def lambda_max(self) -> float:
        """Return the least l1 penalty at which no penalised column enters.

        It must be called before any path, which overwrites the gradients that it reads.
        """
        penalised = self._problem.factor > 0
        ratios = self._screening.bound[:, penalised] / self._problem.factor[penalised]
        return self.unit * float(ratios.max(initial=0.0))

    def first_lambda(self) -> float:
        """Return ``lambda_max``, or if that is zero a small penalty at which a grid can start."""
        return max(self.lambda_max(), 1e-6 * self.unit)

    def path(self, lambdas: Floats, l1_ratio: float, marker: Ints, max_size: int) -> Path:
        """Return the elastic-net path, for as long as it holds at most ``max_size`` markers.

        ``lambdas`` must fall. ``marker`` says which marker each column belongs to.
        """
        found, converged = self._solve(lambdas / self.unit, l1_ratio, marker, max_size)
        order = np.argsort(found.columns)
        return self._unstandardised_path(
            Path(
                lambdas=lambdas[: len(found.scores)],
                columns=found.columns[order],
                coef=np.ascontiguousarray(found.coef[order].transpose(1, 2, 0)),
                intercept=found.intercept,
                scores=found.scores,
                converged=converged,
            )
        )

    def concave_path(
        self, lambdas: Floats, slope: Callable[[Floats], Floats], marker: Ints, max_size: int
    ) -> Path:
        """Return the path of a concave penalty, by local linear approximation (Zou and Li 2008).

        From each lasso solution, the lasso is reweighted until it is stationary. ``slope(t)`` is
        the penalty's derivative divided by lambda, at a coefficient of t * lambda. The path ends
        where classes or times are separated, since these penalties then have no minimum.
        """
        problem = self._problem
        state = self._state
        lasso = self.path(lambdas, 1.0, marker, len(marker))
        lasso_factor = problem.factor.copy()
        penalties = lasso.lambdas / self.unit

        def solved() -> Iterator[bool]:
            for step, penalty in enumerate(penalties):
                coef = lasso.coef[step] / self.unit
                intercept = (lasso.intercept[step] - self._origin) / self.unit
                state.coef[:] = 0.0
                state.coef[:, lasso.columns] = coef / problem.scale[lasso.columns]
                state.intercept[:] = intercept + coef @ problem.mean[lasso.columns]
                problem.factor[:] = lasso_factor
                tolerance = self._tol * min(1.0, 100 * penalty)
                stationary = False
                for iteration in range(_MAX_REWEIGHTINGS):
                    magnitudes = abs(state.coef).sum(axis=0)
                    active = np.flatnonzero(magnitudes * lasso_factor)
                    factor = lasso_factor.copy()
                    factor[active] *= slope(magnitudes[active] / (penalty * lasso_factor[active]))
                    change = penalty * abs(factor - problem.factor).max(initial=0.0)
                    if iteration > 0 and change <= tolerance:
                        stationary = True
                        break
                    problem.factor[:] = factor
                    _, converged = self._solve(penalties[step : step + 1])
                    if step > 0 and self._is_separated(converged=converged):
                        return
                yield stationary

        return self._gather(lambdas, solved(), marker, max_size)

    def _is_separated(self, *, converged: bool) -> bool:
        """Return whether the fit is perfect, and its coefficients on their way to infinity."""
        if self._likelihood.family == "cox":
            scores = self._state.scores[0, self._problem.weights > 0]
            return not converged or bool(np.ptp(np.quantile(scores, [0.25, 0.75])) > _ORDERED)
        saturated = abs(self._state.residuals).sum() < _SATURATED
        return self._likelihood.family == "binomial" and bool(saturated)

    def resampled_paths(
        self, weights: Floats, test_weights: Floats, lambdas: Floats
    ) -> tuple[Floats, Floats]:
        """Fit a lasso path under each row of ``weights``, and score it under ``test_weights``.

        Both are (runs, rows). Returns the weighted sum of the test losses (runs, lambdas), and each
        column's absolute coefficients at the last penalty, summed over equations (runs, columns).
        A probability counts as at least 1e-5, and Cox's risk sets hold the test rows alone.
        """
        problem = self._problem
        penalties = lambdas / self.unit
        losses = np.zeros((len(weights), len(lambdas)))
        magnitudes = np.zeros((len(weights), len(problem.x)))
        for run, own_weights in enumerate(weights):
            found, _ = self._solve(penalties, weights=own_weights)
            magnitudes[run] = abs(self._state.coef).sum(axis=0)
            problem.weights[: problem.n_rows] = test_weights[run]
            held_out_losses(problem, self._state, found.scores, losses[run])
        return losses * self.unit**2, magnitudes * self.unit


class GroupSolver(_Solver):
    """A solver for the latent overlapping group lasso, whose objective ``group_newton`` gives.

    A group whose tau is ``FREE`` is unpenalised. Such groups share no column. ``lambda_max`` is
    the least penalty at which no penalised group enters.
    """

    def __init__(self, x: Singles, likelihood: Likelihood, groups: Groups, tol: float) -> None:
        self._groups = groups
        self._free = groups.tau <= FREE
        in_free_group = np.repeat(self._free, np.diff(groups.starts))
        free_columns = groups.columns[in_free_group]
        factor = np.ones(len(x))
        factor[free_columns] = 0.0
        super().__init__(x, likelihood, np.ones(likelihood.y.shape[1]), factor, tol)
        self.latent = group_newton.new_latent(self._problem, groups)
        self.latent.parts[:, in_free_group] = self._state.coef[:, free_columns]
        self.latent.in_working_set[:, self._free] = True
        self.latent.norms[:, self._free] = 1.0
        self.lambda_max = self.unit * group_newton.update_gradient_norms(
            groups, self.latent, self._screening.bound
        )

    def path(self, lambdas: Floats, marker: Ints, max_size: int) -> Path:
        """Return the group-lasso path, for as long as it holds at most ``max_size`` markers.

        ``lambdas`` must fall. ``marker`` says which marker each column belongs to.
        """
        log_steps = -np.diff(np.log(lambdas))
        ratios = np.append([0.0, 0.0], np.minimum(1.0, log_steps[1:] / log_steps[:-1]))
        least_tau = self._groups.tau[~self._free].min(initial=np.inf)

        def solved() -> Iterator[bool]:
            for penalty, ratio in zip(lambdas / self.unit, ratios, strict=False):
                tolerance = self._tol * min(1.0, 100 * penalty * least_tau)
                yield group_newton.solve(
                    *self._memory, self._groups, self.latent, penalty, ratio, tolerance
                )

        return self._gather(lambdas, solved(), marker, max_size)
