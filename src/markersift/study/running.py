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
from markersift.study.reading import side_file_digests
from markersift.study.setup import StudySetup
from markersift.study.timing import StudyCosts, TimeEstimate, duration

# Called with the name of the stage and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]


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
        # The procedure follows from these. It holds sets, whose order differs between processes.
        # The tables' digest is needed since the cohort does not say which table has each marker.
        files = (study.input.sha256, side_file_digests(study.settings))
        inputs = (study.cohort, files, study.settings.flat(), versions())
        return Checkpointed(executor, self.checkpoints, inputs)

    def require_feasible(self, study: StudySetup, workers: int) -> TimeEstimate:
        """Return the study's time. If it is past ``--max-hours``, refuse and say what to lower."""
        options = study.settings.validation
        costs = StudyCosts(study)
        hours = costs.seconds(workers) / 3600
        if hours <= self.options.max_hours:
            return TimeEstimate(hours, workers)
        slowest, shortened_by = costs.slowest()
        to_lower = []
        if options.permutations:
            to_lower.append("--permutations")
        if shortened_by:
            to_lower.append(shortened_by)
        if options.repeats > 1:
            to_lower.append("--repeats")
        raise InputError(
            f"This study would take roughly {duration(hours)} on {counted(workers, 'core')}, "
            f"with '{slowest}' the slowest part, and the limit is "
            f"{duration(self.options.max_hours)}. Lower "
            f"{', or '.join(to_lower) or 'the number of methods'}; use a cluster with --scheduler; "
            "or raise --max-hours."
        )
