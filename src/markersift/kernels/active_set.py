"""The Gaussian lasso by an active-set method (Osborne, Presnell and Turlach 2000).

Coordinate descent is slow where a path has almost as many columns as rows. The Hessian of least
squares never changes, so its inverse can follow the active columns along a whole path.
The result is a warm start for ``prox_newton``, which checks it in float64 and has usually nothing
to add. So this method may give up, as it does at linearly dependent columns.
"""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints, Singles
from markersift.kernels.jit import helper
from markersift.kernels.problem import Problem, State
from markersift.kernels.quadratic import dot
from markersift.kernels.reference import by_reference
from markersift.kernels.simd import LANES, load, splat_double, store, vectors

_MOST_ROWS = 500  # with more, coordinate descent is as quick
_MOST_CHANGES = 2 * _MOST_ROWS  # of the active set, at one penalty
_LEAST_PIVOT = 1e-5  # the share of a column's variance that the active ones must leave

# The rows of ActiveSet.values. For each active column they hold its coefficient's sign, its
# gradient less that of the penalty, its step, and its correlation with a column that enters.
_SIGN, _EXCESS, _STEP, _CORRELATION = range(4)
_RESIDUALS, _COLUMN = range(2)  # the rows of ActiveSet.rows


@by_reference
class ActiveSet(NamedTuple):
    """The active columns, with the inverse of their weighted correlation matrix."""

    size: Ints  # (1,)
    columns: Ints
    is_active: Bools  # (all columns,)
    inverse: Floats  # (capacity, padded capacity), zero beyond the size
    values: Floats  # (4, padded capacity)
    rows: Singles  # (2, vectors, LANES): the weighted residuals, and a weighted column


