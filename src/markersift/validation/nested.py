"""Nested cross-validation of the whole procedure, and the permutation test."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from markersift.cohort.blocks import apart_from
from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints, NamedArrays
from markersift.evaluation.held_out import HeldOut
from markersift.execution.base import Executor
from markersift.execution.seeds import child_seed
from markersift.execution.threads import SERIAL
from markersift.model.panel import Panel
from markersift.outcomes.base import Outcome
from markersift.stats.within_blocks import shuffled_within
from markersift.validation.procedure import Fitted, Procedure
from markersift.validation.splitters import Splitter

_PERMUTATIONS_AT_ONCE = 50
Key = TypeVar("Key")


class Entry(NamedTuple):
    """One way to take a panel from a fitted procedure, whose performance is estimated."""

    method: str | None = None  # or else the choice among all methods
    limit: float | None = None  # on the size or the cost
    unrounded: bool = False  # the chosen panel, before it became a point score

    def panel(self, fitted: Fitted) -> Panel:
        """Return this entry's panel."""
        if self.unrounded:
            return fitted.unrounded_panel
        if self.method is not None:
            tuned = fitted.methods[self.method]
            return tuned.panel if self.limit is None else tuned.panel_within(self.limit)
        if self.limit is None:
            return fitted.panel
        return fitted.selection.panel(fitted.selection.within(self.limit))


_WHOLE = Entry()


class _Fold(NamedTuple):
    outcome: Outcome  # the true one, or a shuffled one
    fold: Ints  # of each row
    held_out: int
    seed: np.random.SeedSequence
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Nested:
    """The held-out predictions of a nested cross-validation."""

    whole: HeldOut  # the choice among the methods included
    methods: dict[str, HeldOut]
    fronts: dict[str | None, dict[float, HeldOut]]  # by method, or None for all, and by limit
    winners: list[str]  # of each fold
    unrounded: HeldOut  # the same as ``whole``, unless that is of point scores

    def followed_by(self, later: "Nested") -> "Nested":
        """Return these repeats with further ones, in which some of the methods did not run."""

        def joined(first: dict[Key, HeldOut], rest: dict[Key, HeldOut]) -> dict[Key, HeldOut]:
            return first | {key: first[key].followed_by(own) for key, own in rest.items()}

        whole = self.whole.followed_by(later.whole)
        is_rounded = self.unrounded is not self.whole
        return Nested(
            whole=whole,
            methods=joined(self.methods, later.methods),
            fronts={
                name: joined(front, later.fronts.get(name, {}))
                for name, front in self.fronts.items()
            },
            winners=self.winners + later.winners,
            unrounded=self.unrounded.followed_by(later.unrounded) if is_rounded else whole,
        )


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What is validated, on which folds, and where."""

    procedure: Procedure
    splitter: Splitter
    executor: Executor = SERIAL
    # Called with the procedure that has run, and how many of the splitter's folds that was worth.
    advance: Callable[[Procedure, float], None] = lambda procedure, n_folds: None
    limits: Mapping[str | None, list[float]] = field(default_factory=dict)  # of each front
    name: str = "fold"  # of its tasks, among the checkpoints

    def folds(self, cohort: Cohort, seed: np.random.SeedSequence) -> Ints:
        """Return each row's outer fold (repeats, rows)."""
        return self.splitter.split(cohort, cohort.rows, np.random.default_rng(seed))


def cross_validate(
    plan: Plan, cohort: Cohort, folds: Ints, seed: np.random.SeedSequence, first_repeat: int = 0
) -> Nested:
    """Run the procedure on each training set of ``folds`` (repeats, rows).

    The repeats are numbered from ``first_repeat``, which decides their seeds.
    """
    names = plan.procedure.entries
    limits = {name: own for name, own in plan.limits.items() if name is None or name in names}
    points = [Entry(name, limit) for name, own in limits.items() for limit in own]
    unrounded = Entry(unrounded=plan.procedure.points)
    entries = list(dict.fromkeys([_WHOLE, unrounded, *map(Entry, names), *points]))
    tasks = _tasks(cohort.outcome, folds, seed, entries, first_repeat)
    results = plan.executor.map(_run_fold, (plan.procedure, cohort), tasks, name=plan.name)
    found, winners = _gather(plan, results, folds, entries)
    next(results, None)  # lets the executor finish
    fronts = {
        name: {limit: found[Entry(name, limit)] for limit in own} for name, own in limits.items()
    }
    methods = {name: found[Entry(name)] for name in names}
    return Nested(found[_WHOLE], methods, fronts, winners, found[unrounded])


