"""The elastic-net logistic path: warm starts, working sets, and the check of all other columns."""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints, Singles
from markersift.kernels.columns import moments
from markersift.kernels.jit import helper, kernel
from markersift.kernels.prox_newton import Problem, State, minimise
from markersift.kernels.simd import LANES, load, splat, total, vectors

_NO_ENTRY = 1e30  # a penalty that no gradient can overcome


class Ceilings(NamedTuple):
    """An upper bound on every column's gradient, so that most need not be computed."""

    bound: Floats  # (equations, columns)
    residuals: Floats  # (equations, rows): where the bounds hold
    single: Singles  # (vectors, LANES): one equation's residuals in float32
    chosen: Bools  # (equations, columns): in the working set


def workspace(x: Singles, y: Floats, factor: Floats) -> tuple[Problem, State, Ceilings]:
    """Memory for one problem, for ``restart`` to fill.

    ``x`` is (columns, padded rows), its second axis a multiple of ``LANES``, and ``y`` is
    (equations, rows). A ``factor`` of infinity keeps a column out.
    """
    (n_equations, n), n_columns, n_vectors = y.shape, len(x), x.shape[1] // LANES
    blocks = x.reshape(n_columns, n_vectors, LANES)
    mean, scale = np.zeros(n_columns), np.zeros(n_columns)
    most = n_equations * (n_columns + 1)  # memory is only touched as far as it is used
    state = State(
        coef=np.zeros((n_equations, n_columns)),
        intercept=np.zeros(n_equations),
        scores=np.zeros(y.shape),
        risks=np.zeros(y.shape),
        residuals=np.zeros(y.shape),
        members=np.zeros(most, np.int64),
        bounds=np.zeros(n_equations + 1, np.int64),
        order=np.zeros(most, np.int64),
        entries=np.zeros((6, most)),
        z=vectors(most, n_vectors),
        curvature=vectors(n_equations, n_vectors),
        change=vectors(n_equations + 1, n_vectors),
        shares=vectors(n_equations, n_vectors),
    )
    ceilings = Ceilings(
        np.zeros(state.coef.shape),
        np.zeros(y.shape),
        vectors(n_vectors),
        np.zeros(state.coef.shape, np.bool_),
    )
    return (
        Problem(blocks, x, y, np.zeros(n), mean, scale, np.minimum(factor, _NO_ENTRY)),
        state,
        ceilings,
    )


@kernel
def restart(problem: Problem, state: State, ceilings: Ceilings, weights: Floats) -> None:
    """Take new row weights, fit the unpenalised columns alone, and compute every gradient."""
    n_equations, n = problem.y.shape
    overall = 0.0
    for i in range(n):
        overall += weights[i]
    for i in range(n):
        problem.weights[i] = weights[i] / overall
        ceilings.single[i // LANES, i % LANES] = 0.0
    mean, variance = moments(problem.flat, problem.weights)
    for j in range(len(mean)):
        usable = variance[j] > 0.0 and problem.factor[j] < _NO_ENTRY
        problem.mean[j], problem.scale[j] = mean[j], 1.0 / math.sqrt(variance[j]) if usable else 0.0
    for k in range(n_equations):
        share = 0.0
        for i in range(n):
            share += problem.weights[i] * problem.y[k, i]
            ceilings.residuals[k, i] = 0.0
        state.intercept[k] = math.log(share / (1.0 - share) if n_equations == 1 else share)
        for j in range(len(mean)):
            state.coef[k, j] = ceilings.bound[k, j] = 0.0
    _choose(problem, state, ceilings, _NO_ENTRY)
    minimise(problem, state, _NO_ENTRY, 0.0, 1e-9)
    all_in(problem, state, ceilings, 0.0, _NO_ENTRY)


@helper
def _choose(problem: Problem, state: State, ceilings: Ceilings, cut: float) -> None:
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
def all_in(problem: Problem, state: State, ceilings: Ceilings, cut: float, l1: float) -> bool:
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
def walk(
    problem: Problem,
    state: State,
    ceilings: Ceilings,
    lambdas: Floats,
    l1_ratio: float,
    tol: float,
    marker: Ints,
    max_size: int,
) -> tuple[int, Ints, Floats, Floats, Floats, bool]:
    """Follow the falling ``lambdas`` until more than ``max_size`` markers are in the model.

    Returns the steps taken, the (step, equation, column) and value of each standardised
    coefficient that is not zero, each step's intercepts and scores, and whether all converged.
    """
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
        while True:
            worst = minimise(problem, state, l1, penalty - l1, tolerance)
            if all_in(problem, state, ceilings, cut, l1):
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


@kernel
def rerun(
    problem: Problem,
    state: State,
    ceilings: Ceilings,
    weights: Floats,
    test_weights: Floats,
    lambdas: Floats,
    tol: float,
) -> tuple[Floats, Floats]:
    """One lasso path for each row of ``weights`` (runs, rows).

    Returns the log-loss summed under ``test_weights`` (runs, lambdas), and each column's
    absolute coefficients at the last penalty (runs, columns).
    """
    y, n_columns = problem.y, len(problem.scale)
    losses, last = np.zeros((len(weights), len(lambdas))), np.zeros((len(weights), n_columns))
    one_marker = np.zeros(n_columns, np.int64)
    for run in range(len(weights)):
        restart(problem, state, ceilings, weights[run])
        scores = walk(problem, state, ceilings, lambdas, 1.0, tol, one_marker, n_columns)[4]
        for k in range(len(y)):
            for j in range(n_columns):
                last[run, j] += abs(state.coef[k, j])
        for i in range(y.shape[1]):
            for step in range(len(lambdas) if test_weights[run, i] > 0.0 else 0):
                own = 0.0
                for k in range(len(y)):
                    own += y[k, i] * scores[step, k, i]
                odds = math.exp(-own) if len(y) == 1 else 0.0
                for k in range(len(y)):
                    odds += math.exp(scores[step, k, i] - own)
                losses[run, step] += test_weights[run, i] * math.log(min(odds, 1e5))
    return losses, last
