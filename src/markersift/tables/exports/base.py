"""What an export's module provides, and the pieces that they all build their tables from."""

import csv
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from markersift.core.arrays import Bools
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.stats.normalisation import LARGEST_LOG
from markersift.tables.cells import Cells
from markersift.tables.choices import Export, StatedScale
from markersift.tables.exports.records import Records
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.tabbed import read_block, split_line
from markersift.tables.formats.text import Text
from markersift.tables.matrix import TEXT_SHARE, transposed
from markersift.tables.names import name_words
from markersift.tables.table import Table, name_key

_OUTER_COLUMNS = 12

Rows = Sequence[list[str]]  # a file's first rows that are not blank


@dataclass(frozen=True, kw_only=True)
class LongReader:
    """The reader of an export that has a row for each value, and so may have millions of rows."""

    fits: Callable[[list[str], ReadRequest], bool]  # judging by the columns' names alone
    read: Callable[[Records, ReadRequest], Table | None]
    ignores: Callable[[str], bool] = lambda name: False  # a column that it never looks at


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How one kind of export is recognised and read. A reader returns None for any other file.

    Most need only ``header_row``, which finds their header among a file's first rows, and ``read``,
    which is given the cells below that header, from a file of any format.
    """

    header_row: Callable[[Rows], int | None] = lambda rows: None
    read: Callable[[Table, ReadRequest], Table | None] = lambda table, request: None
    long: LongReader | None = None
    # For text that is no CSV file. It returns the export, or the cells for ``read``.
    read_text: Callable[[Text, ReadRequest], Table | None] | None = None
    by_ending: tuple[str, Callable[[Path, ReadRequest], Table]] | None = None


def squeezed(name: str) -> str:
    """Return a key for a column's name: ``Plate ID``, ``PlateId`` and ``plate.id`` share one."""
    return name_words(name).replace(" ", "")


def column_named(names: Sequence[str], *keys: str) -> int | None:
    """Return the column whose ``squeezed`` name is the earliest of the keys, if there is one."""
    own = list(map(squeezed, names))
    return next((own.index(key) for key in keys if key in own), None)


def mentions(cells: list[str], word: str) -> bool:
    """Tell quickly whether a row, however wide, has a lower-case word in any letter case."""
    return word in "\t".join(cells).casefold()


def outer_keys(names: list[str]) -> set[str]:
    """Return the ``squeezed`` names at either end of a row, where an export's metadata stands."""
    return set(map(squeezed, names[:_OUTER_COLUMNS] + names[-_OUTER_COLUMNS:]))


def is_text(table: Table, column: int) -> bool:
    """Tell whether a column holds words, and not numbers in any notation."""
    rows = np.flatnonzero(table.cells.words[column])
    words = table.cells.columns(slice(column, column + 1)).rows(rows).text(0)
    n_words = sum(not word[:1].isdecimal() for word in words)
    n_filled = len(rows) + np.count_nonzero(~np.isnan(table.cells.numbers[column]))
    return bool(n_words > TEXT_SHARE * n_filled)


def first_row_that(is_header: Callable[[list[str]], bool]) -> Callable[[Rows], int | None]:
    """Return a ``header_row`` that finds the first row that passes a test."""
    return lambda rows: next((k for k, cells in enumerate(rows) if is_header(cells)), None)


def read_tabbed(
    text: Text, request: ReadRequest, is_header: Callable[[list[str]], bool]
) -> Table | None:
    """Read a program's tab-separated matrix, or return None if the first line is not its header.

    Unlike in a CSV file, a cell may be of any length. And if no line ends in a tab, an editor has
    trimmed them, so that rows lack their last empty cells.
    """
    lines = text.lines
    if len(lines) < 2 or "\t" not in lines[0] or not is_header(split_line(lines[0])):
        return None
    n_tabs = lines[0].count("\t")
    are_trimmed = (
        lines[-1].endswith(("\n", "\r"))
        and sum(0 < line.count("\t") < n_tabs for line in lines) > 1
        and not any(line.rstrip("\r\n").endswith("\t") for line in lines)
    )
    if not are_trimmed and max(map(len, lines)) <= csv.field_size_limit():
        return None  # which leaves it to be read like any other table
    return read_block(text, 0, len(lines), request.decimal, short_rows=are_trimmed)


