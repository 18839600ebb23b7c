"""Small logistic fits in float64. ``x`` is (columns, rows), and its first column is all ones."""

import math

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.kernels.jit import helper, kernel

_STEP_TOLERANCE = 1e-8
_LONGEST_FIRTH_STEP = 5.0
_MOST_HALVINGS = 30


@helper
def _evaluate(x: Floats, y: Floats, weights: Floats, coef: Floats, rows: Floats) -> float:
    """The negative log-likelihood. Fills ``rows`` with each row's score, residual and curvature."""
    n = x.shape[1]
    for i in range(n):
        rows[0, i] = 0.0
    for a in range(len(coef)):
        for i in range(n):
            rows[0, i] += coef[a] * x[a, i]
    loss = 0.0
    for i in range(n):
        sign = 2.0 * y[i] - 1.0
        margin = sign * rows[0, i]
        odds = math.exp(-abs(margin))
        share = 1.0 / (1.0 + odds)
        loss += weights[i] * (math.log1p(odds) + max(-margin, 0.0))
        rows[1, i] = weights[i] * sign * (odds * share if margin > 0 else share)
        rows[2, i] = weights[i] * odds * share * share
    return loss


@helper
def _derivatives(x: Floats, rows: Floats, gradient: Floats, hessian: Floats) -> None:
    for a in range(len(gradient)):
        value = 0.0
        for i in range(x.shape[1]):
            value += x[a, i] * rows[1, i]
        gradient[a] = value
        for b in range(a + 1):
            value = 0.0
            for i in range(x.shape[1]):
                value += x[a, i] * x[b, i] * rows[2, i]
            hessian[a, b] = value


@helper
def cholesky(matrix: Floats) -> float:
    """Factor the lower triangle in place. Returns half the log-determinant, -inf if singular."""
    half_log = 0.0
    for a in range(len(matrix)):
        for b in range(a + 1):
            value = matrix[a, b]
            for c in range(b):
                value -= matrix[a, c] * matrix[b, c]
            if b < a:
                matrix[a, b] = value / matrix[b, b]
            elif value > 0.0:
                matrix[a, a] = math.sqrt(value)
                half_log += math.log(matrix[a, a])
            else:
                return -math.inf
    return half_log


@helper
def _forward(factor: Floats, vector: Floats, d: int) -> None:
    for a in range(d):
        for b in range(a):
            vector[a] -= factor[a, b] * vector[b]
        vector[a] /= factor[a, a]


@helper
def solve(factor: Floats, vector: Floats, d: int) -> float:
    """Solve the leading ``d`` equations in place. Returns the solution's largest magnitude."""
    _forward(factor, vector, d)
    largest = 0.0
    for a in range(d - 1, -1, -1):
        for b in range(a + 1, d):
            vector[a] -= factor[b, a] * vector[b]
        vector[a] /= factor[a, a]
        largest = max(largest, abs(vector[a]))
    return largest


@helper
def _move(coef: Floats, step: Floats, length: float, d: int) -> None:
    for a in range(d):
        coef[a] += length * step[a]


@kernel
def ridge_fit(x: Floats, y: Floats, ridge: float) -> tuple[Floats, Floats, float]:
    """Minimise -loglik + ridge/2 * |slopes|^2 by Newton's method with step halving, from zero.

    Returns the coefficients, each row's linear score, and the penalised deviance.
    """
    d, n = x.shape
    coef, step = np.zeros(d), np.zeros(d)
    hessian, rows = np.zeros((d, d)), np.zeros((3, n))
    weights = np.ones(n)
    loss = _evaluate(x, y, weights, coef, rows)
    for _ in range(50):
        _derivatives(x, rows, step, hessian)
        for a in range(1, d):
            step[a] -= ridge * coef[a]
            hessian[a, a] += ridge
        if cholesky(hessian) == -math.inf:
            break
        largest = solve(hessian, step, d)
        previous, length = loss, 1.0
        _move(coef, step, length, d)
        for _ in range(_MOST_HALVINGS):
            loss = _evaluate(x, y, weights, coef, rows)
            for a in range(1, d):
                loss += 0.5 * ridge * coef[a] ** 2
            if loss <= previous * (1.0 + 1e-12):
                break
            length *= 0.5
            _move(coef, step, -length, d)
        if largest < _STEP_TOLERANCE:
            break
    return coef, rows[0], 2.0 * loss


