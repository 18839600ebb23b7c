"""Estimating which markers depend on each other, and laying a graph out on a page."""

from collections.abc import Iterator

import numpy as np
import scipy

from markersift.core.arrays import Bools, Floats
from markersift.kernels.glasso import connected_components, graphical_lasso

_N_PENALTIES = 20


def precision_path(s: Floats, rhos: Floats, tol: float = 1e-4) -> Iterator[Floats]:
    """Yield the graphical lasso's precision matrix for correlations ``s``, at each falling penalty.

    The connected components of the solution are those of |s| > rho, so each is solved on its own.
    """
    w = np.diag(np.diag(s))
    b = np.zeros(s.shape)
    previous_rho = abs(s - w).max(initial=rhos[0])
    for rho in rhos:
        # Moving towards s keeps the last solution positive definite, and brings it within rho.
        w = s + (w - s) * (rho / previous_rho)
        previous_rho = rho
        precision = np.diag(1 / np.diag(s))
        label = connected_components(abs(s) > rho)
        w[label[:, None] != label] = 0.0
        for component in np.flatnonzero(np.bincount(label) > 1):
            block = np.ix_(label == component, label == component)
            block_w = w[block]
            block_b = b[block]
            precision[block] = graphical_lasso(s[block], rho, block_w, block_b, tol)
            w[block] = block_w
            b[block] = block_b
        yield (precision + precision.T) / 2


def estimate_graph(x: Floats) -> Bools:
    """Return the graphical lasso's adjacency matrix with the least BIC, for ``x`` (markers, rows).

    The 20 penalties run from the largest correlation, which gives no edges, to a tenth of it.
    """
    p, n = x.shape
    best = np.zeros((p, p), bool)
    best_bic = np.inf
    if p < 2:
        return best
    s = np.asarray(np.corrcoef(x))
    rho_max = max(abs(np.triu(s, 1)).max(), 1e-6)
    for precision in precision_path(s, rho_max * np.geomspace(1, 0.1, _N_PENALTIES)):
        edges = np.triu(abs(precision) > 1e-8, 1)
        deviance = n * ((s * precision).sum() - np.linalg.slogdet(precision)[1])
        bic = deviance + edges.sum() * np.log(n)
        if bic < best_bic - 1e-9:
            best = edges | edges.T
            best_bic = bic
    return best


def layout(adjacent: Bools) -> Floats:
    """Return coordinates (nodes, 2) whose distances follow those in the graph.

    Stress majorisation minimises  sum_ij (|x_i - x_j| - d_ij)^2 / d_ij^2,  where d_ij is the length
    of the shortest path. Nodes with no path between them are one further apart than any others.
    """
    n = len(adjacent)
    graph_distances = scipy.sparse.csgraph.shortest_path(adjacent, unweighted=True, directed=False)
    connected = np.isfinite(graph_distances)
    graph_distances[~connected] = graph_distances[connected].max() + 1
    weights = (1 - np.eye(n)) / np.maximum(graph_distances, 1) ** 2
    laplacian_inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    # The nodes start on a spiral, so that the layout needs no random numbers.
    angles = 2.4 * np.arange(n)
    radii = np.sqrt(np.arange(n) + 1)
    positions = np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]
    for _ in range(300):
        distances = np.linalg.norm(positions[:, None] - positions, axis=2)
        ratios = weights * graph_distances / np.maximum(distances, 1e-9)
        positions = laplacian_inverse @ (np.diag(ratios.sum(axis=1)) - ratios) @ positions
    return positions
