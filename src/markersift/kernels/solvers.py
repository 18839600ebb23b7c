"""The Python side of the path kernels: they own the working memory, and gather the solutions."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels import group_newton
from markersift.kernels.group_newton import Groups
from markersift.kernels.path import rerun, restart, walk, workspace

FREE = 1e-20
_MOST_REWEIGHTINGS = 2000
_SATURATED = 1e-3  # a mean absolute residual at which the classes are simply separated


class Path(NamedTuple):
    """The solutions at each penalty, for the columns as they were given."""

    lambdas: Floats
    columns: Ints  # those that are ever in the model
    coef: Floats  # (lambdas, equations, len(columns))
    intercept: Floats  # (lambdas, equations)
    scores: Floats  # (lambdas, equations, rows), rows of zero weight included
    converged: bool


def targets(y: Ints, n_classes: int) -> Floats:
    """(equations, rows): one equation for two classes, else one for each."""
    return np.ascontiguousarray(np.eye(n_classes)[1 if n_classes == 2 else 0 :, y])


class _Solver:
    def __init__(self, x: Singles, y: Floats, weights: Floats, factor: Floats, tol: float) -> None:
        self._memory = workspace(x, y, factor)
        self._problem, self._state, self._ceilings = self._memory
        self._tol = tol
        restart(*self._memory, weights)

    def _path(
        self,
        lambdas: Floats,
        where: Ints,
        values: Floats,
        intercept: Floats,
        scores: Floats,
        converged: bool,
    ) -> Path:
        step, equation, column = where.T
        seen = np.bincount(column) > 0
        columns, place = np.flatnonzero(seen), (np.cumsum(seen) - 1)[column]
        coef = np.zeros((len(lambdas), len(self._problem.y), len(columns)))
        coef[step, equation, place] = values * self._problem.scale[column]
        intercept = intercept - coef @ self._problem.mean[columns]
        return Path(lambdas, columns, coef, intercept, scores, converged)

    def _gather(self, lambdas: Floats, solved: Iterator[bool], marker: Ints, max_size: int) -> Path:
        """Record the state after each solution, until more than ``max_size`` markers are in it."""
        state, steps, converged = self._state, 0, True
        where, values = [np.zeros((0, 3), np.int64)], [np.zeros(0)]
        intercept = np.zeros((len(lambdas), len(state.coef)))
        scores = np.zeros((len(lambdas), *state.scores.shape))
        for done in solved:
            equation, column = np.nonzero(state.coef)
            if len(column) > max_size and len(np.unique(marker[column])) > max_size:
                break
            where.append(np.column_stack([np.full(len(column), steps), equation, column]))
            values.append(state.coef[equation, column])
            intercept[steps], scores[steps] = state.intercept, state.scores
            steps, converged = steps + 1, converged and done
        return self._path(
            lambdas[:steps],
            np.vstack(where),
            np.hstack(values),
            intercept[:steps],
            scores[:steps],
            converged,
        )


class PathSolver(_Solver):
    """The elastic net and what can be built from it. See ``workspace`` for the arguments."""

    def reweight(self, weights: Floats) -> None:
        """Start again, with these row weights."""
        restart(*self._memory, weights)

    def lambda_max(self) -> float:
        """The least l1 penalty at which no penalised column enters. Ask before any path."""
        penalised = self._problem.factor > 0
        ratios = self._ceilings.bound[:, penalised] / self._problem.factor[penalised]
        return float(ratios.max(initial=0.0))

    def path(self, lambdas: Floats, l1_ratio: float, marker: Ints, max_size: int) -> Path:
        """``marker`` says which marker each column belongs to."""
        steps, where, values, intercept, scores, converged = walk(
            *self._memory, lambdas, l1_ratio, self._tol, marker, max_size
        )
        return self._path(
            lambdas[:steps], where, values, intercept[:steps], scores[:steps], converged
        )

    def concave_path(
        self, lambdas: Floats, slope: Callable[[Floats], Floats], marker: Ints, max_size: int
    ) -> Path:
        """From each lasso solution, reweight until stationary (Zou and Li 2008).

        ``slope(t)`` is the penalty's derivative over lambda, at a coefficient of t lambdas. The
        path ends where the classes are separated, since these penalties then have no minimum.
        """
        problem, state = self._problem, self._state
        lasso, factor = self.path(lambdas, 1.0, marker, len(marker)), problem.factor.copy()

        def solved() -> Iterator[bool]:
            for step, penalty in enumerate(lambdas):
                state.coef[:] = 0.0
                state.coef[:, lasso.columns] = lasso.coef[step] / problem.scale[lasso.columns]
                state.intercept[:] = (
                    lasso.intercept[step] + lasso.coef[step] @ problem.mean[lasso.columns]
                )
                problem.factor[:], settled = factor, False
                for again in range(_MOST_REWEIGHTINGS):
                    sizes, new = abs(state.coef).sum(axis=0), factor.copy()
                    bent = np.flatnonzero(sizes * factor)
                    new[bent] *= slope(sizes[bent] / (penalty * factor[bent]))
                    change = penalty * abs(new - problem.factor).max(initial=0.0)
                    if settled := bool(again and change <= self._tol * min(1.0, 100 * penalty)):
                        break
                    problem.factor[:] = new
                    walk(
                        *self._memory, lambdas[step : step + 1], 1.0, self._tol, marker, len(marker)
                    )
                    if step and abs(state.residuals).sum() < _SATURATED:
                        return
                yield settled

        return self._gather(lambdas, solved(), marker, max_size)

    def rerun(
        self, weights: Floats, test_weights: Floats, lambdas: Floats
    ) -> tuple[Floats, Floats]:
        """The lasso under many row weights: see the kernel of this name."""
        return rerun(*self._memory, weights, test_weights, lambdas, self._tol)


class GroupSolver(_Solver):
    """The latent overlapping group lasso."""

    def __init__(self, x: Singles, y: Floats, groups: Groups, tol: float) -> None:
        """A group whose tau is ``FREE`` is unpenalised. Such groups share no column."""
        self._free, factor = groups.tau <= FREE, np.ones(len(x))
        entries = np.repeat(self._free, np.diff(groups.starts))
        factor[groups.columns[entries]] = 0.0
        super().__init__(x, y, np.ones(y.shape[1]), factor, tol)
        self._groups, self.latent = groups, group_newton.new_latent(self._problem, groups)
        self.latent.parts[:, entries] = self._state.coef[:, groups.columns[entries]]
        self.latent.chosen[:, self._free], self.latent.lengths[:, self._free] = True, 1.0
        self.lambda_max = group_newton.measure_pulls(groups, self.latent, self._ceilings.bound)

    def path(self, lambdas: Floats, marker: Ints, max_size: int) -> Path:
        strides = -np.diff(np.log(lambdas))
        ratios = np.append([0.0, 0.0], np.minimum(1.0, strides[1:] / strides[:-1]))
        least = self._groups.tau[~self._free].min(initial=np.inf)
        solved = (
            group_newton.solve(
                *self._memory,
                self._groups,
                self.latent,
                penalty,
                ratio,
                self._tol * min(1.0, 100 * penalty * least),
            )
            for penalty, ratio in zip(lambdas, ratios, strict=False)
        )
        return self._gather(lambdas, solved, marker, max_size)