@kernel
def firth_fit(x: Floats, y: Floats, weights: Floats, coef: Floats, n_free: int) -> float:
    """Maximise loglik + ln|X'WX| / 2 (Firth 1993) over the first ``n_free`` coefficients.

    ``coef`` holds the start and receives the result. ``x`` has full rank. Returns the maximum.
    """
    d, n = x.shape
    step, scratch = np.zeros(d), np.zeros(d)
    information, rows = np.zeros((d, d)), np.zeros((3, n))
    value, length, halvings = -math.inf, 0.0, 0
    for _ in range(1000):
        trial = -_evaluate(x, y, weights, coef, rows)
        _derivatives(x, rows, scratch, information)
        trial += cholesky(information)
        if trial == -math.inf or trial < value - 1e-13 * abs(value):
            if halvings == _MOST_HALVINGS:
                break
            length *= 0.5
            halvings += 1
            _move(coef, step, -length, n_free)
            continue
        value, halvings = trial, 0
        for i in range(n):
            for a in range(d):
                scratch[a] = x[a, i]
            _forward(information, scratch, d)
            leverage = 0.0
            for a in range(d):
                leverage += rows[2, i] * scratch[a] ** 2
            rows[1, i] -= 0.5 * leverage * math.tanh(0.5 * rows[0, i])
            # The penalty acts as `leverage` extra patients in this row. Leaving their curvature
            # out makes the steps overshoot by up to twofold, and never settle, in small samples.
            rows[2, i] *= 1.0 + leverage / weights[i]
        _derivatives(x, rows, step, information)
        cholesky(information)
        largest = solve(information, step, n_free)
        if largest < _STEP_TOLERANCE:
            break
        length = min(1.0, _LONGEST_FIRTH_STEP / largest)
        _move(coef, step, length, n_free)
    return value


@kernel
def matching_shift(scores: Floats, y: Floats) -> float:
    """The constant to add to logit scores so that the mean risk equals the share of positives."""
    low, high, shift = -math.inf, math.inf, 0.0
    for _ in range(200):
        excess, slope = 0.0, 1e-300
        for i in range(len(y)):
            risk = 0.5 + 0.5 * math.tanh(0.5 * (scores[i] + shift))
            excess += risk - y[i]
            slope += risk * (1.0 - risk)
        if excess > 0.0:
            high = shift
        else:
            low = shift
        step = max(-2.0, min(2.0, -excess / slope))
        if abs(step) < 1e-12:
            break
        shift = shift + step if low < shift + step < high else 0.5 * (low + high)
    return shift


@kernel
def independent_columns(x: Floats) -> Bools:
    """Mark each column that the marked columns before it do not already determine."""
    d, n = x.shape
    basis, keep = np.zeros((d, n)), np.zeros(d, np.bool_)
    for a in range(d):
        before = 0.0
        for i in range(n):
            basis[a, i] = x[a, i]
            before += x[a, i] ** 2
        for b in range(a):
            overlap = 0.0
            for i in range(n):
                overlap += basis[a, i] * basis[b, i]
            for i in range(n):
                basis[a, i] -= overlap * basis[b, i]
        after = 0.0
        for i in range(n):
            after += basis[a, i] ** 2
        keep[a] = after > 1e-10 * before
        scale = 1.0 / math.sqrt(after) if keep[a] else 0.0
        for i in range(n):
            basis[a, i] *= scale
    return keep
