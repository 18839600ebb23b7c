"""From verdicts on pairs of classes to one verdict on all. Arrays are (rows, classes, classes)."""

import numpy as np

from markersift.core.arrays import Floats, Ints


def coupled_probabilities(pairwise: Floats) -> Floats:
    """Class probabilities from ``pairwise[:, i, j]``, the probability of i against j.

    The second method of Wu, Lin and Weng (2004).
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
    """The class with the most votes, where ``votes[:, i, j]`` are those for i against j.

    A tie goes to the votes among the tied classes, then to the probability.
    """

    def leaders(scores: Floats) -> Floats:
        return scores >= scores.max(axis=1, keepdims=True) - 1e-12

    tied = leaders(votes.sum(axis=2))
    tied = leaders(np.where(tied, (votes * tied[:, None, :]).sum(axis=2), -1.0))
    return leaders(np.where(tied, probabilities, -1.0)).argmax(axis=1)
