"""The one way in for tables: a path or a DataFrame, with or without a sample sheet."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from markersift.core.errors import InputError, quoted
from markersift.options.table import CohortOptions, ReadOptions, TableOptions
from markersift.tables import limits
from markersift.tables.choices import PLAIN, Choices, Export
from markersift.tables.exports.base import squeezed
from markersift.tables.exports.registry import read_source
from markersift.tables.formats import excel, gct
from markersift.tables.formats.registry import file_ending
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import read_text
from markersift.tables.join import joined
from markersift.tables.matrix import samples_in_rows
from markersift.tables.several import with_tables
from markersift.tables.table import Table

Source: TypeAlias = pd.DataFrame | str | PathLike[str]


def read_table(
    source: Source,
    expected: Collection[str] = (),
    options: ReadOptions | None = None,
    samples: Source | None = None,
    learned: Sequence[Export] = (),
) -> Table:
    """Read a table, with a row for each sample.

    ``expected`` are column names. They tell the header from a title above it, and one sheet from
    another, and show whether the table must be transposed. ``samples`` is a sample sheet or a CLS
    file, and takes the place of ``options.samples``. Any ``options.tables`` are then added.
    ``learned`` is how a model's own exports were read, which holds unless an option overrules it.
    """
    options = options or ReadOptions()
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal is '{options.decimal}', and must be '.' or ','.")
    if samples is None:
        samples = options.samples
    if samples is None and options.samples_sheet is not None:
        samples = source
    if options.sheet is not None and _ending(source) not in excel.ENDINGS:
        raise InputError(
            "--sheet is for a workbook, which the data is not. Leave it out or, for the sheet of "
            "a --samples workbook, use --samples-sheet."
        )
    request = ReadRequest(
        expected=expected,
        sheet=options.sheet,
        encoding=options.encoding,
        decimal=options.decimal,
        choices=_choices(options, learned),
    )
    with limits.memory_errors(_name(source)):
        if samples is None:
            table = samples_in_rows(_read(source, request), expected)
        else:
            table = _with_samples(source, samples, request, options)
        if options.tables:
            table = _with_further_tables(table, source, request, options)
    if table.n_descriptions == len(table.names):
        raise table.error(
            "describes samples but holds no measurements, as is usual for a sequencing series. "
            "Give the file of counts as the data, and this one as --samples."
        )
    _require_choices_used(table, options)
    if options.plain:
        table = replace(table, exports=(*table.exports, Export(format=PLAIN)))
    return replace(table, stated_decimal=options.decimal is not None)


def _choices(options: ReadOptions, learned: Sequence[Export]) -> Choices:
    return Choices(
        plain=options.plain or any(export.format == PLAIN for export in learned),
        quantities=options.quantity,
        visits=options.visit,
        replicates=options.replicates,
        long=options.long,
        id=options.id,
        group=options.group if isinstance(options, CohortOptions) else None,
        dropped=options.drop if isinstance(options, TableOptions) else (),
        learned=tuple(learned),
    )


def _require_choices_used(table: Table, options: ReadOptions) -> None:
    """Refuse an option about exports that none of the files had a use for."""
    used = {squeezed(export.quantity or "") for export in table.exports}
    if unused := [name for name in options.quantity if squeezed(name) not in used]:
        offers = [one.remedy for one in table.findings if one.code == "export" and one.remedy]
        read = [export.quantity for export in table.exports if export.quantity]
        remedy = f"It has {quoted(read)}. {' '.join(offers)}" if read else "Leave that out."
        raise table.error(f"has no quantity {quoted(unused)} (--quantity). {remedy}".strip())
    if options.long and not any(export.long for export in table.exports):
        raise table.error(
            f"does not have all of {quoted(options.long)} (--long). Its columns are "
            f"{quoted(table.names, 12)}."
        )
    if options.visit and not any(export.visits for export in table.exports):
        raise table.error(
            "--visit is for a long table or a REDCap export that has visits. Leave it out, and "
            "choose this table's rows with --where."
        )
    if options.replicates and not table.exports:
        raise table.error("--replicates is for a long table or an export. Leave it out.")


def without_frame(options: dict[str, Any]) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """Return the options without a sample sheet that is a DataFrame, and that DataFrame or None.

    Unlike a path, a DataFrame cannot be kept among the settings.
    """
    if isinstance(options.get("samples"), pd.DataFrame):
        return options | {"samples": None}, options["samples"]
    return options, None


def _with_samples(
    source: Source, samples: Source, request: ReadRequest, options: ReadOptions
) -> Table:
    """Read the data, and add the columns of its sample sheet or CLS file."""
    # In one workbook, the expected names would lead to the sample sheet and not to the data.
    data_request = replace(request, expected=()) if source is samples else request
    table = _read_one_of_two(source, data_request)
    with limits.memory_errors(_name(samples)):
        if _ending(samples) == gct.CLS_ENDING:
            return gct.with_classes(table, read_text(Path(samples), options.encoding))
        sheet = _read_one_of_two(samples, replace(request, sheet=options.samples_sheet))
    return joined(table, sheet, options.id)


def _with_further_tables(
    table: Table, source: Source, request: ReadRequest, options: ReadOptions
) -> Table:
    """Read the tables of ``--table``, and add their columns."""
    sources = [source, *options.tables]
    names = [Path(_name(one)).name for one in sources]
    for k, name in enumerate(list(names)):
        if not isinstance(sources[k], str | PathLike):
            names[k] = f"table {k + 1}"
        elif name in names[:k]:
            names[k] = f"{name} (table {k + 1})"
    further = []
    for one, name in zip(sources[1:], names[1:], strict=True):
        read = _read_one_of_two(one, replace(request, expected=(), sheet=None))
        further.append(replace(read, source=name) if isinstance(one, pd.DataFrame) else read)
    return with_tables(table, further, names, options.id)


def _name(source: Source) -> str:
    return str(Path(source)) if isinstance(source, str | PathLike) else "table"


def _ending(source: Source) -> str:
    return file_ending(Path(source)) if isinstance(source, str | PathLike) else ""


def _read(source: Source, request: ReadRequest) -> Table:
    if isinstance(source, pd.DataFrame):
        return read_source(source, request)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected a DataFrame or a path, not {type(source).__name__}.")
    return read_source(Path(source), request)


def _read_one_of_two(source: Source, request: ReadRequest) -> Table:
    """Read the data or its sample sheet.

    The two may differ in their decimal marks, so --decimal is used only for one that needs it.
    """
    table = _read(source, replace(request, decimal=None))
    if request.decimal and not table.decimal:
        return _read(source, request)
    return table
