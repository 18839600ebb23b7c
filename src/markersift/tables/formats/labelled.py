"""SPSS and Stata files, whose codes have value labels."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.tables import limits
from markersift.tables.cells import cell_text
from markersift.tables.formats.frames import read_frame
from markersift.tables.formats.library import library_errors
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import read_bytes
from markersift.tables.labels import label_key
from markersift.tables.numbers import NO_NUMBER
from markersift.tables.table import Table


def read_spss(path: Path, request: ReadRequest) -> Table:
    """Read an SPSS file, compressed or not. Its user-missing codes are missing."""
    from pyreadstat import read_sav

    return _read_labelled(path, request, read_sav, "an SPSS file")


def read_stata(path: Path, request: ReadRequest) -> Table:
    """Read a Stata file. Its user-missing codes are missing."""
    from pyreadstat import read_dta

    return _read_labelled(path, request, read_dta, "a Stata file")


def _read_labelled(path: Path, request: ReadRequest, read: Callable[..., Any], kind: str) -> Table:
    """Read a file with one of pyreadstat's functions. Messages call the file ``kind``."""
    content, sha256 = read_bytes(path)
    with library_errors(path, kind):
        _, metadata = read(io.BytesIO(content), metadataonly=True, encoding=request.encoding)
        limits.require_shape(path, metadata.number_rows or 0, metadata.number_columns or 0)
        frame, metadata = read(io.BytesIO(content), encoding=request.encoding)

    complete, partial = _apply_labels(frame, metadata.variable_value_labels)
    table = read_frame(frame, request.decimal, str(path))
    listed = [
        f"{name}={code} ({label})"
        for name, labels in partial.items()
        for code, label in labels.items()
    ]
    if listed:
        message = (
            f"Read as numbers, since other codes of their columns have no label: {quoted(listed)}."
        )
        table = table.with_findings(Finding(code="value-labels", message=message))
    return replace(
        table,
        cells=table.cells.with_value_labels(complete),
        sha256=sha256,
        partial_labels=partial,
        categorical=frozenset(table.names[column] for column in complete),
    )


def _apply_labels(
    frame: pd.DataFrame, value_labels: dict[str, dict[Any, str]]
) -> tuple[dict[int, dict[float, str]], dict[str, dict[str, str]]]:
    """Return the labels of fully labelled columns, by index, and of partly labelled ones, by name.

    A numeric column is categorical only if all of its codes have labels. ``frame`` is changed in
    place: text codes become their labels, and in a partly labelled column a code with a label
    such as "Unknown" becomes missing.
    """
    complete = {}
    partial = {}
    for name, labels in value_labels.items():
        present = set(frame[name].dropna()) - {""}
        used = {
            code: label.strip()
            for code, label in labels.items()
            if code in present and label.strip()
        }
        if any(isinstance(code, str) for code in present):
            frame[name] = frame[name].replace(used)
        elif len(used) == len(present):
            complete[frame.columns.get_loc(name)] = used
        else:
            unknown = [code for code, label in used.items() if label_key(label) in NO_NUMBER]
            frame[name] = frame[name].replace(unknown, np.nan)
            partial[name] = {
                cell_text(float(code)): label for code, label in used.items() if code not in unknown
            }
    return complete, partial
