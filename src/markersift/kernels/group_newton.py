"""The latent overlapping group lasso at one penalty (Jacob et al. 2009).

Minimises the weighted log-loss plus  lambda * sum_g tau_g |v_g|,  where the coefficients are the
sum of the parts v_g, and each part lives on one group's columns. Groups only index the columns:
a column is stored once, however many groups hold it.

The Newton steps are those of ``prox_newton``. Their direction comes from block descent.
"""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints, Singles
from markersift.kernels.jit import helper, kernel
from markersift.kernels.path import Ceilings, all_in
from markersift.kernels.prox_newton import (
    CURVATURE,
    GRADIENT,
    MOST_STEPS,
    MOST_SWEEPS,
    NEW,
    Problem,
    State,
    dot,
    linearise,
    objective,
    share_out,
    shuffle,
    take_step,
    violation,
)
from markersift.kernels.simd import load, splat, store, total, vectors


class Groups(NamedTuple):
    starts: Ints  # group g holds the columns from starts[g] up to starts[g + 1]
    columns: Ints
    tau: Floats


class Latent(NamedTuple):
    """The parts and working memory. Arrays of parts are (equations, len(Groups.columns))."""

    parts: Floats
    before: Floats  # at the start of this Newton step
    previous: Floats  # at the penalty before the last
    lengths: Floats  # (equations, groups): |v_g|
    pulls: Floats  # (equations, groups): the gradient's length, over tau
    stiffness: Floats  # (equations, groups): the inverse of the step length
    chosen: Bools  # (equations, groups): in the working set
    working: Ints  # those groups, equation by equation
    bounds: Ints
    order: Ints
    entry: Ints  # (equations, columns): a column's entry in State, or 0
    block: Floats  # (2, largest group): a group's gradient and step
    moved: Singles  # (vectors, LANES): what that step does to the scores


def new_latent(problem: Problem, groups: Groups) -> Latent:
    n_equations, n_groups = len(problem.y), len(groups.tau)
    parts, each = (n_equations, len(groups.columns)), (n_equations, n_groups)
    return Latent(
        parts=np.zeros(parts),
        before=np.zeros(parts),
        previous=np.zeros(parts),
        lengths=np.zeros(each),
        pulls=np.zeros(each),
        stiffness=np.zeros(each),
        chosen=np.zeros(each, np.bool_),
        working=np.zeros(n_equations * n_groups, np.int64),
        bounds=np.zeros(n_equations + 1, np.int64),
        order=np.zeros(n_equations * n_groups, np.int64),
        entry=np.zeros((n_equations, len(problem.scale)), np.int64),
        block=np.zeros((2, np.diff(groups.starts).max(initial=0))),
        moved=vectors(problem.x.shape[1]),
    )


@kernel
def measure_pulls(groups: Groups, latent: Latent, gradients: Floats) -> float:
    """Returns the strongest pull outside the working set."""
    strongest = 0.0
    for k in range(len(gradients)):
        for g in range(len(groups.tau)):
            squares = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                squares += gradients[k, np.uint64(groups.columns[m])] ** 2
            latent.pulls[k, g] = math.sqrt(squares) / groups.tau[g]
            if not latent.chosen[k, g]:
                strongest = max(strongest, latent.pulls[k, g])
    return strongest


@helper
def _choose(state: State, groups: Groups, latent: Latent, cut: float) -> None:
    n_entries = n_groups = 0
    for k in range(len(state.coef)):
        for j in range(latent.entry.shape[1]):
            latent.entry[k, j] = 0
        state.members[n_entries] = -1
        n_entries += 1
        for g in range(len(groups.tau)):
            latent.chosen[k, g] = latent.lengths[k, g] > 0.0 or latent.pulls[k, g] >= cut
            if latent.chosen[k, g]:
                latent.working[n_groups] = g
                n_groups += 1
                for m in range(groups.starts[g], groups.starts[g + 1]):
                    j = groups.columns[m]
                    if latent.entry[k, j] == 0:
                        latent.entry[k, j], state.members[n_entries] = n_entries, j
                        n_entries += 1
        state.bounds[k + 1], latent.bounds[k + 1] = n_entries, n_groups


@helper
def _extrapolate(state: State, groups: Groups, latent: Latent, ratio: float) -> None:
    """Carry each part on in a straight line, or to zero if that would turn it round."""
    parts, previous = latent.parts, latent.previous
    for k in range(len(parts)):
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            agreement = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                now = parts[k, m]
                parts[k, m] += ratio * (now - previous[k, m])
                previous[k, m] = now
                agreement += now * parts[k, m]
            if agreement <= 0.0:
                for m in range(groups.starts[g], groups.starts[g + 1]):
                    parts[k, m] = 0.0


@helper
def _objective(
    problem: Problem, state: State, groups: Groups, latent: Latent, penalty: float
) -> float:
    """Also brings the coefficients and the lengths up to date with the parts."""
    value = 0.0
    for k in range(len(state.coef)):
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            state.coef[k, state.members[entry]] = 0.0
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            squares = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                state.coef[k, groups.columns[m]] += latent.parts[k, m]
                squares += latent.parts[k, m] ** 2
            latent.lengths[k, g] = math.sqrt(squares)
            value += penalty * groups.tau[g] * latent.lengths[k, g]
    return value + objective(problem, state, 0.0, 0.0)


@helper
def _violation(
    problem: Problem, state: State, groups: Groups, latent: Latent, penalty: float
) -> float:
    violation(problem, state, 0.0, 0.0)  # for the gradients that it stores
    worst = 0.0
    for k in range(len(state.coef)):
        worst = max(worst, abs(state.entries[GRADIENT, state.bounds[k]]))
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            length, limit, squares = latent.lengths[k, g], penalty * groups.tau[g], 0.0
            scale = limit / length if length > 0.0 else 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                gradient = state.entries[GRADIENT, latent.entry[k, groups.columns[m]]]
                squares += (gradient - scale * latent.parts[k, m]) ** 2
            worst = max(worst, math.sqrt(squares) - (0.0 if length > 0.0 else limit))
    return worst


