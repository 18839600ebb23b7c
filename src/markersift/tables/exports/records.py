"""The rows of a long table, held by column so that millions of them fit in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markersift.core.arrays import Bools, Ints
from markersift.tables.cells import Cells
from markersift.tables.table import Table


@dataclass(frozen=True)
class Coded:
    """A column as its distinct texts, in the order in which they first appear."""

    codes: Ints  # (rows,)
    distinct: pa.Array

    @classmethod
    def of(cls, texts: pa.Array) -> "Coded":
        """Return the codes of texts that have no gaps."""
        encoded = texts.dictionary_encode()
        return cls(encoded.indices.to_numpy(), encoded.dictionary)

    @cached_property
    def levels(self) -> list[str]:
        """The distinct texts."""
        return self.distinct.to_pylist()

    @property
    def is_blank(self) -> Bools:
        """Which rows are empty."""
        return pc.equal(self.distinct, "").to_numpy(zero_copy_only=False)[self.codes]

    def where(self, test: Callable[[str], object]) -> Bools:
        """Return which rows have a text that passes a test."""
        return np.array([bool(test(level)) for level in self.levels], bool)[self.codes]

    def at(self, rows: Ints) -> list[str]:
        """Return the texts of some rows."""
        return self.distinct.take(self.codes[rows]).to_pylist()

    def merged(self, key: Callable[[str], str]) -> "Coded":
        """Return the column with all texts that have one key spelled as the first of them."""
        first: dict[str, str] = {}
        spellings = [first.setdefault(key(level), level) for level in self.levels]
        again = Coded.of(pa.array(spellings, pa.large_string()))
        return Coded(again.codes[self.codes], again.distinct)


class Records:
    """The columns of a long table that was read like any other."""

    def __init__(self, table: Table, positions: Ints | None = None) -> None:
        self.table = table  # for its names and its source; it may have only the first rows
        self.positions = table.positions if positions is None else positions
        self._coded: dict[int, Coded] = {}

    def coded(self, column: int) -> Coded:
        """Return a column's texts as codes."""
        if column not in self._coded:
            self._coded[column] = Coded.of(self._texts(column))
        return self._coded[column]

    def cells(self, column: int, rows: Ints | None = None) -> Cells:
        """Return a column's cells, in all rows or in those given."""
        cells = self.table.cells.columns(slice(column, column + 1))
        return cells if rows is None else cells.rows(rows)

    def location(self, row: int) -> str:
        """Return where the user finds a row, such as ``line 7``."""
        return f"{self.table.unit} {self.positions[row]}"

    def _texts(self, column: int) -> pa.Array:
        return self.table.cells.text_array(column)


class ArrowRecords(Records):
    """The columns of a large table, which become cells only when they are asked for."""

    def __init__(self, start: Table, positions: Ints, columns: dict[int, pa.ChunkedArray]) -> None:
        super().__init__(start, positions)
        self._columns = columns

    def cells(self, column: int, rows: Ints | None = None) -> Cells:
        """Return a column's cells, in all rows or in those given."""
        values = self._columns[column]
        if rows is not None:
            values = values.take(rows)
        if pa.types.is_float64(values.type):
            return Cells.of_numbers(values.to_numpy()[None].copy())
        # Numbers of other types are written out, with a point whatever the text has.
        is_text = pa.types.is_string(values.type) or pa.types.is_large_string(values.type)
        return Cells.of_texts(_as_texts(values), self.table.decimal if is_text else ".")

    def _texts(self, column: int) -> pa.Array:
        return _as_texts(self._columns[column])


def _as_texts(values: pa.ChunkedArray) -> pa.Array:
    texts = values.cast(pa.large_string()).fill_null("").combine_chunks()
    return pc.utf8_trim_whitespace(texts)


def first_rows(codes: Ints, n_codes: int) -> Ints:
    """Return the first row that has each code, or -1. A code of -1 is none."""
    first = np.full(n_codes + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return np.where(first < len(codes), first, -1)[:-1]
