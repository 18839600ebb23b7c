"""How long a study will take, and what share of its validation is done."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from markersift.core.errors import counted
from markersift.methods.effort import Effort, Workload
from markersift.study.setup import StudySetup
from markersift.validation.procedure import Procedure

_TYPICAL_SHARE = 0.7  # of the rows, in a training set at either level


@dataclass(frozen=True)
class TimeEstimate:
    """Roughly how many ``hours`` a study takes on so many ``cores``."""

    hours: float
    cores: int

    def __str__(self) -> str:
        time = "under 2 minutes" if self.hours < 2 / 60 else f"roughly {duration(self.hours)}"
        return f"{time} on {counted(self.cores, 'core')}"


class StudyCosts:
    """The CPU seconds of a study's parts, as estimated from its size and its options."""

    def __init__(self, study: StudySetup) -> None:
        self._study = study
        outcome = study.cohort.outcome
        self._work = Workload(
            n_rows=int(_TYPICAL_SHARE * len(outcome)),
            n_markers=study.n_markers,
            n_columns=study.n_columns,
            n_scores=outcome.n_scores,
            kind=outcome.kind,
            max_size=study.procedure.constraints.max_size,
        )
        self._efforts = {name: self._effort(name) for name in study.procedure.methods}

    def _effort(self, name: str) -> Effort:
        method = self._study.procedure.methods[name]
        n_rows = min(self._work.n_rows, method.traits.max_rows or self._work.n_rows)
        return method.effort(self._work._replace(n_rows=n_rows))

    def of_fold(self, procedure: Procedure) -> float:
        """Return the seconds of one outer fold, with its inner folds."""
        running = [name for name in procedure.methods if name not in procedure.omitted]
        seconds = sum(self._efforts[name].seconds for name in running)
        return (1 + procedure.inner.n_folds) * (seconds + self._preparing())

    def _preparing(self) -> float:
        """Return the seconds of preprocessing one training set."""
        return 4e-4 + 9.5e-9 * self._work.n_cells

    def _before_and_after(self) -> float:
        """Return the seconds of reading the table, of the decoys, and of measuring the results."""
        study = self._study
        whole = self._work._replace(n_rows=len(study.cohort.outcome))
        decoys = whole.half_sample_paths(study.settings.search.stability_runs)
        measuring = (1 + len(study.procedure.entries)) * (5e-3 + 1e-5 * whole.n_rows)
        return 0.02 + 2e-5 * whole.n_markers + 5e-8 * whole.n_cells + decoys + measuring

    def stages(self) -> list[tuple[Procedure, int]]:
        """Return what is validated in turn, each with its number of outer folds."""
        study = self._study
        procedure = study.procedure
        n_folds = study.splitter.n_folds
        n_repeats = study.splitter.n_repeats
        n_compared = min(study.settings.validation.comparison_repeats, n_repeats)
        return [
            (procedure, n_folds * n_compared),
            (procedure.without(procedure.unasked), n_folds * (n_repeats - n_compared)),
            (procedure.choice_only(), n_folds * n_repeats * (study.n_cross_validations - 1)),
        ]

    def seconds(self, workers: int) -> float:
        """Return the time of the whole study, on so many cores."""
        stages = [(self._study.procedure, 1), *self.stages()]
        shared = sum(n_folds * self.of_fold(procedure) for procedure, n_folds in stages)
        for name, effort in self._efforts.items():
            if name not in self._study.procedure.unasked:
                shared += effort.describing
        return shared / workers + self._before_and_after()

    def slowest(self) -> tuple[str, str]:
        """Return the method that takes longest in all, and the options that shorten it."""

        def seconds(name: str) -> float:
            n_folds = sum(n for procedure, n in self.stages() if name not in procedure.omitted)
            return n_folds * self._efforts[name].seconds

        name = max(self._efforts, key=seconds)
        return name, self._efforts[name].options


class ShareDone:
    """Counts the finished outer folds, each by its time, and reports the share that is done."""

    def __init__(self, costs: StudyCosts, report: Callable[[float], None]) -> None:
        self._costs = costs
        self._report = report
        stages = [(costs.of_fold(procedure), n) for procedure, n in costs.stages() if n]
        self._seconds = [seconds for seconds, _ in stages]  # of one fold of each stage to come
        self._n_left = [float(n_folds) for _, n_folds in stages]
        self._share = 0.0

    def advance(self, procedure: Procedure, n_folds: float) -> None:
        """Count so many folds of the present stage, which may run more methods than was planned."""
        self._seconds[0] = self._costs.of_fold(procedure)
        left = sum(map(math.prod, zip(self._seconds, self._n_left, strict=True)))
        self._share += (1 - self._share) * min(1.0, n_folds * self._seconds[0] / left)
        self._n_left[0] -= n_folds
        if self._n_left[0] < 1e-6:
            del self._seconds[0], self._n_left[0]
        self._report(self._share if self._n_left else 1.0)


def duration(hours: float) -> str:
    """Return a time to two digits, in the largest unit of which it has a few."""
    units = (("years", 8766, 2), ("days", 24, 3), ("hours", 1, 2), ("minutes", 1 / 60, 0))
    unit, size = next((unit, size) for unit, size, least in units if hours >= least * size)
    rounded = float(f"{hours / size:.2g}")
    return f"{rounded:,g} {unit}"
