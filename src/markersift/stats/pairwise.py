"""Combining one-against-one classifiers. Pairwise arrays are (rows, classes, classes)."""

import numpy as np

from markersift.core.arrays import Floats, Ints


def coupled_probabilities(pairwise: Floats) -> Floats:
    """Return class probabilities (rows, classes) from pairwise ones.

    ``pairwise[:, i, j]`` is r_ij, the probability of class i against class j. The second method of
    Wu, Lin and Weng (2004) minimises  sum_{i != j} (r_ji p_i - r_ij p_j)^2  subject to  sum p = 1,
    which is a linear system with one Lagrange multiplier.
    """
    n_rows, n_classes, _ = pairwise.shape
    r = np.clip(pairwise, 1e-7, 1 - 1e-7) * (1 - np.eye(n_classes))
    system = np.ones((n_rows, n_classes + 1, n_classes + 1))
    system[:, :-1, :-1] = np.eye(n_classes) * (r**2).sum(axis=1)[:, None] - r * r.swapaxes(1, 2)
    system[:, -1, -1] = 0.0
    solution = np.linalg.solve(system, np.eye(n_classes + 1)[:, -1:])[:, :-1, 0]
    solution = np.maximum(solution, 0.0)
    return solution / solution.sum(axis=1, keepdims=True)


def vote_winner(votes: Floats, probabilities: Floats) -> Ints:
    """Return each row's class with the most votes; ``votes[:, i, j]`` are those for i against j.

    A tie goes to the votes among the tied classes, then to ``probabilities`` (rows, classes).
    """

    def is_largest(scores: Floats) -> Floats:
        return scores >= scores.max(axis=1, keepdims=True) - 1e-12

    tied = is_largest(votes.sum(axis=2))
    votes_against_tied = (votes * tied[:, None, :]).sum(axis=2)
    tied = is_largest(np.where(tied, votes_against_tied, -1.0))
    return is_largest(np.where(tied, probabilities, -1.0)).argmax(axis=1)
