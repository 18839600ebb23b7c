"""Repeated, stratified, grouped cross-validation of the whole procedure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats, Ints, NamedArrays
from markersift.execution.base import Executor
from markersift.execution.seeds import child_seed
from markersift.execution.threads import SERIAL
from markersift.model.panel import Panel
from markersift.stats.fold_auc import fold_percentiles
from markersift.stats.roc import mean_fold_auc
from markersift.stats.splits import shuffled_labels, stratified_folds
from markersift.validation.procedure import Fitted, Procedure

# The whole procedure or one method, as it is or under a limit on size or cost.
Entry = None | str | tuple[str | None, float]
_SHUFFLES_AT_ONCE = 50


class _Fold(NamedTuple):
    y: Ints  # the true classes, or shuffled ones
    fold: Ints  # of each row
    k: int  # the one that is held out
    seed: np.random.SeedSequence
    entries: Sequence[Entry]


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
    executor: Executor = SERIAL
    advance: Callable[[float], None] = lambda share: None  # by this share of one repeat
    limits: Mapping[str | None, list[float]] = field(
        default_factory=dict
    )  # of the fronts to report

    def folds(self, cohort: Cohort, seed: np.random.SeedSequence) -> Ints:
        y, rng = cohort.outcome.codes, np.random.default_rng(seed)
        return np.array(
            [stratified_folds(y, cohort.groups, self.n_folds, rng) for _ in range(self.n_repeats)]
        )


def _panel(fitted: Fitted, entry: Entry) -> Panel:
    if not isinstance(entry, tuple):
        return fitted.panel if entry is None else fitted.methods[entry].panel
    name, limit = entry
    if name is None:
        return fitted.contest.panel(fitted.contest.within(limit))
    return fitted.methods[name].within(limit)


def _run_fold(procedure: Procedure, cohort: Cohort, task: _Fold) -> NamedArrays:
    """Each distinct panel's predictions and markers, and which of them each entry has."""
    cohort = replace(cohort, outcome=replace(cohort.outcome, codes=task.y))
    fitted = procedure.fit(cohort, np.flatnonzero(task.fold != task.k), task.seed)
    panels = [_panel(fitted, entry) for entry in task.entries]
    distinct = {id(panel): panel for panel in panels}
    values, test = fitted.prepared.cohort.markers.values, np.flatnonzero(task.fold == task.k)
    made = [panel.predict(values, test) for panel in distinct.values()]
    return {
        "winner": np.array(fitted.winner),
        "which": np.array([list(distinct).index(id(panel)) for panel in panels]),
        "probabilities": np.array([one.probabilities for one in made]),
        "labels": np.array([one.labels for one in made], np.int16),
        "markers": np.concatenate([panel.markers for panel in distinct.values()]),
        "ends": np.cumsum([len(panel.markers) for panel in distinct.values()]),
    }


def _tasks(
    y: Ints, folds: Ints, seed: np.random.SeedSequence, entries: Sequence[Entry]
) -> list[_Fold]:
    return [
        _Fold(y, fold, k, child_seed(seed, repeat, k), entries)
        for repeat, fold in enumerate(folds)
        for k in range(fold.max() + 1)
    ]


def _gather(
    plan: Plan,
    results: Iterator[NamedArrays],
    folds: Ints,
    n_classes: int,
    entries: Sequence[Entry],
) -> tuple[dict[Entry, HeldOut], list[str]]:
    """Takes one result for each of these folds."""
    found = {
        entry: HeldOut(folds, np.zeros((*folds.shape, n_classes)), np.zeros(folds.shape, np.int16))
        for entry in entries
    }
    winners = []
    for repeat, fold in enumerate(folds):
        for k in range(fold.max() + 1):
            result, test = next(results), fold == k
            winners.append(str(result["winner"]))
            markers = np.split(result["markers"], result["ends"])
            for own, which in zip(found.values(), result["which"], strict=True):
                own.probabilities[repeat, test] = result["probabilities"][which]
                own.labels[repeat, test] = result["labels"][which]
                own.panels.append(markers[which])
            plan.advance(1 / (fold.max() + 1))
    return found, winners


def cross_validate(plan: Plan, cohort: Cohort, folds: Ints, seed: np.random.SeedSequence) -> Nested:
    """Run the procedure on each training set of ``folds`` (repeats, rows)."""
    names = plan.procedure.entries
    points = [(name, limit) for name, own in plan.limits.items() for limit in own]
    entries: list[Entry] = list(dict.fromkeys([None, *names, *points]))
    tasks = _tasks(cohort.outcome.codes, folds, seed, entries)
    results = plan.executor.map(_run_fold, (plan.procedure, cohort), tasks, name="fold")
    found, winners = _gather(plan, results, folds, len(cohort.outcome.classes), entries)
    next(results, None)  # lets the pool finish
    fronts = {
        name: {limit: found[name, limit] for limit in own} for name, own in plan.limits.items()
    }
    return Nested(found[None], {name: found[name] for name in names}, fronts, winners)


def shuffled_aucs(
    plan: Plan, cohort: Cohort, seeds: Sequence[np.random.SeedSequence]
) -> Iterator[float]:
    """For each seed, the estimate that the same study gives after the labels are shuffled."""
    n_classes = len(cohort.outcome.classes)
    for first in range(0, len(seeds), _SHUFFLES_AT_ONCE):
        studies, tasks = [], []
        for seed in seeds[first : first + _SHUFFLES_AT_ONCE]:
            y = shuffled_labels(cohort.outcome.codes, cohort.groups, np.random.default_rng(seed))
            shuffled = replace(cohort, outcome=replace(cohort.outcome, codes=y))
            studies.append((y, folds := plan.folds(shuffled, child_seed(seed, 0))))
            tasks += _tasks(y, folds, child_seed(seed, 1), [None])
        results = plan.executor.map(
            _run_fold, (plan.procedure, cohort), tasks, name=f"shuffle-{first}"
        )
        for y, folds in studies:
            yield _gather(plan, results, folds, n_classes, [None])[0][None].mean_fold_auc(y)
        next(results, None)
