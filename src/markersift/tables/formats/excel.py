"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from markersift.core.arrays import Ints
from markersift.core.errors import InputError, counted, quoted, suggestion
from markersift.core.findings import Finding
from markersift.tables import limits
from markersift.tables.cells import Cells, cell_text, percent_text
from markersift.tables.formats.header import SAMPLE_ROWS, find_header, is_note, skipped_findings
from markersift.tables.formats.library import library_errors
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.sheet_xml import Layout, WorkbookXml
from markersift.tables.formats.text import read_bytes
from markersift.tables.table import Table, name_key

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Row = tuple[int, list[Any]]  # its number, and its cells


class _Sheet(NamedTuple):
    """The rows of a sheet that are not blank. The empty columns before the first are left out."""

    rows: list[Row]
    first_column: int  # from 0


def read_excel(path: Path, request: ReadRequest) -> Table:
    """Read one sheet of a workbook.

    Unless the request names it, it is the visible sheet whose header has an expected name, or
    else the first visible sheet that is not empty.
    """
    content, sha256 = read_bytes(path)
    with library_errors(path, "a workbook"):
        xml = _open_xml(path, content)
        sheets, n_sheets = _load_sheets(path, content, xml, request.sheet)
    headers = {
        name: find_header(list(map(_texts, sheet.rows[:SAMPLE_ROWS])), request)
        for name, sheet in sheets.items()
    }
    name = _choose_sheet(path, {name: one.names for name, one in headers.items()}, request.expected)
    sheet = sheets[name]
    with library_errors(path, "a workbook"):
        layout = Layout() if xml is None else xml.layout(name)

    source = f"{path}, sheet '{name}'" if n_sheets > 1 else str(path)
    (header_number, header), *below = sheet.rows[headers[name].row :]
    body = [(number, cells) for number, cells in below if cells != header and not _is_note(cells)]
    if not body:
        raise InputError(f"{source}: has a header but no rows. Save the table with its values.")
    positions = np.array([number for number, _ in body])
    grid = np.array([row for _, row in body], object)
    _show_percentages(grid, positions - 1, sheet.first_column, layout)
    cells, mark = Cells.of_objects(grid.T, request.decimal)
    findings = skipped_findings(len(below) - len(body), "row")
    findings += _hidden_findings(headers[name].names, positions - 1, sheet.first_column, layout)
    if others := [other for other in sheets if other != name]:
        message = f"Read the sheet '{name}', and not {quoted(others)}."
        findings += (Finding(code="sheet", message=message),)
    return Table(
        source=source,
        names=headers[name].names,
        cells=cells,
        positions=positions,
        unit="row",
        sha256=sha256,
        decimal=mark,
        top=header_number,
        preamble=tuple(map(_texts, sheet.rows[: headers[name].row])),
        findings=findings,
    )


def _open_xml(path: Path, content: bytes) -> WorkbookXml | None:
    """Return a zipped workbook's XML, or None for an .xls file. Refuse too many unpacked bytes."""
    # An .xls file may hold a zipped theme, which zipfile would take for the whole.
    if not content.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.require_size(path, sum(member.file_size for member in archive.infolist()))
    return WorkbookXml(archive)


def _load_sheets(
    path: Path, content: bytes, xml: WorkbookXml | None, sheet: str | None
) -> tuple[dict[str, _Sheet], int]:
    """Return each sheet that could be the table, and the number of all sheets."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet is None:
        names = [
            one.name
            for one in book.sheets_metadata
            if one.typ == SheetTypeEnum.WorkSheet and one.visible == SheetVisibleEnum.Visible
        ]
    else:
        names = [_sheet_name(path, sheet, book.sheet_names)]
    for name in names:
        # This must come first, since the library allocates every cell up to the last value.
        if xml is not None and (corner := xml.distant_cell(name, limits.MOST_CELLS)):
            raise InputError(
                f"{path}: the sheet '{name}' reaches to cell {corner}, past the limit of "
                f"{limits.MOST_CELLS:,} cells. Copy the table to a new workbook."
            )
    sheets = {name: one for name in names if (one := _load_sheet(path, book, name)).rows}
    if not sheets:
        empty = "the workbook" if sheet is None else f"sheet '{names[0]}'"
        raise InputError(f"{path}: {empty} is empty. It needs a header, and rows below it.")
    return sheets, len(book.sheet_names)


def _texts(row: Row) -> list[str]:
    return list(map(cell_text, row[1]))


def _choose_sheet(path: Path, headers: dict[str, list[str]], expected: Collection[str]) -> str:
    """Return the only sheet with an expected name, or the first if none has. Refuse several."""
    wanted = set(map(name_key, expected))
    matching = [name for name, header in headers.items() if wanted & set(map(name_key, header))]
    if len(matching) > 1:
        raise InputError(
            f"{path}: the sheets {quoted(matching)} could each be the table. Choose one with "
            "--sheet.",
            choices=[{"sheet": name} for name in matching],
        )
    return matching[0] if matching else next(iter(headers))


def _within(rows: Ints, run: range) -> slice:
    """Return the part of the sorted ``rows`` that is in a run of the sheet's rows."""
    return slice(bisect_left(rows, run.start), bisect_left(rows, run.stop))


