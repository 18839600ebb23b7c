"""What a study and a validation can both do: show themselves, and be saved."""

from functools import cached_property
from html import escape
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
import pandas as pd

from markersift.cohort.types import Cohort
from markersift.core.errors import InputError, suggestion
from markersift.core.output import csv_bytes, write_folder
from markersift.evaluation.held_out import HeldOut
from markersift.execution.threads import SERIAL
from markersift.model.fingerprints import FINGERPRINTS
from markersift.model.saved import Model
from markersift.report.render import cells
from markersift.report.terminal.summary import summary
from markersift.results.external import ValidationResults
from markersift.results.study import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from markersift.api.processes import Processes
    from markersift.report.render.page import Report

Kind = TypeVar("Kind", Results, ValidationResults)


class Output(Generic[Kind]):
    """Results with their held-out predictions, and the report that is drawn from them."""

    def __init__(self, results: Kind, cohort: Cohort, held_out: HeldOut) -> None:
        self.results: Kind = results
        self.heldout = _heldout_table(cohort, held_out)

    @property
    def verdict(self) -> str:
        """``"signal"`` if the 95% confidence interval lies above chance, else ``"not_shown"``."""
        return self.results.verdict

    @cached_property
    def _report(self) -> "Report":
        from markersift.report.render.page import Report  # Matplotlib is slow to import

        return Report(self.results)

    @property
    def figure_names(self) -> list[str]:
        """The names of the report's figures."""
        return list(self._report.charts)

    def figure(self, name: str) -> "Figure":
        """Return one of the report's figures, such as ``"roc"``, as a new Matplotlib figure."""
        from markersift.report.render.figures import figure

        if name not in self._report.charts:
            raise InputError(f"There is no figure '{name}'. {suggestion(name, self.figure_names)}")
        return figure(self._report.charts[name])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables by name."""
        return {
            name: pd.DataFrame(table.rows, columns=cells.csv_header(table))
            for name, table in self._report.tables.items()
        }

    def __repr__(self) -> str:
        return summary(self.results)

    def _repr_html_(self) -> str:
        """Return the report, in a frame that keeps its styles and the notebook's apart."""
        style = "width: 100%; height: 44rem; border: 0"
        page = escape(self._report.html)
        frame = f'title="markersift report" sandbox="allow-scripts" style="{style}"'
        return f'<iframe {frame} srcdoc="{page}"></iframe>'

    def heldout_csv(self) -> bytes:
        """Return the held-out predictions as the content of a CSV file."""
        return csv_bytes(self.heldout.columns, self.heldout.to_numpy(object).tolist())

    def _own_files(self, folder: Path) -> dict[str, bytes]:
        return {}

    def save(
        self,
        folder: str | PathLike[str],
        *,
        force: bool = False,
        processes: "Processes | None" = None,
    ) -> Path:
        """Write the report, the manuscript, the results and any model.

        ``force`` replaces an earlier study. ``processes`` share the drawing of the figures.
        """
        files = self._report.files(processes or SERIAL) | self._own_files(Path(folder))
        files["results.json"] = self.results.to_json().encode()
        files["heldout.csv"] = self.heldout_csv()
        named = [
            (finding.code, id, column)
            for finding in self.results.all_findings()
            for id, column in zip_longest(finding.ids, finding.columns)
        ]
        if named:
            files["private/findings.csv"] = csv_bytes(["finding", "id", "column"], named)
        write_folder(Path(folder), files, force=force)
        return Path(folder)


def model_files(model: Model) -> dict[str, bytes]:
    """Return a model's file, and the private one by which ``validate`` knows its patients."""
    files = {"model.json": model.to_json().encode()}
    if (fingerprints := model.fingerprints) is not None:
        files[FINGERPRINTS.as_posix()] = fingerprints.model_dump_json().encode()
    return files


def _heldout_table(cohort: Cohort, held_out: HeldOut) -> pd.DataFrame:
    outcome = cohort.outcome
    n_repeats, n_rows = held_out.folds.shape
    table = pd.DataFrame(
        {
            "id": cohort.ids * n_repeats,
            "repeat": np.repeat(np.arange(1, n_repeats + 1), n_rows),
            "fold": held_out.folds.ravel() + 1,
            **outcome.prediction_columns(held_out.stacked()),
        }
    )
    for place, (name, values) in enumerate(outcome.observed().items(), start=3):
        unused = f"observed {name}" if place > 3 else "outcome"
        table.insert(place, unused if name in table.columns else name, np.tile(values, n_repeats))
    return table
