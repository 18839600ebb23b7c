"""Elastic-net regression at one penalty, on a working set of coefficients.

The solver minimises

    loss + l1 * sum_j f_j |b_j| + l2 / 2 * sum_j f_j b_j^2,

where the loss is one of ``losses``, f are the penalty factors, and b are the coefficients of the
columns standardised under the row weights.

Each proximal Newton step takes its gradient in float64 and finds its direction in float32, on the
model of ``quadratic``. Rounding therefore slows a step a little, and does not limit the accuracy.
A "gradient" is that of the log-likelihood, so it points towards a lower loss.
"""

import math

import numpy as np

from markersift.kernels.jit import helper
from markersift.kernels.losses import loss
from markersift.kernels.problem import COX, Problem, State
from markersift.kernels.quadratic import (
    CENTRE,
    GRADIENT,
    NEW,
    OLD,
    build_quadratic_model,
    conjugate_gradients,
    shuffle,
    sweep,
)
from markersift.kernels.simd import load, splat_double, store, total

MAX_NEWTON_STEPS = 200
MAX_SWEEPS = 500  # of coordinate descent, in one Newton step
MAX_HALVINGS = 30  # of one Newton step
_SWEEPS_TO_FIND_SIGNS = 3  # before each run of conjugate gradients


@helper
def objective(problem: Problem, state: State, l1: float, l2: float) -> float:
    """Return the penalised loss, and bring the scores, risks and residuals up to date."""
    x = problem.x
    scores = state.scores
    if problem.family == COX:  # the baseline hazard takes the intercept's place
        state.intercept[0] = 0.0
    value = 0.0
    for k in range(len(scores)):
        offset = state.intercept[k]
        for v in range(x.shape[1]):
            store(scores, (k, v), splat_double(0.0))
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            b = state.coef[k, j]
            if b != 0.0:
                value += problem.factor[j] * (l1 * abs(b) + 0.5 * l2 * b * b)
                slope = b * problem.scale[j]
                offset -= slope * problem.mean[j]
                for v in range(x.shape[1]):
                    store(
                        scores, (k, v), load(scores, (k, v)) + splat_double(slope) * load(x, (j, v))
                    )
        for v in range(x.shape[1]):
            store(scores, (k, v), load(scores, (k, v)) + offset)
    return value + loss(problem, state, problem.cox)


@helper
def kkt_violation(problem: Problem, state: State, l1: float, l2: float) -> float:
    """Return the largest KKT violation on the working set, and store the gradients."""
    x = problem.x
    residuals = state.residuals
    entries = state.entries
    violation = 0.0
    for k in range(len(residuals)):
        sums = splat_double(0.0)
        for v in range(x.shape[1]):
            sums = sums + load(residuals, (k, v))
        residual_sum = total(sums)
        entries[GRADIENT, state.bounds[k]] = residual_sum
        violation = max(violation, abs(residual_sum))
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            sums = splat_double(0.0)
            for v in range(x.shape[1]):
                sums = sums + load(x, (j, v)) * load(residuals, (k, v))
            gradient = (total(sums) - problem.mean[j] * residual_sum) * problem.scale[j]
            entries[GRADIENT, entry] = gradient
            b = state.coef[k, j]
            f = problem.factor[j]
            if b == 0.0:
                violation = max(violation, abs(gradient) - l1 * f)
            else:
                violation = max(violation, abs(gradient - f * (math.copysign(l1, b) + l2 * b)))
    return violation


@helper
def take_step(state: State, length: float) -> None:
    """Set the coefficients and intercepts to this fraction of the way along the Newton step."""
    entries = state.entries
    for k in range(len(state.intercept)):
        first = state.bounds[k]
        shift = entries[NEW, first] - entries[OLD, first]
        for entry in range(first + 1, state.bounds[k + 1]):
            old = entries[OLD, entry]
            new = entries[NEW, entry]
            state.coef[k, state.members[entry]] = old + length * (new - old) if length < 1 else new
            shift -= (new - old) * entries[CENTRE, entry]
        state.intercept[k] = entries[OLD, first] + length * shift


@helper
def minimise(problem: Problem, state: State, l1: float, l2: float, tolerance: float) -> float:
    """Minimise the objective on the working set, by proximal Newton steps with step halving.

    ``state`` holds the warm start and receives the result. Returns the largest KKT violation that
    is left.
    """
    value = objective(problem, state, l1, l2)
    violation = kkt_violation(problem, state, l1, l2)
    seed = len(state.order)
    for _ in range(MAX_NEWTON_STEPS):
        if violation <= tolerance:
            break
        build_quadratic_model(problem, state)
        inner_tolerance = max(0.5 * tolerance, 0.01 * violation)
        for n_sweeps in range(1, MAX_SWEEPS):
            seed = shuffle(state.order, state.bounds, seed)
            if sweep(state, l1, l2, 0.1 * tolerance) <= inner_tolerance:
                break
            if n_sweeps % _SWEEPS_TO_FIND_SIGNS == 0:
                conjugate_gradients(state, l1, l2, 0.8 * inner_tolerance)
        previous = value
        length = 1.0
        for _ in range(MAX_HALVINGS):
            take_step(state, length)
            value = objective(problem, state, l1, l2)
            if value <= previous + 1e-13:
                break
            length *= 0.5
        violation = kkt_violation(problem, state, l1, l2)
    return violation
