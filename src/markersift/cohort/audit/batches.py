"""Batches, sites and dates that are confounded with the outcome."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from markersift.cohort.audit.association import STRONG_ASSOCIATION, cramers_v
from markersift.cohort.column_names import is_batch_name
from markersift.cohort.columns import Columns
from markersift.cohort.roles import Role
from markersift.core.arrays import Floats, Ints
from markersift.core.findings import Finding
from markersift.outcomes.classes import Classes
from markersift.tables.missing import labels_of
from markersift.tables.table import Table

_N_PERIODS = 4
_FEWEST_ROWS_PER_BATCH = 3  # on average


def confounded_batches(
    table: Table,
    columns: Columns,
    outcome: Classes,
    groups: Ints | None,
    *,
    outcome_column: int | None,
) -> Iterator[Finding]:
    """Yield a finding for each date or batch column that is strongly associated with the outcome.

    Columns that were dropped are tested too, since the markers may still carry their effect.
    """
    date_columns = {reading.column for reading in columns.readings if reading.role is Role.DATE}
    names = table.names[: table.n_descriptions] if table.assay else table.names
    for column, name in enumerate(names):
        holds_dates = column in date_columns
        if column == outcome_column or not (holds_dates or is_batch_name(name)):
            continue
        batch = _batch_of_each_row(table, column, holds_dates=holds_dates)
        association = cramers_v(batch, outcome, groups)
        if association >= STRONG_ASSOCIATION:
            yield Finding(
                code="confounded-batch",
                message=f"The classes are unevenly spread over '{name}' (Cramér's V "
                f"{association:.2f}, where 1 is wholly). A panel may tell its values apart rather "
                "than the classes, even without that column, and cross-validation cannot show it.",
            )


def _batch_of_each_row(table: Table, column: int, *, holds_dates: bool) -> Floats:
    """Return each row's batch, or NaN if it has none.

    Dates that seldom repeat are cut into periods of equal size. Other values that seldom repeat
    make no batches.
    """
    labels = labels_of(table, column, ())
    n_rows = len(labels.codes)
    if _FEWEST_ROWS_PER_BATCH * len(labels.levels) <= n_rows:
        return np.where(labels.codes < 0, np.nan, labels.codes)
    if not holds_dates:
        return np.full(n_rows, np.nan)
    dates = pd.Series(table.cells.numbers[column])
    if dates.isna().all():
        # pandas warns of the order of day and month, which matters little here.
        with warnings.catch_warnings(action="ignore"):
            text = pd.Series(table.text(column))
            dates = pd.to_datetime(text, errors="coerce", format="mixed", utc=True)
    return np.ceil(_N_PERIODS * dates.rank(pct=True).to_numpy(np.float64))
