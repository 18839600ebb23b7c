"""Ridge regression on principal components, so that width costs one matrix product."""

import numpy as np

from markersift.core.arrays import Floats, Singles
from markersift.core.likelihood import Likelihood
from markersift.kernels.columns import moments
from markersift.kernels.solvers import Path, PathSolver, origin_and_unit

_CELLS_AT_ONCE = 60_000
_ROWS_IN_DOUBLE_PRECISION = 300  # with more, their products take most of the time


def ridge_path(
    x: Singles,
    likelihood: Likelihood,
    *,
    weights: Floats,
    factor: Floats,
    lambdas: Floats,
    tol: float,
) -> Path:
    """Return the ridge path, solved on the principal components of the columns.

    The ridge penalty is the same after a rotation, and its solution lies in the span of the rows,
    so there are never more components than rows. The arguments are those of ``PathSolver``, but
    every penalty factor must be positive.
    """
    n_rows = len(weights)
    unit_weights = weights / weights.sum()
    mean, variance = moments(x, unit_weights)
    columns = np.flatnonzero((variance > 0) & np.isfinite(factor))
    mean = mean[columns]
    scale = 1 / np.sqrt(variance[columns] * factor[columns])  # gives all columns the same penalty

    used = (x if len(columns) == len(x) else x[columns])[:, :n_rows]

    def scaled(block: slice, dtype: type = np.float64) -> Floats:
        z: Floats = used[block].astype(dtype)
        z -= mean[block, None].astype(dtype)
        z *= scale[block, None].astype(dtype)
        return z

    # A wide table is scaled in blocks that fit in the processor's cache.
    size = max(2 * n_rows, _CELLS_AT_ONCE // n_rows)
    blocks = [slice(first, first + size) for first in range(0, len(columns), size)]
    wide = len(columns) > n_rows
    if wide:
        # The loadings are z @ vectors, which is too large to be worth forming.
        gram = np.zeros((n_rows, n_rows))
        # Single precision halves the time, and is enough unless some columns dwarf the others.
        is_even = factor[columns].max() < 100 * factor[columns].min()
        dtype = np.float32 if is_even and n_rows > _ROWS_IN_DOUBLE_PRECISION else np.float64
        for block in blocks:
            z = scaled(block, dtype)
            gram += z.T @ z
        eigenvalues, vectors = np.linalg.eigh(gram)
        nonzero = eigenvalues > 1e-12 * eigenvalues[-1]
        vectors = vectors[:, nonzero] / np.sqrt(eigenvalues[nonzero])
        components = (vectors * eigenvalues[nonzero]).T
    else:
        z = scaled(slice(None))
        vectors = np.linalg.eigh(z @ z.T)[1]
        components = vectors.T @ z
    padded = np.zeros((len(components), x.shape[1]), np.float32)
    padded[:, :n_rows] = components

    # The kernel standardises its columns. This factor gives them back their common penalty.
    component_factor = 1 / np.maximum(moments(padded, unit_weights)[1], 1e-40)
    solver = PathSolver(padded, likelihood, weights, component_factor, tol)
    path = solver.path(lambdas, l1_ratio=0.0, marker=np.arange(len(padded)), max_size=len(padded))

    coef = np.tensordot(path.coef, vectors[:, path.columns], (2, 1))
    if wide:
        by_row = coef.reshape(-1, n_rows)
        products = np.hstack([by_row @ used[block].astype(np.float64).T for block in blocks])
        products -= by_row.sum(axis=1, keepdims=True) * mean
        coef = products.reshape(*coef.shape[:2], -1) * scale
    coef = coef * scale
    return path._replace(columns=columns, coef=coef, intercept=path.intercept - coef @ mean)


def untuned_ridge(x: Singles, likelihood: Likelihood, weights: Floats) -> Path:
    """Return the one ridge fit at lambda = columns / rows.

    That is the normal prior under which log odds or log hazards have variance 1, and under which
    the columns explain half of the variance of a continuous outcome.
    """
    penalty = origin_and_unit(likelihood, weights)[1] * max(len(x), 1) / weights.sum()
    return ridge_path(
        x,
        likelihood,
        weights=weights,
        factor=np.ones(len(x)),
        lambdas=np.array([penalty]),
        tol=1e-7,
    )
