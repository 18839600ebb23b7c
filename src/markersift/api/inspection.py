"""``inspect``, which needs none of the code that fits."""

from os import PathLike
from pathlib import Path
from typing import Any

from markersift.api.given import resolve
from markersift.cohort.side_files.labels import read_label_rows
from markersift.cohort.summary import Audit
from markersift.options.signatures import takes_options
from markersift.report.terminal.audit import audit_text
from markersift.study.inspection import audit_table
from markersift.study.settings import study_options
from markersift.tables.read import Source


class Inspection(Audit):
    """An audit that prints as ``markersift inspect`` shows it."""

    def __repr__(self) -> str:
        return audit_text(self)


@takes_options(study_options())
def inspect(
    table: Source | None = None,
    outcome: str | None = None,
    *,
    settings: str | PathLike[str] | None = None,
    **options: Any,
) -> Inspection:
    """Audit a table as ``discover`` does, with its options, and fit nothing. Print the result."""
    given = resolve(table, settings, {"outcome": outcome, **options})
    if (labels := given[2].report.labels) is not None:
        read_label_rows(Path(labels))  # which refuses a file that discover would
    return Inspection(**vars(audit_table(*given)))
