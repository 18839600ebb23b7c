"""A table's cells. Bare numbers are read in bulk, and text is fetched only when it is asked for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.decimals import bare_number, decimal_mark

LARGEST = 1e100  # of a measurement
_STRING = pa.large_string()
_BLANK = pa.array(["", "NA", "NaN", "nan", "null"], _STRING)
_BATCH = 1 << 18  # cells


def number_text(value: float) -> str:
    """As it would be typed: a whole number without a point, and NaN as empty."""
    return "" if value != value else repr(value).removesuffix(".0")


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return number_text(float(value))
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else str(value).strip()


@dataclass(frozen=True)
class Cells:
    """Each array is (columns, rows). A labelled code has both a number and a text."""

    numbers: Floats  # NaN where a cell holds no bare number
    words: Bools  # the cells that hold something else, and so need a closer look
    index: NDArray[np.int32]  # into texts; -1 where the source itself held a number, or nothing
    texts: pa.Array

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Cells":
        index = np.full(numbers.shape, -1, np.int32)
        return cls(numbers, abs(numbers) > LARGEST, index, pa.array([], _STRING))

    @classmethod
    def of_rows(
        cls, rows: Iterable[list[str]], width: int, decimal: str | None, usual: str | None
    ) -> tuple["Cells", str | None]:
        """From rows of text. Also gives the decimal mark: ``decimal``, or the one they show."""
        batches, batch = [], []
        for row in rows:
            batch += row
            if len(batch) >= _BATCH:
                batches.append(pc.utf8_trim_whitespace(pa.array(batch, _STRING)))
                batch = []
        texts = pa.concat_arrays([*batches, pc.utf8_trim_whitespace(pa.array(batch, _STRING))])
        del batches
        decimal = decimal or decimal_mark(texts, usual)
        numbers, words = _bare_numbers(texts, decimal)
        index, shape = np.arange(len(texts), dtype=np.int32), (-1, width)
        by_row = cls(numbers.reshape(shape), words.reshape(shape), index.reshape(shape), texts)
        return by_row.transposed(), decimal

    @classmethod
    def of_objects(cls, columns: NDArray[Any], decimal: str | None) -> tuple["Cells", str | None]:
        """From the cells of a source that tells numbers from text."""
        every = columns.ravel().tolist()
        typed = np.array([_is_number(cell) for cell in every], bool).reshape(columns.shape)
        texts = pa.array([cell_text(cell) for cell in columns[~typed]], _STRING)
        decimal = decimal or decimal_mark(texts, ".")
        plain = cls.of_numbers(np.where(typed, columns, np.array(np.nan)).astype(np.float64))
        plain.numbers[~typed], plain.words[~typed] = _bare_numbers(texts, decimal)
        plain.index[~typed] = np.arange(len(texts))
        return cls(plain.numbers, plain.words, plain.index, texts), decimal

    @classmethod
    def beside(cls, parts: Sequence["Cells"]) -> "Cells":
        """The columns of several tables of the same rows."""
        offsets = np.cumsum([0, *(len(part.texts) for part in parts)]).tolist()
        return cls(
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.words for part in parts]),
            np.concatenate(
                [np.where(p.index < 0, -1, p.index + offsets[k]) for k, p in enumerate(parts)]
            ),
            pa.concat_arrays([part.texts for part in parts]),
        )

    def text(self, place: int) -> list[str]:
        index = self.index[place]
        written = self.texts.take(pa.array(index, mask=index < 0)).to_pylist()
        return [
            number_text(number) if cell is None else cell
            for cell, number in zip(written, self.numbers[place].tolist(), strict=True)
        ]

    def _each(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Cells":
        return Cells(change(self.numbers), change(self.words), change(self.index), self.texts)

    def columns(self, places: Ints | slice) -> "Cells":
        return self._each(lambda grid: grid[places])

    def rows(self, rows: Ints) -> "Cells":
        return self._each(lambda grid: grid.take(rows, axis=1))

    def transposed(self) -> "Cells":
        return self._each(lambda grid: grid.T.copy())

    def labelled(self, labels: dict[int, dict[float, str]]) -> "Cells":
        """With a text for some codes of some columns."""
        index, texts = self.index.copy(), list[str]()
        for place, by_code in labels.items():
            for code, label in by_code.items():
                index[place, self.numbers[place] == code] = len(self.texts) + len(texts)
                texts.append(label)
        every = pa.concat_arrays([self.texts, pa.array(texts, _STRING)])
        return Cells(self.numbers, self.words, index, every)


def _is_number(cell: object) -> bool:
    """Whole numbers past float64's precision can only be identifiers, and keep their digits."""
    return isinstance(cell, float) or (type(cell) is int and abs(cell) <= 2**53)


def _bare_numbers(texts: pa.Array, decimal: str | None) -> tuple[Floats, Bools]:
    numbers, words = np.empty(len(texts)), np.empty(len(texts), bool)
    for first in range(0, len(texts), _BATCH):
        some, span = texts[first : first + _BATCH], slice(first, first + _BATCH)
        bare = pc.match_substring_regex(some, bare_number(decimal))
        written = some if bare.false_count == 0 else pc.if_else(bare, some, None)
        if decimal == ",":
            written = pc.replace_substring(written, ",", ".")
        numbers[span] = written.cast(pa.float64()).to_numpy(zero_copy_only=False)
        known = bare if bare.false_count == 0 else pc.or_(bare, pc.is_in(some, _BLANK))
        words[span] = ~known.to_numpy(zero_copy_only=False) | (abs(numbers[span]) > LARGEST)
    return numbers, words
