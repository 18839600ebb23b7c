"""Novoselova et al.'s mask against their weighted search, with fitness beside held-out error.

``python replications/pareto_knn.py FILE [COLUMN_TO_DROP ...]``. FILE has an ID, then the outcome.
"""

import sys

import numpy as np
from shared import print_table, read_cohort, repeat, with_error

from markersift.methods.base import Training
from markersift.methods.pareto_knn.method import ParetoKnn
from markersift.stats.splits import stratified_folds

FOLDS, REPEATS = 5, 2


def run(number, cohort):
    y, seed = cohort.outcome.codes, np.random.SeedSequence(number)
    fold = stratified_folds(y, None, FOLDS, np.random.default_rng(number // FOLDS))
    train, test = np.flatnonzero(fold != number % FOLDS), np.flatnonzero(fold == number % FOLDS)
    figures = {}
    for genome in ("all", "mask", "weights", "weights-with-mask"):
        proposal = ParetoKnn(genome=genome).propose(Training.of(cohort, train, seed))
        best = proposal.front[-1]  # the paper reports the member with the least error
        labels = proposal.probabilities(test)[-1].argmax(axis=1)
        figures[genome] = [best.error, np.mean(labels != y[test]), len(best.markers)]
    return figures


if __name__ == "__main__":
    results = repeat(run, FOLDS * REPEATS, read_cohort(sys.argv[1], sys.argv[2:]))
    rows = [
        [genome, with_error(runs[:, 0]), with_error(runs[:, 1]), f"{runs[:, 2].mean():.0f}"]
        for genome, runs in results.items()
    ]
    print_table("10 test folds", ["Genome", "Search error", "Held-out error", "Markers"], rows)
