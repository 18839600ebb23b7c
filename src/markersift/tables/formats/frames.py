"""DataFrames, and Parquet files."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from markersift.core.errors import InputError
from markersift.tables import limits
from markersift.tables.cells import Cells, cell_text
from markersift.tables.formats.library import reading
from markersift.tables.formats.text import read_bytes
from markersift.tables.table import Table


def read_frame(frame: pd.DataFrame, decimal: str | None, source: str = "table") -> Table:
    if frame.empty:
        raise InputError(f"{source}: the table is empty. It needs one row for each patient.")
    limits.require_shape(source, *frame.shape)
    # An index with names or text identifies the rows. A bare integer one only counts them.
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    indexes = [
        index
        for index in levels
        if index.name not in frame.columns and (index.name or index.dtype.kind not in "iu")
    ]
    names = [cell_text(name) for name in (*(index.name for index in indexes), *frame.columns)]
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    numeric = np.flatnonzero(np.isin(kinds, list("fiu")))
    numbers = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan).T
    exact = (kinds[numeric] == "f") | ~(abs(numbers) >= 2**53).any(axis=1)
    others = np.delete(np.arange(len(kinds)), numeric[exact])
    objects = np.empty((len(indexes) + len(others), len(frame)), object)
    for k, column in enumerate([*indexes, *(frame.iloc[:, place] for place in others)]):
        objects[k] = np.where(pd.isna(column), np.array(None), column.astype(object))
    worded, mark = Cells.of_objects(objects, decimal)
    order = np.argsort(np.concatenate([np.arange(-len(indexes), 0), others, numeric[exact]]))
    cells = Cells.beside([worded, Cells.of_numbers(numbers[exact])]).columns(order)
    digest = hashlib.sha256(repr((names, cells.texts.to_pylist())).encode())
    digest.update(np.ascontiguousarray(cells.numbers).data)
    categorical = frozenset(
        names[len(indexes) + place] for place in others if frame.iloc[:, place].dtype == "category"
    )
    positions = np.arange(1, len(frame) + 1)
    return Table(source, names, cells, positions, "row", digest.hexdigest(), mark, categorical)


def read_parquet(path: Path, decimal: str | None) -> Table:
    from pyarrow.parquet import ParquetFile

    content, sha256 = read_bytes(path)
    with reading(path, "a Parquet file"):
        file = ParquetFile(pa.BufferReader(content))
        about = file.metadata
        limits.require_shape(path, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.require_size(path, sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas()
    return replace(read_frame(frame, decimal, str(path)), sha256=sha256)
