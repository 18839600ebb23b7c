"""Liu et al.'s comparisons, with and without their leak: ``python replications/lasso_rfe.py FILE``.

FILE has an ID, the outcome and then the genes. A column called ``time`` is dropped.

Nested: everything is chosen inside each training set. On all rows: the filter sees every patient,
and the set size is the one that does best on the test fold. The 15 test folds are the same.
"""

from typing import get_args

import numpy as np
from shared import (
    ARGUMENTS,
    print_table,
    probabilities,
    read_cohort,
    repeat,
    sensitivity_and_specificity,
    sized,
    train_and_test,
)

from markersift.methods.base import Training
from markersift.methods.common.learners import fit_panel, svm
from markersift.methods.common.panels import PanelList
from markersift.methods.common.screen import rank_filter
from markersift.methods.lasso_rfe.elimination import CrossValidatedRuns, HalfSampleRuns, eliminate
from markersift.methods.references.method import LEARNERS
from markersift.methods.spec import Method, Traits
from markersift.options.study import Resampler
from markersift.stats.roc import auc
from markersift.validation.procedure import Procedure
from markersift.validation.splitters import RepeatedStratified

N_FOLDS = 5
N_SPLITS = sized(3 * N_FOLDS, tiny=1)
INNER_SPLITTER = RepeatedStratified(sized(5, tiny=2))
MAX_SIZE = sized(50, tiny=3)
N_LASSO_RUNS = sized(50, tiny=4)  # in each round of the elimination


def rfe_sets(training, genes, p_values):
    """Return, for each size, the largest set of Lasso-RFE that has at most so many genes."""
    runs = HalfSampleRuns(training, N_LASSO_RUNS, np.random.default_rng(training.seed))
    falling = [one_round.markers for one_round in eliminate(runs, genes, p_values)]
    sets = []
    for size in range(1, MAX_SIZE + 1):
        within = (markers for markers in falling if len(markers) <= size)
        sets.append(next(within, genes[:0]))
    return sets


def lasso_set(training, genes, p_values):
    """Return the one set that a cross-validated lasso selects."""
    only_round = CrossValidatedRuns(training, 1, np.random.default_rng(training.seed))(genes)
    return [genes[only_round.frequency > 0]]


def whole_set(training, genes, p_values):
    """Return the one set of all filtered genes."""
    return [genes]


class Filtered(Method):
    """A learner on sets of filtered genes. Given ``p_values``, the filter has seen all rows."""

    traits = Traits(choose_by="concordance", raw_scores=True)

    def __init__(self, learner, gene_sets, p_values=None):
        self.learner = learner
        self.gene_sets = gene_sets
        self.p_values = p_values

    def propose(self, training):
        """Return the learner's fit to each set of genes."""
        p_values = self.p_values
        if p_values is None:
            before_resampling = training.original or training
            _, p_values = rank_filter(before_resampling.design, before_resampling.y)
        sets = self.gene_sets(training, np.flatnonzero(p_values < 0.05), p_values)
        return PanelList(training, [fit_panel(self.learner, training, genes) for genes in sets])


# Each model's learner, the function that gives its sets of genes, and its resampler.
MODELS = {
    **{f"lasso-rfe, {how}": (svm, rfe_sets, how) for how in get_args(Resampler)},
    **{f"lasso and SVM, {how}": (svm, lasso_set, how) for how in ("none", "both")},
    **{name: (learner, whole_set, "none") for name, learner in LEARNERS.items()},
}


def run(number, cohort):
    """Return each model's figures in one split.

    They are the AUC with the leak and nested, the sensitivity and specificity at the tuned
    threshold and at 0.5, and the number of genes.
    """
    y = cohort.outcome.codes
    seed = np.random.SeedSequence(number)
    train, test = train_and_test(y, number, N_FOLDS)
    is_case = y[test] == 1
    _, leaked_p_values = rank_filter(Training.of(cohort, cohort.rows, seed).design, y)
    figures = {}
    for name, (learner, gene_sets, resampler) in MODELS.items():
        training = Training.of(cohort, train, seed).resampled(resampler)
        leaked = Filtered(learner, gene_sets, leaked_p_values).propose(training)
        leaked_risks = probabilities(leaked, training, test)[..., 1]

        procedure = Procedure(
            methods={name: Filtered(learner, gene_sets)}, resample=resampler, inner=INNER_SPLITTER
        )
        panel = procedure.fit(cohort, train, seed).panel
        nested = panel.predict(cohort.markers.values, test)
        nested_risks = nested.response[:, 1]
        figures[name] = [
            max(auc(is_case, risks) for risks in leaked_risks),
            auc(is_case, nested_risks),
            *sensitivity_and_specificity(is_case, nested.labels == 1),
            *sensitivity_and_specificity(is_case, nested_risks > 0.5),
            len(panel.markers),
        ]
    return figures


def main():
    """Print a row for each model, with its means over the test folds."""
    cohort = read_cohort(ARGUMENTS[0], ["time"])
    rows = []
    for name, runs in repeat(run, N_SPLITS, cohort).items():
        *shares, size = runs.mean(axis=0)
        leaked_auc, nested_auc, *rates = (f"{share:.2f}" for share in shares)
        at_tuned = ", ".join(rates[:2])
        at_half = ", ".join(rates[2:])
        rows.append([name, leaked_auc, nested_auc, at_tuned, at_half, f"{size:.0f}"])
    columns = [
        "Model, resampler",
        "AUC, on all rows",
        "AUC, nested",
        "Sens., spec. at tuned cut",
        "At 0.5",
        "Genes",
    ]
    print_table(cohort.outcome.name, columns, rows)


if __name__ == "__main__":
    main()