def choose_quantity(
    table: Table, request: ReadRequest, format: str, offered: Sequence[str], standard: Sequence[str]
) -> str:
    """Return the quantity that the user named, or a model learned, or else a ``standard`` one.

    Refuse a file that has several and no standard one, or lacks the one that a model needs.
    """
    by_key = {squeezed(quantity): quantity for quantity in offered}

    def first_offered(names: Iterable[str]) -> str | None:
        return next((by_key[key] for key in map(squeezed, names) if key in by_key), None)

    choices = request.choices
    learned = [one.quantity for one in choices.learned if one.format == format and one.quantity]
    if quantity := first_offered([*choices.quantities, *learned]):
        return quantity
    if learned:
        raise table.error(
            f"the model was learned from '{learned[0]}', and this file has {quoted(offered)}. "
            "Export that quantity or, if one of these is the same, name it with --quantity."
        )
    if quantity := first_offered(offered if len(offered) == 1 else standard):
        return quantity
    raise table.error(
        f"has the quantities {quoted(offered)}, and none is the standard one. Choose one with "
        "--quantity."
    )


def is_needed(names: Sequence[str], request: ReadRequest) -> Bools:
    """Return which of these names are expected, as a model's markers are. Those are kept."""
    expected = set(map(name_key, request.expected))
    return np.array([name_key(name) in expected for name in names], bool)


def analytes_in_rows(matrix: Table, name_column: int, samples: dict[int, str]) -> Table:
    """Return a row for each sample of a matrix. ``samples`` gives their names by column."""
    names = [samples.get(column, name) for column, name in enumerate(matrix.names)]
    table = transposed(replace(matrix, names=names), name_column, list(samples))
    return replace(table, assay=True)


def amounts_unless_logged(table: Table) -> StatedScale | None:
    """Return the scale of intensities, unless a user has saved their logarithms in the file."""
    values = table.cells.numbers[table.n_descriptions :]
    return "amount" if (values > LARGEST_LOG).any() else None


def by_sample(source: Table, names: list[str], parts: Sequence[Cells], n_described: int) -> Table:
    """Return a table whose rows were put together from several, with their IDs in the first column.

    With ``n_described`` > 0, so many first columns describe samples, and the others are an assay's.
    """
    cells = Cells.side_by_side(parts)
    return replace(
        source,
        names=names,
        cells=cells,
        positions=np.arange(1, cells.numbers.shape[1] + 1),
        unit="ID",
        top=0,
        n_descriptions=n_described,
        assay=n_described > 0,
        sheet_decimal=source.decimal,
    )


def as_export(
    table: Table,
    export: Export,
    sentences: Iterable[str],
    *,
    scale: StatedScale | None = None,
    left_out: Collection[str] = (),
    offered: Collection[str] = (),
) -> Table:
    """Return the table with the record of how it was read.

    The ``sentences`` go into a paper's methods, and so name no sample. ``left_out`` are the names
    of the metadata that the table no longer has, and ``offered`` are the file's quantities.
    """
    remedy = ""
    if others := [quantity for quantity in offered if quantity != export.quantity]:
        remedy = f"--quantity chooses another of its quantities: {quoted(others)}."
    export = export.model_copy(update={"description": " ".join(filter(None, sentences))})
    findings = [Finding(code="export", message=export.description, remedy=remedy)]
    if names := list(dict.fromkeys(filter(None, left_out))):
        message = f"Left out as the export's metadata: {quoted(names, 12)}."
        findings.append(Finding(code="export-metadata", message=message))
    return replace(table, exports=(export,), scale=scale, findings=(*findings, *table.findings))


def left_out_sentence(counts: dict[str, int]) -> str:
    """Return a sentence on how many of each kind were left out, or nothing if none was."""
    parts = [counted(count, kind) for kind, count in counts.items() if count]
    if not parts:
        return ""
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"We left out {listed}."


def about_samples(code: str, message: str, ids: Collection[str], remedy: str = "") -> list[Finding]:
    """Return a finding on some samples, if there are any. ``{}`` in the message is their number."""
    if not len(ids):
        return []
    text = message.replace("{}", counted(len(ids), "sample"))
    finding = Finding(code=code, message=text, ids=tuple(ids))
    return [finding.model_copy(update={"remedy": remedy}) if remedy else finding]
