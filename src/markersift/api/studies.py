"""``discover``, ``inspect`` and ``pick``, and what they return."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from markersift.api.outputs import Output, load_results
from markersift.api.processes import Processes
from markersift.cohort.audit.summary import Audit
from markersift.core.errors import InputError
from markersift.execution.processes import checked_jobs
from markersift.model.saved import Model
from markersift.report.terminal.audit import audit_text
from markersift.study.inspection import audit_table
from markersift.study.pick import find_point, refit_point
from markersift.study.recipe import Recipe, read_recipe
from markersift.study.results import Finished, Results
from markersift.study.run import run_study
from markersift.study.running import MAX_HOURS, Progress, Running
from markersift.study.settings import Settings, make_settings
from markersift.tables.read import Source, without_frame


class Study(Output[Results]):
    """A finished study.

    Attributes
    ----------
    results : what ``results.json`` holds, as in ``results.performance.auc.estimate``.
    model : the panel fitted to all rows; ``model.predict(table)`` applies it.
    heldout : the held-out predictions, one row for each patient and repeat.
    """

    def __init__(self, finished: Finished, recipe: Recipe) -> None:
        super().__init__(finished.results, finished.cohort, finished.held_out)
        self.model, self._recipe = finished.model, recipe

    def _own_files(self, folder: Path) -> dict[str, bytes]:
        settings = self._recipe.to_toml(folder)
        return {"model.json": self.model.to_json().encode(), "settings.toml": settings.encode()}


def discover(
    table: Source | None = None,
    outcome: str | None = None,
    *,
    settings: str | PathLike[str] | None = None,
    jobs: int = -1,
    processes: Processes | None = None,
    scheduler: str | None = None,
    checkpoints: str | PathLike[str] | None = None,
    max_hours: float = MAX_HOURS,
    progress: Progress | None = None,
    **options: Any,
) -> Study:
    """Find a small panel that predicts ``outcome``, and estimate how it does on new patients.

    Parameters
    ----------
    table : a DataFrame, or the path of a file in one of the formats that the commands read.
    outcome : the column to predict.
    settings : a TOML file of options, such as a study's own. Those given here overrule it.
    jobs : threads; -1 for one per core. The result does not depend on it.
    processes : a ``markersift.Processes``, in place of ``jobs``. It uses the cores better.
    scheduler : the address of a Dask scheduler, whose workers then do the long tasks.
    checkpoints : a folder for finished tasks, from which the same call resumes. They hold
        patients' predictions, and stay until you delete them.
    max_hours : a study that is estimated to take longer is refused.
    progress : called with the name of the stage, and the share of it that is done or None.
    **options : those of ``markersift discover``, with ``_`` for ``-`` and lists for lists, as in
        ``group="subject", drop=["site"], method="lasso", max_size=5``.

    Raises
    ------
    InputError : a ``ValueError`` whose message names the place, the cause and the remedy.
    """
    table, samples, checked = _given(table, settings, {"outcome": outcome, **options})
    if checked.outcome is None:
        raise InputError("Name the column to predict with --outcome.")
    recipe, folder = (
        Recipe(checked, table, samples),
        None if checkpoints is None else Path(checkpoints),
    )
    jobs = processes.jobs if processes else jobs
    running = Running(
        jobs, processes, scheduler, folder, max_hours, progress or (lambda stage, share: None)
    )
    return Study(run_study(table, samples, checked, running), recipe)


class Inspection(Audit):
    def __repr__(self) -> str:
        return audit_text(self)


def inspect(
    table: Source | None = None,
    outcome: str | None = None,
    *,
    settings: str | PathLike[str] | None = None,
    **options: Any,
) -> Inspection:
    """Audit a table as ``discover`` does, with its options, and fit nothing. Print the result."""
    given = _given(table, settings, {"outcome": outcome, **options})
    return Inspection(**vars(audit_table(*given)))


def _given(
    table: Source | None, file: str | PathLike[str] | None, options: dict[str, Any]
) -> tuple[Source, pd.DataFrame | None, Settings]:
    saved = {} if file is None else read_recipe(Path(file))
    saved |= {name: value for name, value in options.items() if value is not None}
    data = saved.pop("data", None)
    if (data := data if table is None else table) is None:
        raise InputError(
            "Name the file to read, or give --settings a file that names it as 'data'."
        )
    saved, samples = without_frame(saved)
    return data, samples, make_settings(saved)


def pick(
    study: Study | str | PathLike[str],
    table: Source,
    size: int | None = None,
    *,
    cost: float | None = None,
    method: str | None = None,
    samples: pd.DataFrame | None = None,
    jobs: int = -1,
) -> Model:
    """Refit the point of a study's front that has ``size`` markers, or that ``cost``, as a model.

    ``study`` is a study or its folder, and ``table`` is the data that it was run on. By default
    the front is the one across all methods. ``samples`` is for a study whose sample
    sheet was a DataFrame.
    """
    results = study.results if isinstance(study, Study) else load_results(study)
    if not isinstance(results, Results):
        raise InputError(f"{study}: is a validation, which has no front. Give a study's folder.")
    return refit_point(
        results, find_point(results, size, cost, method), table, samples, checked_jobs(jobs)
    )
