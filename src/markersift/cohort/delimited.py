"""CSV and TSV files, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from markersift.cohort.numbers import decimal_mark
from markersift.cohort.table import TEXT, Table, name_key
from markersift.cohort.text import read_lines
from markersift.errors import InputError, counted
from markersift.exhibits import Finding

_SEPARATORS = "\t;,|"
_SAMPLE = 50  # rows that show the separator and the header

Row = tuple[int, list[str]]  # its line, and its cells


def read_delimited(
    path: Path, expected: Collection[str], encoding: str | None, decimal: str | None
) -> Table:
    lines, used, sha256 = read_lines(path, encoding)
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(lines, candidate, path))
    rows = _rows(lines, separator, path)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise InputError(f"{path}: the file is empty. It needs a header, and rows below it.")
    top = _header_place(sample, expected)
    (header_line, header), body = sample[top], sample[top + 1 :]
    if separator == "\t" and body and all(len(cells) == len(header) + 1 for _, cells in body):
        # R leaves out the cell above its row names. A tab at the end of each row looks the same.
        header = ["", *header] if any(cells[-1] for _, cells in body) else header
    named = max(place for place, name in enumerate(header, start=1) if name.strip())

    positions, kept, notes = [], [], 0
    for line, cells in chain(body, rows):
        # One cell of words is a note. One word may be a row that was cut short.
        if cells == header or (
            len(cells) == 1 < named and re.search(r"^[#!*]|\w\W* +\W*\w", cells[0])
        ):
            notes += 1
        elif len(cells) < named or "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{path}: line {line} has {counted(len(cells), 'cell')}, but the header on line "
                f"{header_line} has {named}. Look for a missing or extra {separator!r}, or for "
                "a file that was cut short."
            )
        else:
            positions.append(line)
            kept.append(np.array(cells[: len(header)] + [""] * (len(header) - len(cells)), TEXT))
    if not kept:
        raise InputError(f"{path}: has a header but no rows. Save the table with its values.")
    columns = np.strings.strip(np.stack(kept, axis=1))
    findings = []
    if notes:
        message = f"Skipped {counted(notes, 'line')} holding only a note or the header again."
        findings.append(Finding(code="skipped-lines", message=message))
    if encoding is None and not used.lower().startswith("utf"):
        message = f"The file was read as {used}. If names look wrong, set --encoding."
        findings.append(Finding(code="encoding", message=message))
    return Table(
        str(path),
        [name.strip() for name in header],
        list(columns),
        np.array(positions),
        "line",
        sha256,
        decimal or decimal_mark(columns, None if separator == ";" else "."),
        top=header_line,
        findings=tuple(findings),
    )


def _rows(lines: list[str], separator: str, path: Path) -> Iterator[Row]:
    """The rows that are not blank."""
    # The empty line is a sentinel: only a quotation that is still open swallows it.
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num > len(lines):
                break
            if any(cell.strip().strip(_SEPARATORS) for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    if line <= len(lines):
        raise InputError(
            f"{path}: line {line} opens a quotation mark that never closes. Close or delete it."
        )


def _regularity(lines: list[str], separator: str, path: Path) -> tuple[int, int]:
    """How many of the first rows this separator splits alike, and into how many cells."""
    widths: Counter[int] = Counter()
    with suppress(InputError):
        for _, cells in islice(_rows(lines, separator, path), _SAMPLE):
            widths[len(cells)] += 1
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _header_place(sample: list[Row], expected: Collection[str]) -> int:
    """The first well-filled row with an expected name in it, or else the first well-filled row."""
    filled = [sum(map(bool, map(str.strip, cells))) for _, cells in sample]
    candidates = [place for place, count in enumerate(filled) if 2 * count > max(filled)]
    wanted = set(map(name_key, expected))
    with_name = (
        place for place in candidates if not wanted.isdisjoint(map(name_key, sample[place][1]))
    )
    return next(with_name, candidates[0])
