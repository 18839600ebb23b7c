"""The latent overlapping group lasso at one penalty (Jacob et al. 2009).

The solver minimises

    loss + lambda * sum_g tau_g ||v_g||,

where the loss is one of ``losses`` and ||.|| is the Euclidean norm. The coefficients are the sum
of the latent parts v_g, and each part is zero outside its group's columns. Groups only index the
columns: a column is stored once, however many groups hold it.

The Newton steps are those of ``prox_newton``. Their direction comes from block coordinate descent.
"""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints, Singles
from markersift.kernels.jit import helper, kernel
from markersift.kernels.path import Screening, check_kkt
from markersift.kernels.problem import Problem, State
from markersift.kernels.prox_newton import (
    MAX_HALVINGS,
    MAX_NEWTON_STEPS,
    MAX_SWEEPS,
    kkt_violation,
    objective,
    take_step,
)
from markersift.kernels.quadratic import (
    CURVATURE,
    GRADIENT,
    NEW,
    build_quadratic_model,
    dot,
    shuffle,
    update_other_equations,
)
from markersift.kernels.reference import by_reference
from markersift.kernels.simd import load, splat, store, total, vectors

# The rows of Latent.block.
_BLOCK_GRADIENT, _BLOCK_STEP = range(2)


class Groups(NamedTuple):
    """Groups of columns, which may overlap, and their weights in the penalty."""

    starts: Ints  # group g holds columns[starts[g] : starts[g + 1]]
    columns: Ints
    tau: Floats  # (groups,)


@by_reference
class Latent(NamedTuple):
    """The latent parts and working memory. Arrays of parts are (equations, len(Groups.columns))."""

    parts: Floats
    step_start: Floats  # the parts at the start of this Newton step
    previous: Floats  # the parts at the penalty before the last
    norms: Floats  # (equations, groups): ||v_g||
    gradient_norms: Floats  # (equations, groups): the norm of the group's gradient, over tau
    lipschitz: Floats  # (equations, groups): the assumed curvature, which is 1 / step size
    in_working_set: Bools  # (equations, groups)
    working: Ints  # the groups in the working set, equation by equation
    bounds: Ints  # equation k owns working[bounds[k] : bounds[k + 1]]
    order: Ints  # the order in which a sweep visits `working`
    entry: Ints  # (equations, columns): a column's entry in State, or 0
    block: Floats  # (2, largest group): one group's gradient and step
    score_change: Singles  # (vectors, LANES): what that step does to the scores
    curved_change: Singles  # (vectors, LANES): that change times the Hessian


def new_latent(problem: Problem, groups: Groups) -> Latent:
    """Allocate the latent parts, all zero, and their working memory."""
    n_equations = len(problem.y)
    n_groups = len(groups.tau)
    per_part = (n_equations, len(groups.columns))
    per_group = (n_equations, n_groups)
    return Latent(
        parts=np.zeros(per_part),
        step_start=np.zeros(per_part),
        previous=np.zeros(per_part),
        norms=np.zeros(per_group),
        gradient_norms=np.zeros(per_group),
        lipschitz=np.zeros(per_group),
        in_working_set=np.zeros(per_group, np.bool_),
        working=np.zeros(n_equations * n_groups, np.int64),
        bounds=np.zeros(n_equations + 1, np.int64),
        order=np.zeros(n_equations * n_groups, np.int64),
        entry=np.zeros((n_equations, len(problem.scale)), np.int64),
        block=np.zeros((2, np.diff(groups.starts).max(initial=0))),
        score_change=vectors(problem.x.shape[1]),
        curved_change=vectors(problem.x.shape[1]),
    )


@kernel
def update_gradient_norms(groups: Groups, latent: Latent, gradients: Floats) -> float:
    """Store each group's gradient norm over tau, and return the largest outside the working set.

    ``gradients`` is (equations, columns). A group is rightly zero if its value is at most lambda.
    """
    largest = 0.0
    for k in range(len(gradients)):
        for g in range(len(groups.tau)):
            squares = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                squares += gradients[k, np.uint64(groups.columns[m])] ** 2
            latent.gradient_norms[k, g] = math.sqrt(squares) / groups.tau[g]
            if not latent.in_working_set[k, g]:
                largest = max(largest, latent.gradient_norms[k, g])
    return largest


