"""Three ways to train one net.

``x`` has shape (inputs, rows), and its last input is all ones. ``y`` is 0 or 1. The weights are one
vector: each hidden unit's weights and bias, and then the output's. Without hidden units, the net
is linear.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotri
from scipy.special import expit

from markersift.core.arrays import Floats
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
    weights = start
    n_weights = len(start)
    alpha = 0.01
    beta = 1.0
    damping = 0.005
    effective = float(n_weights)

    def objective(weights: Floats) -> float:
        errors = forward(weights, x, n_units)[0] - targets
        return beta * (errors**2).sum() + alpha * weights @ weights

    for step in range(_MAX_LEAST_SQUARES_STEPS):
        output, activations = forward(weights, x, n_units)
        derivatives = jacobian(weights, x, activations)
        errors = output - targets
        gauss_newton = derivatives @ derivatives.T
        if step > 0:
            covariance = _inverse(beta * gauss_newton + alpha * np.eye(n_weights))
            effective = n_weights - alpha * np.trace(covariance)
            effective = min(max(effective, 1e-9), len(y) - 1e-3)  # keeps alpha and beta positive
            alpha = effective / (2 * _sum_of_squares(weights))
            beta = (len(y) - effective) / (2 * _sum_of_squares(errors))
        gradient = beta * derivatives @ errors + alpha * weights
        value = objective(weights)
        if abs(gradient).max() < 1e-7:
            break
        hessian = beta * gauss_newton + alpha * np.eye(n_weights)
        improved, damping = _levenberg_marquardt_step(
            objective, weights, value=value, gradient=gradient, hessian=hessian, damping=damping
        )
        if improved is None:
            break
        weights = improved
        if step > 0 and value - objective(weights) < 1e-10 * value:
            break

    # The score is (output + 1) / 2, on the scale of y.
    n_output_weights = (n_units or len(x) - 1) + 1
    rescaled = weights.copy()
    rescaled[-n_output_weights:] /= 2
    rescaled[-1] += 0.5
    return Trained(rescaled, effective_parameters=effective, penalty=alpha / beta)


def evidence(x: Floats, y: Floats, start: Floats, n_units: int) -> Trained:
    """Train by MacKay's (1992) evidence framework.

    The objective is the cross-entropy plus alpha * sum(weights^2) / 2; the output's bias has a
    fixed, weak prior of its own. Minimising it alternates with the update
    alpha = effective parameters / sum(weights^2), until alpha settles.
    """
    weights = start
    alpha = 1.0
    damping = 1.0
    signs = 1 - 2 * y
    precisions = np.append(np.full(len(start) - 1, alpha), _BIAS_PRECISION)
    diagonal = np.arange(len(start))

    def objective(weights: Floats) -> float:
        cross_entropy = np.logaddexp(0, signs * forward(weights, x, n_units)[0]).sum()
        return cross_entropy + precisions @ weights**2 / 2

    gradient, gauss_newton = _cross_entropy_derivatives(weights, x, y, n_units)
    for _ in range(_MAX_EVIDENCE_UPDATES):
        precisions[:-1] = alpha
        value = np.inf
        for _ in range(_MAX_STEPS_PER_UPDATE):
            previous = value
            value = objective(weights)
            hessian = gauss_newton.copy()
            hessian[diagonal, diagonal] += precisions
            # The next estimate of alpha moves the minimum by more than a gain as small as this.
            if previous - value < 2e-3 * value:
                break
            improved, damping = _levenberg_marquardt_step(
                objective,
                weights,
                value=value,
                gradient=gradient + precisions * weights,
                hessian=hessian,
                damping=damping,
            )
            if improved is None:
                damping = 1.0
                break
            weights = improved
            gradient, gauss_newton = _cross_entropy_derivatives(weights, x, y, n_units)
        covariance = _inverse(hessian)
        effective = float((1 - alpha * np.diag(covariance)[:-1]).sum())
        fitted_alpha = alpha
        alpha = float(np.clip(effective / _sum_of_squares(weights[:-1]), 1e-3, 1e3))
        if abs(alpha - fitted_alpha) <= 0.01 * fitted_alpha:
            break
    return Trained(weights, covariance, effective_parameters=effective, penalty=fitted_alpha)


def _cross_entropy_derivatives(
    weights: Floats, x: Floats, y: Floats, n_units: int
) -> tuple[Floats, Floats]:
    """Return the cross-entropy's gradient, and the Gauss-Newton approximation of its Hessian."""
    output, activations = forward(weights, x, n_units)
    risks = np.clip(expit(output), 1e-12, 1 - 1e-12)
    binomial_sd = np.sqrt(risks * (1 - risks))
    scaled = jacobian(weights, x, activations, binomial_sd)
    return scaled @ ((risks - y) / binomial_sd), scaled @ scaled.T


def _levenberg_marquardt_step(
    objective: Callable[[Floats], float],
    weights: Floats,
    *,
    value: float,
    gradient: Floats,
    hessian: Floats,
    damping: float,
) -> tuple[Floats | None, float]:
    """Return weights whose objective is below ``value``, or None, and the next damping.

    The damping grows tenfold until the step goes downhill.
    """
    diagonal = np.arange(len(weights))
    while damping <= _MAX_DAMPING:
        damped = hessian.copy()
        damped[diagonal, diagonal] += damping
        _, step, failed = dposv(damped.T, gradient, lower=True, overwrite_a=True)
        if not failed and objective(weights - step) < value:
            return weights - step, max(damping / 10, 1e-12)
        damping *= 10
    return None, damping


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
