"""Numbers as people write them: either decimal mark, digit groups, a unit, a detection limit."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.core.errors import InputError
from markersift.tables import ranges, scales
from markersift.tables.bulk import MAX_MAGNITUDE
from markersift.tables.decimals import AMBIGUOUS, WRITTEN_WITH, shows_mark
from markersift.tables.labels import MISSING, label_key
from markersift.tables.missing import UNKNOWN, is_code
from markersift.tables.notation import Notation, Scale
from markersift.tables.table import Table

# Missing among numbers. Among categories these may be values of their own, as "-" is beside "+".
NO_NUMBER = MISSING | UNKNOWN | {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
_DIGIT_GROUP_MARK = "[ '\N{RIGHT SINGLE QUOTATION MARK}]"
_WRITTEN_NUMBER = re.compile(
    rf"['*]?(?P<limit>[<>]=?|[≤≥])? ?(?P<sign>[-+\N{{MINUS SIGN}}\N{{EN DASH}}])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,]|{_DIGIT_GROUP_MARK}(?=\d{{3}}))*)(?P<exponent>e[-+]?\d+)?"
    r" ?(?P<unit>[%°]\w?|[^\W\d_][^\d\s]*\d?)?"
)
_LIMIT_IN_WORDS = re.compile(r"(?P<below>less than|below|under)|(greater|more) than|above|over")
_NAMED_LIMIT = re.compile(r" ?\(?\b[lu]?lo[dq]\b[ =:]*\(?|(\)|\*| [hl])$")
_MANY_FIGURES = 15  # a column with so many distinct numbers is not categorical
_SEVERAL_FIGURES = 6  # nor is one with so many, if it has only one word, such as "negative"
_MOST_GRADES = 60  # a column of more distinct cells holds neither titres nor grades
_UNDECIDED = Notation()


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. Each array has shape (rows,)."""

    values: Floats  # NaN where a cell is missing or is no number
    words: Bools  # the cells that are neither missing nor a number
    limited: Bools  # the cells at a detection limit, such as "<0.5" and "<LOD"
    unit: str | None = None  # written after the numbers, in lower case
    many_figures: bool = False  # there are too many distinct numbers for them to be categories
    notation: Notation = _UNDECIDED
    n_categories: int = 0  # of the limited cells, those that could be a category, as "low" could

    @property
    def mostly_numbers(self) -> bool:
        """Whether the column is numeric rather than categorical.

        Ranges such as "<50" and ">=50" alone are categories, so they do not count as numbers.
        """
        if self.many_figures or self.notation.scale in scales.UNITS:
            return True
        exact = ~np.isnan(self.values) & ~self.limited
        only_ranges = self.limited.any() and not exact.any()
        return bool(exact.sum() >= self.words.sum() + self.n_categories and not only_ranges)


def read_numbers(
    table: Table, column: int, missing: Collection[str], known: Notation = _UNDECIDED
) -> Numbers:
    """Read a column as numbers. ``missing`` are further codes, as label keys, for no value.

    ``known`` is as much of the column's notation as the user or a saved model has settled.
    """
    if table.cells.words[column].any() or known.scale in scales.UNITS:
        numbers = _read_text(table, column, missing, known)
    else:
        no_cells = np.zeros(len(table.positions), bool)
        numbers = Numbers(table.cells.numbers[column].copy(), words=no_cells, limited=no_cells)
    if missing:
        is_written_out = numbers.limited | (numbers.notation.scale in scales.UNITS)
        numbers.values[is_code(numbers.values, missing) & ~is_written_out] = np.nan
    too_large = abs(numbers.values) > MAX_MAGNITUDE
    if too_large.any():
        row = int(too_large.argmax())
        raise table.cell_error(
            row,
            column,
            f"{table.text(column)[row]} is infinite or too large to be a measurement. Correct it, "
            "or empty the cell.",
        )
    return numbers


def require_numbers(table: Table, column: int, numbers: Numbers, remedy: str) -> None:
    """Refuse a column that has a cell which is not a number, and name the first such cell."""
    if numbers.words.any():
        row = int(numbers.words.argmax())
        cell = table.text(column)[row]
        raise table.cell_error(row, column, f"'{cell}' is not a number. {remedy}")