def _shifted(run: range, first_column: int) -> slice:
    """Return the table's columns that are in a run of the sheet's columns."""
    return slice(max(run.start - first_column, 0), max(run.stop - first_column, 0))


def _show_percentages(grid: NDArray[Any], rows: Ints, first_column: int, layout: Layout) -> None:
    """Replace each number that is formatted as a percentage by its text: 0.19 by "19%".

    ``grid`` has shape (rows, columns), and ``rows`` are the indices of its rows in the sheet.
    """
    is_percent = np.zeros(grid.shape, bool)
    for row_run, column_run in layout.percentages:
        is_percent[_within(rows, row_run), _shifted(column_run, first_column)] = True
    grid[is_percent] = np.array(
        [percent_text(cell) if type(cell) in (int, float) else cell for cell in grid[is_percent]],
        object,
    )


def _hidden_findings(
    names: list[str], rows: Ints, first_column: int, layout: Layout
) -> tuple[Finding, ...]:
    """Return a finding that counts the table's hidden rows and columns, if it has any."""
    n_rows = sum(len(rows[_within(rows, run)]) for run in layout.hidden_rows)
    columns = [
        name for run in layout.hidden_columns for name in names[_shifted(run, first_column)] if name
    ]
    parts = []
    if n_rows:
        parts.append(counted(n_rows, "hidden row"))
    if columns:
        parts.append(f"{counted(len(columns), 'hidden column')} ({quoted(columns)})")
    if not parts:
        return ()
    return (Finding(code="hidden-cells", message=f"Read {' and '.join(parts)} like the others."),)


def _sheet_name(path: Path, wanted: str, names: list[str]) -> str:
    """Return the name of the sheet that the user gave by name, or else by number from 1."""
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    known = by_number | {name_key(name): name for name in names}
    if name_key(wanted) not in known:
        raise InputError(f"{path}: has no sheet '{wanted}' (--sheet). {suggestion(wanted, names)}")
    return known[name_key(wanted)]


def _load_sheet(path: Path, book: "CalamineWorkbook", name: str) -> _Sheet:
    """Return the rows that are not blank. A cell merged down a column is copied to each row."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # the library cannot tell those of OpenDocument
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged_ranges = []
    limits.require_shape(path, sheet.height - 1, sheet.width)
    if sheet.start is None:
        return _Sheet([], 0)
    # The library leaves out the empty rows above the first used cell, and the columns before it.
    rows = sheet.to_python()
    first_row, first_column = sheet.start
    for (top, left), (bottom, right) in merged_ranges:
        column = left - first_column
        if left == right and top >= first_row and 0 <= column < sheet.width:
            for row in rows[top - first_row + 1 : bottom - first_row + 1]:
                row[column] = rows[top - first_row][column]
    numbered = enumerate(rows, start=first_row + 1)
    filled = [(number, row) for number, row in numbered if any(map(cell_text, row))]
    return _Sheet(filled, first_column)


def _is_note(row: list[Any]) -> bool:
    """Tell whether a row holds only a note.

    Digits make no word here: "P 001" is a patient without values.
    """
    has_one_cell = len(row) > 2 and row.count("") == len(row) - 1
    return has_one_cell and any(
        isinstance(cell, str) and is_note(re.sub(r"\d", "", cell)) for cell in row
    )
