"""Huang et al.'s three simulations: ``python replications/graph_simulations.py [N ...]``.

N is the size of the training set and of the validation set, which chooses the penalty.
"""

import numpy as np
from scipy.special import expit
from shared import ARGUMENTS, COMPARATORS, print_table, probabilities, repeat, sized, with_error

from markersift.cohort.side_files.graph import Structure
from markersift.cohort.types import Cohort, Markers
from markersift.methods.base import Training
from markersift.methods.graph.method import GraphLogistic
from markersift.methods.penalized.method import Penalized
from markersift.outcomes.classes import Classes
from markersift.stats.calibration import log_loss

N_MARKERS = sized(100, tiny=20)
N_TEST = 400
N_RUNS = sized(50, tiny=2)
TRAINING_SIZES = sized((40, 80, 120), tiny=(40,))
MEASURES = ("l2", "Prediction error", "Misclassified", "Brier", "FPR", "FNR", "NMR", "ZMR")


def true_model(example, rng):
    """Return an example's covariance matrix, coefficients and adjacency matrix."""
    node = np.arange(N_MARKERS)
    identity = np.eye(N_MARKERS)
    beta = 0.3 * (node < 15)
    if example == 1:  # three blocks of five
        adjacency = (node[:, None] // 5 == node // 5) & (node < 15)
        return adjacency + identity * np.where(node < 15, 0.16, 1), beta, adjacency
    if example == 2:  # an autoregressive chain
        distance = abs(node[:, None] - node)
        return 0.5**distance, beta, distance == 1
    # A random graph, whose precision matrix has the condition number N_MARKERS.
    upper = np.triu(rng.random((N_MARKERS, N_MARKERS)) < 0.05, 1)
    off_diagonal = 0.5 * (upper | upper.T)
    lowest, *_, highest = np.linalg.eigvalsh(off_diagonal)
    precision = off_diagonal + identity * (highest - N_MARKERS * lowest) / (N_MARKERS - 1)
    return np.linalg.inv(precision), precision @ (0.1 * (node < 4)), upper


def share(hits):
    """Return the share of true values, or NaN if there are no values."""
    return hits.mean() if len(hits) else np.nan


def methods_for(edges):
    """Return the methods that are compared, by name."""
    methods = {
        "graph, true": GraphLogistic(Structure.of_edges(edges, N_MARKERS)),
        "graph, estimated": GraphLogistic(n_screened=N_MARKERS),
    }
    for name in COMPARATORS:
        methods[name] = Penalized(name, lambda_min_ratio=None if name == "ridge" else 0.01)
    return methods


def run(seed, example, n_train):
    """Return each method's ``MEASURES`` on one simulated cohort."""
    rng = np.random.default_rng([seed, example, n_train])
    covariance, beta, adjacency = true_model(example, rng)
    x = rng.multivariate_normal(np.zeros(N_MARKERS), covariance, 2 * n_train + N_TEST)
    y = (rng.random(len(x)) < expit(x @ beta)).astype(int)
    train, validation, test = np.split(np.arange(len(x)), [n_train, 2 * n_train])
    cohort = Cohort(Markers.from_matrix(x), Classes("y", ("0", "1"), y))
    training = Training.of(cohort, train, np.random.SeedSequence(seed))
    edges = np.argwhere(np.triu(adjacency, 1))
    relevant = beta != 0
    relevant_edges = edges[relevant[edges].all(axis=1)]
    null_edges = edges[~relevant[edges].any(axis=1)]
    figures = {}
    for name, method in methods_for(edges).items():
        proposal = method.propose(training)
        losses = log_loss(y[validation], probabilities(proposal, training, validation))
        panel = proposal.panel(losses.mean(axis=1).argmin())
        coef = np.zeros(N_MARKERS)
        coef[panel.markers] = panel.predictor.coef[0]
        selected = coef != 0
        risks = panel.predict(x.T, test).response[:, 1]
        figures[name] = [
            np.linalg.norm(coef - beta),
            np.mean((x[test] @ (coef - beta)) ** 2),
            np.mean((risks > 0.5) != y[test]),
            np.mean((risks - y[test]) ** 2),
            selected[~relevant].mean(),
            1 - selected[relevant].mean(),
            share(selected[relevant_edges].all(axis=1)),
            share(~selected[null_edges].any(axis=1)),
        ]
    return figures


def main():
    """Print a table for each example and each size of the training set."""
    for example in (1, 2, 3):
        for n_train in map(int, ARGUMENTS or TRAINING_SIZES):
            results = repeat(run, N_RUNS, example, n_train)
            rows = [[name, *map(with_error, runs.T)] for name, runs in results.items()]
            print_table(f"Example {example}, n = {n_train}", ["Method", *MEASURES], rows)


if __name__ == "__main__":
    main()
