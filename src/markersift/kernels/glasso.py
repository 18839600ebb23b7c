"""The graphical lasso (Friedman et al. 2008), with the diagonal unpenalised."""

import math

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.jit import kernel

_MAX_SWEEPS = 200  # over the variables
_MAX_LASSO_SWEEPS = 1000  # over the coefficients of one variable's regression


@kernel
def graphical_lasso(s: Floats, rho: float, w: Floats, b: Floats, tol: float) -> Floats:
    """Return the precision matrix T that minimises  tr(S T) - ln|T| + rho * sum_{i != j} |T_ij|.

    Block coordinate descent solves a lasso regression of each variable on the others in turn.
    ``w``, the fitted covariance, and ``b``, whose row j regresses j on the others, hold the warm
    start and receive the result. ``w`` must be positive definite and within rho of ``s``. All the
    matrices are (variables, variables).
    """
    p = len(s)
    fitted = np.zeros(p)  # W b_j, which becomes column j of W
    active = np.zeros(p, np.int64)
    for _ in range(_MAX_SWEEPS):
        largest_change = 0.0
        for j in range(p):
            for i in range(p):
                fitted[i] = 0.0
            for k in range(p):
                if b[j, k] != 0.0:
                    for i in range(p):
                        fitted[i] += b[j, k] * w[k, i]
            for _ in range(_MAX_LASSO_SWEEPS):
                n_active = 0
                largest_step = 0.0
                for k in range(p):
                    # Every index is written, and kept only if it is counted: this needs no branch.
                    active[n_active] = k
                    n_active += (k != j) & ((b[j, k] != 0.0) | (abs(s[j, k] - fitted[k]) > rho))
                for k in active[:n_active]:
                    partial_residual = s[j, k] - fitted[k] + w[k, k] * b[j, k]
                    shrunk = math.copysign(max(abs(partial_residual) - rho, 0.0), partial_residual)
                    step = shrunk / w[k, k] - b[j, k]
                    b[j, k] += step
                    largest_step = max(largest_step, abs(step))
                    for i in range(p):
                        fitted[i] += step * w[k, i]
                if largest_step < tol:
                    break
            for i in range(p):
                if i != j:
                    largest_change = max(largest_change, abs(fitted[i] - w[j, i]))
                    w[i, j] = w[j, i] = fitted[i]
        if largest_change < 10.0 * tol:
            break
    precision = np.zeros((p, p))
    for j in range(p):
        explained = 0.0
        for i in range(p):
            explained += w[j, i] * b[j, i]
        for i in range(p):
            precision[j, i] = ((i == j) - b[j, i]) / (w[j, j] - explained)
    return precision


@kernel
def connected_components(adjacent: Bools) -> Ints:
    """Label each node with the first node of its connected component.

    ``adjacent`` is (nodes, nodes). SciPy's version is avoided: it holds the GIL for its checks.
    """
    label = np.full(len(adjacent), -1)
    stack = np.zeros(len(adjacent), np.int64)
    for first in range(len(adjacent)):
        if label[first] >= 0:
            continue
        label[first] = first
        stack[0] = first
        n_stacked = 1
        while n_stacked:
            n_stacked -= 1
            node = stack[n_stacked]
            for other in range(len(adjacent)):
                if adjacent[node, other] and label[other] < 0:
                    label[other] = first
                    stack[n_stacked] = other
                    n_stacked += 1
    return label
