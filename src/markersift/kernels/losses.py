"""The loss of each family, with its first and second derivatives in the scores.

Each is a negative log-likelihood, under row weights that sum to 1: the log-loss of classes, half
the squared error, or Cox's partial one. Two classes have one equation (linear predictor); more have
one each, under a softmax.
"""

import math

from markersift.core.arrays import Floats
from markersift.kernels.cox import EXPECTED, cox_loss
from markersift.kernels.jit import helper, inlined, kernel
from markersift.kernels.problem import BINOMIAL, COX, GAUSSIAN, CoxProblem, Problem, State
from markersift.kernels.simd import (
    absolute,
    exp,
    load,
    log1p,
    splat_double,
    store,
    total,
    where,
)

_LEAST_VARIANCE = 1e-9
_SCORE_RANGE = 600.0  # below the largest score. A lower risk is raised to that, or exp would fail.


@inlined
def null_intercept(family: int, n_equations: int, mean: float) -> float:
    """Return the intercept of the model without columns, given the mean of its response."""
    if family != BINOMIAL:
        return mean if family == GAUSSIAN else 0.0
    return math.log(mean / (1.0 - mean) if n_equations == 1 else mean)


@helper
def _class_loss(problem: Problem, state: State) -> float:
    """Return the log-loss of the classes, and store their risks and residuals."""
    y = problem.y
    scores = state.scores
    risks = state.risks
    n_equations = len(y)
    losses = splat_double(0.0)
    for v in range(problem.x.shape[1]):
        # The largest score is taken out of the exponentials, so that none overflows.
        if n_equations == 1:
            largest = max(load(scores, (0, v)), 0.0)
            others = exp(0.0 - min(absolute(load(scores, (0, v))), _SCORE_RANGE))
            store(risks, (0, v), where(largest, 1.0, others))
        else:
            largest = load(scores, (0, v))
            others = splat_double(-1.0)
            for k in range(n_equations):
                largest = max(largest, load(scores, (k, v)))
            for k in range(n_equations):
                store(risks, (k, v), exp(max(load(scores, (k, v)) - largest, -_SCORE_RANGE)))
                others = others + load(risks, (k, v))
        weights = load(problem.weights, v)
        log_loss = largest + log1p(others)
        for k in range(n_equations):
            risk = load(risks, (k, v)) / (1.0 + others)
            store(risks, (k, v), risk)
            store(state.residuals, (k, v), weights * (load(y, (k, v)) - risk))
            log_loss = log_loss - load(y, (k, v)) * load(scores, (k, v))
        losses = losses + weights * log_loss
    return total(losses)


@helper
def loss(problem: Problem, state: State, cox: CoxProblem | None) -> float:
    """Return the loss at ``state.scores``, and bring the risks and residuals up to date.

    ``cox`` is ``problem.cox``.
    """
    y = problem.y
    weights = problem.weights
    if cox is not None:
        n = problem.n_rows
        value = cox_loss(y[0], weights, cox.risk_sets, state.scores[0, :n], cox.memory)
        for i in range(n):
            state.risks[0, i] = cox.memory.by_row[EXPECTED, i]
            state.residuals[0, i] = weights[i] * y[0, i] - state.risks[0, i]
        return value
    if problem.family == BINOMIAL:
        return _class_loss(problem, state)
    squares = splat_double(0.0)
    for v in range(problem.x.shape[1]):
        error = load(y, (0, v)) - load(state.scores, (0, v))
        store(state.residuals, (0, v), load(weights, v) * error)
        squares = squares + load(weights, v) * error * error
    return 0.5 * total(squares)


@helper
def set_curvature(problem: Problem, state: State, k: int) -> float:
    """Store each row's curvature in equation k, and return their sum.

    For Cox's model it is the expected number of events, which bounds the Hessian's diagonal.
    """
    sums = splat_double(0.0)
    for v in range(problem.x.shape[1]):
        value = load(problem.weights, v)
        risk = load(state.risks, (k, v))
        if problem.family == BINOMIAL:
            value = value * max(risk * (1.0 - risk), _LEAST_VARIANCE)
            store(state.risks32, (k, v), max(risk, 1e-12))
        elif problem.family == COX:
            value = max(risk, value * _LEAST_VARIANCE)
        store(state.curvature, (k, v), value)
        sums = sums + value
    return total(sums)


@kernel
def held_out_losses(problem: Problem, state: State, scores: Floats, losses: Floats) -> None:
    """Add to ``losses`` those of ``scores`` (steps, equations, rows), under the problem's weights.

    Here the weights need not sum to 1, and a probability counts as at least 1e-5. A path with fewer
    steps than ``losses`` repeats its last.
    """
    y = problem.y
    weights = problem.weights
    if problem.family != BINOMIAL:
        for step in range(len(losses)):
            for i in range(problem.n_rows):
                state.scores[0, i] = scores[min(step, len(scores) - 1), 0, i]
            losses[step] += loss(problem, state, problem.cox)
        return
    for i in range(problem.n_rows):
        if not weights[i] > 0.0:
            continue
        for step in range(len(losses)):
            true_class_score = 0.0
            for k in range(len(y)):
                true_class_score += y[k, i] * scores[step, k, i]
            # With one equation, the negative class has an implicit score of 0.
            inverse_risk = math.exp(-true_class_score) if len(y) == 1 else 0.0
            for k in range(len(y)):
                inverse_risk += math.exp(scores[step, k, i] - true_class_score)
            losses[step] += weights[i] * math.log(min(inverse_risk, 1e5))
