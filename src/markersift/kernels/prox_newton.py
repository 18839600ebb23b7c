"""Elastic-net logistic regression at one penalty, on a working set of coefficients.

Minimises  sum_i w_i loss_i + l1 * sum_j f_j |b_j| + l2 / 2 * sum_j f_j b_j^2,  where the weights w
sum to 1 and b are the coefficients of the columns standardised under those weights. Two classes
have one equation; more have one each, under a softmax.

Each proximal Newton step takes its gradient in float64 and finds its direction by coordinate
descent in float32. Rounding therefore slows a step a little, and does not limit the accuracy.
"""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.jit import helper, inlined
from markersift.kernels.logistic import cholesky, solve
from markersift.kernels.simd import LANES, Vector, load, splat, store, total

MOST_STEPS = 200
MOST_SWEEPS = 500
_LARGEST_JUMP = 256  # coefficients

# The rows of State.entries.
OLD, GRADIENT, CURVATURE, CENTRE, FACTOR, NEW = range(6)


class Problem(NamedTuple):
    x: Singles  # (columns, vectors, LANES), zero beyond the last row
    flat: Singles  # the same memory as (columns, padded rows)
    y: Floats  # (equations, rows), 0 or 1
    weights: Floats
    mean: Floats
    scale: Floats  # 1 / standard deviation, and 0 for a column that may not enter
    factor: Floats  # f above


class State(NamedTuple):
    """The solution and working memory. An entry is one coefficient in the working set."""

    coef: Floats  # (equations, columns)
    intercept: Floats
    scores: Floats  # (equations, rows)
    risks: Floats
    residuals: Floats  # weight * (y - risk)
    members: Ints  # each entry's column, equation by equation; -1 is the intercept
    bounds: Ints  # equation k owns the entries from bounds[k] up to bounds[k + 1]
    order: Ints  # in which a sweep visits the entries
    entries: Floats  # (6, entries)
    z: Singles  # (entries, vectors, LANES): columns centred under the curvature weights
    curvature: Singles  # (equations, vectors, LANES)
    change: Singles  # (equations + 1, vectors, LANES): of the residuals under the step so far
    shares: Singles  # (equations, vectors, LANES): the risks in float32


@helper
def objective(problem: Problem, state: State, l1: float, l2: float) -> float:
    """Also brings the scores, risks and residuals up to date."""
    flat, y, weights = problem.flat, problem.y, problem.weights
    scores, risks = state.scores, state.risks
    n_equations, n = y.shape
    value = 0.0
    for k in range(n_equations):
        for i in range(n):
            scores[k, i] = state.intercept[k]
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            b = state.coef[k, j]
            if b != 0.0:
                value += problem.factor[j] * (l1 * abs(b) + 0.5 * l2 * b * b)
                slope, mean = b * problem.scale[j], problem.mean[j]
                for i in range(n):
                    scores[k, i] += slope * (flat[j, i] - mean)
    for i in range(n):
        if n_equations == 1:
            top = max(scores[0, i], 0.0)
            odds = math.exp(-abs(scores[0, i]))
            norm, risks[0, i] = 1.0 + odds, 1.0 if top > 0.0 else odds
        else:
            top, norm = scores[0, i], 0.0
            for k in range(n_equations):
                top = max(top, scores[k, i])
            for k in range(n_equations):
                risks[k, i] = math.exp(scores[k, i] - top)
                norm += risks[k, i]
        loss = top + math.log(norm)
        for k in range(n_equations):
            risks[k, i] /= norm
            state.residuals[k, i] = weights[i] * (y[k, i] - risks[k, i])
            loss -= y[k, i] * scores[k, i]
        value += weights[i] * loss
    return value


@helper
def violation(problem: Problem, state: State, l1: float, l2: float) -> float:
    """The worst breach of the optimality conditions on the working set. Stores the gradients."""
    flat, residuals, entries = problem.flat, state.residuals, state.entries
    n_equations, n = residuals.shape
    worst = 0.0
    for k in range(n_equations):
        overall = 0.0
        for i in range(n):
            overall += residuals[k, i]
        entries[GRADIENT, state.bounds[k]] = overall
        worst = max(worst, abs(overall))
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            product = 0.0
            for i in range(n):
                product += flat[j, i] * residuals[k, i]
            gradient = (product - problem.mean[j] * overall) * problem.scale[j]
            entries[GRADIENT, entry] = gradient
            b, f = state.coef[k, j], problem.factor[j]
            if b == 0.0:
                worst = max(worst, abs(gradient) - l1 * f)
            else:
                worst = max(worst, abs(gradient - f * (math.copysign(l1, b) + l2 * b)))
    return worst


