"""How a study is run: its workers, its checkpoints and its time limit. None changes a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from markersift.core.errors import InputError
from markersift.execution.base import Executor
from markersift.execution.cluster import connected
from markersift.execution.processes import checked_jobs
from markersift.execution.threads import Threads
from markersift.methods.auto import MOST_ROWS
from markersift.methods.effort import effort
from markersift.methods.exhaustive.exhibits import SHUFFLES
from markersift.study.results import Data
from markersift.study.settings import Settings
from markersift.validation.procedure import Procedure

# Called with the name of the stage and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]
MAX_HOURS = 48.0


@dataclass(frozen=True)
class Running:
    jobs: int = -1
    processes: Executor | None = None
    scheduler: str | None = None
    checkpoints: Path | None = None
    max_hours: float = MAX_HOURS
    progress: Progress = lambda stage, share: None

    def __post_init__(self) -> None:
        checked_jobs(self.jobs)
        if not isinstance(self.max_hours, int | float) or not self.max_hours > 0:
            raise InputError(f"--max-hours cannot be {self.max_hours!r}. Give a number above 0.")

    @contextmanager
    def executor(self) -> Iterator[Executor]:
        here = self.processes or Threads(self.jobs)
        if self.scheduler is None:
            yield here
            return
        with connected(
            self.scheduler, here.local, lambda: self.progress("Waiting for a worker", None)
        ) as one:
            yield one

    def require_feasible(
        self, procedure: Procedure, data: Data, settings: Settings, threads: int
    ) -> None:
        studies = 1 + settings.folds * settings.repeats * (1 + settings.permutations)
        fits, rows = studies * (1 + procedure.inner_folds), int(0.7 * data.n_samples)
        needs = {}
        for name, method in procedure.methods.items():
            own = min(rows, MOST_ROWS) if name in procedure.thinned else rows
            seconds, options = effort(method, own, data.n_markers, len(data.classes))
            needs[name] = seconds * (fits + SHUFFLES * (name == "exhaustive")), options
        hours = sum(seconds for seconds, _ in needs.values()) / 3600 / threads
        if hours > self.max_hours:
            slowest = max(needs, key=needs.__getitem__)
            levers = ["--permutations"] * (settings.permutations > 0) + [needs[slowest][1]]
            levers += ["--repeats"] * (settings.repeats > 1)
            lower = ", or ".join(filter(None, levers)) or "the number of methods"
            raise InputError(
                f"This study would take roughly {_duration(hours)} on {threads} "
                f"core{'s' * (threads > 1)}, with '{slowest}' the slowest part, and the limit is "
                f"{_duration(self.max_hours)}. Lower {lower}; use a cluster with --scheduler; or "
                "raise --max-hours."
            )


def _duration(hours: float) -> str:
    units = (("years", 8766, 2), ("days", 24, 3), ("hours", 1, 2), ("minutes", 1 / 60, 0))
    unit, size = next((unit, size) for unit, size, least in units if hours >= least * size)
    return f"{float(f'{hours / size:.2g}'):,g} {unit}"
