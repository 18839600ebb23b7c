"""A study's progress in a file, for a program that has started the command."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

VARIABLE = "MARKERSIFT_PROGRESS_FILE"  # of the environment, in which the command finds the path
_SETTLING_SECONDS = 1.0


class State(NamedTuple):
    """The stage of a study and, where they are known, its share done and its seconds left."""

    stage: str = "Starting"
    share: float | None = None
    seconds_left: float | None = None


class ProgressFile:
    """A ``progress`` function that adds a line of JSON to a file, at most at each thousandth."""

    def __init__(self, path: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._path = path
        self._clock = clock
        self._written = State(stage="")
        self._stage_began = 0.0
        self._origin = (0.0, 0.0)  # the time and the share from which the speed is measured

    def __call__(self, stage: str, share: float | None) -> None:
        """Record the stage, and the share of it that is done."""
        now = self._clock()
        if stage != self._written.stage:
            self._stage_began = now
        elif round(share or 0, 3) == round(self._written.share or 0, 3):
            return
        # A study that resumes begins with a burst of finished tasks, which say nothing of speed.
        if now - self._stage_began < _SETTLING_SECONDS:
            self._origin = (now, share or 0)
        then, share_then = self._origin
        seconds_left = None
        if share is not None and share > share_then:
            seconds_left = (now - then) * (1 - share) / (share - share_then)
        self._written = State(stage, share, seconds_left)
        with self._path.open("a") as file:
            file.write(json.dumps(self._written) + "\n")


def read_progress(path: Path) -> State:
    """Return the last whole line of a progress file, which the study may be writing to."""
    lines = path.read_text().split("\n")[:-1] if path.is_file() else []
    return State(*json.loads(lines[-1])) if lines else State()