@helper
def _choose_working_set(state: State, groups: Groups, latent: Latent, threshold: float) -> None:
    """Choose the groups that are not zero, or whose gradient norm reaches the threshold."""
    n_entries = n_groups = 0
    for k in range(len(state.coef)):
        for j in range(latent.entry.shape[1]):
            latent.entry[k, j] = 0
        state.members[n_entries] = -1
        n_entries += 1
        for g in range(len(groups.tau)):
            wanted = latent.norms[k, g] > 0.0 or latent.gradient_norms[k, g] >= threshold
            latent.in_working_set[k, g] = wanted
            if wanted:
                latent.working[n_groups] = g
                n_groups += 1
                for m in range(groups.starts[g], groups.starts[g + 1]):
                    j = groups.columns[m]
                    if latent.entry[k, j] == 0:
                        latent.entry[k, j] = n_entries
                        state.members[n_entries] = j
                        n_entries += 1
        state.bounds[k + 1] = n_entries
        latent.bounds[k + 1] = n_groups


@helper
def _extrapolate(groups: Groups, latent: Latent, ratio: float) -> None:
    """Extrapolate each part by ``ratio`` times its last change, or to zero if that reverses it."""
    parts = latent.parts
    previous = latent.previous
    for k in range(len(parts)):
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            inner_product = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                current = parts[k, m]
                parts[k, m] += ratio * (current - previous[k, m])
                previous[k, m] = current
                inner_product += current * parts[k, m]
            if inner_product <= 0.0:
                for m in range(groups.starts[g], groups.starts[g + 1]):
                    parts[k, m] = 0.0


@helper
def _objective(
    problem: Problem, state: State, groups: Groups, latent: Latent, penalty: float
) -> float:
    """Return the penalised loss, and bring the coefficients and norms up to date with the parts."""
    value = 0.0
    for k in range(len(state.coef)):
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            state.coef[k, state.members[entry]] = 0.0
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            squares = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                state.coef[k, groups.columns[m]] += latent.parts[k, m]
                squares += latent.parts[k, m] ** 2
            latent.norms[k, g] = math.sqrt(squares)
            value += penalty * groups.tau[g] * latent.norms[k, g]
    return value + objective(problem, state, 0.0, 0.0)


@helper
def _kkt_violation(
    problem: Problem, state: State, groups: Groups, latent: Latent, penalty: float
) -> float:
    """Return the largest KKT violation among the intercepts and the groups of the working set."""
    kkt_violation(problem, state, 0.0, 0.0)  # for the gradients that it stores
    violation = 0.0
    for k in range(len(state.coef)):
        violation = max(violation, abs(state.entries[GRADIENT, state.bounds[k]]))
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            norm = latent.norms[k, g]
            group_penalty = penalty * groups.tau[g]
            squares = 0.0
            scale = group_penalty / norm if norm > 0.0 else 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                gradient = state.entries[GRADIENT, latent.entry[k, groups.columns[m]]]
                squares += (gradient - scale * latent.parts[k, m]) ** 2
            violation = max(violation, math.sqrt(squares) - (0.0 if norm > 0.0 else group_penalty))
    return violation


