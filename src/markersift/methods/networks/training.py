"""Three ways to train one net. ``x`` is (inputs, rows), the last input ones; ``y`` is 0 or 1."""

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

_BIAS_PRECISION = 0.01


class Trained(NamedTuple):
    weights: Floats
    covariance: Floats | None = None
    effective: float | None = None  # the number of parameters that the data determine
    penalty: float | None = None  # the weight decay that the evidence chose


def initial_weights(
    n_inputs: int, n_units: int, bias_sd: float, rng: np.random.Generator
) -> Floats:
    """N(0, 1 / fan-in), and hidden biases of this spread. ``n_inputs`` counts the input of ones."""

    def layer(n_outputs: int, fan_in: int, bias_sd: float) -> Floats:
        weights = rng.normal(0, fan_in**-0.5, (n_outputs, fan_in))
        return np.column_stack([weights, rng.normal(0, bias_sd, n_outputs)]).ravel()

    return np.append(layer(n_units, n_inputs - 1, bias_sd), layer(1, n_units or n_inputs - 1, 0))


def backpropagation(
    x: Floats, y: Floats, start: Floats, n_units: int, rate: float = 0.01, epochs: int = 20_000
) -> Trained:
    weights, n_vectors = start.copy(), -(-len(y) // LANES)
    inputs, targets = vectors(len(x), n_vectors), vectors(n_vectors)
    inputs.reshape(len(x), -1)[:, : len(y)], targets.reshape(-1)[: len(y)] = x, y
    hidden, output = weights[: -n_units - 1].reshape(n_units, -1), weights[-n_units - 1 :]
    descend(inputs, targets, hidden, output, rate, epochs, vectors(n_units + 1, n_vectors))
    if not np.isfinite(weights).all():
        raise InputError(
            f"The network diverged at a learning rate of {rate}. Lower it, or use fewer units."
        )
    return Trained(weights)


def _inverse(matrix: Floats) -> Floats:
    factor, failed = dpotrf(matrix)
    if failed:
        return np.asarray(np.linalg.pinv(matrix, hermitian=True), np.float64)
    upper = dpotri(factor)[0]
    return upper + np.triu(upper, 1).T


def _damped_step(
    weights: Floats,
    hessian: Floats,
    gradient: Floats,
    mu: float,
    objective: Callable[[Floats], float],
    value: float,
) -> tuple[Floats | None, float]:
    """Levenberg and Marquardt's: damp tenfold more until the step goes downhill, or give up."""
    diagonal = np.arange(len(weights))
    while mu <= 1e10:
        damped = hessian.copy()
        damped[diagonal, diagonal] += mu
        _, step, failed = dposv(damped.T, gradient, lower=True, overwrite_a=True)
        if not failed and objective(weights - step) < value:
            return weights - step, max(mu / 10, 1e-12)
        mu *= 10
    return None, mu


def least_squares(x: Floats, y: Floats, start: Floats, n_units: int) -> Trained:
    """Foresee and Hagan (1997): beta * squared error + alpha * squared weights; targets are +-1."""
    targets, weights, size = 2 * y - 1, start, len(start)
    alpha, beta, mu, effective = 0.01, 1.0, 0.005, float(size)

    def objective(weights: Floats) -> float:
        return (
            beta * ((forward(weights, x, n_units)[0] - targets) ** 2).sum()
            + alpha * weights @ weights
        )

    for step in range(1000):
        output, activity = forward(weights, x, n_units)
        slopes, errors = jacobian(weights, x, activity), output - targets
        curvature = slopes @ slopes.T
        if step:
            effective = size - alpha * np.trace(_inverse(beta * curvature + alpha * np.eye(size)))
            effective = min(max(effective, 1e-9), len(y) - 1e-3)
            alpha = effective / (2 * max(float(weights @ weights), 1e-12))
            beta = (len(y) - effective) / (2 * max(float(errors @ errors), 1e-12))
        gradient, bar = beta * slopes @ errors + alpha * weights, objective(weights)
        if abs(gradient).max() < 1e-7:
            break
        hessian = beta * curvature + alpha * np.eye(size)
        new, mu = _damped_step(weights, hessian, gradient, mu, objective, bar)
        if new is None:
            break
        weights = new
        if step and bar - objective(weights) < 1e-10 * bar:
            break
    scored = weights.copy()  # the score is (output + 1) / 2
    scored[-(n_units or len(x) - 1) - 1 :] /= 2
    scored[-1] += 0.5
    return Trained(scored, None, effective, alpha / beta)


def evidence(x: Floats, y: Floats, start: Floats, n_units: int) -> Trained:
    """MacKay (1992): cross-entropy, with the weight decay that the evidence favours."""
    weights, alpha, mu, signs = start, 1.0, 1.0, 1 - 2 * y
    precisions, diagonal = (
        np.append(np.full(len(start) - 1, alpha), _BIAS_PRECISION),
        np.arange(len(start)),
    )

    def objective(weights: Floats) -> float:
        return (
            np.logaddexp(0, signs * forward(weights, x, n_units)[0]).sum()
            + precisions @ weights**2 / 2
        )

    def derivatives(weights: Floats) -> tuple[Floats, Floats]:
        output, activity = forward(weights, x, n_units)
        risks = np.clip(expit(output), 1e-12, 1 - 1e-12)
        root = np.sqrt(risks * (1 - risks))
        slopes = jacobian(weights, x, activity, root)
        return slopes @ ((risks - y) / root), slopes @ slopes.T

    gradient, curvature = derivatives(weights)
    for _ in range(20):
        precisions[:-1], value = alpha, np.inf
        for _ in range(30):
            hessian, before, value = curvature.copy(), value, objective(weights)
            hessian[diagonal, diagonal] += precisions
            # The next estimate of alpha moves the minimum by more than a gain as small as this.
            if before - value < 2e-3 * value:
                break
            new, mu = _damped_step(
                weights, hessian, gradient + precisions * weights, mu, objective, value
            )
            if new is None:
                mu = 1.0
                break
            weights = new
            gradient, curvature = derivatives(weights)
        covariance = _inverse(hessian)
        effective = float((1 - alpha * np.diag(covariance)[:-1]).sum())
        alpha, used = (
            float(np.clip(effective / max(float(weights[:-1] @ weights[:-1]), 1e-12), 1e-3, 1e3)),
            alpha,
        )
        if abs(alpha - used) <= 0.01 * used:
            break
    return Trained(weights, covariance, effective, used)
