"""SPSS and Stata files, whose codes have labels."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyreadstat

from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.tables import limits
from markersift.tables.cells import cell_text
from markersift.tables.formats.frames import read_frame
from markersift.tables.formats.library import reading
from markersift.tables.formats.text import read_bytes
from markersift.tables.labels import label_key
from markersift.tables.numbers import NO_NUMBER
from markersift.tables.table import Table


def read_labelled(path: Path, *, stata: bool, encoding: str | None, decimal: str | None) -> Table:
    """User-missing codes are missing. A column is categorical if all of its codes have labels."""
    content, sha256 = read_bytes(path)
    read = pyreadstat.read_dta if stata else pyreadstat.read_sav
    with reading(path, "a Stata file" if stata else "an SPSS file"):
        about = read(io.BytesIO(content), metadataonly=True, encoding=encoding)[1]
        limits.require_shape(path, about.number_rows or 0, about.number_columns or 0)
        frame, about = read(io.BytesIO(content), encoding=encoding)

    categories, partial = {}, {}
    for name, labels in about.variable_value_labels.items():
        present = set(frame[name].dropna()) - {""}
        used = {code: label.strip() for code, label in labels.items() if code in present}
        if any(isinstance(code, str) for code in present):
            frame[name] = frame[name].replace({code: text for code, text in used.items() if text})
        elif len(used) == len(present) and all(used.values()):
            categories[frame.columns.get_loc(name)] = used
        else:
            unknown = [code for code, text in used.items() if text and label_key(text) in NO_NUMBER]
            frame[name] = frame[name].replace(unknown, np.nan)
            partial[name] = {
                cell_text(float(code)): text
                for code, text in used.items()
                if text and code not in unknown
            }
    table = read_frame(frame, decimal, str(path))
    if listed := [
        f"{n}={code} ({text})" for n, own in partial.items() for code, text in own.items()
    ]:
        message = (
            f"Read as numbers, since other codes of their columns have no label: {quoted(listed)}."
        )
        table = table.noting(Finding(code="value-labels", message=message))
    return replace(
        table,
        cells=table.cells.labelled(categories),
        sha256=sha256,
        some_labels=partial,
        categorical=frozenset(table.names[place] for place in categories),
    )
