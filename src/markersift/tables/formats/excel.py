"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from markersift.core.errors import InputError, quoted, suggestion
from markersift.core.findings import Finding
from markersift.tables import limits
from markersift.tables.cells import Cells, cell_text
from markersift.tables.formats.header import SAMPLE, header_place, is_note, skipped
from markersift.tables.formats.library import reading
from markersift.tables.formats.text import read_bytes
from markersift.tables.table import Table, name_key

Row = tuple[int, list[Any]]  # its number, and its cells


def read_excel(
    path: Path, expected: Collection[str], sheet: str | None, decimal: str | None
) -> Table:
    content, sha256 = read_bytes(path)
    with reading(path, "a workbook"):
        _require_limits(path, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [
            one.name
            for one in book.sheets_metadata
            if one.typ == SheetTypeEnum.WorkSheet and one.visible == SheetVisibleEnum.Visible
        ]
        names = visible if sheet is None else [_named(path, sheet, book.sheet_names)]
        sheets = {name: rows for name in names if (rows := _rows(path, book, name))}
    if not sheets:
        empty = "the workbook" if sheet is None else f"sheet '{names[0]}'"
        raise InputError(f"{path}: {empty} is empty. It needs a header, and rows below it.")

    tops = {
        name: header_place([list(map(cell_text, row)) for _, row in rows[:SAMPLE]], expected)
        for name, rows in sheets.items()
    }
    headers = {name: list(map(cell_text, sheets[name][top][1])) for name, top in tops.items()}
    wanted = set(map(name_key, expected))
    having = [name for name, header in headers.items() if wanted & set(map(name_key, header))]
    if len(having) > 1:
        raise InputError(
            f"{path}: the sheets {quoted(having)} could each be the table. Choose one with --sheet."
        )
    name = (having or list(sheets))[0]
    source = f"{path}, sheet '{name}'" if len(book.sheet_names) > 1 else str(path)
    (top, header), *below = sheets[name][tops[name] :]
    body = [(number, row) for number, row in below if row != header and not _is_note(row)]
    if not body:
        raise InputError(f"{source}: has a header but no rows. Save the table with its values.")
    cells, mark = Cells.of_objects(np.array([row for _, row in body], object).T, decimal)
    findings = skipped(len(below) - len(body), "row")
    if others := [other for other in sheets if other != name]:
        message = f"Read the sheet '{name}', and not {quoted(others)}."
        findings += (Finding(code="sheet", message=message),)
    positions = np.array([number for number, _ in body])
    return Table(
        source, headers[name], cells, positions, "row", sha256, mark, top=top, findings=findings
    )


def _require_limits(path: Path, content: bytes) -> None:
    """The library lays out every cell up to the last, so look at what the file says of its size."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.require_size(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                start = archive.open(member).read(4096)
                if last := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start):
                    width = sum((letter - 64) * 26**k for k, letter in enumerate(last[1][::-1]))
                    if width * int(last[2]) > limits.MOST_CELLS:
                        raise InputError(
                            f"{path}: a sheet reaches to cell {(last[1] + last[2]).decode()}, past "
                            f"the limit of {limits.MOST_CELLS:,} cells. Copy the table to a new "
                            "workbook."
                        )


def _named(path: Path, wanted: str, names: list[str]) -> str:
    numbered = {str(number): name for number, name in enumerate(names, start=1)}
    known = numbered | {name_key(name): name for name in names}
    if name_key(wanted) not in known:
        raise InputError(f"{path}: has no sheet '{wanted}' (--sheet). {suggestion(wanted, names)}")
    return known[name_key(wanted)]


def _rows(path: Path, book: CalamineWorkbook, name: str) -> list[Row]:
    """The rows that are not blank. A cell merged down a column stands in each of its rows."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=not _without_merges(path))
    limits.require_shape(path, sheet.height - 1, sheet.width)
    if sheet.start is None:
        return []
    rows, (above, before) = sheet.to_python(), sheet.start
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top >= above and 0 <= left - before < sheet.width:
            for row in rows[top - above + 1 : bottom - above + 1]:
                row[left - before] = rows[top - above][left - before]
    numbered = enumerate(rows, start=above + 1)
    return [(number, row) for number, row in numbered if any(map(cell_text, row))]


def _without_merges(path: Path) -> bool:
    return ".ods" in path.name.lower()  # the library cannot tell those of OpenDocument


def _is_note(row: list[Any]) -> bool:
    """Digits make no word here: "P 001" is a patient without values."""
    only = len(row) > 2 and row.count("") == len(row) - 1
    return only and any(isinstance(cell, str) and is_note(re.sub(r"\d", "", cell)) for cell in row)
