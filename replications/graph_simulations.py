"""Huang et al.'s three simulations: ``python replications/graph_simulations.py [N ...]``.

N is the size of the training set and of the validation set, which chooses the penalty.
"""

import sys

import numpy as np
from scipy.special import expit
from shared import COMPARATORS, print_table, repeat, with_error

from markersift.cohort.side_files.graph import Structure
from markersift.cohort.types import Markers
from markersift.methods.base import Training
from markersift.methods.graph.method import GraphLogistic
from markersift.methods.penalized.method import Penalized
from markersift.preprocessing.design import Design
from markersift.stats.calibration import log_loss

P, TEST, RUNS = 100, 400, 50
MEASURES = ("l2", "Prediction error", "Misclassified", "Brier", "FPR", "FNR", "NMR", "ZMR")


def example(number, rng):
    """The covariance, the coefficients and the graph."""
    node, identity = np.arange(P), np.eye(P)
    beta = 0.3 * (node < 15)
    if number == 1:
        linked = (node[:, None] // 5 == node // 5) & (node < 15)
        return linked + identity * np.where(node < 15, 0.16, 1), beta, linked
    if number == 2:
        distance = abs(node[:, None] - node)
        return 0.5**distance, beta, distance == 1
    upper = np.triu(rng.random((P, P)) < 0.05, 1)
    b = 0.5 * (upper | upper.T)
    lowest, *_, highest = np.linalg.eigvalsh(b)
    precision = b + identity * (highest - P * lowest) / (P - 1)
    return np.linalg.inv(precision), precision @ (0.1 * (node < 4)), upper


def share(hits):
    return hits.mean() if len(hits) else np.nan


def run(seed, number, n):
    rng = np.random.default_rng([seed, number, n])
    covariance, beta, linked = example(number, rng)
    x = rng.multivariate_normal(np.zeros(P), covariance, 2 * n + TEST)
    y = (rng.random(len(x)) < expit(x @ beta)) * 1
    train, validation, test = np.split(np.arange(len(x)), [n, 2 * n])
    design = Design(Markers.from_matrix(x), train)
    training = Training(design, y[train], ("0", "1"), None, np.random.SeedSequence(seed))
    edges, real = np.argwhere(np.triu(linked, 1)), beta != 0
    methods = {
        "graph, true": GraphLogistic(Structure.of_edges(edges, P)),
        "graph, estimated": GraphLogistic(n_screened=P),
        **{
            name: Penalized(name, lambda_min_ratio=None if name == "ridge" else 0.01)
            for name in COMPARATORS
        },
    }
    figures = {}
    for name, method in methods.items():
        proposal = method.propose(training)
        best = log_loss(y[validation], proposal.probabilities(validation)).mean(axis=1).argmin()
        panel, coef = proposal.panel(best), np.zeros(P)
        coef[panel.markers] = panel.predictor.coef[0]
        risks, chosen = panel.predict(x.T, test).probabilities[:, 1], coef != 0
        figures[name] = [
            np.linalg.norm(coef - beta),
            np.mean((x[test] @ (coef - beta)) ** 2),
            np.mean((risks > 0.5) != y[test]),
            np.mean((risks - y[test]) ** 2),
            chosen[~real].mean(),
            1 - chosen[real].mean(),
            share(chosen[edges[real[edges].all(axis=1)]].all(axis=1)),
            share(~chosen[edges[~real[edges].any(axis=1)]].any(axis=1)),
        ]
    return figures


if __name__ == "__main__":
    for number in (1, 2, 3):
        for n in map(int, sys.argv[1:] or (40, 80, 120)):
            results = repeat(run, RUNS, number, n)
            rows = [[name, *map(with_error, runs.T)] for name, runs in results.items()]
            print_table(f"Example {number}, n = {n}", ["Method", *MEASURES], rows)
