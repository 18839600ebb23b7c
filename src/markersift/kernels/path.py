"""The elastic-net logistic path: warm starts, working sets, and the check of all other columns."""

import math
from typing import NamedTuple

import numpy as np

from markersift.arrays import Bools, Floats, Ints, Singles
from markersift.kernels.columns import moments
from markersift.kernels.jit import helper, kernel
from markersift.kernels.prox_newton import Problem, State, minimise
from markersift.kernels.simd import LANES, load, splat, total, vectors

_NO_ENTRY = 1e30  # a penalty that no gradient can overcome


class Path(NamedTuple):
    """The solutions at each penalty, for the columns as they were given."""

    lambdas: Floats
    columns: Ints  # those that are ever in the model
    coef: Floats  # (lambdas, equations, len(columns))
    intercept: Floats  # (lambdas, equations)
    scores: Floats  # (lambdas, equations, rows), rows of zero weight included
    converged: bool


class _Ceilings(NamedTuple):
    """An upper bound on every column's gradient, so that most need not be computed."""

    bound: Floats  # (equations, columns)
    residuals: Floats  # (equations, rows): where the bounds hold
    single: Singles  # (vectors, LANES): one equation's residuals in float32
    chosen: Bools  # (equations, columns): in the working set


class PathSolver:
    """Holds one weighted problem, first fitted with the unpenalised columns alone.

    ``x`` is (columns, padded rows) with its second axis a multiple of ``LANES``; ``y`` is
    (equations, rows). A ``factor`` of infinity keeps a column out.
    """

    def __init__(self, x: Singles, y: Floats, weights: Floats, factor: Floats, tol: float) -> None:
        n_equations, n_columns, n_vectors = len(y), len(x), x.shape[1] // LANES
        weights = weights / weights.sum()
        mean, variance = moments(x, weights)
        usable = (variance > 0) & np.isfinite(factor)
        scale = usable / np.sqrt(np.where(usable, variance, 1.0))
        blocks = x.reshape(n_columns, n_vectors, LANES)
        self._problem = Problem(blocks, x, y, weights, mean, scale, np.where(usable, factor, 1.0))
        self._tol = tol
        share = y @ weights
        most = n_equations * (n_columns + 1)  # memory is only touched as far as it is used
        self._state = State(
            np.zeros((n_equations, n_columns)),
            np.log(share / (1 - share) if n_equations == 1 else share),
            np.zeros(y.shape),
            np.zeros(y.shape),
            np.zeros(y.shape),
            np.zeros(most, np.int64),
            np.zeros(n_equations + 1, np.int64),
            np.zeros(most, np.int64),
            np.zeros((6, most)),
            vectors(most, n_vectors),
            vectors(n_equations, n_vectors),
            vectors(n_equations + 1, n_vectors),
            vectors(n_equations, n_vectors),
        )
        self._ceilings = _Ceilings(
            np.zeros((n_equations, n_columns)),
            np.zeros(y.shape),
            vectors(n_vectors),
            np.zeros((n_equations, n_columns), np.bool_),
        )
        self._walk(np.array([_NO_ENTRY]), 1.0, np.arange(n_columns), n_columns)

    def largest_gradient(self) -> float:
        """The least l1 penalty at which no penalised column enters. Ask before ``path``."""
        penalised = self._problem.factor > 0
        ratios = self._ceilings.bound[:, penalised] / self._problem.factor[penalised]
        return float(ratios.max(initial=0.0))

    def path(self, lambdas: Floats, l1_ratio: float, marker: Ints, max_size: int) -> Path:
        """Follow the falling ``lambdas`` until more than ``max_size`` markers are in the model.

        ``marker`` says, in rising order, which marker each column belongs to.
        """
        steps, where, values, intercept, scores, converged = self._walk(
            lambdas, l1_ratio, marker, max_size
        )
        step, equation, column = where.T
        columns, place = np.unique(column, return_inverse=True)
        coef = np.zeros((steps, len(self._problem.y), len(columns)))
        coef[step, equation, place] = values * self._problem.scale[column]
        intercept = intercept[:steps] - coef @ self._problem.mean[columns]
        return Path(lambdas[:steps], columns, coef, intercept, scores[:steps], converged)

    def _walk(
        self, lambdas: Floats, l1_ratio: float, marker: Ints, max_size: int
    ) -> tuple[int, Ints, Floats, Floats, Floats, bool]:
        return _walk(
            self._problem,
            self._state,
            self._ceilings,
            lambdas,
            l1_ratio,
            self._tol,
            marker,
            max_size,
        )


@helper
def _choose(problem: Problem, state: State, ceilings: _Ceilings, cut: float) -> None:
    """The working set: coefficients that are in the model, or whose gradient is above the cut."""
    coef, members, bound, chosen = state.coef, state.members, ceilings.bound, ceilings.chosen
    scale, factor = problem.scale, problem.factor
    count = 0
    for k in range(len(coef)):
        for j in range(len(scale)):
            wanted = (coef[k, j] != 0.0) | (bound[k, j] >= cut * factor[j])
            chosen[k, j] = wanted & (scale[j] > 0.0)
        members[count] = -1
        count += 1
        for j in range(len(scale)):
            if chosen[k, j]:
                members[count] = j
                count += 1
        state.bounds[k + 1] = count


