"""The one way in for tables: a path or a DataFrame, with or without a sample sheet."""

from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from markersift.core.errors import InputError
from markersift.options.table import ReadOptions
from markersift.tables.formats import gct, geo
from markersift.tables.formats.delimited import read_delimited
from markersift.tables.formats.frames import read_frame, read_parquet
from markersift.tables.formats.text import read_text
from markersift.tables.join import joined
from markersift.tables.matrix import upright
from markersift.tables.table import Table

Source: TypeAlias = pd.DataFrame | str | PathLike[str]

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".zip", ".rar", ".7z", ".bz2", ".xz", ".rds", ".rdata", ".sas7bdat", ".h5", ".h5ad")


def read_table(
    source: Source,
    expected: Collection[str] = (),
    options: ReadOptions | None = None,
    samples: Source | None = None,
) -> Table:
    """Read a table, with a row for each sample.

    ``expected`` are column names. They tell the header from a title above it, and one sheet from
    another, and show if the table lies on its side.
    """
    options = options or ReadOptions()
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal is '{options.decimal}', and must be '.' or ','.")
    samples = options.samples if samples is None else samples
    if samples is None and options.samples_sheet is not None:
        samples = source
    if options.sheet is not None and _ending(source) not in _WORKBOOKS:
        raise InputError(
            "--sheet is for a workbook, which the data is not. Leave it out or, for the sheet of "
            "a --samples workbook, use --samples-sheet."
        )
    if samples is None:
        table = upright(_read(source, expected, options, options.sheet), expected)
    else:
        table = _one_of_two(source, () if source is samples else expected, options, options.sheet)
        if _ending(samples) == ".cls":
            table = gct.with_classes(table, read_text(Path(samples), options.encoding))
        else:
            sheet = _one_of_two(samples, expected, options, options.samples_sheet)
            table = joined(table, sheet, options.id)
    if table.described == len(table.names):
        raise table.error(
            "describes samples but holds no measurements, as is usual for a sequencing series. "
            "Give the file of counts as the data, and this one as --samples."
        )
    return replace(table, stated_decimal=options.decimal is not None)


def _one_of_two(
    source: Source, expected: Collection[str], options: ReadOptions, sheet: str | None
) -> Table:
    """The two files may differ in their decimal marks, so --decimal is for one that needs it."""
    table = _read(source, expected, options.model_copy(update={"decimal": None}), sheet)
    return (
        _read(source, expected, options, sheet) if options.decimal and not table.decimal else table
    )


def without_frame(options: dict[str, Any]) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """A sample sheet that is a DataFrame cannot be kept among the settings, as a path is."""
    if isinstance(options.get("samples"), pd.DataFrame):
        return options | {"samples": None}, options["samples"]
    return options, None


def _ending(source: Source) -> str:
    if not isinstance(source, str | PathLike):
        return ""
    return Path(Path(source).name.lower().removesuffix(".gz")).suffix


def _read(
    source: Source, expected: Collection[str], options: ReadOptions, sheet: str | None
) -> Table:
    decimal = options.decimal
    if isinstance(source, pd.DataFrame):
        return read_frame(source, decimal)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected a DataFrame or a path, not {type(source).__name__}.")
    path, ending = Path(source), _ending(source)
    if ending in _WORKBOOKS:
        from markersift.tables.formats.excel import read_excel

        return read_excel(path, expected, sheet, decimal)
    if ending in (".sav", ".zsav", ".dta"):
        from markersift.tables.formats.labelled import read_labelled

        stata = ending == ".dta"
        return read_labelled(path, stata=stata, encoding=options.encoding, decimal=decimal)
    if ending in (".parquet", ".pq"):
        return read_parquet(path, decimal)
    if ending == ".cls":
        raise InputError(f"{path}: holds only classes. Give it as --samples, with its GCT file.")
    if ending in _UNREAD:
        raise InputError(f"{path}: {ending} files are not read. Unpack it, or save it as CSV.")
    text = read_text(path, options.encoding)
    if geo.is_geo(text):
        return geo.read_geo(text, decimal)
    if gct.is_gct(text):
        return gct.read_gct(text, decimal)
    return read_delimited(text, expected, decimal)
