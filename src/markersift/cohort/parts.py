"""Which of a study's several tables each marker came from, and which patients each table lacks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from markersift.cohort.roles import CLINICAL_WIDTH
from markersift.core.arrays import Bools, Ints
from markersift.tables.table import Part, Table

if TYPE_CHECKING:
    from markersift.cohort.types import Markers


def table_of_each(names: Sequence[str], parts: Sequence[Part]) -> Ints:
    """Return the index of each marker's table.

    A name that no table has as a measurement counts as the first one's, with its sample sheet.
    """
    index = {name: k for k, part in enumerate(parts) for name in part.columns}
    return np.array([index.get(name, 0) for name in names], np.int64)


def table_that_lacks(table: Table, row: int, column: int) -> str | None:
    """Return the name of the further table that holds a column, if it has nothing of this row."""
    filled = {name for name, cell in zip(table.names, table.row_text(row), strict=True) if cell}
    name = table.names[column]
    # An export's plates are among the measurements of no table.
    holders = [part for part in table.parts if name in part.columns] or table.parts
    lacking = (part for part in holders if filled.isdisjoint(part.columns))
    return next((part.name for part in lacking if part is not table.parts[0]), None)


def rows_with_any(markers: "Markers", indices: Ints) -> Bools:
    """Return which rows have a value of at least one of these markers."""
    return np.asarray(~np.isnan(markers.values[indices]).all(axis=0))


def clinical_columns(table: Table) -> Bools:
    """Return the columns that are audited one by one, however wide the tables beside them are.

    They are those of a sample sheet, and of any narrow table among several.
    """
    is_clinical = np.arange(len(table.names)) < table.n_descriptions
    for part in table.parts:
        if len(part.columns) <= CLINICAL_WIDTH:
            is_clinical |= [name in part.columns for name in table.names]
    return is_clinical
