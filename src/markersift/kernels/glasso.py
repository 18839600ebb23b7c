"""The graphical lasso (Friedman et al. 2008), with the diagonal unpenalised."""

import math

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.jit import kernel


@kernel
def graphical_lasso(s: Floats, rho: float, w: Floats, b: Floats, tol: float) -> Floats:
    """Minimise tr(S T) - ln|T| + rho * sum |T_ij| over the precision matrix T, and return it.

    ``w``, the fitted covariance, and ``b``, whose row j regresses j on the others, hold the
    start and receive the result. ``w`` must be positive definite and within rho of ``s``.
    """
    p = len(s)
    fitted, active = np.zeros(p), np.zeros(p, np.int64)
    for _ in range(200):
        moved = 0.0
        for j in range(p):
            for i in range(p):
                fitted[i] = 0.0
            for k in range(p):
                if b[j, k] != 0.0:
                    for i in range(p):
                        fitted[i] += b[j, k] * w[k, i]
            for _ in range(1000):
                count, worst = 0, 0.0
                for k in range(p):
                    active[count] = k
                    count += (k != j) & ((b[j, k] != 0.0) | (abs(s[j, k] - fitted[k]) > rho))
                for k in active[:count]:
                    pull = s[j, k] - fitted[k] + w[k, k] * b[j, k]
                    step = math.copysign(max(abs(pull) - rho, 0.0), pull) / w[k, k] - b[j, k]
                    b[j, k] += step
                    worst = max(worst, abs(step))
                    for i in range(p):
                        fitted[i] += step * w[k, i]
                if worst < tol:
                    break
            for i in range(p):
                if i != j:
                    moved = max(moved, abs(fitted[i] - w[j, i]))
                    w[i, j] = w[j, i] = fitted[i]
        if moved < 10.0 * tol:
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
def components(adjacent: Bools) -> Ints:
    """Each node's component. SciPy's version holds the GIL for its checks."""
    label, waiting = np.full(len(adjacent), -1), np.zeros(len(adjacent), np.int64)
    for first in range(len(adjacent)):
        if label[first] >= 0:
            continue
        label[first], waiting[0], count = first, first, 1
        while count:
            count -= 1
            node = waiting[count]
            for other in range(len(adjacent)):
                if adjacent[node, other] and label[other] < 0:
                    label[other], waiting[count] = first, other
                    count += 1
    return label
