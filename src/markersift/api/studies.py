"""``discover`` and ``pick``, and what they return."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from markersift.api.file_names import with_file_names
from markersift.api.given import resolve
from markersift.api.labels import label_rows, with_labels
from markersift.api.outputs import Output, model_files
from markersift.api.processes import Processes
from markersift.api.redrawing import HOLDOUT_PREDICTIONS
from markersift.api.validations import Validation
from markersift.core.errors import InputError
from markersift.execution.processes import n_processes
from markersift.execution.threads import Threads
from markersift.model.saved import Model
from markersift.options.base import declared
from markersift.options.running import JobOptions, RunOptions
from markersift.options.signatures import takes_options
from markersift.options.table import FileOptions
from markersift.results.files import load_results
from markersift.results.study import Results
from markersift.study.pick import find_point, refit_point
from markersift.study.run import Finished, run_study, time_of_study
from markersift.study.running import Progress, Running
from markersift.study.settings import study_options
from markersift.study.settings_file import SavedSettings, lines_to_add
from markersift.study.timing import TimeEstimate
from markersift.tables.read import Source


class Study(Output[Results]):
    """A finished study.

    Attributes
    ----------
    results : what ``results.json`` holds, as in ``results.performance.auc.estimate``.
    model : the panel fitted to all rows; ``model.predict(table)`` applies it.
    heldout : the held-out predictions, one row for each patient and repeat.
    holdout : the validation on the rows of ``holdout``, as ``validate`` returns one, or None.
    """

    def __init__(self, finished: Finished, settings: SavedSettings) -> None:
        super().__init__(finished.results, finished.cohort, finished.held_out)
        self.model = finished.model
        self.holdout = None if finished.holdout is None else Validation(finished.holdout)
        self._settings = settings

    def _own_files(self, folder: Path) -> dict[str, bytes]:
        settings = self._settings.to_toml(folder).encode()
        files = {**model_files(self.model), "settings.toml": settings}
        if self.holdout is not None:
            files[HOLDOUT_PREDICTIONS] = self.holdout.heldout_csv()
        return files


@takes_options([*study_options(), *declared([RunOptions])])
def discover(
    table: Source | None = None,
    outcome: str | None = None,
    *,
    settings: str | PathLike[str] | None = None,
    processes: Processes | None = None,
    checkpoints: str | PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Study:
    """Find a small panel that predicts ``outcome``, and estimate how it does on new patients.

    Input that cannot be used raises ``InputError``, a ``ValueError`` whose message names the
    place, the cause and the remedy.

    Parameters
    ----------
    table : a DataFrame, or the path of a file in one of the formats that the commands read.
    outcome : the column to predict.
    settings : a TOML file of options, such as a study's own. Those given here overrule it.
    processes : a ``markersift.Processes``, in place of ``jobs`` threads. It uses the cores better.
    checkpoints : a folder for finished tasks, from which the same call resumes. They hold
        patients' predictions, and stay until you delete them.
    progress : called with the name of the stage, and the share of it that is done or None.
    """
    of_run = _take_run_options(options)
    table, samples, checked = resolve(table, settings, {"outcome": outcome, **options})
    if checked.table.outcome is None:
        raise InputError("Name the column to predict with --outcome.")
    running = Running(
        options=of_run,
        processes=processes,
        checkpoints=None if checkpoints is None else Path(checkpoints),
        progress=progress or (lambda stage, share: None),
    )
    labels = label_rows(checked.report.labels)  # before the long work, as the file may be refused
    try:
        finished = run_study(table, samples, checked, running)
    except InputError as error:
        if settings is None or not error.settles:
            raise
        raise InputError(f"{error} {lines_to_add(settings, checked, error.settles)}") from None
    columns = [*finished.columns, *finished.cohort.markers.names, *finished.model.assays]
    results = with_labels(with_file_names(finished.results), labels, columns)
    finished = replace(finished, results=results)
    if finished.holdout is not None and finished.results.holdout is not None:
        holdout = replace(finished.holdout, results=finished.results.holdout)
        finished = replace(finished, holdout=holdout)
    positive = finished.results.data.positive
    return Study(finished, SavedSettings(finished.settings, table, samples, positive))


@takes_options([*study_options(), *declared([RunOptions])])
def estimate_time(
    table: Source | None = None,
    outcome: str | None = None,
    *,
    settings: str | PathLike[str] | None = None,
    **options: Any,
) -> TimeEstimate:
    """Return roughly how long the command would take on this machine, and fit nothing.

    It raises the ``InputError`` with which ``discover`` would refuse to begin. Print the result,
    or read its ``hours`` and ``cores``.
    """
    of_run = _take_run_options(options)
    given = resolve(table, settings, {"outcome": outcome, **options})
    return time_of_study(*given, Running(options=of_run), n_processes(of_run.jobs))


def _take_run_options(options: dict[str, Any]) -> RunOptions:
    """Remove the options of the run from all that were given, and return their record."""
    names = [name for name in RunOptions.model_fields if name in options]
    return RunOptions.checked({name: options.pop(name) for name in names})


def pick(
    study: Study | str | PathLike[str],
    table: Source,
    size: int | None = None,
    *,
    cost: float | None = None,
    method: str | None = None,
    samples: pd.DataFrame | None = None,
    tables: Sequence[Source] | None = None,
    jobs: int | None = None,
) -> Model:
    """Refit the point of a study's front that has ``size`` markers, or that ``cost``, as a model.

    ``study`` is a study or its folder, and ``table`` is the data that it was run on. By default
    the front is the one across all methods. ``samples`` is for a study whose sample sheet was a
    DataFrame, and ``tables`` for one whose further tables were, or have moved.
    ``jobs`` is the number of threads, by default one for each core.
    """
    results = study.results if isinstance(study, Study) else load_results(study)
    if not isinstance(results, Results):
        raise InputError(f"{study}: is a validation, which has no front. Give a study's folder.")
    if tables is not None:
        given = FileOptions.checked({"tables": tables}).tables
        results = results.model_copy(update={"settings": results.settings | {"tables": given}})
    point = find_point(results, size, cost, method)
    executor = Threads(JobOptions.checked({"jobs": jobs}).jobs)
    return refit_point(results, point, table, samples, executor)
