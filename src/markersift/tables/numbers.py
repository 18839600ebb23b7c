"""Numbers as people write them: either decimal mark, digit groups, a unit, a detection limit."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.core.errors import InputError
from markersift.tables.cells import LARGEST
from markersift.tables.decimals import AMBIGUOUS, WRITTEN_WITH, shows
from markersift.tables.labels import MISSING, label_key
from markersift.tables.missing import is_code
from markersift.tables.table import Table

# Among categories these may be values of their own, as "-" is beside "+".
NO_NUMBER = MISSING | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "unknown", "not done"}
_GROUP = "[ '\N{RIGHT SINGLE QUOTATION MARK}]"
_CELL = re.compile(
    rf"'?(?P<limit>[<>]=?|[≤≥])? ?(?P<sign>[-+\N{{MINUS SIGN}}\N{{EN DASH}}])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,]|{_GROUP}(?=\d{{3}}))*)(?P<exponent>e[-+]?\d+)?"
    r" ?(?P<unit>[%°]\w?|[^\W\d_][^\d\s]*\d?)?"
)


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


def read_numbers(table: Table, place: int, missing: Collection[str]) -> Numbers:
    """Read a column as numbers. ``missing`` are further codes, as label keys, for no value."""
    if table.cells.words[place].any():
        numbers = _parse(table, place, missing)
    else:
        nothing = np.zeros(len(table.positions), bool)
        numbers = Numbers(table.cells.numbers[place].copy(), nothing, nothing)
    if missing:
        numbers.values[is_code(numbers.values, missing) & ~numbers.limited] = np.nan
    if (huge := abs(numbers.values) > LARGEST).any():
        row = int(huge.argmax())
        raise table.error(
            f"{table.place(row)}, column '{table.names[place]}': {table.text(place)[row]} is "
            "infinite or too large to be a measurement. Correct it, or empty the cell."
        )
    return numbers


def require_numbers(table: Table, place: int, numbers: Numbers, remedy: str) -> None:
    if numbers.words.any():
        row = int(numbers.words.argmax())
        raise table.error(
            f"{table.place(row)}, column '{table.names[place]}': '{table.text(place)[row]}' is "
            f"not a number. {remedy}"
        )


def _parse(table: Table, place: int, missing: Collection[str]) -> Numbers:
    keys = [label_key(cell) for cell in table.text(place)]
    present = np.array([key not in NO_NUMBER and key not in missing for key in keys])
    # What the source itself holds as a number says nothing of how its text is written.
    typed = table.cells.index[place] < 0
    matches = {
        row: match
        for row in np.flatnonzero(present & ~typed).tolist()
        if (match := _CELL.fullmatch(keys[row]))
    }
    figures = {match["digits"] for match in matches.values() if not match["limit"]}
    figures |= {keys[row] for row in np.flatnonzero(present & typed).tolist()}
    many_figures = sum(figure.count(".") + figure.count(",") < 2 for figure in figures) >= 15
    # A unit is dropped only if most cells have it and none another. "3a" beside "3" is not 3.
    units = Counter(match["unit"] or "" for match in matches.values())
    units.update([""] * int((present & typed).sum()))
    unit = max(units, default="")
    doubtful = units[""] > (0 if len(unit) == 1 and unit.isalpha() else units[unit])
    if len(units.keys() - {""}) > 1 or doubtful:
        unit = ""
        matches = {row: match for row, match in matches.items() if not match["unit"]}
    digits = {row: re.sub(_GROUP, "", match["digits"]) for row, match in matches.items()}
    shown = [mark for mark in ".," if shows(digits.values(), mark)]
    decimal = (
        shown[0]
        if len(shown) == 1
        else table.sheet_decimal
        if place < table.described
        else table.decimal
    )

    values = np.where(present & typed, table.cells.numbers[place], np.nan)
    limited = np.zeros(len(keys), bool)
    grouped = np.zeros(len(keys), bool)  # the cells whose one mark was taken for thousands
    for row, match in matches.items():
        marks = [mark for mark in ".," if WRITTEN_WITH[mark].fullmatch(digits[row])]
        if AMBIGUOUS.fullmatch(digits[row]):
            if decimal is None:
                raise _ambiguous(table, place, row)
            marks, grouped[row] = [decimal], decimal not in digits[row]
        if marks:
            text = digits[row].replace("," if marks[0] == "." else ".", "").replace(",", ".")
            value = float(text + (match["exponent"] or ""))
            value = value if match["sign"] in (None, "+") else -value
            limited[row] = bool(match["limit"])
            below = limited[row] and match["limit"][0] in "<≤"
            values[row] = value / 2 if below and value > 0 else value
    others = abs(values[~grouped & ~np.isnan(values)])
    if grouped.any() and len(others) and others.max() < 100 and not table.stated_decimal:
        raise _ambiguous(table, place, int(grouped.argmax()))
    return Numbers(values, present & np.isnan(values), limited, unit or None, many_figures)


def _ambiguous(table: Table, place: int, row: int) -> InputError:
    return table.error(
        f"{table.place(row)}, column '{table.names[place]}': '{table.text(place)[row]}' can be "
        "read with a decimal mark or with a thousands separator. Write it as its column is "
        "written, or say which is the decimal mark with --decimal . or --decimal ,"
    )
