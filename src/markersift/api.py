"""``discover``, ``inspect`` and ``pick``, and what they return."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markersift import schema
from markersift.cohort.read import Source, without_frame
from markersift.errors import InputError
from markersift.model.saved import Model
from markersift.output import csv_bytes, write_folder
from markersift.report import words
from markersift.report.audit import audit_text
from markersift.study.inspection import Audit, audit_table
from markersift.study.pick import find_point, refit_point
from markersift.study.recipe import Recipe, read_recipe
from markersift.study.results import Finished, Results
from markersift.study.run import Progress, run_study
from markersift.study.settings import Settings, make_settings


class Study:
    """A finished study.

    Attributes
    ----------
    results : what ``results.json`` holds, as in ``results.performance.auc.estimate``.
    model : the panel fitted to all rows; ``model.predict(table)`` applies it.
    heldout : the held-out predictions, one row for each patient and repeat.
    """

    def __init__(self, finished: Finished, recipe: Recipe) -> None:
        self._recipe = recipe
        self.results, self.model = finished.results, finished.model
        self.heldout = _heldout_table(finished)

    @property
    def verdict(self) -> str:
        """``"signal"`` if the AUC's interval lies above chance, else ``"not_shown"``."""
        return self.results.verdict

    def __repr__(self) -> str:
        return words.summary(self.results)

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> Path:
        """Write the report, the model and the results. ``force`` replaces an earlier study."""
        from markersift.report.page import report_files  # Matplotlib is slow to import

        files = report_files(self.results) | {
            "results.json": self.results.to_json().encode(),
            "model.json": self.model.to_json().encode(),
            "settings.toml": self._recipe.to_toml(Path(folder)).encode(),
            "heldout.csv": csv_bytes(self.heldout.columns, self.heldout.to_numpy(object).tolist()),
        }
        if named := [(finding.code, id) for finding in self.results.findings for id in finding.ids]:
            files["private/findings.csv"] = csv_bytes(["finding", "id"], named)
        write_folder(Path(folder), files, force=force)
        return Path(folder)


def _heldout_table(finished: Finished) -> pd.DataFrame:
    held_out, outcome = finished.held_out, finished.cohort.outcome
    n_repeats, n_rows = held_out.folds.shape
    labels = np.array(outcome.classes, object)
    table = pd.DataFrame(
        {
            "id": finished.cohort.ids * n_repeats,
            "repeat": np.repeat(np.arange(1, n_repeats + 1), n_rows),
            "fold": held_out.folds.ravel() + 1,
            **{
                f"p_{label}": held_out.probabilities[..., k].ravel()
                for k, label in enumerate(labels)
            },
            "predicted": labels[held_out.labels.ravel()],
        }
    )
    name = "outcome" if outcome.name in table.columns else outcome.name
    table.insert(3, name, np.tile(labels[outcome.codes], n_repeats))
    return table


def discover(
    table: Source | None = None,
    outcome: str | None = None,
    *,
    settings: str | PathLike[str] | None = None,
    jobs: int = -1,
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
    recipe, show = Recipe(checked, table, samples), progress or (lambda stage, share: None)
    return Study(run_study(table, samples, checked, _checked(jobs), show), recipe)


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
    if isinstance(study, Study):
        results = study.results
    else:
        path = Path(study)
        results = schema.load(
            Results, path / "results.json" if path.is_dir() else path, "results.json"
        )
    return refit_point(
        results, find_point(results, size, cost, method), table, samples, _checked(jobs)
    )


def _checked(jobs: int) -> int:
    if not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= 1024):
        raise InputError(f"--jobs cannot be {jobs!r}. Give 1 to 1024 threads, or -1 for all cores.")
    return jobs