@helper
def linearise(problem: Problem, state: State) -> None:
    """Set up the quadratic model. Centring each column uncouples it from the intercept."""
    x, z, curvature, entries = problem.x, state.z, state.curvature, state.entries
    n_equations, n = state.risks.shape
    for k in range(n_equations):
        mass = 0.0
        for i in range(n):
            risk = state.risks[k, i]
            value = problem.weights[i] * max(risk * (1.0 - risk), 1e-9)
            curvature[k, i // LANES, i % LANES] = value
            state.shares[k, i // LANES, i % LANES] = max(risk, 1e-12)
            mass += value
        first = state.bounds[k]
        for v in range(x.shape[1]):
            store(z, (first, v), splat(1.0))
            store(state.change, (k, v), splat(0.0))
        entries[OLD, first] = entries[NEW, first] = state.intercept[k]
        entries[CURVATURE, first], entries[FACTOR, first] = mass, 0.0
        for entry in range(first + 1, state.bounds[k + 1]):
            j = state.members[entry]
            sums = splat(0.0)
            for v in range(x.shape[1]):
                sums = sums + load(x, (j, v)) * load(curvature, (k, v))
            centre = total(sums) / mass
            sums = splat(0.0)
            for v in range(x.shape[1]):
                column = (load(x, (j, v)) - centre) * problem.scale[j]
                store(z, (entry, v), column)
                sums = sums + column * column * load(curvature, (k, v))
            entries[CURVATURE, entry] = max(total(sums), 1e-12)
            entries[CENTRE, entry] = (centre - problem.mean[j]) * problem.scale[j]
            entries[GRADIENT, entry] -= entries[CENTRE, entry] * entries[GRADIENT, first]
            entries[FACTOR, entry] = problem.factor[j]
            entries[OLD, entry] = entries[NEW, entry] = state.coef[k, j]


@inlined
def _others(shares: Singles, k: int, v: int) -> Vector:
    others = splat(1e-30)
    for other in range(len(shares)):
        if other != k:
            others = others + load(shares, (other, v))
    return others


@helper
def share_out(state: State, k: int) -> None:
    """Under a softmax, the risk that equation k just gained comes out of the others."""
    change, shares = state.change, state.shares
    n_equations = len(shares)
    for v in range(change.shape[1]):
        moved = (load(change, (k, v)) - load(change, (n_equations, v))) / _others(shares, k, v)
        for other in range(n_equations):
            if other != k:
                store(
                    change, (other, v), load(change, (other, v)) - moved * load(shares, (other, v))
                )


@helper
def shuffle(order: Ints, bounds: Ints, seed: int) -> int:
    """Reorder each equation's entries: in a fixed order, descent crawls on correlated columns."""
    for k in range(len(bounds) - 1):
        for turn in range(bounds[k], bounds[k + 1]):
            seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
            other = bounds[k] + ((seed * (turn - bounds[k] + 1)) >> 32)
            order[turn] = order[other]
            order[other] = turn
    return seed


@inlined
def dot(z: Singles, entry: int | np.uint64, change: Singles, k: int) -> float:
    n_vectors = z.shape[1]
    even = odd = splat(0.0)
    for v in range(0, n_vectors - 1, 2):
        even = even + load(z, (entry, v)) * load(change, (k, v))
        odd = odd + load(z, (entry, v + 1)) * load(change, (k, v + 1))
    if n_vectors & 1:
        even = even + load(z, (entry, n_vectors - 1)) * load(change, (k, n_vectors - 1))
    return total(even + odd)


@helper
def _sweep(state: State, l1: float, l2: float, entry_margin: float) -> float:
    """One pass of coordinate descent on the quadratic model. Returns the worst breach it met."""
    z, curvature, change, entries = state.z, state.curvature, state.change, state.entries
    order, n_equations, n_vectors = state.order, len(curvature), z.shape[1]
    worst = 0.0
    for k in range(n_equations):
        for v in range(n_vectors):
            store(change, (n_equations, v), load(change, (k, v)))
        for turn in range(state.bounds[k], state.bounds[k + 1]):
            e = np.uint64(order[turn])
            b, h, f = entries[NEW, e], entries[CURVATURE, e], entries[FACTOR, e]
            inverse = 1.0 / (h + l2 * f)
            pull = entries[GRADIENT, e] + h * b + dot(z, e, change, k)
            excess = abs(pull) - l1 * f
            # The margin keeps rounding from letting in the copy of a column that is in already.
            if b == 0.0 and excess <= entry_margin:
                continue
            new = math.copysign(max(excess, 0.0), pull) * inverse
            entries[NEW, e] = new
            worst = max(worst, abs(new - b) * (h + l2 * f))
            for v in range(n_vectors):
                column = load(z, (e, v)) * load(curvature, (k, v))
                store(change, (k, v), load(change, (k, v)) - column * (new - b))
        if n_equations > 1:
            share_out(state, k)
    return worst


@helper
def _jump(state: State, l1: float, l2: float) -> None:
    """Solve the quadratic model outright for the present signs, as far as the first that flips.

    Where classes are almost separated, a few rows hold all the curvature and descent alone crawls.
    """
    z, curvature, change, entries, shares = (
        state.z,
        state.curvature,
        state.change,
        state.entries,
        state.shares,
    )
    n_equations, n_vectors = len(curvature), z.shape[1]
    free, owner, m = np.zeros(_LARGEST_JUMP, np.int64), np.zeros(_LARGEST_JUMP, np.int64), 0
    for k in range(n_equations):
        for e in range(state.bounds[k], state.bounds[k + 1]):
            if entries[NEW, e] != 0.0 or l1 * entries[FACTOR, e] == 0.0:
                if m == _LARGEST_JUMP:
                    return
                free[m], owner[m], m = e, k, m + 1
    hessian, step, scratch = np.zeros((m, m)), np.zeros(m), n_equations
    for a in range(m):
        e, k, b = free[a], owner[a], entries[NEW, free[a]]
        pull = entries[FACTOR, e] * (math.copysign(l1, b) + l2 * b)
        step[a] = entries[GRADIENT, e] + dot(z, e, change, k) - pull
        for other in range(a + 1):
            if other == 0 or owner[other] != owner[other - 1]:
                for v in range(n_vectors):
                    weighted = load(z, (e, v)) * load(curvature, (k, v))
                    if owner[other] != k:
                        weighted = 0.0 - weighted * load(shares, (owner[other], v)) / _others(
                            shares, k, v
                        )
                    store(change, (scratch, v), weighted)
            hessian[a, other] = dot(z, free[other], change, scratch)
        hessian[a, a] = hessian[a, a] * (1.0 + 3e-6) + l2 * entries[FACTOR, e]  # float32's rounding
    if cholesky(hessian) == -math.inf:
        return
    solve(hessian, step, m)
    length, first_to_flip = 1.0, -1
    for a in range(m):
        b = entries[NEW, free[a]]
        if l1 * entries[FACTOR, free[a]] > 0.0 and b * (b + length * step[a]) < 0.0:
            length, first_to_flip = -b / step[a], a
    for a in range(m):
        e, k = free[a], owner[a]
        for v in range(n_vectors):
            store(change, (scratch, v), load(change, (k, v)))
            column = load(z, (e, v)) * load(curvature, (k, v))
            store(change, (k, v), load(change, (k, v)) - column * (length * step[a]))
        entries[NEW, e] = 0.0 if a == first_to_flip else entries[NEW, e] + length * step[a]
        if n_equations > 1:
            share_out(state, k)


@helper
def take_step(state: State, length: float) -> None:
    entries = state.entries
    for k in range(len(state.intercept)):
        first = state.bounds[k]
        shift = entries[NEW, first] - entries[OLD, first]
        for entry in range(first + 1, state.bounds[k + 1]):
            old, new = entries[OLD, entry], entries[NEW, entry]
            state.coef[k, state.members[entry]] = old + length * (new - old) if length < 1 else new
            shift -= (new - old) * entries[CENTRE, entry]
        state.intercept[k] = entries[OLD, first] + length * shift


@helper
def minimise(problem: Problem, state: State, l1: float, l2: float, tolerance: float) -> float:
    """Improve ``state.coef`` on the working set. Returns the worst breach that is left."""
    value = objective(problem, state, l1, l2)
    worst = violation(problem, state, l1, l2)
    seed = len(state.order)
    for _ in range(MOST_STEPS):
        if worst <= tolerance:
            break
        linearise(problem, state)
        goal = max(0.5 * tolerance, 0.01 * worst)
        patience = 10 + state.bounds[-1] // 2  # sweeps that cost about what a jump does
        for sweep in range(1, MOST_SWEEPS):
            seed = shuffle(state.order, state.bounds, seed)
            if _sweep(state, l1, l2, 0.1 * tolerance) <= goal:
                break
            if sweep % patience == 0:
                _jump(state, l1, l2)
        previous, length = value, 1.0
        for _ in range(30):
            take_step(state, length)
            value = objective(problem, state, l1, l2)
            if value <= previous + 1e-13:
                break
            length *= 0.5
        worst = violation(problem, state, l1, l2)
    return worst
