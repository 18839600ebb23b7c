"""Splitting rows into cells and parsing plain numbers, without a Python object for each cell.

The work is done in batches that fit the processor's cache.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.decimals import plain_number_pattern

MAX_MAGNITUDE = 1e100  # a larger number is not a measurement
STRING = pa.large_string()
_BLANK = ["", "NA", "NaN", "nan", "null"]  # as an Arrow array, it would import pandas
_BATCH_CELLS = 1 << 16
_FEWEST_ROWS_TRANSPOSED = 16  # at once, so that each column gets whole cache lines


class Unsplit(NamedTuple):
    """A row in which every ``separator``, an ASCII character, divides two cells."""

    text: str
    separator: str


Row = list[str] | Unsplit


def trimmed_texts(rows: Iterable[Row], width: int) -> pa.Array:
    """Return all cells in one array, row by row, without the white space around them."""
    characters = bytearray()
    offsets = bytearray(8)
    n_cells = 0
    for batch in _batches(rows, width):
        own_characters, own_offsets = _buffers(_trimmed(batch))
        offsets += (own_offsets[1:] + len(characters)).data
        characters += own_characters.data
        n_cells += len(own_offsets) - 1
    return pa.LargeStringArray.from_buffers(
        n_cells, pa.py_buffer(offsets), pa.py_buffer(characters)
    )


def _batches(rows: Iterable[Row], width: int) -> Iterator[list[Row]]:
    batch = []
    for row in rows:
        batch.append(row)
        if len(batch) * width >= _BATCH_CELLS:
            yield batch
            batch = []
    if batch:
        yield batch


def _trimmed(rows: list[Row]) -> pa.Array:
    """Return the trimmed cells of some rows, which have one separator."""
    unsplit = [row for row in rows if isinstance(row, Unsplit)]
    if len(unsplit) < len(rows):
        cells: list[str] = []
        for row in rows:
            cells += row.text.split(row.separator) if isinstance(row, Unsplit) else row
        return pc.utf8_trim_whitespace(pa.array(cells, STRING))
    separator = unsplit[0].separator
    joined = separator.join([*(row.text for row in unsplit), ""]).encode()
    ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == ord(separator))
    offsets = np.zeros(len(ends) + 1, np.int64)
    np.subtract(ends, np.arange(len(ends)), out=offsets[1:])
    characters = joined.translate(None, separator.encode())
    texts = pa.LargeStringArray.from_buffers(
        len(ends), pa.py_buffer(offsets), pa.py_buffer(characters)
    )
    # As signed bytes, those beyond ASCII are negative.
    may_have_space = (np.frombuffer(characters, np.int8) <= ord(" ")).any()
    return pc.utf8_trim_whitespace(texts) if may_have_space else texts


def _buffers(texts: pa.Array) -> tuple[NDArray[np.uint8], Ints]:
    """Return the bytes of all texts, and where each starts in them and the last one ends."""
    _, offset_buffer, character_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(texts) + 1, 8 * texts.offset)
    characters = np.frombuffer(character_buffer, np.uint8)[offsets[0] : offsets[-1]]
    return characters, offsets - offsets[0]


def parse_by_column(texts: pa.Array, width: int, decimal: str | None) -> tuple[Floats, Bools]:
    """Return ``Cells.numbers`` and ``Cells.words`` for texts that are given row by row."""
    n_rows = len(texts) // width
    numbers = np.empty((width, n_rows))
    words = np.zeros((width, n_rows), bool)
    step = max(_FEWEST_ROWS_TRANSPOSED, _BATCH_CELLS // width)
    for first in range(0, n_rows, step):
        block = texts[first * width : (first + step) * width]
        own_numbers, own_words = parse_plain_numbers(block, decimal)
        numbers[:, first : first + step] = own_numbers.reshape(-1, width).T
        rows, columns = np.divmod(np.flatnonzero(own_words), width)
        words[columns, first + rows] = True
    return numbers, words


def parse_plain_numbers(texts: pa.Array, decimal: str | None) -> tuple[Floats, Bools]:
    """Return flat arrays for ``Cells.numbers`` and ``Cells.words``."""
    numbers = np.empty(len(texts))
    words = np.empty(len(texts), bool)
    blanks = pa.array(_BLANK, STRING)
    for start in range(0, len(texts), _BATCH_CELLS):
        span = slice(start, start + _BATCH_CELLS)
        batch = texts[span]
        numbers[span] = _plain_numbers(batch, decimal)
        words[span] = abs(numbers[span]) > MAX_MAGNITUDE
        others = np.flatnonzero(np.isnan(numbers[span]))
        is_blank = pc.is_in(batch.take(others), blanks).to_numpy(zero_copy_only=False)
        words[start + others] = ~is_blank
    return numbers, words


def _plain_numbers(texts: pa.Array, decimal: str | None) -> Floats:
    """Return the value of each text that matches ``plain_number_pattern``, and NaN for others.

    Matching takes several times as long as converting, so it is kept for the doubtful texts.
    """
    pattern = plain_number_pattern(decimal)
    doubtful = _doubtful(texts, decimal)
    if doubtful is not None:
        is_plain = np.ones(len(texts), bool)
        matches = pc.match_substring_regex(texts.take(doubtful), pattern)
        is_plain[doubtful] = matches.to_numpy(zero_copy_only=False)
        with suppress(pa.ArrowInvalid):  # a text has two decimal marks, as 1.2.2024 does
            return _converted(texts, is_plain, decimal)
    matches = pc.match_substring_regex(texts, pattern)
    return _converted(texts, matches.to_numpy(zero_copy_only=False), decimal)


def _doubtful(texts: pa.Array, decimal: str | None) -> Ints | None:
    """Return the indices of the texts that may be no numbers, or None if there may be many.

    Each of the others ends in a digit, and has only digits and decimal marks after any minus sign.
    """
    characters, offsets = _buffers(texts)
    characters = np.append(characters, np.uint8(ord("0")))  # where an empty last text starts
    starts = offsets[:-1]
    ends = offsets[1:]
    is_other = characters - ord("0") > 9
    is_doubtful = is_other.take(ends - 1) | (starts == ends)
    if decimal is not None:
        is_other &= characters != ord(decimal)
    is_other[starts] &= characters.take(starts) != ord("-")
    others = np.flatnonzero(is_other)
    if 2 * len(others) > len(texts):
        return None
    is_doubtful[np.searchsorted(ends, others, side="right")] = True
    return np.flatnonzero(is_doubtful)


def _converted(texts: pa.Array, is_plain: Bools, decimal: str | None) -> Floats:
    """Return the values of the plain texts, and NaN for the others."""
    characters, offsets = _buffers(texts)
    if decimal == ",":
        characters = characters + (characters == ord(",")) * np.uint8(ord(".") - ord(","))
    buffers = (offsets, characters, np.packbits(is_plain, bitorder="little"))
    plain = pa.LargeStringArray.from_buffers(len(texts), *map(pa.py_buffer, buffers))
    return np.asarray(plain.cast(pa.float64()).to_numpy(zero_copy_only=False))
