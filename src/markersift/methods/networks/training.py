"""Three ways to train one net.

``x`` has shape (inputs, rows), and its last input is all ones. ``y`` is 0 or 1. The weights are one
vector: each hidden unit's weights and bias, and then the output's. Without hidden units, the net
is linear.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotri, dtrtri
from scipy.special import expit

from markersift.core.arrays import Floats, Singles
from markersift.core.errors import InputError
from markersift.kernels.backprop import descend
from markersift.kernels.simd import LANES, vectors
from markersift.model.predictors.networks import forward, jacobian

_BIAS_PRECISION = 0.01  # of the prior on the output's bias, in the evidence form
_MAX_DAMPING = 1e10
_MAX_LEAST_SQUARES_STEPS = 1000
_MAX_EVIDENCE_UPDATES = 20
_MAX_STEPS_PER_UPDATE = 30


class Trained(NamedTuple):
    """One trained net."""

    weights: Floats
    covariance: Floats | None = None  # of the weights, by Laplace's approximation
    effective_parameters: float | None = None  # the number that the data determine
    penalty: float | None = None  # the weight decay that the evidence chose


class _Point(NamedTuple):
    """Some weights, and what the net makes of the training rows with them."""

    weights: Floats
    output: Floats
    activations: Floats
    misfit: float  # the cross-entropy, or the sum of the squared errors


def initial_weights(
    n_inputs: int, n_units: int, bias_sd: float, rng: np.random.Generator
) -> Floats:
    """Return weights from N(0, 1 / fan-in), and hidden biases of this standard deviation.

    ``n_inputs`` counts the input of ones. The output's bias is 0.
    """

    def layer(n_outputs: int, fan_in: int, bias_sd: float) -> Floats:
        weights = rng.normal(0, fan_in**-0.5, (n_outputs, fan_in))
        return np.column_stack([weights, rng.normal(0, bias_sd, n_outputs)]).ravel()

    hidden = layer(n_units, n_inputs - 1, bias_sd)
    output = layer(1, n_units or n_inputs - 1, 0)
    return np.append(hidden, output)


def backpropagation(
    x: Floats, y: Floats, start: Floats, n_units: int, rate: float = 0.01, epochs: int = 20_000
) -> Trained:
    """Minimise the mean squared error by full-batch gradient descent."""
    n_inputs, n_rows = x.shape
    n_vectors = (n_rows + LANES - 1) // LANES
    inputs = vectors(n_inputs, n_vectors)
    inputs.reshape(n_inputs, -1)[:, :n_rows] = x
    targets = vectors(n_vectors)
    targets.reshape(-1)[:n_rows] = y
    weights = start.copy()
    # The kernel updates the weights in place, through these two views.
    hidden = weights[: -n_units - 1].reshape(n_units, -1)
    output = weights[-n_units - 1 :]
    workspace = vectors(n_units + 1, n_vectors)
    descend(inputs, targets, hidden, output, rate, epochs, workspace)
    if not np.isfinite(weights).all():
        raise InputError(
            f"The network diverged at a learning rate of {rate}. Lower it, or use fewer units."
        )
    return Trained(weights)


def least_squares(x: Floats, y: Floats, start: Floats, n_units: int) -> Trained:
    """Train by Foresee and Hagan's (1997) Bayesian regularisation, on targets of -1 and 1.

    The objective is beta * sum(errors^2) + alpha * sum(weights^2). After each Levenberg-Marquardt
    step, alpha and beta are estimated anew from the effective number of parameters.
    """
    targets = 2 * y - 1
    n_weights = len(start)
    alpha = 0.01
    beta = 1.0
    damping = 0.005
    effective = float(n_weights)

    def evaluate(weights: Floats) -> _Point:
        output, activations = forward(weights, x, n_units)
        return _Point(weights, output, activations, _sum_of_squares(output - targets))

    def objective(point: _Point) -> float:
        return beta * point.misfit + alpha * float(point.weights @ point.weights)

    point = evaluate(start)
    for step in range(_MAX_LEAST_SQUARES_STEPS):
        derivatives = jacobian(point.weights, x, point.activations)
        gauss_newton = derivatives @ derivatives.T
        if step > 0:
            variances = _diagonal_of_inverse(_plus_diagonal(beta * gauss_newton, alpha))
            effective = n_weights - alpha * variances.sum()
            effective = min(max(effective, 1e-9), len(y) - 1e-3)  # keeps alpha and beta positive
            alpha = effective / (2 * _sum_of_squares(point.weights))
            beta = (len(y) - effective) / (2 * point.misfit)
        gradient = beta * (derivatives @ (point.output - targets)) + alpha * point.weights
        value = objective(point)
        if abs(gradient).max() < 1e-7:
            break
        hessian = _plus_diagonal(beta * gauss_newton, alpha)
        improved, damping = _levenberg_marquardt_step(
            evaluate, objective, point, gradient=gradient, hessian=hessian, damping=damping
        )
        if improved is None:
            break
        point = improved
        if step > 0 and value - objective(point) < 1e-10 * value:
            break

    # The score is (output + 1) / 2, on the scale of y.
    n_output_weights = (n_units or len(x) - 1) + 1
    rescaled = point.weights.copy()
    rescaled[-n_output_weights:] /= 2
    rescaled[-1] += 0.5
    return Trained(rescaled, effective_parameters=effective, penalty=alpha / beta)


def evidence(x: Floats, y: Floats, start: Floats, n_units: int) -> Trained:
    """Train by MacKay's (1992) evidence framework.

    The objective is the cross-entropy plus alpha * sum(weights^2) / 2; the output's bias has a
    fixed, weak prior of its own. Minimising it alternates with the update
    alpha = effective parameters / sum(weights^2), until alpha settles.
    """
    alpha = 1.0
    damping = 1.0
    signs = 1 - 2 * y
    precisions = np.append(np.full(len(start) - 1, alpha), _BIAS_PRECISION)

    def evaluate(weights: Floats) -> _Point:
        output, activations = forward(weights, x, n_units)
        margins = signs * output
        cross_entropy = (np.maximum(margins, 0) + np.log1p(np.exp(-abs(margins)))).sum()
        return _Point(weights, output, activations, cross_entropy)

    def objective(point: _Point) -> float:
        return point.misfit + precisions @ point.weights**2 / 2

    point = evaluate(start)
    # Single precision halves the time of a step. Only the last covariance needs more.
    rounded_x = x.astype(np.float32)
    gradient, gauss_newton = _cross_entropy_derivatives(point, rounded_x, y)
    for _ in range(_MAX_EVIDENCE_UPDATES):
        precisions[:-1] = alpha
        value = np.inf
        for _ in range(_MAX_STEPS_PER_UPDATE):
            previous = value
            value = objective(point)
            hessian = _plus_diagonal(gauss_newton, precisions)
            # The next estimate of alpha moves the minimum by more than a gain as small as this.
            if previous - value < 2e-3 * value:
                break
            improved, damping = _levenberg_marquardt_step(
                evaluate,
                objective,
                point,
                gradient=gradient + precisions * point.weights,
                hessian=hessian,
                damping=damping,
                relief=3,  # with 10, nearly every other step is rejected
            )
            if improved is None:
                damping = 1.0
                break
            point = improved
            gradient, gauss_newton = _cross_entropy_derivatives(point, rounded_x, y)
        effective = float((1 - alpha * _diagonal_of_inverse(hessian)[:-1]).sum())
        fitted_alpha = alpha
        alpha = min(max(effective / _sum_of_squares(point.weights[:-1]), 1e-3), 1e3)
        if abs(alpha - fitted_alpha) <= 0.01 * fitted_alpha:
            break
    covariance = _inverse(_plus_diagonal(_cross_entropy_derivatives(point, x, y)[1], precisions))
    effective = float((1 - fitted_alpha * covariance.diagonal()[:-1]).sum())
    return Trained(point.weights, covariance, effective_parameters=effective, penalty=fitted_alpha)


def _cross_entropy_derivatives(
    point: _Point, x: Floats | Singles, y: Floats
) -> tuple[Floats, Floats]:
    """Return the cross-entropy's gradient, and the Gauss-Newton approximation of its Hessian.

    They are computed in the precision of ``x``.
    """
    risks = expit(point.output).clip(1e-12, 1 - 1e-12)
    binomial_sd = np.sqrt(risks * (1 - risks))
    scaled = jacobian(point.weights, x, point.activations, binomial_sd)
    gradient = scaled @ ((risks - y) / binomial_sd).astype(x.dtype)
    return gradient.astype(np.float64), (scaled @ scaled.T).astype(np.float64)


def _levenberg_marquardt_step(
    evaluate: Callable[[Floats], _Point],
    objective: Callable[[_Point], float],
    point: _Point,
    *,
    gradient: Floats,
    hessian: Floats,
    damping: float,
    relief: float = 10,
) -> tuple[_Point | None, float]:
    """Return a point with a lower objective, or None, and the next damping.

    The damping grows tenfold until the step goes downhill, and is then divided by ``relief``.
    """
    value = objective(point)
    while damping <= _MAX_DAMPING:
        damped = _plus_diagonal(hessian, damping)
        _, step, failed = dposv(damped.T, gradient, lower=True, overwrite_a=True)
        if not failed and objective(trial := evaluate(point.weights - step)) < value:
            return trial, max(damping / relief, 1e-12)
        damping *= 10
    return None, damping


def _plus_diagonal(matrix: Floats, diagonal: Floats | float) -> Floats:
    total = matrix.copy()
    total.ravel()[:: len(total) + 1] += diagonal
    return total


def _diagonal_of_inverse(matrix: Floats) -> Floats:
    """Return the diagonal of ``_inverse``, which takes half the work."""
    factor, failed = dpotrf(matrix.T, lower=True)
    if failed:
        return _inverse(matrix).diagonal()
    inverse_factor = dtrtri(factor, lower=True, overwrite_c=True)[0]
    return np.einsum("ij,ij->j", inverse_factor, inverse_factor)


def _inverse(matrix: Floats) -> Floats:
    """Return a symmetric matrix's inverse, or its pseudo-inverse if Cholesky's method fails."""
    factor, failed = dpotrf(matrix)
    if failed:
        return np.asarray(np.linalg.pinv(matrix, hermitian=True), np.float64)
    upper = dpotri(factor)[0]
    return upper + np.triu(upper, 1).T


def _sum_of_squares(values: Floats) -> float:
    """Return the sum of squares, kept above 0 so that it can divide."""
    return max(float(values @ values), 1e-12)
