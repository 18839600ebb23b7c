"""AnnData's .h5ad files, read by their published layout on disk.

The anndata package is not used: it limits the version of pandas, and loads a matrix before its
size can be checked.
"""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy

from markersift.core.errors import InputError, counted
from markersift.tables import limits
from markersift.tables.choices import Export
from markersift.tables.exports import base
from markersift.tables.exports.base import Layout
from markersift.tables.exports.pivot import is_plate_name
from markersift.tables.formats.frames import read_frame
from markersift.tables.formats.library import library_errors
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import read_bytes
from markersift.tables.matrix import told_apart, with_description_cells
from markersift.tables.names import is_id_name
from markersift.tables.table import Table

FORMAT = "AnnData"
_STANDARD = "X"


def _read(path: Path, request: ReadRequest) -> Table:
    try:
        import h5py
    except ImportError:
        raise InputError(
            f'{path}: .h5ad files need h5py. Install it with: pip install ".[omics]"'
        ) from None
    content, sha256 = read_bytes(path)
    with library_errors(path, "an AnnData file"), h5py.File(io.BytesIO(content)) as file:
        # Each matrix, with the place of the table about its columns.
        places = {_STANDARD: ("X", "var"), "raw": ("raw/X", "raw/var")}
        if "raw.X" in file:
            places["raw"] = ("raw.X", "raw.var")
        places |= {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
        offered = [name for name, (place, _) in places.items() if place in file]
        if not offered:
            raise InputError(f"{path}: has no matrix, in X or in a layer. Save it with its values.")
        n_rows = _shape(file[places[offered[0]][0]])[0]
        limits.require_shape(path, n_rows, 1)
        about_rows = _frame(file, "obs")
        ids = pd.DataFrame({about_rows.index.name or "id": about_rows.index})
        table = read_frame(ids, None, str(path))
        quantity = base.choose_quantity(table, request, FORMAT, offered, [_STANDARD])
        place, about_place = places[quantity]
        limits.require_shape(path, *_shape(file[place]))
        genes = _frame(file, about_place)
        matrix = pd.DataFrame(_matrix(file[place]), columns=genes.index, copy=False)
        is_logged = quantity == _STANDARD and "uns/log1p" in file
        matrix.insert(0, table.names[0], about_rows.index, allow_duplicates=True)

    id_names = [name for name in genes if is_id_name(name.removesuffix("s"))]
    gene_ids = list(map(str, genes[id_names[0]])) if id_names else None
    names, aliases, findings = told_apart(list(map(str, genes.index)), gene_ids)
    table = replace(
        read_frame(matrix, request.decimal, str(path)),
        names=[table.names[0], *names],
        sha256=sha256,
        n_descriptions=1,
        assay=True,
        aliases=aliases,
    ).with_findings(*findings)
    about_rows = about_rows.drop(columns=table.names[0], errors="ignore").reset_index(drop=True)
    if not about_rows.empty:
        described = read_frame(about_rows, request.decimal)
        table = with_description_cells(table, described.names, described.cells)
        plates = tuple(filter(is_plate_name, table.names[: table.n_descriptions]))
        table = replace(table, categorical=described.categorical - set(names), plates=plates)
    sentence = (
        f"The data came as an AnnData file, with {counted(len(names), 'variable')} in its matrix "
        f"'{quantity}'."
    )
    return base.as_export(
        table,
        Export(format=FORMAT, quantity=quantity),
        [sentence],
        scale="log" if is_logged else None,
        offered=offered,
    )


def _is_group(node: Any) -> bool:
    return hasattr(node, "keys")


def _shape(node: Any) -> tuple[int, int]:
    shape = (
        node.attrs.get("shape", node.attrs.get("h5sparse_shape")) if _is_group(node) else node.shape
    )
    return int(shape[0]), int(shape[1])


def _matrix(node: Any) -> Any:
    """Return a matrix, which is stored dense or compressed by row or by column."""
    if not _is_group(node):
        return node[()]
    kind = _text(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
    compressed = scipy.sparse.csr_array if kind.startswith("csr") else scipy.sparse.csc_array
    parts = tuple(node[name][()] for name in ("data", "indices", "indptr"))
    matrix = compressed(parts, shape=_shape(node))
    matrix.check_format()
    return matrix.toarray()


def _frame(file: Any, place: str) -> pd.DataFrame:
    """Return the table about the rows or the columns of the matrix."""
    node = file[place]
    if _is_group(node):
        index = _text(node.attrs["_index"])
        names = [_text(name) for name in node.attrs["column-order"]]
        columns = {name: _column(file, node[name]) for name in dict.fromkeys([index, *names])}
    else:  # before anndata 0.7: one array of records, with the categories in "uns"
        records = node[()]
        index = records.dtype.names[0]
        columns = {name: _decoded(records[name]) for name in records.dtype.names}
        for name, codes in columns.items():
            if (categories := file.get(f"uns/{name}_categories")) is not None:
                columns[name] = pd.Categorical.from_codes(codes, _decoded(categories[()]))
    frame = pd.DataFrame(columns).set_index(index)
    return frame.rename_axis(None) if index in ("_index", "index") else frame


def _column(file: Any, node: Any) -> Any:
    if not _is_group(node):
        if "categories" in node.attrs:  # anndata 0.7 refers to them
            return pd.Categorical.from_codes(
                node[()], _column(file, file[node.attrs["categories"]])
            )
        return _decoded(node[()])
    if "codes" in node:
        return pd.Categorical.from_codes(node["codes"][()], _column(file, node["categories"]))
    return np.where(node["mask"][()], np.array(None), _decoded(node["values"][()]).astype(object))


def _decoded(values: Any) -> Any:
    if values.dtype.kind not in "OS":
        return values
    return np.array([_text(value) for value in np.atleast_1d(values)], object)


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


LAYOUT = Layout(by_ending=(".h5ad", _read))
