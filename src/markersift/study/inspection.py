"""The audit on its own: how each column was understood, and what would stop a study."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from markersift.cohort.build import Examination, examine
from markersift.cohort.columns import understand
from markersift.cohort.roles import Role
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.study.expression import set_up_arrays
from markersift.study.reading import read_for
from markersift.study.settings import Settings
from markersift.tables.labels import Labels
from markersift.tables.numbers import Numbers
from markersift.tables.read import Source

_ROLES = {
    Role.IDENTIFIER: "identifier",
    Role.ROW_NUMBER: "row number",
    Role.REPEATED_ID: "repeated ID",
    Role.DATE: "date",
    Role.FREE_TEXT: "free text",
    Role.FOLLOW_UP: "follow-up time",
    Role.DESCRIPTION: "sample description",
}


@dataclass(frozen=True, repr=False)
class Audit:
    """What a table holds.

    Attributes
    ----------
    columns : a row for each column, with its ``name``, ``use``, ``missing`` count and ``values``.
    classes : the rows of each class; empty if no outcome was named.
    stops : the findings that must be settled before ``discover`` runs.
    findings : the others, each with a ``code``, a ``message``, a ``remedy`` and ``ids``.
    """

    source: str
    n_samples: int
    n_markers: int
    outcome: str | None
    classes: dict[str, int]
    positive: str | None
    columns: pd.DataFrame
    stops: list[Finding]
    findings: list[Finding]


def audit_table(source: Source, samples: Source | None, settings: Settings) -> Audit:
    whole = read_for(source, samples, settings)
    seen = examine(whole, settings)
    cohort = seen.cohort
    named = settings.outcome is not None
    if named and not seen.stops:
        cohort = set_up_arrays(whole, cohort, settings).cohort
    outcome = cohort.outcome
    counts = dict(zip(outcome.classes, np.bincount(outcome.codes).tolist(), strict=True))
    return Audit(
        whole.source,
        len(cohort.ids),
        len(cohort.markers.names),
        outcome.name if named else None,
        counts if named else {},
        outcome.positive,
        _columns(seen),
        list(seen.stops),
        list(cohort.findings),
    )


def _columns(seen: Examination) -> pd.DataFrame:
    table, columns = seen.table, seen.columns
    readings = {reading.place: reading for reading in columns.readings}
    for place in seen.uses:
        if place not in readings:
            nobody = np.zeros(len(table.positions), np.int64)
            readings[place] = understand(table, place, (), nobody, categorical=True)
    gaps = np.isnan(columns.values).sum(axis=1)
    lows, highs = (end.reduce(columns.values, 1).tolist() for end in (np.fmin, np.fmax))
    rows = []
    for place, name in enumerate(table.names):
        reading = readings.get(place)
        content = reading.content if reading else None
        values = "" if lows[place] != lows[place] else f"{lows[place]:.4g} to {highs[place]:.4g}"
        use = "number" if seen.is_marker[place] else "constant" if values else "empty"
        if isinstance(content, Labels):
            use = "categories" if seen.is_marker[place] else use
            gaps[place], values = (content.codes < 0).sum(), _levels(content)
        elif isinstance(content, Numbers) and content.unit:
            values += f" {content.unit}"
        use = seen.uses.get(place) or (reading and _ROLES.get(reading.role)) or use
        rows.append((name or f"column {place + 1}", use, gaps[place], values))
    return pd.DataFrame(rows, columns=["name", "use", "missing", "values"])


def _levels(labels: Labels) -> str:
    if len(labels.levels) > 6:
        return f"{len(labels.levels):,} different: {quoted(labels.levels[:2])}, ..."
    counts = np.bincount(labels.codes[labels.codes >= 0]).tolist()
    return ", ".join(f"{level} ({n:,})" for level, n in zip(labels.levels, counts, strict=True))
