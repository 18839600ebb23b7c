"""Estimating which markers depend on each other, and laying a graph out on a page."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import shortest_path

from markersift.core.arrays import Bools, Floats
from markersift.kernels.glasso import components, graphical_lasso

_STEPS = 20


def precision_path(s: Floats, rhos: Floats, tol: float = 1e-4) -> Iterator[Floats]:
    """The graphical lasso's precision matrix for correlations ``s``, at each falling penalty.

    Its components are those of |s| > rho, so each is solved on its own.
    """
    w, b = np.diag(np.diag(s)), np.zeros(s.shape)
    before = abs(s - w).max(initial=rhos[0])
    for rho in rhos:
        # Moving towards s keeps the last solution positive definite, and brings it within rho.
        w, before = s + (w - s) * (rho / before), rho
        precision = np.diag(1 / np.diag(s))
        label = components(abs(s) > rho)
        w[label[:, None] != label] = 0.0
        for component in np.flatnonzero(np.bincount(label) > 1):
            block = np.ix_(label == component, label == component)
            own_w, own_b = w[block], b[block]
            precision[block] = graphical_lasso(s[block], rho, own_w, own_b, tol)
            w[block], b[block] = own_w, own_b
        yield (precision + precision.T) / 2


def estimate_graph(x: Floats) -> Bools:
    """The adjacency matrix with the least BIC, for ``x`` of shape (markers, rows).

    The 20 penalties run from the largest correlation, which gives no edges, to a tenth of it.
    """
    p, n = x.shape
    best, lowest = np.zeros((p, p), bool), np.inf
    if p < 2:
        return best
    s = np.asarray(np.corrcoef(x))
    top = max(abs(np.triu(s, 1)).max(), 1e-6)
    for precision in precision_path(s, top * np.geomspace(1, 0.1, _STEPS)):
        edges = np.triu(abs(precision) > 1e-8, 1)
        bic = n * ((s * precision).sum() - np.linalg.slogdet(precision)[1]) + edges.sum() * np.log(
            n
        )
        if bic < lowest - 1e-9:
            best, lowest = edges | edges.T, bic
    return best


def layout(adjacent: Bools) -> Floats:
    """(nodes, 2): places whose distances follow those in the graph, by stress majorisation."""
    n = len(adjacent)
    wanted = shortest_path(adjacent, unweighted=True, directed=False)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    weights = (1 - np.eye(n)) / np.maximum(wanted, 1) ** 2
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    angles = 2.4 * np.arange(n)
    places = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(np.arange(n) + 1)[:, None]
    for _ in range(300):
        push = weights * wanted / np.maximum(np.linalg.norm(places[:, None] - places, axis=2), 1e-9)
        places = inverse @ (np.diag(push.sum(axis=1)) - push) @ places
    return places
