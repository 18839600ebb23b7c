"""Numbers as people write them: either decimal mark, digit groups, a unit, a detection limit."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from markersift.arrays import Bools, Floats, Texts
from markersift.cohort.labels import MISSING, label_key
from markersift.cohort.table import TEXT, Column, Table

# Among categories these may be values of their own, as "-" is beside "+".
_NO_NUMBER = MISSING | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "unknown", "not done"}
_GROUP = "[ '\N{RIGHT SINGLE QUOTATION MARK}]"
_CELL = re.compile(
    rf"'?(?P<limit>[<>]=?|[≤≥])? ?(?P<sign>[-+\N{{MINUS SIGN}}\N{{EN DASH}}])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,]|{_GROUP}(?=\d{{3}}))*)(?P<exponent>e[-+]?\d+)?"
    r" ?(?P<unit>[%°]\w?|[^\W\d_][^\d\s]*\d?)?"
)
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    ".": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?"),
}


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN where a cell is missing or is no number
    words: Bools  # the cells that are no number
    limited: Bools  # the cells at a detection limit
    unit: str | None = None  # written after the numbers, in lower case
    many_figures: bool = False  # so many different cells hold a number that they are no categories

    @property
    def mostly_numbers(self) -> bool:
        """Ranges such as "<50" and ">=50" alone are categories, so they do not count."""
        plain = ~np.isnan(self.values) & ~self.limited
        return self.many_figures or bool(
            plain.sum() >= self.words.sum() and (plain.any() or not self.limited.any())
        )


def _shows(cells: Iterable[str], mark: str) -> bool:
    """Whether some cell can only be a number with this decimal mark."""
    return any(
        mark in cell and _WRITTEN_WITH[mark].fullmatch(cell) and not _AMBIGUOUS.fullmatch(cell)
        for cell in cells
        if len(cell) > 1
    )


def decimal_mark(cells: Texts, usual: str | None) -> str | None:
    """The decimal mark that a table's cells show. None if they show both, or leave it open."""
    with_comma = cells[np.strings.find(cells, ",") >= 0].tolist()
    shown = [mark for mark, some in ((",", with_comma), (".", cells.flat)) if _shows(some, mark)]
    if shown:
        return shown[0] if len(shown) == 1 else None
    return None if any(map(_AMBIGUOUS.fullmatch, with_comma)) else usual


def read_numbers(table: Table, place: int, missing: Collection[str]) -> Numbers:
    """Read a column as numbers. ``missing`` are further codes, as label keys, for no value."""
    cells = table.columns[place]
    values = cells.astype(np.float64) if cells.dtype != TEXT else _plain(cells, table.decimal)
    nothing = np.zeros(len(cells), bool)
    numbers = _parse(table, place, missing) if values is None else Numbers(values, nothing, nothing)
    for code in missing:
        with suppress(ValueError):
            numbers.values[numbers.values == float(code)] = np.nan
    if (huge := abs(numbers.values) > 1e100).any():
        row = int(huge.argmax())
        raise table.error(
            f"{table.place(row)}, column '{table.names[place]}': {cells[row]} is infinite or too "
            "large to be a measurement. Correct it, or empty the cell."
        )
    return numbers


def require_numbers(table: Table, place: int, numbers: Numbers, remedy: str) -> None:
    if numbers.words.any():
        row = int(numbers.words.argmax())
        raise table.error(
            f"{table.place(row)}, column '{table.names[place]}': '{table.columns[place][row]}' is "
            f"not a number. {remedy}"
        )


def _plain(cells: Column, decimal: str | None) -> Floats | None:
    """The quick way, for a column of bare numbers."""
    texts = cells.tolist()
    joined = "".join(texts)
    if "_" in joined or (decimal != "." and "." in joined):  # Python reads 1_2 as 12
        return None
    if decimal == ",":
        texts = [text.replace(",", ".") for text in texts]
    if "" in texts or "NA" in joined:
        texts = ["nan" if text in ("", "NA") else text for text in texts]
    try:
        return np.array(texts, np.float64)
    except ValueError:
        return None


def _parse(table: Table, place: int, missing: Collection[str]) -> Numbers:
    keys = [label_key(cell) for cell in table.columns[place].tolist()]
    present = np.array([key not in _NO_NUMBER and key not in missing for key in keys])
    matches = {
        row: match
        for row in np.flatnonzero(present).tolist()
        if (match := _CELL.fullmatch(keys[row]))
    }
    figures = {match["digits"] for match in matches.values() if not match["limit"]}
    many_figures = sum(figure.count(".") + figure.count(",") < 2 for figure in figures) >= 15
    # A unit is dropped only if there is no other, and "3a" beside "3" is not 3.
    units = {match["unit"] or "" for match in matches.values()}
    unit = max(units, default="")
    if len(units - {""}) > 1 or (len(units) > 1 and len(unit) == 1 and unit.isalpha()):
        unit = ""
        matches = {row: match for row, match in matches.items() if not match["unit"]}
    digits = {row: re.sub(_GROUP, "", match["digits"]) for row, match in matches.items()}
    shown = [mark for mark in ".," if _shows(digits.values(), mark)]
    decimal = shown[0] if len(shown) == 1 else table.decimal

    values, limited = np.full(len(keys), np.nan), np.zeros(len(keys), bool)
    for row, match in matches.items():
        marks = [mark for mark in ".," if _WRITTEN_WITH[mark].fullmatch(digits[row])]
        if _AMBIGUOUS.fullmatch(digits[row]):
            if decimal is None:
                raise table.error(
                    f"{table.place(row)}, column '{table.names[place]}': '{keys[row]}' can be read "
                    "with a decimal mark or with a thousands separator. Say which is the decimal "
                    "mark with --decimal . or --decimal ,"
                )
            marks = [decimal]
        if marks:
            text = digits[row].replace("," if marks[0] == "." else ".", "").replace(",", ".")
            value = float(text + (match["exponent"] or ""))
            value = value if match["sign"] in (None, "+") else -value
            limited[row] = bool(match["limit"])
            below = limited[row] and match["limit"][0] in "<≤"
            values[row] = value / 2 if below and value > 0 else value
    return Numbers(values, present & np.isnan(values), limited, unit or None, many_figures)
