"""Liu et al.'s comparisons, with and without their leak: ``python replications/lasso_rfe.py FILE``.

FILE has an ID, the outcome and then the genes. A column called ``time`` is dropped.

Nested: everything is chosen inside each training set. On all rows: the filter sees every patient,
and the set size is the one that does best on the test fold. The 15 test folds are the same.
"""

import sys
from typing import get_args

import numpy as np
from shared import print_table, read_cohort, repeat

from markersift.methods.base import Training
from markersift.methods.common.learners import fit_panel, svm
from markersift.methods.common.panels import PanelList
from markersift.methods.common.screen import rank_filter
from markersift.methods.lasso_rfe.elimination import CrossValidatedRuns, HalfSampleRuns, eliminate
from markersift.methods.references.method import LEARNERS
from markersift.methods.spec import Traits
from markersift.options.study import Resampler
from markersift.stats.roc import auc
from markersift.stats.splits import stratified_folds
from markersift.validation.procedure import Procedure

FOLDS, REPEATS, MOST = 5, 3, 50


def rfe_sets(training, genes, p):
    rounds = eliminate(HalfSampleRuns(training, 50, np.random.default_rng(training.seed)), genes, p)
    sets = [one.markers for one in rounds]
    return [
        next((one for one in sets if len(one) <= size), genes[:0]) for size in range(1, MOST + 1)
    ]


def lasso_set(training, genes, p):
    """What one cross-validated lasso selects."""
    latest = CrossValidatedRuns(training, 1, np.random.default_rng(training.seed))(genes)
    return [genes[latest.frequency > 0]]


class Filtered:
    """A learner on sets of filtered genes. With ``p`` given, the filter has seen all rows."""

    traits = Traits("auc", raw_scores=True)

    def __init__(self, learner, sets, p=None):
        self.learner, self.sets, self.p = learner, sets, p

    def propose(self, training):
        real = training.original or training
        p = rank_filter(real.design, real.y)[1] if self.p is None else self.p
        sets = self.sets(training, np.flatnonzero(p < 0.05), p)
        return PanelList(training, [fit_panel(self.learner, training, genes) for genes in sets])


MODELS = {
    **{f"lasso-rfe, {how}": (svm, rfe_sets, how) for how in get_args(Resampler)},
    **{f"lasso and SVM, {how}": (svm, lasso_set, how) for how in ("none", "both")},
    **{name: (fit, lambda training, genes, p: [genes], "none") for name, fit in LEARNERS.items()},
}


def run(number, cohort):
    y, seed = cohort.outcome.codes, np.random.SeedSequence(number)
    fold = stratified_folds(y, None, FOLDS, np.random.default_rng(number // FOLDS))
    train, test = np.flatnonzero(fold != number % FOLDS), np.flatnonzero(fold == number % FOLDS)
    everyone = Training.of(cohort, np.arange(len(y)), seed)
    leaked, cases, figures = rank_filter(everyone.design, y)[1], y[test] == 1, {}
    for name, (learner, sets, how) in MODELS.items():
        training = Training.of(cohort, train, seed).resampled(how)
        risks = Filtered(learner, sets, leaked).propose(training).probabilities(test)
        panel = Procedure({name: Filtered(learner, sets)}, how).fit(cohort, train, seed).panel
        nested = panel.predict(cohort.markers.values, test)
        figures[name] = [
            max(auc(cases, one[:, 1]) for one in risks),
            auc(cases, nested.probabilities[:, 1]),
        ]
        for called in (nested.labels == 1, nested.probabilities[:, 1] > 0.5):
            figures[name] += [called[cases].mean(), 1 - called[~cases].mean()]
        figures[name].append(len(panel.markers))
    return figures


if __name__ == "__main__":
    cohort = read_cohort(sys.argv[1], ["time"])
    rows = []
    for name, runs in repeat(run, FOLDS * REPEATS, cohort).items():
        *shares, size = runs.mean(axis=0)
        text = [f"{share:.2f}" for share in shares]
        rows.append([name, *text[:2], ", ".join(text[2:4]), ", ".join(text[4:]), f"{size:.0f}"])
    columns = ["Model, resampler", "AUC, on all rows", "AUC, nested"]
    print_table(
        cohort.outcome.name, [*columns, "Sens., spec. at tuned cut", "At 0.5", "Genes"], rows
    )
