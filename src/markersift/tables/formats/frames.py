"""DataFrames, and Parquet files."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from markersift.core.arrays import Floats
from markersift.core.errors import InputError
from markersift.tables import limits
from markersift.tables.cells import MAX_EXACT_INTEGER, Cells, cell_text
from markersift.tables.formats.library import library_errors
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import read_bytes
from markersift.tables.table import Table

PARQUET_ENDINGS = (".parquet", ".pq")


def read_frame(frame: pd.DataFrame, decimal: str | None, source: str = "table") -> Table:
    """Read a DataFrame. The levels of its index that identify rows become the first columns."""
    if frame.empty:
        raise InputError(f"{source}: the table is empty. It needs one row for each patient.")
    limits.require_shape(source, *frame.shape)
    levels = identifying_levels(frame)
    names = [cell_text(level.name) for level in levels] + list(map(cell_text, frame.columns))

    # Numeric columns are converted in bulk, unless float64 would round their whole numbers.
    dtypes = frame.dtypes.tolist()
    kinds = np.array([dtype.kind for dtype in dtypes])
    numeric = np.flatnonzero(np.isin(kinds, list("fiu")))
    numbers = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan).T
    is_exact = (kinds[numeric] == "f") | ~(abs(numbers) >= MAX_EXACT_INTEGER).any(axis=1)
    others = np.delete(np.arange(len(kinds)), numeric[is_exact])

    objects = np.empty((len(levels) + len(others), len(frame)), object)
    for k, values in enumerate([*levels, *(frame.iloc[:, column] for column in others)]):
        objects[k] = np.where(pd.isna(values), np.array(None), values.astype(object))
    object_cells, mark = Cells.of_objects(objects, decimal)

    # Put the columns back in the frame's order, after the index.
    order = np.argsort(np.concatenate([np.arange(-len(levels), 0), others, numeric[is_exact]]))
    cells = Cells.side_by_side([object_cells, Cells.of_numbers(numbers[is_exact])]).columns(order)
    digest = hashlib.sha256(repr((names, cells.texts.to_pylist())).encode())
    digest.update(np.ascontiguousarray(cells.numbers).data)
    single = [len(levels) + column for column, dtype in enumerate(dtypes) if _is_float32(dtype)]
    cells.numbers[single] = _as_typed(cells.numbers[single])
    categorical = [column for column in others if frame.iloc[:, column].dtype == "category"]
    return Table(
        source=source,
        names=names,
        cells=cells,
        positions=np.arange(1, len(frame) + 1),
        unit="row",
        sha256=digest.hexdigest(),
        decimal=mark,
        categorical=frozenset(names[len(levels) + column] for column in categorical),
    )


def _is_float32(dtype: Any) -> bool:
    return dtype.kind == "f" and getattr(dtype, "itemsize", None) == 4


def _as_typed(values: Floats) -> Floats:
    """Return the shortest decimals that give these float32 values: 0.3 for 0.30000001192."""
    decimals = pa.array(values.ravel().astype(np.float32)).cast(pa.large_string())
    return np.reshape(decimals.cast(pa.float64()).to_numpy(), values.shape)


def identifying_levels(frame: pd.DataFrame) -> list[pd.Index]:
    """Return the index levels that have a name or text. An unnamed integer one only counts rows."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    return [
        level
        for level in levels
        if level.name not in frame.columns and (level.name or level.dtype.kind not in "iu")
    ]


def require_unpacked_size(path: Path, file: Any) -> None:
    """Refuse a Parquet file that would be too large once it is unpacked."""
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    limits.require_size(path, sum(group.total_byte_size for group in groups))


def read_parquet(path: Path, request: ReadRequest) -> Table:
    """Read a Parquet file, once its metadata shows that it is within the limits."""
    from pyarrow.parquet import ParquetFile

    content, sha256 = read_bytes(path)
    with library_errors(path, "a Parquet file"):
        file = ParquetFile(pa.BufferReader(content))
        metadata = file.metadata
        limits.require_shape(path, metadata.num_rows, metadata.num_columns)
        require_unpacked_size(path, file)
        # As floats, whole numbers with gaps between them would lose digits.
        frame = file.read().to_pandas(integer_object_nulls=True)
    return replace(read_frame(frame, request.decimal, str(path)), sha256=sha256)
