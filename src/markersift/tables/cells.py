"""The cells of a table, stored as arrays.

Plain numbers are parsed in bulk. Text stays in one Arrow array, and becomes Python strings only
for the columns that are asked for, so that a wide expression matrix is quick to read.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.bulk import (
    MAX_MAGNITUDE,
    STRING,
    Row,
    parse_by_column,
    parse_plain_numbers,
    trimmed_texts,
)
from markersift.tables.decimals import AMBIGUOUS, decimal_mark

MAX_EXACT_INTEGER = 2**53  # float64 holds every whole number up to this


def number_text(value: float) -> str:
    """Return a number as it would be typed: a whole number without a point, and NaN as empty."""
    return "" if value != value else repr(value).removesuffix(".0")


def percent_text(fraction: float) -> str:
    """Return a fraction as a percentage, to the 15 digits that a spreadsheet keeps.

    Three decimals get a fourth, since the point in "12.125%" could be a thousands separator.
    """
    digits = format(Decimal(f"{fraction:.15g}").scaleb(2), "f")
    return f"{digits}0%" if AMBIGUOUS.fullmatch(digits) else f"{digits}%"


def cell_text(value: object) -> str:
    """Return the text of a workbook or DataFrame cell. A date loses a time of midnight."""
    if isinstance(value, float):
        return number_text(float(value))
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else str(value).strip().encode(errors="backslashreplace").decode()


@dataclass(frozen=True)
class Cells:
    """A grid of cells, each of which may have a number, a text or both.

    ``numbers``, ``words`` and ``index`` have shape (columns, rows). A code with a value label, as
    in an SPSS file, has the code as its number and the label as its text.
    """

    numbers: Floats  # NaN where a cell holds no plain number
    words: Bools  # the cells that are neither blank nor a plain number, and need parsing singly
    index: NDArray[np.int32]  # into texts; -1 where the source itself held a number, or nothing
    texts: pa.Array

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Cells":
        """Return cells without text, from an array of shape (columns, rows)."""
        index = np.full(numbers.shape, -1, np.int32)
        return cls(numbers, abs(numbers) > MAX_MAGNITUDE, index, pa.array([], STRING))

    @classmethod
    def of_rows(
        cls, rows: Iterable[Row], width: int, *, decimal: str | None, default: str | None
    ) -> tuple["Cells", str | None]:
        """Return the cells of rows of text, ``width`` to a row, and their decimal mark.

        The mark is ``decimal`` if given, and otherwise is inferred by ``decimal_mark``, which
        falls back on ``default``.
        """
        texts = trimmed_texts(rows, width)
        decimal = decimal or decimal_mark(texts, default)
        numbers, words = parse_by_column(texts, width, decimal)
        row_starts = np.arange(0, len(texts), width, dtype=np.int32)
        index = np.arange(width, dtype=np.int32)[:, None] + row_starts
        return cls(numbers, words, index, texts), decimal

    @classmethod
    def of_texts(cls, texts: pa.Array, decimal: str | None) -> "Cells":
        """Return one column of cells, from trimmed texts without gaps."""
        numbers, words = parse_plain_numbers(texts, decimal)
        return cls(numbers[None], words[None], np.arange(len(texts), dtype=np.int32)[None], texts)

    @classmethod
    def of_objects(cls, columns: NDArray[Any], decimal: str | None) -> tuple["Cells", str | None]:
        """Return the cells of a source that tells numbers from text, and the text's decimal mark.

        ``columns`` is an array of objects of shape (columns, rows).
        """
        flat = columns.ravel().tolist()
        is_number = np.array([_is_number(cell) for cell in flat], bool).reshape(columns.shape)
        is_text = ~is_number
        texts = pa.array([cell_text(cell) for cell in columns[is_text]], STRING)
        decimal = decimal or decimal_mark(texts, ".")
        cells = cls.of_numbers(np.where(is_number, columns, np.array(np.nan)).astype(np.float64))
        cells.numbers[is_text], cells.words[is_text] = parse_plain_numbers(texts, decimal)
        cells.index[is_text] = np.arange(len(texts))
        return cls(cells.numbers, cells.words, cells.index, texts), decimal

    @classmethod
    def side_by_side(cls, parts: Sequence["Cells"]) -> "Cells":
        """Concatenate the columns of several grids that have the same rows."""
        # Columns that were taken from one grid share its texts, which are then kept once.
        texts = {id(part.texts): part.texts for part in parts}
        starts = np.cumsum([0, *map(len, texts.values())]).tolist()
        offsets = dict(zip(texts, starts, strict=False))
        index = np.concatenate(
            [np.where(part.index < 0, -1, part.index + offsets[id(part.texts)]) for part in parts]
        )
        return cls(
            numbers=np.concatenate([part.numbers for part in parts]),
            words=np.concatenate([part.words for part in parts]),
            index=index,
            texts=pa.concat_arrays(list(texts.values())),
        )

    def text(self, column: int) -> list[str]:
        """Return the text of each cell of a column. A cell without text gives its number."""
        index = self.index[column]
        written = self.texts.take(pa.array(index, mask=index < 0)).to_pylist()
        return [
            number_text(number) if cell is None else cell
            for cell, number in zip(written, self.numbers[column].tolist(), strict=True)
        ]

    def text_array(self, column: int) -> pa.Array:
        """Return what ``text`` does, without making a Python string of each cell."""
        index = self.index[column]
        distinct, which = np.unique(self.numbers[column, index < 0], return_inverse=True)
        written = pa.array(map(number_text, distinct.tolist()), STRING)
        of_numbers = np.zeros(len(index), np.int64)
        of_numbers[index < 0] = which
        return pc.coalesce(
            self.texts.take(pa.array(index, mask=index < 0)),
            written.take(pa.array(of_numbers, mask=index >= 0)),
        )

    def at(self, columns: Ints, rows: Ints) -> "Cells":
        """Return one column, of the cells at these pairs of a column and a row."""
        return self._map_grids(lambda grid: grid[columns, rows][None])

    def rows_or_blank(self, rows: Ints) -> "Cells":
        """Return the given rows, with a blank one for each -1."""
        taken = self.rows(np.maximum(rows, 0))
        return taken.emptied(np.broadcast_to(rows < 0, taken.numbers.shape))

    def reshaped(self, shape: tuple[int, int]) -> "Cells":
        """Return the same cells, column by column, in a grid of another shape."""
        return self._map_grids(lambda grid: grid.reshape(shape))

    def columns(self, columns: Ints | slice) -> "Cells":
        """Return the given columns."""
        return self._map_grids(lambda grid: grid[columns])

    def rows(self, rows: Ints) -> "Cells":
        """Return the given rows."""
        return self._map_grids(lambda grid: grid.take(rows, axis=1))

    def transposed(self) -> "Cells":
        """Return a copy with rows and columns exchanged."""
        return self._map_grids(lambda grid: grid.T.copy())

    def with_value_labels(self, labels: dict[int, dict[float, str]]) -> "Cells":
        """Return the cells with ``labels[column][code]`` as the text of each such code."""
        index = self.index.copy()
        added: list[str] = []
        for column, label_of_code in labels.items():
            for code, label in label_of_code.items():
                index[column, self.numbers[column] == code] = len(self.texts) + len(added)
                added.append(label)
        texts = pa.concat_arrays([self.texts, pa.array(added, STRING)])
        return Cells(self.numbers, self.words, index, texts)

    def emptied(self, where: Bools) -> "Cells":
        """Return the cells with those of a mask, of shape (columns, rows), left blank."""
        numbers = np.where(where, np.nan, self.numbers)
        return Cells(numbers, self.words & ~where, np.where(where, -1, self.index), self.texts)

    def _map_grids(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Cells":
        return Cells(change(self.numbers), change(self.words), change(self.index), self.texts)


def _is_number(cell: object) -> bool:
    """Tell whether a cell is stored as a number.

    Whole numbers past float64's precision can only be identifiers, and keep their digits as text.
    """
    return isinstance(cell, float) or (type(cell) is int and abs(cell) <= MAX_EXACT_INTEGER)
