"""How a study is run: its workers, its checkpoints and its time limit. None changes a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from markersift.core.errors import InputError, counted
from markersift.execution.base import Executor
from markersift.execution.checkpoints import Checkpointed
from markersift.execution.cluster import connected
from markersift.execution.threads import Threads
from markersift.options.running import RunOptions
from markersift.results.common import versions
from markersift.study.setup import StudySetup

# Called with the name of the stage and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]
_TYPICAL_SHARE = 0.7  # of the rows, in a training set at either level


@dataclass(frozen=True)
class TimeEstimate:
    """Roughly how many ``hours`` the fits of a study take on so many ``cores``."""

    hours: float
    cores: int

    def __str__(self) -> str:
        time = "under 2 minutes" if self.hours < 2 / 60 else f"roughly {_duration(self.hours)}"
        return f"{time} on {counted(self.cores, 'core')}"


@dataclass(frozen=True, kw_only=True)
class Running:
    """Where a study's tasks go, and who hears of its progress."""

    options: RunOptions = field(default_factory=RunOptions)
    processes: Executor | None = None  # in place of threads
    checkpoints: Path | None = None
    progress: Progress = lambda stage, share: None

    @contextmanager
    def executor(self) -> Iterator[Executor]:
        """Yield the executor for the long tasks, and hold any connection to a cluster open."""
        here = self.processes or Threads(self.options.jobs)
        if self.options.scheduler is None:
            yield here
            return

        def waiting() -> None:
            self.progress("Waiting for a worker", None)

        with connected(self.options.scheduler, here.local, waiting) as cluster:
            yield cluster

    def resuming(self, executor: Executor, study: StudySetup) -> Executor:
        """Return the executor with this study's checkpoints, if any are to be kept."""
        if self.checkpoints is None:
            return executor
        inputs = (study.cohort, study.procedure, study.settings.flat(), versions())
        return Checkpointed(executor, self.checkpoints, inputs)

    def require_feasible(self, study: StudySetup, workers: int) -> TimeEstimate:
        """Return the study's time. If it is past ``--max-hours``, refuse and say what to lower."""
        options = study.settings.validation
        outcome = study.cohort.outcome
        n_outer = study.splitter.n_folds * study.splitter.n_repeats * study.n_cross_validations
        n_fits = (1 + n_outer) * (1 + study.procedure.inner.n_folds)
        n_rows = int(_TYPICAL_SHARE * len(outcome))
        efforts = {}
        seconds = {}
        for name, method in study.procedure.methods.items():
            own_rows = min(n_rows, method.traits.max_rows or n_rows)
            efforts[name] = method.effort(own_rows, study.n_markers, outcome.n_contrasts)
            seconds[name] = efforts[name].seconds * (n_fits + efforts[name].extra_fits)
        hours = sum(seconds.values()) / 3600 / workers
        if hours <= self.options.max_hours:
            return TimeEstimate(hours, workers)
        slowest = max(seconds, key=seconds.__getitem__)
        to_lower = []
        if options.permutations:
            to_lower.append("--permutations")
        if efforts[slowest].options:
            to_lower.append(efforts[slowest].options)
        if options.repeats > 1:
            to_lower.append("--repeats")
        raise InputError(
            f"This study would take roughly {_duration(hours)} on {counted(workers, 'core')}, "
            f"with '{slowest}' the slowest part, and the limit is "
            f"{_duration(self.options.max_hours)}. Lower "
            f"{', or '.join(to_lower) or 'the number of methods'}; use a cluster with --scheduler; "
            "or raise --max-hours."
        )


def _duration(hours: float) -> str:
    """Return a time to two digits, in the largest unit of which it has a few."""
    units = (("years", 8766, 2), ("days", 24, 3), ("hours", 1, 2), ("minutes", 1 / 60, 0))
    unit, size = next((unit, size) for unit, size, least in units if hours >= least * size)
    rounded = float(f"{hours / size:.2g}")
    return f"{rounded:,g} {unit}"
