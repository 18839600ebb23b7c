"""Novoselova et al.'s mask against their weighted search, with fitness beside held-out error.

``python replications/pareto_knn.py FILE [COLUMN_TO_DROP ...]``. FILE has an ID, then the outcome.
"""

import numpy as np
from shared import (
    ARGUMENTS,
    print_table,
    probabilities,
    read_cohort,
    repeat,
    sized,
    train_and_test,
    with_error,
)

from markersift.methods.base import Training
from markersift.methods.pareto_knn.method import ParetoKnn

N_FOLDS = 5
N_SPLITS = sized(2 * N_FOLDS, tiny=2)
GENOMES = ("all", "mask", "weights", "weights-with-mask")
BUDGET = sized({}, tiny={"population": 10, "generations": 2})


def run(number, cohort):
    """Return each genome's search error, held-out error and number of markers in one split."""
    y = cohort.outcome.codes
    seed = np.random.SeedSequence(number)
    train, test = train_and_test(y, number, N_FOLDS)
    figures = {}
    for genome in GENOMES:
        training = Training.of(cohort, train, seed)
        proposal = ParetoKnn(genome=genome, **BUDGET).propose(training)
        best = proposal.front[-1]  # the paper reports the member with the least error
        labels = probabilities(proposal, training, test)[-1].argmax(axis=1)
        figures[genome] = [best.error, np.mean(labels != y[test]), len(best.markers)]
    return figures


def main():
    """Print a row for each genome, with its means over the test folds."""
    path, *drop = ARGUMENTS
    rows = []
    for genome, runs in repeat(run, N_SPLITS, read_cohort(path, drop)).items():
        search_errors, test_errors, sizes = runs.T
        mean_size = f"{sizes.mean():.0f}"
        rows.append([genome, with_error(search_errors), with_error(test_errors), mean_size])
    columns = ["Genome", "Search error", "Held-out error", "Markers"]
    print_table(f"{N_SPLITS} test folds", columns, rows)


if __name__ == "__main__":
    main()