def permuted_concordances(
    plan: Plan, cohort: Cohort, seeds: Sequence[np.random.SeedSequence]
) -> Iterator[float]:
    """Yield, for each seed, the estimate that the same study gives on a shuffled outcome."""
    plan = replace(plan, procedure=plan.procedure.choice_only())
    for first in range(0, len(seeds), _PERMUTATIONS_AT_ONCE):
        studies = []
        tasks = []
        for seed in seeds[first : first + _PERMUTATIONS_AT_ONCE]:
            outcome = _shuffled(cohort, np.random.default_rng(seed))
            folds = plan.folds(replace(cohort, outcome=outcome), child_seed(seed, 0))
            studies.append((outcome, folds))
            tasks += _tasks(outcome, folds, child_seed(seed, 1), [_WHOLE])
        shared = (plan.procedure, cohort)
        results = plan.executor.map(_run_fold, shared, tasks, name=f"shuffle-{first}")
        for outcome, folds in studies:
            found, _ = _gather(plan, results, folds, [_WHOLE])
            yield found[_WHOLE].ranking.concordance(outcome)
        next(results, None)


def _shuffled(cohort: Cohort, rng: np.random.Generator) -> Outcome:
    """Return the outcome shuffled among patients: within each site or batch, if there are any."""
    outcome = cohort.outcome
    if outcome.blocks is None:
        return outcome.shuffled(cohort.groups, rng)
    return outcome.take(shuffled_within(outcome.blocks, cohort.groups, rng))


def _tasks(
    outcome: Outcome,
    folds: Ints,
    seed: np.random.SeedSequence,
    entries: Sequence[Entry],
    first_repeat: int = 0,
) -> list[_Fold]:
    return [
        _Fold(outcome, fold, k, child_seed(seed, repeat, k), entries)
        for repeat, fold in enumerate(folds, first_repeat)
        for k in range(fold.max() + 1)
    ]


def _run_fold(procedure: Procedure, cohort: Cohort, task: _Fold) -> NamedArrays:
    """Return each distinct panel's predictions and markers, and which of them each entry has."""
    train = np.flatnonzero(apart_from(task.fold == task.held_out, cohort.groups))
    test = np.flatnonzero(task.fold == task.held_out)
    fitted = procedure.fit(replace(cohort, outcome=task.outcome), train, task.seed)
    panels = [entry.panel(fitted) for entry in task.entries]
    distinct = {id(panel): panel for panel in panels}
    predictions = [fitted.predict(panel, test) for panel in distinct.values()]
    return {
        "winner": np.array(fitted.winner),
        "which": np.array([list(distinct).index(id(panel)) for panel in panels]),
        "response": np.array([prediction.response for prediction in predictions]),
        "labels": np.array([prediction.labels for prediction in predictions], np.int16),
        "markers": np.concatenate([panel.markers for panel in distinct.values()]),
        "ends": np.cumsum([len(panel.markers) for panel in distinct.values()]),
    }


def _gather(
    plan: Plan, results: Iterator[NamedArrays], folds: Ints, entries: Sequence[Entry]
) -> tuple[dict[Entry, HeldOut], list[str]]:
    """Take one result for each fold, and return each entry's predictions and each fold's winner."""
    found: dict[Entry, HeldOut] = {}
    winners = []
    for repeat, fold in enumerate(folds):
        n_folds = fold.max() + 1
        for k in range(n_folds):
            result = next(results)
            if not found:
                n_columns = result["response"].shape[-1]
                found = {entry: HeldOut.empty(folds, n_columns) for entry in entries}
            winners.append(str(result["winner"]))
            markers = np.split(result["markers"], result["ends"])
            test = fold == k
            for held_out, which in zip(found.values(), result["which"], strict=True):
                held_out.response[repeat, test] = result["response"][which]
                held_out.labels[repeat, test] = result["labels"][which]
                held_out.panels.append(markers[which])
            plan.advance(plan.procedure, plan.splitter.n_folds / n_folds)
    return found, winners