@helper
def _sweep(state: State, groups: Groups, latent: Latent, penalty: float, margin: float) -> float:
    """Take a proximal gradient step on the quadratic model for each group in turn.

    A group that is zero stays so unless its gradient norm exceeds its penalty by ``margin``.
    Returns the largest KKT violation that the sweep met.
    """
    z = state.z
    curvature = state.curvature
    change = state.change
    entries = state.entries
    parts = latent.parts
    block = latent.block
    score_change = latent.score_change
    curved_change = latent.curved_change
    curved = state.curved
    entry_of = latent.entry
    starts, columns, tau = groups
    n_equations = len(parts)
    n_vectors = len(score_change)
    violation = 0.0
    for k in range(n_equations):
        # The intercept comes first, and has no penalty.
        entry = state.bounds[k]
        gradient = entries[GRADIENT, entry] + dot(z, entry, change, k)
        shift = gradient / entries[CURVATURE, entry]
        violation = max(violation, abs(gradient))
        entries[NEW, entry] += shift
        for v in range(n_vectors):
            store(change, (n_equations, v), load(change, (k, v)))
            store(change, (k, v), load(change, (k, v)) - load(curvature, (k, v)) * shift)

        for turn in range(latent.bounds[k], latent.bounds[k + 1]):
            g = latent.working[latent.order[turn]]
            first = starts[g]
            size = starts[g + 1] - starts[g]
            group_penalty = penalty * tau[g]
            gradient_squares = part_squares = 0.0
            for m in range(size):
                entry = entry_of[k, columns[first + m]]
                block[_BLOCK_GRADIENT, m] = entries[GRADIENT, entry] + dot(z, entry, change, k)
                gradient_squares += block[_BLOCK_GRADIENT, m] ** 2
                part_squares += parts[k, first + m] ** 2
            if part_squares == 0.0 and gradient_squares <= (group_penalty + margin) ** 2:
                continue

            # Soft-threshold the group, and backtrack while the assumed curvature is too low.
            while True:
                lipschitz = latent.lipschitz[k, g]
                target_squares = 0.0
                step_size = 1.0 / lipschitz
                for m in range(size):
                    target = parts[k, first + m] + block[_BLOCK_GRADIENT, m] * step_size
                    block[_BLOCK_STEP, m] = target
                    target_squares += target**2
                shrinkage = max(0.0, 1.0 - group_penalty / (lipschitz * math.sqrt(target_squares)))
                step_squares = 0.0
                for v in range(n_vectors):
                    store(score_change, v, splat(0.0))
                    store(curved_change, v, splat(0.0))
                for m in range(size):
                    block[_BLOCK_STEP, m] = shrinkage * block[_BLOCK_STEP, m] - parts[k, first + m]
                    step_squares += block[_BLOCK_STEP, m] ** 2
                    entry = entry_of[k, columns[first + m]]
                    step = splat(block[_BLOCK_STEP, m])
                    for v in range(n_vectors):
                        store(score_change, v, load(score_change, v) + load(z, (entry, v)) * step)
                    for v in range(n_vectors if len(curved) else 0):
                        product = load(curved, (entry, v)) * step
                        store(curved_change, v, load(curved_change, v) + product)
                quadratic_form = splat(0.0)
                for v in range(n_vectors):
                    moved = load(score_change, v)
                    if not len(curved):  # a diagonal Hessian is applied once for the whole group
                        store(curved_change, v, moved * load(curvature, (k, v)))
                    quadratic_form = quadratic_form + moved * load(curved_change, v)
                # Any step with less than twice the assumed curvature goes downhill.
                if not total(quadratic_form) > 1.6 * lipschitz * step_squares:
                    break
                latent.lipschitz[k, g] = total(quadratic_form) / step_squares

            for m in range(size):
                parts[k, first + m] += block[_BLOCK_STEP, m]
                entries[NEW, entry_of[k, columns[first + m]]] += block[_BLOCK_STEP, m]
            for v in range(n_vectors):
                store(change, (k, v), load(change, (k, v)) - load(curved_change, v))
            violation = max(violation, lipschitz * math.sqrt(step_squares))
        if n_equations > 1:
            update_other_equations(change, state.risks32, k)
    return violation


@helper
def _begin_step(state: State, groups: Groups, latent: Latent) -> None:
    """Remember the parts, and assume for each group the largest curvature of its columns."""
    for k in range(len(latent.parts)):
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            lipschitz = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                latent.step_start[k, m] = latent.parts[k, m]
                entry = latent.entry[k, groups.columns[m]]
                lipschitz = max(lipschitz, state.entries[CURVATURE, entry])
            latent.lipschitz[k, g] = lipschitz


@helper
def _halve_step(groups: Groups, latent: Latent) -> None:
    for k in range(len(latent.parts)):
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            for m in range(groups.starts[g], groups.starts[g + 1]):
                latent.parts[k, m] = 0.5 * (latent.parts[k, m] + latent.step_start[k, m])


@kernel
def solve(
    problem: Problem,
    state: State,
    screening: Screening,
    groups: Groups,
    latent: Latent,
    penalty: float,
    ratio: float,
    tolerance: float,
) -> bool:
    """Minimise the objective at this penalty, and return whether the solver converged.

    The warm start is the last solution, extrapolated by ``ratio`` times its last change. The
    working set is chosen again until every group outside it passes the KKT check.
    """
    _choose_working_set(state, groups, latent, 0.95 * penalty)
    _extrapolate(groups, latent, ratio)
    seed = len(latent.order)
    while True:
        value = _objective(problem, state, groups, latent, penalty)
        violation = _kkt_violation(problem, state, groups, latent, penalty)
        for _ in range(MAX_NEWTON_STEPS):
            if violation <= tolerance:
                break
            build_quadratic_model(problem, state)
            _begin_step(state, groups, latent)
            inner_tolerance = max(0.5 * tolerance, 0.03 * violation)
            for _ in range(MAX_SWEEPS):
                seed = shuffle(latent.order, latent.bounds, seed)
                if _sweep(state, groups, latent, penalty, 0.1 * tolerance) <= inner_tolerance:
                    break
            previous = value
            length = 1.0
            for _ in range(MAX_HALVINGS):
                take_step(state, length)
                value = _objective(problem, state, groups, latent, penalty)
                if value <= previous + 1e-13:
                    break
                length *= 0.5
                _halve_step(groups, latent)
            violation = _kkt_violation(problem, state, groups, latent, penalty)
        # With a threshold of zero, every bound becomes the exact absolute gradient.
        check_kkt(problem, state, screening, 0.0, math.inf)
        if update_gradient_norms(groups, latent, screening.bound) <= penalty:
            return violation <= tolerance
        _choose_working_set(state, groups, latent, 0.95 * penalty)
