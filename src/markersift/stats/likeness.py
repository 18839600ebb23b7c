"""How alike rows are in their markers: within given groups, and to their nearest neighbours."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from markersift.core.arrays import Bools, Floats, Ints

_MOST_MARKERS = 256  # more add little, and cost time
_MANY_MARKERS = 30  # among fewer, grades and categories put unrelated rows in tight clusters
_FEWEST_DISTINCT = 10  # values of a continuous marker
_MOST_NEIGHBOURS = 16  # so a patient with more rows is not found by values alone
_MOST_PROBES = 400
_DISTANCES_AT_ONCE = 4_000_000
_PILE = 16


class Profiles(NamedTuple):
    """Rows as centiles, which make units and wild values irrelevant. Arrays are (rows, markers)."""

    centiles: Floats  # less 0.5, so that they have the mean 0; NaN for a gap
    tie_widths: Floats  # the share of the rows that have the same value

    @classmethod
    def of(cls, values: Floats) -> "Profiles":
        """Return the profiles in some of the markers (markers, rows): those with most values."""
        values = values[:: max(1, math.ceil(len(values) / (4 * _MOST_MARKERS)))]
        values = values[np.isnan(values).mean(axis=1) < 0.5]
        n_distinct = _count_distinct(values)
        n_used = min(_MOST_MARKERS, int((n_distinct > 1).sum()))
        values = values[np.argsort(-n_distinct, kind="stable")[:n_used]]
        centiles = np.empty(values.shape)
        tie_widths = np.empty(values.shape)
        for j, marker in enumerate(values):
            levels, codes, counts = np.unique(marker, return_inverse=True, return_counts=True)
            is_known = ~np.isnan(levels)
            n_present = counts[is_known].sum()
            up_to = np.where(is_known, counts.cumsum() / n_present, np.nan)
            below = up_to - counts / n_present
            centiles[j] = ((below + up_to - 1) / 2)[codes]
            tie_widths[j] = (up_to - below)[codes]
        return cls(centiles.T, tie_widths.T)


def _count_distinct(values: Floats) -> Ints:
    ordered = np.sort(values, axis=1)
    return 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)


class Correlation(NamedTuple):
    """An intraclass correlation, and its number of standard errors above 0."""

    estimate: float
    z: float


def intraclass_correlation(centiles: Floats, groups: Ints, strata: Ints) -> Correlation:
    """Return the markers' mean correlation between two rows of one group.

    Each marker is first centred within the ``strata``, so that rows are not alike merely for having
    the same outcome. For independent rows, the product of two profiles has the variance tr(C^2),
    where C is the markers' correlation matrix. Every row has the same weight, so that the many
    pairs of one large group do not decide.
    """
    sizes = np.bincount(groups)
    weights = np.where(sizes > 1, 1 / np.maximum(sizes - 1, 1), 0)
    n_pairs = sizes * (sizes - 1.0) / 2
    x = np.nan_to_num(centiles)
    x -= (_sums_by(strata, x) / np.maximum(np.bincount(strata), 1)[:, None])[strata]
    sd = x.std(axis=0)
    x = x[:, sd > 1e-9] / sd[sd > 1e-9]
    n_rows, n_markers = x.shape
    if not (n_pairs.any() and n_markers):
        return Correlation(0.0, 0.0)
    products = (np.square(_sums_by(groups, x)) - _sums_by(groups, np.square(x))).sum(axis=1) / 2
    total = weights @ products
    variance = np.square(x.T @ x / n_rows).sum() * (weights**2 @ n_pairs)
    return Correlation(total / (weights @ n_pairs) / n_markers, total / np.sqrt(variance))


def _sums_by(groups: Ints, x: Floats) -> Floats:
    return scipy.sparse.coo_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ x


class _Neighbours:
    """The nearest rows to any row, by the root mean square difference in the markers of both.

    A tied value counts as lying anywhere within its tie. So rows are not close merely for sharing
    zeros, detection limits or rounded values.
    """

    def __init__(self, profiles: Profiles, n_neighbours: int) -> None:
        present = ~np.isnan(profiles.centiles)
        self._n_neighbours = n_neighbours
        self._x = np.where(present, profiles.centiles.astype(np.float32), 0)
        self._squares = np.square(self._x)
        self._squares += np.where(present, profiles.tie_widths, 0) ** 2 / 12
        self._norms = self._squares.sum(axis=1)
        self._present = None if present.all() else present.astype(np.float32)

    def of(self, rows: Ints) -> tuple[Ints, Floats]:
        """Return the neighbours (rows, n_neighbours) of some rows and their distances, rising."""
        n_blocks = math.ceil(len(rows) * len(self._x) / _DISTANCES_AT_ONCE)
        found = [self._of_block(block) for block in np.array_split(rows, min(n_blocks, len(rows)))]
        neighbours, squares = map(np.concatenate, zip(*found, strict=True))
        return neighbours, np.sqrt(squares.astype(np.float64).clip(1e-7))

    def _of_block(self, rows: Ints) -> tuple[Ints, Floats]:
        present = self._present
        n_markers = self._x.shape[1]
        squares = (-2 * self._x[rows]) @ self._x.T
        if present is None:
            squares += self._norms
        else:
            squares += self._squares[rows] @ present.T + present[rows] @ self._squares.T
            # Two rows that share few markers are taken to differ in the others as strangers do.
            n_shared = present[rows] @ present.T
            n_lacking = np.maximum(0.7 * n_markers - n_shared, 0)
            squares = (squares + n_lacking / 6) / (n_shared + n_lacking)
        squares[np.arange(len(rows)), rows] = np.inf
        nearest = _least(squares, self._n_neighbours)
        squares = np.take_along_axis(squares, nearest, axis=1)
        if present is None:  # these steps change no order, so only the nearest need them
            squares = (squares + self._norms[rows, None]) / n_markers
        order = squares.argsort(axis=1)
        return np.take_along_axis(nearest, order, axis=1), np.sort(squares, axis=1)


def _least(values: Floats, k: int) -> Ints:
    """Return the indices of the k least values of each row, in any order.

    A long row is dealt into piles. The k least values are in the k piles with the least minima.
    """
    n_rows, length = values.shape
    n_piles = length // _PILE
    if n_piles < 8 * k:
        return np.argpartition(values, k, axis=1)[:, :k]
    n_dealt = n_piles * _PILE
    minima = values[:, :n_dealt].reshape(n_rows, _PILE, n_piles).min(axis=1)
    piles = np.argpartition(minima, k, axis=1)[:, :k]
    in_piles = (piles[:, :, None] + n_piles * np.arange(_PILE)).reshape(n_rows, -1)
    candidates = np.hstack([in_piles, np.tile(np.arange(n_dealt, length), (n_rows, 1))])
    best = np.argpartition(np.take_along_axis(values, candidates, axis=1), k, axis=1)[:, :k]
    return np.take_along_axis(candidates, best, axis=1)


def lookalikes(profiles: Profiles) -> Ints | None:
    """Return a code for each row, which repeated measurements share, or None if there are none.

    Among independent rows, the number within a distance d grows as d^m, where m is the intrinsic
    dimension. So with the k-th neighbour at d_k, k * (d / d_k)^m rows are expected within d. A row
    whose nearest neighbour is far nearer than that has a lookalike. Some hundreds of rows are
    probed, and only if they show repeats are all rows compared with each other.
    """
    n_rows, n_markers = profiles.centiles.shape
    if n_markers < _MANY_MARKERS:
        is_continuous = _count_distinct(profiles.centiles.T) >= min(_FEWEST_DISTINCT, n_rows // 3)
        profiles = Profiles(*(array[:, is_continuous] for array in profiles))
        n_markers = int(is_continuous.sum())
    k = min(_MOST_NEIGHBOURS, n_rows // 4)
    if n_markers < 3 or k < 3:
        return None
    search = _Neighbours(profiles, 2 * k)
    # An order by the values keeps the probes the same however the file is sorted.
    probes = np.nansum(profiles.centiles, axis=1).argsort()[:: math.ceil(n_rows / _MOST_PROBES)]
    _, distances = search.of(probes)
    doubling = np.median(np.log2(distances[:, -1] / distances[:, k - 1]))
    dimension = 1 / max(doubling, 1 / n_markers)
    if _repeats_are_common(distances[:, :k], dimension):
        find_links = _likely_linked
    elif n_markers >= _MANY_MARKERS and _surely_linked(distances[:, :k], dimension).any():
        find_links = _surely_linked
    else:
        return None
    neighbours, distances = search.of(np.arange(n_rows))
    rows, places = np.nonzero(find_links(distances[:, :k], dimension))
    links = scipy.sparse.coo_array(
        (np.ones(len(rows)), (rows, neighbours[rows, places])), (n_rows, n_rows)
    )
    n_groups, codes = scipy.sparse.csgraph.connected_components(
        links.multiply(links.T), directed=False
    )
    return codes.astype(np.int64) if n_groups < n_rows else None


def _expected(distances: Floats, dimension: float) -> Floats:
    """Return how many independent rows are expected as near as each neighbour."""
    return distances.shape[1] * (distances / distances[:, -1:]) ** dimension


def _repeats_are_common(distances: Floats, dimension: float) -> bool:
    """Return whether most rows have an unusually near neighbour, or many have a very near one."""
    expected = _expected(distances, dimension)[:, 0]
    stand_apart = _gap_after(distances).max(axis=1) > 1.5
    margin = 1 / np.sqrt(len(distances))
    return bool(
        np.mean(expected < 0.15) > 0.45 + margin
        or np.mean((expected < 0.01) & stand_apart) > 0.08 + margin / 2
    )


def _gap_after(distances: Floats) -> Floats:
    """Return the ratio of the next neighbour's distance to each neighbour's own."""
    return distances[:, 1:] / distances[:, :-1]


def _likely_linked(distances: Floats, dimension: float) -> Bools:
    """Return which neighbours are nearer than expected, and come before the widest gap."""
    is_near = _expected(distances, dimension)[:, :-1] < 0.3
    gaps = _gap_after(distances) * is_near
    return is_near & (np.arange(gaps.shape[1]) <= gaps.argmax(axis=1)[:, None])


def _surely_linked(distances: Floats, dimension: float) -> Bools:
    """Return which neighbours are so near that they need no other repeats to be believed."""
    is_apart = distances[:, -1:] > 6 * distances
    return is_apart & (_expected(distances, dimension) < 1e-7)
