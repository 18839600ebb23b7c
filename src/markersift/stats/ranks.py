"""Ranks among all rows or within folds, for many predictions of the same rows."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.core.arrays import Bools, Floats, Ints


class SortedFolds:
    """Each prediction's rows, sorted by their fold and then by their score.

    ``scores`` is (predictions, rows). So are ``rows``, which holds the row at each place, and the
    methods' arguments and results, which are in that sorted order.
    """

    def __init__(self, scores: Floats, fold: Ints) -> None:
        sizes = np.bincount(fold)
        bounds = np.append(0, sizes.cumsum())
        self.fold: Ints = np.arange(len(sizes)).repeat(sizes)  # (rows,), at each place
        self._offsets = len(fold) * np.arange(len(scores))[:, None]

        by_fold = fold.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
        grouped = scores.take(by_fold, axis=1)
        places = np.empty(scores.shape, np.int64)
        for start, end in pairwise(bounds.tolist()):
            places[:, start:end] = grouped[:, start:end].argsort(axis=1)
        places += bounds[self.fold]
        self._fold_start = bounds[self.fold] + self._offsets
        self.rows: Ints = by_fold.take(places)

        ordered = grouped.take(places + self._offsets)
        starts_run = np.ones(scores.size + 1, bool)
        in_rows = starts_run[:-1].reshape(scores.shape)
        np.not_equal(ordered[:, 1:], ordered[:, :-1], out=in_rows[:, 1:])
        in_rows[:, bounds[:-1][sizes > 0]] = True
        starts = np.flatnonzero(starts_run)
        lengths = starts[1:] - starts[:-1]
        # The ends of each row's run of equal scores, as indices into a flattened array.
        self._first = starts[:-1].repeat(lengths).reshape(scores.shape)
        self._last = (starts[1:] - 1).repeat(lengths).reshape(scores.shape)

    def places(self) -> Ints:
        """Return each row's place from 0. Equal scores of one fold share their first."""
        return self._first - self._offsets

    def outscored(self, weights: Floats | Bools | None = None) -> Floats:
        """Return the number or the weight of the rows of its fold that each row outscores.

        Those with an equal score, itself among them, count half.
        """
        if weights is None:
            return (self._first + self._last + 1) / 2 - self._fold_start
        through = weights.cumsum(axis=1, dtype=np.int32 if weights.dtype == bool else float)
        before = through - weights
        twice = before.take(self._first) + through.take(self._last)
        return twice / 2 - before.take(self._fold_start)

    def unsorted(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return sorted values in the order of the rows."""
        result = np.empty(values.size, values.dtype)
        result[(self.rows + self._offsets).ravel()] = values.ravel()
        return result.reshape(values.shape)
