"""Concordant pairs of rows, counted in O(n log n) with a Fenwick tree.

Two rows are comparable if one has the lower ``stage`` and is a case. They are concordant if that
row has the higher score, and half so if the scores are equal.
"""

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.jit import inlined, kernel


@inlined
def _add(tree: Floats, rank: int, weight: float) -> None:
    node = rank + 1
    while node < len(tree):
        tree[node] += weight
        node += node & -node


@inlined
def _below(tree: Floats, rank: int) -> float:
    """Return the weight of the lower ranks, and half the weight of this one."""
    total = 0.0
    for end in (rank, rank + 1):
        node = end
        while node > 0:
            total += tree[node]
            node -= node & -node
    return total / 2


@kernel
def pair_counts(
    stage: Ints, rank: Ints, as_case: Floats, as_control: Floats
) -> tuple[Floats, Floats]:
    """Return the weight of the concordant and of the comparable pairs that each row is in.

    The rows are in the order of ``stage``, and ``rank`` is that of each row's score, from 0. A
    pair's weight is ``as_case`` of its earlier row times ``as_control`` of its later one.
    """
    n = len(stage)
    concordant = np.zeros(n)
    comparable = np.zeros(n)
    tree = np.zeros(n + 1)
    total = 0.0
    added = 0
    for i in range(n):
        while stage[added] < stage[i]:
            _add(tree, rank[added], as_case[added])
            total += as_case[added]
            added += 1
        concordant[i] = as_control[i] * (total - _below(tree, rank[i]))
        comparable[i] = as_control[i] * total
    tree[:] = 0.0
    total = 0.0
    added = n - 1
    for i in range(n - 1, -1, -1):
        while stage[added] > stage[i]:
            _add(tree, rank[added], as_control[added])
            total += as_control[added]
            added -= 1
        concordant[i] += as_case[i] * _below(tree, rank[i])
        comparable[i] += as_case[i] * total
    return concordant, comparable


@kernel
def subset_concordances(stage: Ints, rank: Ints, is_case: Floats, subsets: Floats) -> Floats:
    """Return the concordance within each of ``subsets`` (subsets, rows), or 0.5 without a pair."""
    found = np.full(len(subsets), 0.5)
    tree = np.zeros(len(stage) + 1)
    for s in range(len(subsets)):
        weights = subsets[s]
        tree[:] = 0.0
        total = 0.0
        concordant = 0.0
        comparable = 0.0
        added = len(stage) - 1
        for i in range(len(stage) - 1, -1, -1):
            if weights[i] * is_case[i] == 0:
                continue
            while stage[added] > stage[i]:
                if weights[added] > 0:
                    _add(tree, rank[added], weights[added])
                    total += weights[added]
                added -= 1
            concordant += weights[i] * _below(tree, rank[i])
            comparable += weights[i] * total
        if comparable > 0:
            found[s] = concordant / comparable
    return found
