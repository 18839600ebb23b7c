"""Repeated, stratified, grouped cross-validation of the whole procedure."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.types import Cohort
from markersift.model.panel import Panel
from markersift.model.predictors import Prediction
from markersift.parallel import child_seed, spread
from markersift.stats.fold_auc import fold_percentiles
from markersift.stats.roc import mean_fold_auc
from markersift.stats.splits import shuffled_labels, stratified_folds
from markersift.validation.procedure import Procedure

# The whole procedure or one method, as it is or under a limit on size or cost.
Entry = None | str | tuple[str | None, float]


class FoldResult(NamedTuple):
    winner: str
    predictions: dict[Entry, tuple[Prediction, Ints]]  # each with its panel's markers


@dataclass(frozen=True)
class HeldOut:
    """What one procedure predicted for each row, in each repeat, without having seen that row."""

    folds: Ints  # (repeats, rows)
    probabilities: Floats  # (repeats, rows, classes)
    labels: Ints  # (repeats, rows)
    panels: list[Ints] = field(default_factory=list)  # the markers of each fold

    @classmethod
    def of_scores(cls, folds: Ints, scores: Floats) -> "HeldOut":
        """For an AUC of two classes, which needs only a ranking."""
        return cls(folds, np.stack([-scores, scores], axis=-1), np.zeros_like(folds))

    @cached_property
    def percentiles(self) -> Floats:
        """The probabilities as places within their folds, so that folds can be pooled."""
        return np.array(list(map(fold_percentiles, self.probabilities, self.folds)))

    def mean_fold_auc(self, y: Ints) -> float:
        return mean_fold_auc(y, self.folds, self.probabilities)


@dataclass(frozen=True)
class Nested:
    whole: HeldOut  # the choice among the methods included
    methods: dict[str, HeldOut]
    fronts: dict[str | None, dict[float, HeldOut]]  # by method, or None for all, and by limit
    winners: list[str]  # of each fold


@dataclass(frozen=True)
class Plan:
    procedure: Procedure
    n_folds: int
    n_repeats: int
    jobs: int = 1
    advance: Callable[[float], None] = lambda share: None  # by this share of one repeat
    limits: Mapping[str | None, list[float]] = field(
        default_factory=dict
    )  # of the fronts to report

    def folds(self, cohort: Cohort, seed: np.random.SeedSequence) -> Ints:
        y, rng = cohort.outcome.codes, np.random.default_rng(seed)
        return np.array(
            [stratified_folds(y, cohort.groups, self.n_folds, rng) for _ in range(self.n_repeats)]
        )


def run_fold(
    plan: Plan, cohort: Cohort, train: Ints, test: Ints, seed: np.random.SeedSequence
) -> FoldResult:
    fitted = plan.procedure.fit(cohort, train, seed)
    panels: dict[Entry, Panel] = {None: fitted.panel}
    for name, tuned in fitted.methods.items():
        panels[name] = tuned.panel
        panels |= {(name, limit): tuned.within(limit) for limit in plan.limits.get(name, ())}
    for limit in plan.limits.get(None, ()):
        panels[None, limit] = fitted.contest.panel(fitted.contest.within(limit))
    values, distinct = fitted.prepared.cohort.markers.values, {id(p): p for p in panels.values()}
    made = {key: (panel.predict(values, test), panel.markers) for key, panel in distinct.items()}
    return FoldResult(fitted.winner, {entry: made[id(panel)] for entry, panel in panels.items()})


def cross_validate(plan: Plan, cohort: Cohort, folds: Ints, seed: np.random.SeedSequence) -> Nested:
    """Run the procedure on each training set of ``folds`` (repeats, rows)."""
    tasks = [(repeat, k) for repeat, fold in enumerate(folds) for k in range(fold.max() + 1)]

    def run(task: tuple[int, int]) -> FoldResult:
        held_out = folds[task[0]] == task[1]
        train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        return run_fold(plan, cohort, train, test, child_seed(seed, *task))

    shape, winners = (*folds.shape, len(cohort.outcome.classes)), []
    found: dict[Entry, HeldOut] = defaultdict(
        lambda: HeldOut(folds, np.zeros(shape), np.zeros_like(folds))
    )
    for (repeat, k), result in zip(tasks, spread(run, tasks, plan.jobs), strict=True):
        winners.append(result.winner)
        for entry, (prediction, markers) in result.predictions.items():
            found[entry].probabilities[repeat, folds[repeat] == k] = prediction.probabilities
            found[entry].labels[repeat, folds[repeat] == k] = prediction.labels
            found[entry].panels.append(markers)
        plan.advance(1 / (folds[repeat].max() + 1))
    names = plan.procedure.entries
    fronts = {
        name: {limit: found[name, limit] for limit in own} for name, own in plan.limits.items()
    }
    return Nested(found[None], {name: found[name] for name in names}, fronts, winners)


def shuffled_auc(plan: Plan, cohort: Cohort, seed: np.random.SeedSequence) -> float:
    """The estimate that the same study gives after the labels are shuffled."""
    y = shuffled_labels(cohort.outcome.codes, cohort.groups, np.random.default_rng(seed))
    shuffled = replace(cohort, outcome=replace(cohort.outcome, codes=y))
    folds = plan.folds(shuffled, child_seed(seed, 0))
    return cross_validate(
        replace(plan, limits={}), shuffled, folds, child_seed(seed, 1)
    ).whole.mean_fold_auc(y)