def _read_text(table: Table, column: int, missing: Collection[str], known: Notation) -> Numbers:
    """Read a column that holds more than plain numbers."""
    cells = table.text(column)
    key_of = {cell: label_key(cell) for cell in set(cells)}
    keys = [key_of[cell] for cell in cells]
    written = set(key_of.values()) - MISSING - UNKNOWN - set(missing)
    scale = known.scale or ("number" if len(written) > _MOST_GRADES else scales.scale_of(written))
    if scale == "number":
        numbers = _parse(table, column, keys, missing)
    else:
        numbers = _parse_scale(keys, written, scale)
    if numbers.words.any():
        numbers = _beyond_range(numbers, keys, table.names[column], missing, known)
    return replace(numbers, notation=numbers.notation.model_copy(update={"scale": scale}))


def _parse_scale(keys: list[str], written: set[str], scale: Scale) -> Numbers:
    """Parse titres or grades. ``written`` are the keys that do not stand for a missing value."""
    value_of = {key: scales.PARSERS[scale](key) for key in written}
    values = np.array([value_of.get(key) for key in keys], np.float64)
    words = np.isnan(values) & np.isin(keys, list(written))
    limited = np.zeros(len(keys), bool)
    return Numbers(values, words, limited, scales.UNITS[scale], notation=Notation(scale=scale))


def _beyond_range(
    numbers: Numbers, keys: list[str], name: str, missing: Collection[str], known: Notation
) -> Numbers:
    """Return the numbers with a low or a high value for each word that stands for one."""
    rows = np.flatnonzero(numbers.words).tolist()
    words = {keys[row] for row in rows}
    if known.scale is None:
        measured = numbers.values[~np.isnan(numbers.values) & ~is_code(numbers.values, missing)]
        if not len(measured):
            return numbers
    else:
        measured = np.array(known.centiles)
    sides = ranges.sides_of(words, name, measured, known)
    stand_ins = {"below": known.below, "above": known.above}
    if known.scale is None:
        stand_ins |= {side: ranges.stand_in(side, measured) for side in set(sides.values())}
    if numbers.notation.scale == "titre":
        sides |= dict.fromkeys(filter(scales.is_negative, words), "below")
        stand_ins["below"] = measured.min() - 1 if known.scale is None else known.below
    value_of = {word: stand_ins[side] for word, side in sides.items()}
    values = numbers.values.copy()
    values[rows] = np.array([value_of.get(keys[row]) for row in rows], np.float64)
    settled = numbers.words & ~np.isnan(values)
    return replace(
        numbers,
        values=values,
        words=numbers.words & ~settled,
        limited=numbers.limited | settled,
        notation=Notation(sides=sides, below=stand_ins["below"], above=stand_ins["above"]),
        n_categories=sum(ranges.is_category(keys[row]) for row in np.flatnonzero(settled)),
    )


def _with_plain_limit(key: str) -> str:
    """Return "less than 5", "<5 (LOD)" and "<LOD (5)" as "<5"."""
    if match := _LIMIT_IN_WORDS.match(key):
        key = ("<" if match["below"] else ">") + key[match.end() :]
    return _NAMED_LIMIT.sub("", key) if key[0] in "<>" else key