@helper
def _all_in(problem: Problem, state: State, ceilings: _Ceilings, cut: float, l1: float) -> bool:
    """Whether every column outside the working set is rightly zero. Updates the ceilings.

    With residuals r = a * r0 + d, a standardised column's gradient is at most |a| times what it
    was at r0, plus the norm of d. It is computed only where that sum is above the cut.
    """
    x, weights, scale, factor = problem.x, problem.weights, problem.scale, problem.factor
    bound, before, single, chosen = ceilings
    n_equations, n = before.shape
    complete = True
    for k in range(n_equations):
        overall = cross = old_norm = new_norm = 0.0
        for i in range(n):
            overall += state.residuals[k, i]
        for i in range(n):
            if weights[i] > 0.0:
                residual = state.residuals[k, i] - weights[i] * overall
                cross += residual * before[k, i] / weights[i]
                old_norm += before[k, i] ** 2 / weights[i]
                new_norm += residual**2 / weights[i]
                before[k, i] = single[i // LANES, i % LANES] = residual
        kept = cross / old_norm if old_norm > 0.0 else 0.0
        drift = math.sqrt(max(new_norm - kept * cross, 0.0))
        for j in range(len(scale)):
            ceiling = abs(kept) * bound[k, j] + drift
            if ceiling >= cut * factor[j]:
                sums = splat(0.0)
                for v in range(len(single)):
                    sums = sums + load(x, (j, v)) * load(single, v)
                ceiling = abs(total(sums)) * scale[j]
                if ceiling > l1 * factor[j] and not chosen[k, j]:
                    complete = False
            bound[k, j] = ceiling
    return complete


@helper
def _extrapolate(state: State, previous: Floats, ratio: float) -> None:
    """Carry each coefficient on in a straight line, as far as zero, and remember where it was."""
    for k in range(len(state.intercept)):
        now = state.intercept[k]
        state.intercept[k] += ratio * (now - previous[k, -1])
        previous[k, -1] = now
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = state.members[entry]
            now = state.coef[k, j]
            guess = now + ratio * (now - previous[k, j])
            state.coef[k, j] = guess if guess * now > 0.0 else 0.0
            previous[k, j] = now


@kernel
def _walk(
    problem: Problem,
    state: State,
    ceilings: _Ceilings,
    lambdas: Floats,
    l1_ratio: float,
    tol: float,
    marker: Ints,
    max_size: int,
) -> tuple[int, Ints, Floats, Floats, Floats, bool]:
    n_equations, n = problem.y.shape
    intercepts = np.zeros((len(lambdas), n_equations))
    scores = np.zeros((len(lambdas), n_equations, n))
    previous = np.zeros((n_equations, len(marker) + 1))
    last_seen = np.zeros(len(marker), np.int64)
    where, values = np.zeros((0, 3), np.int64), np.zeros(0)
    stored = steps = 0
    converged = True
    cut = lambdas[0] * l1_ratio
    for step in range(len(lambdas)):
        penalty = lambdas[step]
        l1, tolerance = penalty * l1_ratio, tol * min(1.0, 100.0 * penalty)
        _choose(problem, state, ceilings, cut)
        ratio = 0.0
        if step > 1:
            ratio = math.log(penalty / lambdas[step - 1])
            ratio = min(1.0, ratio / math.log(lambdas[step - 1] / lambdas[step - 2]))
        _extrapolate(state, previous, ratio)
        # The sequential strong rule (Tibshirani et al. 2012) sets the cut for the next penalty.
        cut = l1_ratio * max(0.0, 2.0 * lambdas[min(step + 1, len(lambdas) - 1)] - penalty)
        if penalty == _NO_ENTRY:
            cut, tolerance = 0.0, min(tol, 1e-9)
        while True:
            worst = minimise(problem, state, l1, penalty - l1, tolerance)
            if _all_in(problem, state, ceilings, cut, l1):
                break
            _choose(problem, state, ceilings, cut)
        converged &= worst <= tolerance

        if stored + state.bounds[-1] > len(values):
            room = 4 * (stored + state.bounds[-1])
            more_where, more_values = np.zeros((room, 3), np.int64), np.zeros(room)
            for entry in range(stored):
                more_values[entry] = values[entry]
                for axis in range(3):
                    more_where[entry, axis] = where[entry, axis]
            where, values = more_where, more_values
        end, size = stored, 0
        for k in range(n_equations):
            intercepts[step, k] = state.intercept[k]
            for i in range(n):
                scores[step, k, i] = state.scores[k, i]
            for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
                j = state.members[entry]
                if state.coef[k, j] != 0.0:
                    where[end, 0], where[end, 1], where[end, 2] = step, k, j
                    values[end] = state.coef[k, j]
                    end += 1
                    size += last_seen[marker[j]] <= step
                    last_seen[marker[j]] = step + 1
        if size > max_size:
            break
        stored, steps = end, step + 1
    return steps, where[:stored], values[:stored], intercepts, scores, converged
