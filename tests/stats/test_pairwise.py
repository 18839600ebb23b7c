"""Pairwise coupling and voting."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from markersift.stats.pairwise import coupled_probabilities, vote_winner


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_coupling_recovers_consistent_probabilities(seed, n_classes):
    truth = np.random.default_rng(seed).dirichlet(np.full(n_classes, 2), 3)
    pairwise = truth[:, :, None] / (truth[:, :, None] + truth[:, None, :])
    assert coupled_probabilities(pairwise) == pytest.approx(truth)


def test_coupling_of_inconsistent_pairs_minimises_the_published_objective():
    r = np.array([[0, 0.9, 0.4], [0.1, 0, 0.7], [0.6, 0.3, 0]])

    def objective(p):
        """Return the objective of the second method of Wu, Lin and Weng (2004)."""
        return sum((r[j, i] * p[i] - r[i, j] * p[j]) ** 2 for i, j in permutations(range(3), 2))

    optimum = minimize(
        objective,
        x0=np.full(3, 1 / 3),
        method="SLSQP",
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-14,
    )
    assert optimum.success
    assert optimum.fun > 0.01  # no probabilities agree with all three pairs
    assert coupled_probabilities(r[None])[0] == pytest.approx(optimum.x, abs=1e-6)


@pytest.mark.parametrize(
    ("votes", "winner"),
    [
        ([[0, 0, 0, 1], [1, 0, 1, 1], [1, 0, 0, 0], [0, 0, 1, 0]], 1),  # the paper's example
        ([[0, 0, 1, 1], [1, 0, 1, 0], [0, 0, 0, 1], [0, 1, 0, 0]], 1),  # a tie: head to head
        ([[0, 1, 0, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 0, 0, 0]], 2),  # a circle: by probability
    ],
)
def test_vote_winner_and_its_tie_breaks(votes, winner):
    assert vote_winner(np.array([votes], float), np.array([[0.2, 0.1, 0.3, 0.4]])) == [winner]
