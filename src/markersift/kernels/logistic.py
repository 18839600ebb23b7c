"""Small logistic fits in float64, ridge and Firth's, and the linear algebra that they need.

``x`` is (columns, rows), and its first column is all ones. ``y`` is 0 or 1.
"""

import math

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.kernels.jit import helper, kernel
from markersift.kernels.simd import LANES, absolute, exp, load, log1p, store

_STEP_TOLERANCE = 1e-8
_HEIGHT_TOLERANCE = 1e-9
_MAX_FIRTH_STEP = 5.0
_MAX_HALVINGS = 30
_ROWS_AT_ONCE = 512  # whose columns stay in the processor's cache

# The rows of `per_row`: the linear predictor, weight * (y - risk), weight * risk * (1 - risk), the
# odds of the less likely class, and the loss of the likelier one.
_SCORE, _RESIDUAL, _CURVATURE, _ODDS, _LEAST_LOSS = range(5)


@helper
def _evaluate(x: Floats, y: Floats, weights: Floats, coef: Floats, per_row: Floats) -> float:
    """Return the negative log-likelihood, and fill in ``per_row`` (5, padded rows)."""
    n = x.shape[1]
    for i in range(n):
        per_row[_SCORE, i] = 0.0
    for a in range(len(coef)):
        for i in range(n):
            per_row[_SCORE, i] += coef[a] * x[a, i]
    for v in range(per_row.shape[1] // LANES):
        odds = exp(0.0 - min(absolute(load(per_row, (_SCORE, v))), 700.0))
        store(per_row, (_ODDS, v), odds)
        store(per_row, (_LEAST_LOSS, v), log1p(odds))
    loss = 0.0
    for i in range(n):
        sign = 2.0 * y[i] - 1.0
        margin = sign * per_row[_SCORE, i]
        smaller_odds = per_row[_ODDS, i]
        larger_risk = 1.0 / (1.0 + smaller_odds)
        smaller_risk = smaller_odds * larger_risk
        loss += weights[i] * (per_row[_LEAST_LOSS, i] + max(-margin, 0.0))
        per_row[_RESIDUAL, i] = weights[i] * sign * (smaller_risk if margin > 0 else larger_risk)
        per_row[_CURVATURE, i] = weights[i] * smaller_risk * larger_risk
    return loss


@helper
def _derivatives(x: Floats, per_row: Floats, gradient: Floats, hessian: Floats) -> None:
    """Fill in the log-likelihood's gradient, and the lower triangle of the information X'WX."""
    for a in range(len(gradient)):
        gradient[a] = 0.0
        for b in range(a + 1):
            hessian[a, b] = 0.0
    for first in range(0, x.shape[1], _ROWS_AT_ONCE):
        rows = range(np.uint64(first), np.uint64(min(first + _ROWS_AT_ONCE, x.shape[1])))
        for a in range(len(gradient)):
            value = 0.0
            for i in rows:
                value += x[a, i] * per_row[_RESIDUAL, i]
            gradient[a] += value
            for b in range(a + 1):
                value = 0.0
                for i in rows:
                    value += x[a, i] * x[b, i] * per_row[_CURVATURE, i]
                hessian[a, b] += value


@helper
def cholesky(matrix: Floats) -> float:
    """Overwrite the lower triangle with its Cholesky factor.

    Returns half the log-determinant, or -inf if the matrix is not positive definite.
    """
    half_log_det = 0.0
    for a in range(len(matrix)):
        for b in range(a + 1):
            value = matrix[a, b]
            for c in range(b):
                value -= matrix[a, c] * matrix[b, c]
            if b < a:
                matrix[a, b] = value / matrix[b, b]
            elif value > 0.0:
                matrix[a, a] = math.sqrt(value)
                half_log_det += math.log(matrix[a, a])
            else:
                return -math.inf
    return half_log_det


@helper
def _forward_substitute(factor: Floats, vector: Floats, d: int) -> None:
    """Overwrite the first ``d`` elements of ``vector`` with the solution of L u = vector."""
    for a in range(d):
        for b in range(a):
            vector[a] -= factor[a, b] * vector[b]
        vector[a] /= factor[a, a]


@helper
def cholesky_solve(factor: Floats, vector: Floats, d: int) -> float:
    """Solve the leading ``d`` equations of L L' u = vector in place, given the factor L.

    Returns the solution's largest magnitude.
    """
    _forward_substitute(factor, vector, d)
    largest = 0.0
    for a in range(d - 1, -1, -1):
        for b in range(a + 1, d):
            vector[a] -= factor[b, a] * vector[b]
        vector[a] /= factor[a, a]
        largest = max(largest, abs(vector[a]))
    return largest


@helper
def _add_step(coef: Floats, step: Floats, length: float, d: int) -> None:
    for a in range(d):
        coef[a] += length * step[a]


@kernel
def ridge_fit(x: Floats, y: Floats, ridge: float) -> tuple[Floats, Floats, float]:
    """Minimise -loglik + ridge/2 * |slopes|^2 by Newton's method with step halving, from zero.

    Returns the coefficients, each row's linear score, and the penalised deviance.
    """
    d, n = x.shape
    coef = np.zeros(d)
    step = np.zeros(d)
    hessian = np.zeros((d, d))
    per_row = np.zeros((5, n + -n % LANES))
    weights = np.ones(n)
    loss = _evaluate(x, y, weights, coef, per_row)
    for _ in range(50):
        _derivatives(x, per_row, step, hessian)
        for a in range(1, d):
            step[a] -= ridge * coef[a]
            hessian[a, a] += ridge
        if cholesky(hessian) == -math.inf:
            break
        largest = cholesky_solve(hessian, step, d)
        previous = loss
        length = 1.0
        _add_step(coef, step, length, d)
        for _ in range(_MAX_HALVINGS):
            loss = _evaluate(x, y, weights, coef, per_row)
            for a in range(1, d):
                loss += 0.5 * ridge * coef[a] ** 2
            if loss <= previous * (1.0 + 1e-12):
                break
            length *= 0.5
            _add_step(coef, step, -length, d)
        if largest * largest < _STEP_TOLERANCE / 100:  # which is about the size of the next step
            break
    return coef, per_row[_SCORE, :n], 2.0 * loss


@helper
def _sum_whitened_squares(x: Floats, factor: Floats, whitened: Floats, squares: Floats) -> None:
    """Fill in each row's x'(LL')^-1 x, by forward substitution for all rows at once."""
    n = x.shape[1]
    for i in range(n):
        squares[i] = 0.0
    for a in range(len(x)):
        for i in range(n):
            whitened[a, i] = x[a, i]
        for b in range(a):
            weight = factor[a, b]
            for i in range(n):
                whitened[a, i] -= weight * whitened[b, i]
        inverse = 1.0 / factor[a, a]
        for i in range(n):
            whitened[a, i] *= inverse
            squares[i] += whitened[a, i] * whitened[a, i]


@kernel
def firth_fit(x: Floats, y: Floats, weights: Floats, coef: Floats, n_free: int) -> float:
    """Maximise loglik + ln|X'WX| / 2 (Firth 1993) over the first ``n_free`` coefficients.

    ``coef`` holds the start and receives the result. Its other elements stay fixed, which gives a
    profile likelihood. ``x`` must have full rank. Returns the maximum.
    """
    d, n = x.shape
    step = np.zeros(d)
    scratch = np.zeros(d)
    information = np.zeros((d, d))
    whitened = np.zeros((d, n))
    squares = np.zeros(n)
    per_row = np.zeros((5, n + -n % LANES))
    value = -math.inf
    length = 0.0
    halvings = 0
    for _ in range(1000):
        trial = -_evaluate(x, y, weights, coef, per_row)
        _derivatives(x, per_row, scratch, information)
        trial += cholesky(information)
        if trial == -math.inf or trial < value - 1e-13 * abs(value):
            if halvings == _MAX_HALVINGS:
                break
            length *= 0.5
            halvings += 1
            _add_step(coef, step, -length, n_free)
            continue
        # Of a profile only the height is wanted, which settles long before the coefficients do.
        if n_free < d and halvings == 0 and trial - value < _HEIGHT_TOLERANCE:
            return max(trial, value)
        value = trial
        halvings = 0
        _sum_whitened_squares(x, information, whitened, squares)
        for i in range(n):
            leverage = per_row[_CURVATURE, i] * squares[i]
            per_row[_RESIDUAL, i] -= 0.5 * leverage * math.tanh(0.5 * per_row[_SCORE, i])
            # The penalty acts as `leverage` extra patients in this row. Leaving their curvature
            # out makes the steps overshoot by up to twofold, and never settle, in small samples.
            per_row[_CURVATURE, i] *= 1.0 + leverage / weights[i]
        _derivatives(x, per_row, step, information)
        cholesky(information)
        largest = cholesky_solve(information, step, n_free)
        if largest < _STEP_TOLERANCE:
            break
        length = min(1.0, _MAX_FIRTH_STEP / largest)
        _add_step(coef, step, length, n_free)
    return value


@kernel
def matching_shift(scores: Floats, y: Floats) -> float:
    """Return the constant to add to logit scores so that the mean risk equals the prevalence.

    This is the intercept of a logistic model with the scores as its offset. It is found by
    Newton's method, with bisection where a step would leave the bracket.
    """
    low = -math.inf
    high = math.inf
    shift = 0.0
    for _ in range(200):
        excess = 0.0
        slope = 1e-300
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
    """Mark each column that is linearly independent of the marked ones before it (Gram-Schmidt)."""
    d, n = x.shape
    basis = np.zeros((d, n))
    keep = np.zeros(d, np.bool_)
    for a in range(d):
        column_squares = 0.0
        for i in range(n):
            basis[a, i] = x[a, i]
            column_squares += x[a, i] ** 2
        for b in range(a):
            projection = 0.0
            for i in range(n):
                projection += basis[a, i] * basis[b, i]
            for i in range(n):
                basis[a, i] -= projection * basis[b, i]
        residual_squares = 0.0
        for i in range(n):
            residual_squares += basis[a, i] ** 2
        keep[a] = residual_squares > 1e-10 * column_squares
        scale = 1.0 / math.sqrt(residual_squares) if keep[a] else 0.0
        for i in range(n):
            basis[a, i] *= scale
    return keep