def empty_active_set(problem: Problem) -> ActiveSet:
    """Return the active set without columns. With too many rows, it has no room for any."""
    n_columns, n_vectors, _ = problem.x.shape
    capacity = min(problem.n_rows, n_columns) if problem.n_rows <= _MOST_ROWS else 0
    width = -(-capacity // LANES)  # rounded up
    memory = vectors(capacity + 4, width, dtype=np.float64).reshape(capacity + 4, width * LANES)
    return ActiveSet(
        size=np.zeros(1, np.int64),
        columns=np.zeros(capacity, np.int64),
        is_active=np.zeros(n_columns, np.bool_),
        inverse=memory[:capacity],
        values=memory[capacity:],
        rows=vectors(2, n_vectors),
    )


@helper
def _solve(active: ActiveSet, right_side: int) -> None:
    """Set the steps to the inverse times a row of ``values``."""
    values = active.values
    for v in range(values.shape[1] // LANES):
        store(values, (_STEP, v), splat_double(0.0))
    n_vectors = (active.size[0] + LANES - 1) // LANES
    for a in range(active.size[0]):
        weight = values[right_side, a]
        if weight != 0.0:
            for v in range(n_vectors):
                product = load(active.inverse, (a, v)) * weight
                store(values, (_STEP, v), load(values, (_STEP, v)) + product)


@helper
def _update_inverse(active: ActiveSet, pivot: float) -> None:
    """Add the outer product of the steps, divided by ``pivot``, to the inverse."""
    n_vectors = (active.size[0] + LANES - 1) // LANES
    for a in range(active.size[0]):
        weight = active.values[_STEP, a] / pivot
        for v in range(n_vectors):
            product = load(active.values, (_STEP, v)) * weight
            store(active.inverse, (a, v), load(active.inverse, (a, v)) + product)


@helper
def _add(problem: Problem, active: ActiveSet, j: int) -> bool:
    """Make column j the last active one, and return whether that was possible."""
    x = problem.x
    values = active.values
    size = active.size[0]
    if size == len(active.columns):
        return False
    for v in range(x.shape[1]):
        centred = load(x, (j, v)) - problem.mean[j]
        store(active.rows, (_COLUMN, v), centred * load(problem.weights, v))
    for a in range(size):
        other = np.uint64(active.columns[a])
        scale = problem.scale[other] * problem.scale[j]
        values[_CORRELATION, a] = dot(x, other, active.rows, _COLUMN) * scale
    _solve(active, _CORRELATION)
    pivot = 1.0
    for a in range(size):
        pivot -= values[_CORRELATION, a] * values[_STEP, a]
    if not pivot > _LEAST_PIVOT:
        return False
    active.columns[size] = j
    active.is_active[j] = True
    active.size[0] = size + 1
    values[_STEP, size] = -1.0
    _update_inverse(active, pivot)
    return True


@helper
def _remove(active: ActiveSet, position: int) -> None:
    """Take a column out, and give its position to the last one."""
    inverse = active.inverse
    values = active.values
    last = active.size[0] - 1
    for v in range(values.shape[1] // LANES):
        store(values, (_STEP, v), load(inverse, (position, v)))
    _update_inverse(active, -inverse[position, position])
    for a in range(last + 1):
        inverse[a, position] = inverse[a, last]
        inverse[a, last] = 0.0
    for v in range(values.shape[1] // LANES):
        store(inverse, (position, v), load(inverse, (last, v)))
        store(inverse, (last, v), splat_double(0.0))
    active.is_active[active.columns[position]] = False
    active.columns[position] = active.columns[last]
    values[_SIGN, position] = values[_SIGN, last]
    values[_EXCESS, position] = values[_EXCESS, last]
    active.size[0] = last


@helper
def _update_residuals(problem: Problem, state: State, active: ActiveSet) -> None:
    """Compute the weighted residuals of the active columns' fit."""
    x = problem.x
    rows = active.rows
    for v in range(x.shape[1]):
        store(rows, (_RESIDUALS, v), load(problem.y, (0, v)))
    intercept = state.intercept[0]
    for a in range(active.size[0]):
        j = np.uint64(active.columns[a])
        slope = state.coef[0, j] * problem.scale[j]
        intercept -= slope * problem.mean[j]
        for v in range(x.shape[1]):
            store(rows, (_RESIDUALS, v), load(rows, (_RESIDUALS, v)) - load(x, (j, v)) * slope)
    for v in range(x.shape[1]):
        residuals = load(rows, (_RESIDUALS, v)) - intercept
        store(rows, (_RESIDUALS, v), residuals * load(problem.weights, v))


@helper
def _step(coef: Floats, factor: Floats, active: ActiveSet) -> int:
    """Move to the minimum for the present signs, or as far as the first sign that would flip.

    Returns the position of that column, whose coefficient is now zero, or -1 at the minimum.
    """
    values = active.values
    _solve(active, _EXCESS)
    length = 1.0
    first_to_flip = -1
    for a in range(active.size[0]):
        j = np.uint64(active.columns[a])
        if factor[j] > 0.0 and values[_SIGN, a] * (coef[0, j] + length * values[_STEP, a]) < 0.0:
            length = -coef[0, j] / values[_STEP, a]
            first_to_flip = a
    for a in range(active.size[0]):
        j = np.uint64(active.columns[a])
        coef[0, j] = 0.0 if a == first_to_flip else coef[0, j] + length * values[_STEP, a]
        values[_EXCESS, a] *= 1.0 - length
    return first_to_flip


@helper
def solve_lasso(
    problem: Problem, state: State, active: ActiveSet, l1: float, l2: float, tolerance: float
) -> None:
    """Move ``state.coef`` to the lasso's solution on the working set, or at least towards it.

    At the minimum for the active columns, those that violate their KKT conditions enter.
    """
    if l2 > 0.0 or not len(active.columns):
        return
    x = problem.x
    scale = problem.scale
    factor = problem.factor
    coef = state.coef
    working_set = state.members[1 : state.bounds[1]]
    sizes = active.size
    columns = active.columns
    is_active = active.is_active
    values = active.values
    rows = active.rows
    for a in range(sizes[0] - 1, -1, -1):
        if coef[0, columns[a]] == 0.0:
            _remove(active, a)
    for j in working_set:
        if coef[0, j] != 0.0 and not is_active[j] and not _add(problem, active, j):
            return
    _update_residuals(problem, state, active)
    for a in range(sizes[0]):
        j = columns[a]
        values[_SIGN, a] = math.copysign(1.0, coef[0, j])
        gradient = dot(x, j, rows, _RESIDUALS) * scale[j]
        values[_EXCESS, a] = gradient - l1 * factor[j] * values[_SIGN, a]

    for _ in range(_MOST_CHANGES):
        flipped = _step(coef, factor, active)
        if flipped >= 0:
            _remove(active, flipped)
            continue
        _update_residuals(problem, state, active)
        size = sizes[0]
        for j in working_set:
            if is_active[j]:
                continue
            gradient = dot(x, j, rows, _RESIDUALS) * scale[j]
            excess = abs(gradient) - l1 * factor[j]
            if excess > 0.5 * tolerance and _add(problem, active, j):
                values[_SIGN, sizes[0] - 1] = math.copysign(1.0, gradient)
                values[_EXCESS, sizes[0] - 1] = math.copysign(excess, gradient)
        if sizes[0] == size:
            return
