"""The one way in for tables: a path or a DataFrame."""

import hashlib
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from markersift.cohort.delimited import read_delimited
from markersift.cohort.numbers import decimal_mark
from markersift.cohort.table import TEXT, Column, Table
from markersift.errors import InputError

Source: TypeAlias = pd.DataFrame | str | PathLike[str]


def read_table(
    source: Source,
    expected: Collection[str],
    *,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a table. ``expected`` are column names that tell the header from a title above it."""
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal is '{decimal}', and must be '.' or ','.")
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, decimal)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected a DataFrame or a path, not {type(source).__name__}.")
    return read_delimited(Path(source), expected, encoding, decimal)


def _column(series: pd.Series) -> Column:
    kind = series.dtype.kind
    # Whole numbers past float64's precision can only be identifiers, and must keep their digits.
    if kind == "f" or (kind in "iu" and not (series.abs() > 2**53).any()):
        return series.to_numpy(np.float64, na_value=np.nan)
    cells = series.astype(object).where(series.notna(), "")
    return np.array([str(cell).strip() for cell in cells], TEXT)


def _from_frame(frame: pd.DataFrame, decimal: str | None) -> Table:
    if frame.empty:
        raise InputError("The table is empty. It needs one row for each patient.")
    names = [str(name).strip() for name in frame.columns]
    series = [column for _, column in frame.items()]
    categorical = frozenset(
        name for name, column in zip(names, series, strict=True) if column.dtype == "category"
    )
    # An index with names or text identifies the rows. A bare integer one only counts them.
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        if index.name not in frame.columns and (index.name or index.dtype.kind not in "iu"):
            names.insert(0, str(index.name or ""))
            series.insert(0, index.to_series())
    columns = [_column(column) for column in series]
    digest = hashlib.sha256(repr(names).encode())
    for column in columns:
        digest.update(repr(column.tolist()).encode() if column.dtype == TEXT else column.tobytes())
    texts = np.array([column for column in columns if column.dtype == TEXT], TEXT)
    return Table(
        "table",
        names,
        columns,
        np.arange(1, len(frame) + 1),
        "row",
        digest.hexdigest(),
        decimal or decimal_mark(texts, "."),
        categorical,
    )
