"""Repeated, stratified, grouped cross-validation of the whole procedure."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.types import Cohort
from markersift.model.predictors import Prediction
from markersift.parallel import child_seed, spread
from markersift.stats.roc import mean_fold_auc
from markersift.stats.splits import shuffled_labels, stratified_folds
from markersift.validation.procedure import Procedure


class FoldResult(NamedTuple):
    winner: str
    predictions: dict[str, Prediction]
    markers: dict[str, Ints]


@dataclass(frozen=True)
class HeldOut:
    """What one procedure predicted for each row, in each repeat, without having seen that row."""

    folds: Ints  # (repeats, rows)
    probabilities: Floats  # (repeats, rows, classes)
    labels: Ints  # (repeats, rows)
    panels: list[Ints] = field(default_factory=list)  # the markers of each fold

    def mean_fold_auc(self, y: Ints) -> float:
        return mean_fold_auc(y, self.folds, self.probabilities)


@dataclass(frozen=True)
class Nested:
    whole: HeldOut  # the choice among the methods included
    methods: dict[str, HeldOut]
    winners: list[str]  # of each fold


@dataclass(frozen=True)
class Plan:
    procedure: Procedure
    n_folds: int
    n_repeats: int
    jobs: int = 1
    advance: Callable[[float], None] = lambda share: None  # by this share of one repeat

    def folds(self, cohort: Cohort, seed: np.random.SeedSequence) -> Ints:
        y, rng = cohort.outcome.codes, np.random.default_rng(seed)
        return np.array(
            [stratified_folds(y, cohort.groups, self.n_folds, rng) for _ in range(self.n_repeats)]
        )


def run_fold(
    procedure: Procedure,
    cohort: Cohort,
    train: Ints,
    test: Ints,
    seed: np.random.SeedSequence,
) -> FoldResult:
    fitted = procedure.fit(cohort, train, seed)
    panels = {name: tuned.panel for name, tuned in fitted.methods.items()}
    return FoldResult(
        fitted.winner,
        {
            name: panel.predict(fitted.prepared.cohort.markers.values, test)
            for name, panel in panels.items()
        },
        {name: panel.markers for name, panel in panels.items()},
    )


def cross_validate(plan: Plan, cohort: Cohort, folds: Ints, seed: np.random.SeedSequence) -> Nested:
    """Run the procedure on each training set of ``folds`` (repeats, rows)."""
    tasks = [(repeat, k) for repeat, fold in enumerate(folds) for k in range(fold.max() + 1)]

    def run(task: tuple[int, int]) -> FoldResult:
        held_out = folds[task[0]] == task[1]
        train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        return run_fold(plan.procedure, cohort, train, test, child_seed(seed, *task))

    def empty() -> HeldOut:
        shape = (*folds.shape, len(cohort.outcome.classes))
        return HeldOut(folds, np.zeros(shape), np.zeros_like(folds))

    nested = Nested(empty(), {name: empty() for name in plan.procedure.entries}, [])
    for (repeat, k), result in zip(tasks, spread(run, tasks, plan.jobs), strict=True):
        nested.winners.append(result.winner)
        for name, held_out in [(result.winner, nested.whole), *nested.methods.items()]:
            held_out.probabilities[repeat, folds[repeat] == k] = result.predictions[
                name
            ].probabilities
            held_out.labels[repeat, folds[repeat] == k] = result.predictions[name].labels
            held_out.panels.append(result.markers[name])
        plan.advance(1 / (folds[repeat].max() + 1))
    return nested


def shuffled_auc(plan: Plan, cohort: Cohort, seed: np.random.SeedSequence) -> float:
    """The estimate that the same study gives after the labels are shuffled."""
    y = shuffled_labels(cohort.outcome.codes, cohort.groups, np.random.default_rng(seed))
    shuffled = replace(cohort, outcome=replace(cohort.outcome, codes=y))
    folds = plan.folds(shuffled, child_seed(seed, 0))
    return cross_validate(plan, shuffled, folds, child_seed(seed, 1)).whole.mean_fold_auc(y)
