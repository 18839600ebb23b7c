"""Comparing and centring rows only within blocks, such as sites or batches.

``blocks`` holds a code from 0 for each row. A *cell* is the part of a block that is in one fold.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.concordance import Pairs
from markersift.stats.splits import shuffled_rows

_CELLS_AT_ONCE = 200_000


def crossed(first: Ints, second: Ints | None) -> Ints:
    """Return a code from 0 for each combination of two codes that occurs, in the first's shape."""
    codes = first if second is None else first * (second.max() + 1) + second
    return np.unique(codes, return_inverse=True)[1].reshape(first.shape)


def of_rows(blocks: Ints | None, rows: Ints | Bools) -> Ints | None:
    """Return the blocks of some rows, or None if there are no blocks."""
    return None if blocks is None else blocks[rows]


def members(blocks: Ints) -> list[Ints]:
    """Return the rows of each block that has any."""
    order = np.argsort(blocks, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1)


def shuffled_within(blocks: Ints, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """Return a permutation of the rows that leaves each in its block."""
    source = np.arange(len(blocks))
    for rows in members(blocks):
        source[rows] = rows[shuffled_rows(len(rows), of_rows(groups, rows), rng)]
    return source


def centred_within(values: Floats, blocks: Ints) -> Floats:
    """Return ``values`` (variables, rows) with each block's mean moved to the overall mean.

    Gaps stay gaps. A variable that differs only between blocks becomes exactly constant.
    """
    blocks = crossed(blocks, None)
    order = np.argsort(blocks, kind="stable")
    starts = np.flatnonzero(np.diff(blocks[order], prepend=-1))
    centred = np.empty(values.shape)
    step = max(1, _CELLS_AT_ONCE // len(blocks))
    for first in range(0, len(values), step):
        part = values[first : first + step]
        gaps = np.isnan(part)
        sums = np.add.reduceat(np.where(gaps, 0, part)[:, order], starts, axis=1)
        counts = np.add.reduceat(~gaps[:, order], starts, axis=1, dtype=np.int64)
        means = sums / np.maximum(counts, 1)
        overall = sums.sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
        within = part - means[:, blocks]
        is_flat = ~(np.fmax.reduce(abs(within), axis=1) > 1e-12 * abs(means).max(axis=1))
        within[is_flat] *= 0
        centred[first : first + step] = within + overall[:, None]
    return centred


class Within(Protocol):
    """The comparisons of the rows that share a block."""

    def with_influence(self, response: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's concordance, and its influence function (models, rows)."""

    def concordance(self, response: Floats, subsets: Bools | None = None) -> Floats:
        """Return the concordance of a response (rows, columns), or one for each of ``subsets``."""

    def compared_rows(self) -> Bools:
        """Return which rows are in a block that has a pair to compare."""

    def inflation(self, fold: Ints) -> float:
        """Return the factor on the outcome's usual standard error, for the pairs that are lost."""


class Contrast(NamedTuple):
    """The rows that one column of a response is to order, as ``Pairs`` takes them."""

    column: int
    rows: Ints
    stage: Ints
    as_case: Floats


class WithinBlocks:
    """The concordance of the pairs of rows that share a block and a fold.

    Each cell's concordance has the weight of its comparable pairs over its rows, as in van
    Elteren's test, so a cell counts in proportion to its size and one without a pair not at all.
    Several contrasts, such as the ordered pairs of classes, are averaged.
    """

    def __init__(self, contrasts: Sequence[Contrast], blocks: Ints) -> None:
        self._contrasts = [contrast for contrast in contrasts if len(contrast.rows)]
        self._blocks = blocks

    def with_influence(self, response: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's concordance, and its influence function (models, rows)."""
        cells = crossed(fold, self._blocks)
        found = []
        influence = np.zeros(response.shape[:2])
        for column, rows, stage, as_case in self._contrasts:
            own = crossed(cells[rows], None)
            latest = np.zeros(own.max() + 1, np.int64)
            np.maximum.at(latest, own, stage)
            if not as_case[stage < latest[own]].any():
                continue
            pairs = Pairs(stage, as_case / np.bincount(own)[own])
            concordance, part = pairs.with_influence(response[:, rows, column], own)
            found.append(concordance)
            influence[:, rows] += part
        if not found:
            return np.full(len(response), 0.5), influence
        return np.mean(found, axis=0), influence / len(found)

    def concordance(self, response: Floats, subsets: Bools | None = None) -> Floats:
        """Return the concordance of a response (rows, columns), or one for each of ``subsets``.

        A subset may have no pair in a small block, so its figure is from the influence function.
        """
        (whole,), (influence,) = self.with_influence(response[None], np.zeros_like(self._blocks))
        if subsets is None:
            return whole
        return whole + len(influence) * (subsets @ influence) / subsets.sum(axis=-1)

    def _pairs_by_cell(self, contrast: Contrast, cells: Ints) -> Iterator[tuple[Ints, Pairs]]:
        for own in members(cells[contrast.rows]):
            pairs = Pairs(contrast.stage[own], contrast.as_case[own])
            if pairs.n_pairs:
                yield contrast.rows[own], pairs

    def compared_rows(self) -> Bools:
        """Return which rows are in a block that has a pair to compare."""
        compared = np.zeros(len(self._blocks), bool)
        for contrast in self._contrasts:
            for rows, _ in self._pairs_by_cell(contrast, self._blocks):
                compared[rows] = True
        return compared

    def inflation(self, fold: Ints) -> float:
        """Return the standard error at chance within cells, over that among all rows."""
        within = self._error_at_chance(crossed(fold, self._blocks))
        return within / self._error_at_chance(np.zeros_like(fold))

    def _error_at_chance(self, cells: Ints) -> float:
        errors = []
        for contrast in self._contrasts:
            each = [
                (pairs.n_pairs / len(rows), pairs.error_at_chance)
                for rows, pairs in self._pairs_by_cell(contrast, cells)
            ]
            if each:
                weights, own = np.transpose(each)
                errors.append(np.linalg.norm(weights * own) / weights.sum())
        return float(np.mean(errors)) if errors else 0.5