@helper
def _sweep(state: State, groups: Groups, latent: Latent, penalty: float, margin: float) -> float:
    """A proximal gradient step for each group in turn. Returns the worst breach it met."""
    z, curvature, change, entries = state.z, state.curvature, state.change, state.entries
    parts, block, moved, entry_of = latent.parts, latent.block, latent.moved, latent.entry
    (starts, columns, tau), n_equations, n_vectors = groups, len(parts), len(moved)
    worst = 0.0
    for k in range(n_equations):
        e = state.bounds[k]
        gradient = entries[GRADIENT, e] + dot(z, e, change, k)
        shift, worst = gradient / entries[CURVATURE, e], max(worst, abs(gradient))
        entries[NEW, e] += shift
        for v in range(n_vectors):
            store(change, (n_equations, v), load(change, (k, v)))
            store(change, (k, v), load(change, (k, v)) - load(curvature, (k, v)) * shift)
        for turn in range(latent.bounds[k], latent.bounds[k + 1]):
            g = latent.working[latent.order[turn]]
            first, size, limit = starts[g], starts[g + 1] - starts[g], penalty * tau[g]
            pull = length = 0.0
            for m in range(size):
                e = entry_of[k, columns[first + m]]
                block[0, m] = entries[GRADIENT, e] + dot(z, e, change, k)
                pull += block[0, m] ** 2
                length += parts[k, first + m] ** 2
            if length == 0.0 and pull <= (limit + margin) ** 2:
                continue
            while True:
                stiffness, target = latent.stiffness[k, g], 0.0
                stride = 1.0 / stiffness
                for m in range(size):
                    block[1, m] = parts[k, first + m] + block[0, m] * stride
                    target += block[1, m] ** 2
                kept, step = max(0.0, 1.0 - limit / (stiffness * math.sqrt(target))), 0.0
                for v in range(n_vectors):
                    store(moved, v, splat(0.0))
                for m in range(size):
                    block[1, m] = kept * block[1, m] - parts[k, first + m]
                    step += block[1, m] ** 2
                    e, amount = entry_of[k, columns[first + m]], splat(block[1, m])
                    for v in range(n_vectors):
                        store(moved, v, load(moved, v) + load(z, (e, v)) * amount)
                bend = splat(0.0)
                for v in range(n_vectors):
                    bend = bend + load(moved, v) * load(moved, v) * load(curvature, (k, v))
                # Any step with less than twice the assumed curvature goes downhill.
                if not total(bend) > 1.6 * stiffness * step:
                    break
                latent.stiffness[k, g] = total(bend) / step
            for m in range(size):
                parts[k, first + m] += block[1, m]
                entries[NEW, entry_of[k, columns[first + m]]] += block[1, m]
            for v in range(n_vectors):
                store(
                    change, (k, v), load(change, (k, v)) - load(moved, v) * load(curvature, (k, v))
                )
            worst = max(worst, stiffness * math.sqrt(step))
        if n_equations > 1:
            share_out(state, k)
    return worst


@helper
def _begin_step(state: State, groups: Groups, latent: Latent) -> None:
    for k in range(len(latent.parts)):
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            stiffness = 0.0
            for m in range(groups.starts[g], groups.starts[g + 1]):
                latent.before[k, m] = latent.parts[k, m]
                stiffness = max(
                    stiffness, state.entries[CURVATURE, latent.entry[k, groups.columns[m]]]
                )
            latent.stiffness[k, g] = stiffness


@helper
def _halve_step(groups: Groups, latent: Latent) -> None:
    for k in range(len(latent.parts)):
        for g in latent.working[latent.bounds[k] : latent.bounds[k + 1]]:
            for m in range(groups.starts[g], groups.starts[g + 1]):
                latent.parts[k, m] = 0.5 * (latent.parts[k, m] + latent.before[k, m])


@kernel
def solve(
    problem: Problem,
    state: State,
    ceilings: Ceilings,
    groups: Groups,
    latent: Latent,
    penalty: float,
    ratio: float,
    tolerance: float,
) -> bool:
    """Move on to this penalty, ``ratio`` times the last stride. Returns whether it converged."""
    _choose(state, groups, latent, 0.95 * penalty)
    _extrapolate(state, groups, latent, ratio)
    seed = len(latent.order)
    while True:
        value = _objective(problem, state, groups, latent, penalty)
        worst = _violation(problem, state, groups, latent, penalty)
        for _ in range(MOST_STEPS):
            if worst <= tolerance:
                break
            linearise(problem, state)
            _begin_step(state, groups, latent)
            goal = max(0.5 * tolerance, 0.03 * worst)
            for _ in range(MOST_SWEEPS):
                seed = shuffle(latent.order, latent.bounds, seed)
                if _sweep(state, groups, latent, penalty, 0.1 * tolerance) <= goal:
                    break
            previous, length = value, 1.0
            for _ in range(30):
                take_step(state, length)
                value = _objective(problem, state, groups, latent, penalty)
                if value <= previous + 1e-13:
                    break
                length *= 0.5
                _halve_step(groups, latent)
            worst = _violation(problem, state, groups, latent, penalty)
        all_in(problem, state, ceilings, 0.0, math.inf)  # with no cut, it computes every gradient
        if measure_pulls(groups, latent, ceilings.bound) <= penalty:
            return worst <= tolerance
        _choose(state, groups, latent, 0.95 * penalty)
