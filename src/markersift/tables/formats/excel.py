"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from markersift.core.errors import InputError, quoted, suggestion
from markersift.core.findings import Finding
from markersift.tables import limits
from markersift.tables.cells import Cells, cell_text
from markersift.tables.formats.header import SAMPLE_ROWS, find_header, is_note, skipped_findings
from markersift.tables.formats.library import library_errors
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import read_bytes
from markersift.tables.table import Table, name_key

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Row = tuple[int, list[Any]]  # its number, and its cells


def read_excel(path: Path, request: ReadRequest) -> Table:
    """Read one sheet of a workbook.

    Unless the request names it, it is the visible sheet whose header has an expected name, or
    else the first visible sheet that is not empty.
    """
    content, sha256 = read_bytes(path)
    sheets, n_sheets = _load_sheets(path, content, request.sheet)
    from_header = {name: _from_header(rows, request.expected) for name, rows in sheets.items()}
    headers = {name: _texts(rows[0]) for name, rows in from_header.items()}
    name = _choose_sheet(path, headers, request.expected)

    source = f"{path}, sheet '{name}'" if n_sheets > 1 else str(path)
    (header_number, header), *below = from_header[name]
    body = [(number, cells) for number, cells in below if cells != header and not _is_note(cells)]
    if not body:
        raise InputError(f"{source}: has a header but no rows. Save the table with its values.")
    cells, mark = Cells.of_objects(np.array([row for _, row in body], object).T, request.decimal)
    findings = skipped_findings(len(below) - len(body), "row")
    if others := [other for other in sheets if other != name]:
        message = f"Read the sheet '{name}', and not {quoted(others)}."
        findings += (Finding(code="sheet", message=message),)
    return Table(
        source=source,
        names=headers[name],
        cells=cells,
        positions=np.array([number for number, _ in body]),
        unit="row",
        sha256=sha256,
        decimal=mark,
        top=header_number,
        findings=findings,
    )


def _load_sheets(path: Path, content: bytes, sheet: str | None) -> tuple[dict[str, list[Row]], int]:
    """Return the rows of each sheet that could be the table, and the number of all sheets."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with library_errors(path, "a workbook"):
        _require_limits(path, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is None:
            names = [
                one.name
                for one in book.sheets_metadata
                if one.typ == SheetTypeEnum.WorkSheet and one.visible == SheetVisibleEnum.Visible
            ]
        else:
            names = [_sheet_name(path, sheet, book.sheet_names)]
        sheets = {name: rows for name in names if (rows := _rows(path, book, name))}
    if not sheets:
        empty = "the workbook" if sheet is None else f"sheet '{names[0]}'"
        raise InputError(f"{path}: {empty} is empty. It needs a header, and rows below it.")
    return sheets, len(book.sheet_names)


def _texts(row: Row) -> list[str]:
    return list(map(cell_text, row[1]))


def _from_header(rows: list[Row], expected: Collection[str]) -> list[Row]:
    """Return a sheet's header and the rows below it."""
    return rows[find_header([_texts(row) for row in rows[:SAMPLE_ROWS]], expected) :]


def _choose_sheet(path: Path, headers: dict[str, list[str]], expected: Collection[str]) -> str:
    """Return the only sheet with an expected name, or the first if none has. Refuse several."""
    wanted = set(map(name_key, expected))
    matching = [name for name, header in headers.items() if wanted & set(map(name_key, header))]
    if len(matching) > 1:
        raise InputError(
            f"{path}: the sheets {quoted(matching)} could each be the table. Choose one with "
            "--sheet."
        )
    return matching[0] if matching else next(iter(headers))


def _require_limits(path: Path, content: bytes) -> None:
    """Refuse a workbook that declares too large a size.

    This must come first, since the library allocates every cell up to the last that is used.
    """
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.require_size(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if not (member.startswith("xl/worksheets/") and member.endswith(".xml")):
                continue
            start = archive.open(member).read(4096)
            last_cell = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start)
            if last_cell is None:
                continue
            letters, row_number = map(bytes.decode, last_cell.groups())
            if _column_number(letters) * int(row_number) > limits.MOST_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches to cell {letters}{row_number}, past the limit of "
                    f"{limits.MOST_CELLS:,} cells. Copy the table to a new workbook."
                )


def _column_number(letters: str) -> int:
    """Return the number of a spreadsheet column: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _sheet_name(path: Path, wanted: str, names: list[str]) -> str:
    """Return the name of the sheet that the user gave by name, or else by number from 1."""
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    known = by_number | {name_key(name): name for name in names}
    if name_key(wanted) not in known:
        raise InputError(f"{path}: has no sheet '{wanted}' (--sheet). {suggestion(wanted, names)}")
    return known[name_key(wanted)]


def _rows(path: Path, book: "CalamineWorkbook", name: str) -> list[Row]:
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
        return []
    # The library leaves out the empty rows above the first used cell, and the columns before it.
    rows = sheet.to_python()
    first_row, first_column = sheet.start
    for (top, left), (bottom, right) in merged_ranges:
        column = left - first_column
        if left == right and top >= first_row and 0 <= column < sheet.width:
            for row in rows[top - first_row + 1 : bottom - first_row + 1]:
                row[column] = rows[top - first_row][column]
    numbered = enumerate(rows, start=first_row + 1)
    return [(number, row) for number, row in numbered if any(map(cell_text, row))]


def _is_note(row: list[Any]) -> bool:
    """Tell whether a row holds only a note.

    Digits make no word here: "P 001" is a patient without values.
    """
    has_one_cell = len(row) > 2 and row.count("") == len(row) - 1
    return has_one_cell and any(
        isinstance(cell, str) and is_note(re.sub(r"\d", "", cell)) for cell in row
    )