def _parse(table: Table, column: int, keys: list[str], missing: Collection[str]) -> Numbers:
    """Parse a column cell by cell, given each cell's label key."""
    present = np.array([key not in NO_NUMBER and key not in missing for key in keys])
    # What the source itself stores as a number says nothing of how its text is written.
    stored = present & (table.cells.index[column] < 0)
    matches = {
        row: match
        for row in np.flatnonzero(present & ~stored).tolist()
        if (match := _WRITTEN_NUMBER.fullmatch(_with_plain_limit(keys[row])))
    }

    figures = {match["digits"] for match in matches.values() if not match["limit"]}
    figures |= {keys[row] for row in np.flatnonzero(stored).tolist()}
    # A figure with two marks may be a date, such as 1.2.2024.
    n_figures = sum(figure.count(".") + figure.count(",") < 2 for figure in figures)

    unit = _common_unit(matches.values(), n_stored=int(stored.sum()))
    if unit is None:
        matches = {row: match for row, match in matches.items() if not match["unit"]}
    digits = {row: re.sub(_DIGIT_GROUP_MARK, "", match["digits"]) for row, match in matches.items()}
    decimal = _column_decimal_mark(table, column, digits.values())

    values = np.where(stored, table.cells.numbers[column], np.nan)
    limited = np.zeros(len(keys), bool)
    as_thousands = np.zeros(len(keys), bool)  # ambiguous cells whose mark was read as thousands
    for row, match in matches.items():
        marks = [mark for mark in ".," if WRITTEN_WITH[mark].fullmatch(digits[row])]
        if AMBIGUOUS.fullmatch(digits[row]):
            if decimal is None:
                raise _ambiguous_number(table, column, row)
            marks = [decimal]
            as_thousands[row] = decimal not in digits[row]
        if marks:
            values[row] = _value(match, digits[row], marks[0])
            limited[row] = bool(match["limit"])

    # Among values that are all below 100, "1,234" is more likely a slip for 1.234 than 1234.
    others = abs(values[~as_thousands & ~np.isnan(values)])
    if as_thousands.any() and len(others) and others.max() < 100 and not table.stated_decimal:
        raise _ambiguous_number(table, column, int(as_thousands.argmax()))
    if unit == "%":
        has_sign = np.isin(np.arange(len(keys)), [row for row in matches if matches[row]["unit"]])
        _require_no_fractions(table, column, values, has_sign)
    words = present & np.isnan(values)
    has_one_word = len({keys[row] for row in np.flatnonzero(words).tolist()}) == 1
    return Numbers(
        values=values,
        words=words,
        limited=limited,
        unit=unit,
        many_figures=n_figures >= (_SEVERAL_FIGURES if has_one_word else _MANY_FIGURES),
    )


def _require_no_fractions(table: Table, column: int, values: Floats, has_sign: Bools) -> None:
    """Refuse percentages among which every bare number is a fraction, as 0.19 is beside 19%."""
    is_bare = ~has_sign & ~np.isnan(values) & (values != 0)
    bare = values[is_bare]
    if len(bare) and bare.max() <= 1 and bare.min() < 1 and np.nanmedian(values[has_sign]) > 3:
        row = int(is_bare.argmax())
        raise table.cell_error(
            row,
            column,
            f"{values[row]:g} stands among percentages, and may mean {values[row]:g}% or "
            f"{100 * values[row]:g}%. Write it with its % sign.",
        )


def _common_unit(matches: Iterable[re.Match[str]], n_stored: int) -> str | None:
    """Return the unit that can be dropped: one that most cells have, and no cell another.

    A single letter must be on every cell, since "3a" beside "3" is not 3. ``n_stored`` further
    cells are numbers in the source, and so have no unit.
    """
    counts = Counter(match["unit"] or "" for match in matches)
    n_without = counts.pop("", 0) + n_stored
    if len(counts) != 1:
        return None
    ((unit, n_with),) = counts.items()
    is_letter = len(unit) == 1 and unit.isalpha()
    allowed_without = 0 if is_letter else n_with
    return unit if n_without <= allowed_without else None


def _column_decimal_mark(table: Table, column: int, digits: Collection[str]) -> str | None:
    """Return the mark that a column shows, or else that of the file that it came from."""
    shown = [mark for mark in ".," if shows_mark(digits, mark)]
    if len(shown) == 1:
        return shown[0]
    return table.decimal_of(column)


def _value(match: re.Match[str], digits: str, decimal: str) -> float:
    """Return a cell's value. One below a positive detection limit counts as half that limit."""
    thousands = "," if decimal == "." else "."
    value = float(digits.replace(thousands, "").replace(",", ".") + (match["exponent"] or ""))
    if match["sign"] not in (None, "+"):
        value = -value
    if match["limit"] and match["limit"][0] in "<≤" and value > 0:
        return value / 2
    return value


def _ambiguous_number(table: Table, column: int, row: int) -> InputError:
    return table.cell_error(
        row,
        column,
        f"'{table.text(column)[row]}' can be read with a decimal mark or with a thousands "
        "separator. Write it as its column is written, or say which is the decimal mark with "
        "--decimal . or --decimal ,",
    )
