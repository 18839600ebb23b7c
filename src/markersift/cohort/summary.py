"""The summary that ``inspect`` returns: how each column was read, and what would stop a study."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markersift.cohort.build import Examination
from markersift.cohort.columns import read_column
from markersift.cohort.distribution import Distribution, distribution_of
from markersift.cohort.roles import Role
from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.outcomes.base import OutcomeKind, strata_sizes
from markersift.outcomes.classes import Classes
from markersift.tables.labels import Labels
from markersift.tables.numbers import Numbers

_MOST_LEVELS_SHOWN = 6
_ROLE_NAMES = {
    Role.IDENTIFIER: "identifier",
    Role.ROW_NUMBER: "row number",
    Role.REPEATED_ID: "repeated ID",
    Role.DATE: "date",
    Role.FREE_TEXT: "free text",
    Role.FOLLOW_UP: "follow-up time",
    Role.SUSPECT: "perhaps technical",
    Role.ENDPOINT: "known after the outcome",
    Role.BATCH: "site or batch",
    Role.TECHNICAL: "technical",
    Role.DESCRIPTION: "sample description",
    Role.NOT_CHOSEN: "not chosen",
}


@dataclass(frozen=True, repr=False)
class Audit:
    """What a table holds.

    Attributes
    ----------
    formats : those of the files that were recognised as exports.
    columns : a row for each column, with its ``name``, ``use``, ``missing`` count and ``values``.
    classes : the number of rows in each class, status or half; empty without an outcome.
    stops : the findings that must be settled before ``discover`` runs. Each has ``choices``:
        the options, by name, that would settle it.
    findings : the others, each with a ``code``, a ``message``, a ``remedy`` and ``ids``.
    """

    source: str
    formats: list[str]
    n_samples: int
    n_markers: int
    outcome: str | None
    outcome_kind: OutcomeKind | None
    classes: dict[str, int]
    positive: str | None
    columns: pd.DataFrame
    stops: list[Finding]
    findings: list[Finding]
    _contents: list[Floats | Labels]

    def distribution(self, column: int) -> Distribution:
        """Return the histogram, or the count of each category, of a row of ``columns``."""
        return distribution_of(self._contents[column])


def summarise(examination: Examination, cohort: Cohort | None = None) -> Audit:
    """Return the audit of an examined table.

    ``cohort`` is the examination's cohort as the expression steps left it. If it is given, the
    counts and the findings are taken from it.
    """
    latest = examination if cohort is None else cohort
    if cohort is None:
        cohort = examination.cohort
    outcome = None if cohort is None else cohort.outcome
    columns, contents = _column_table(examination)
    return Audit(
        source=examination.table.source,
        formats=[export.format for export in examination.table.exports],
        n_samples=len(latest.ids),
        n_markers=len(latest.markers.names),
        outcome=None if outcome is None else outcome.name,
        classes={} if outcome is None else strata_sizes(outcome),
        outcome_kind=None if outcome is None else outcome.kind,
        positive=outcome.positive if isinstance(outcome, Classes) else None,
        columns=columns,
        stops=list(examination.stops),
        findings=list(latest.findings),
        _contents=contents,
    )


def _column_table(examination: Examination) -> tuple[pd.DataFrame, list[Floats | Labels]]:
    """Return a row for each column, with its name, use, missing count and values; and its cells."""
    table = examination.table
    values = examination.columns.plain
    readings = {reading.column: reading for reading in examination.columns.readings}
    is_continuous = examination.cohort and examination.cohort.outcome.kind == "continuous"
    for column, use in examination.uses.items():
        if column not in readings:
            is_amount = use == "time" or (use == "outcome" and is_continuous)
            readings[column] = read_column(table, column, (), None, categorical=not is_amount)
    n_missing = np.isnan(values).sum(axis=1)
    minima, maxima = (extreme.tolist() for extreme in examination.columns.extremes())

    rows = []
    contents: list[Floats | Labels] = list(values)
    for column, name in enumerate(table.names):
        reading = readings.get(column)
        content = None if reading is None else reading.content
        if content is not None:
            contents[column] = content.values if isinstance(content, Numbers) else content
        if isinstance(content, Numbers):
            n_missing[column] = np.isnan(content.values).sum()
            minima[column] = np.fmin.reduce(content.values)
            maxima[column] = np.fmax.reduce(content.values)
        is_empty = math.isnan(minima[column])

        if column in examination.uses:
            use = examination.uses[column]
        elif reading is not None and reading.role in _ROLE_NAMES:
            use = _ROLE_NAMES[reading.role]
        elif examination.is_marker[column]:
            use = "categories" if isinstance(content, Labels) else "number"
        elif not examination.columns.is_candidate[column]:
            use = _ROLE_NAMES[Role.NOT_CHOSEN]
        else:
            use = "empty" if is_empty else "constant"

        if isinstance(content, Labels):
            n_missing[column] = (content.codes < 0).sum()
            description = _describe_levels(content)
        else:
            description = "" if is_empty else f"{minima[column]:.4g} to {maxima[column]:.4g}"
            if isinstance(content, Numbers) and content.unit:
                description += f" {content.unit}"
        rows.append((name or f"column {column + 1}", use, n_missing[column], description))
    return pd.DataFrame(rows, columns=["name", "use", "missing", "values"]), contents


def _describe_levels(labels: Labels) -> str:
    """Return the levels with their counts, or only the first two if there are many."""
    if len(labels.levels) > _MOST_LEVELS_SHOWN:
        return f"{len(labels.levels):,} different: {quoted(labels.levels[:2])}, ..."
    counts = np.bincount(labels.codes[labels.codes >= 0]).tolist()
    return ", ".join(f"{level} ({n:,})" for level, n in zip(labels.levels, counts, strict=True))
