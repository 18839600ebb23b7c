"""A progress bar with the time left, on standard error."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from markersift.api.progress_file import VARIABLE, ProgressFile


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Yield a function of the stage and the share done. A log gets a line at each tenth.

    A program that starts the command, as the app does, can ask for a file instead.
    """
    if VARIABLE in os.environ:
        yield ProgressFile(Path(os.environ[VARIABLE]))
        return
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    bar = Progress(*columns, console=console, transient=True, speed_estimate_period=600)

    def show(stage: str, share: float | None) -> None:
        if not bar.tasks or bar.tasks[0].description != stage:
            for task_id in bar.task_ids:
                bar.remove_task(task_id)
            bar.add_task(stage, total=None if share is None else 1)
        if share is not None:
            (task,) = bar.tasks
            new_tenth = int(10 * share + 1e-9) > int(10 * task.completed + 1e-9)
            bar.update(task.id, completed=share)
            if new_tenth and not console.is_interactive:
                left = timedelta(seconds=round((task.elapsed or 0) * (1 - share) / share))
                console.print(f"{stage}: {share:.0%}, {left} left", highlight=False)

    if console.is_interactive:
        with bar:
            yield show
    else:
        yield show
