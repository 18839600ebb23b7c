"""Every subset of the screened markers, for one pair of classes."""

from bisect import bisect_right
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit

from markersift.core.arrays import Ints, NamedArrays
from markersift.execution.threads import SERIAL
from markersift.kernels.subsets import TIE, Leaders, Pair, new_leaders, new_pair, offer, scan
from markersift.methods.base import Training
from markersift.methods.common.pairs import PanelFit
from markersift.stats.columns import mean_and_sd
from markersift.stats.firth import FirthFit
from markersift.stats.roc import best_threshold

if TYPE_CHECKING:
    from markersift.methods.exhaustive.spec import Criterion
_STEP = 10_000_000  # subsets times rows in one call of the kernel, which cannot be interrupted
_MOST_RANGES = 256


class Leader(NamedTuple):
    """A subset that the search kept, with its figures on the rows that chose it."""

    markers: tuple[int, ...]
    auc: float
    q: float
    deviance: float  # ridge-penalised


def count_subsets(n_markers: int, sizes: range) -> int:
    return sum(comb(n_markers, size) for size in sizes)


def markers_within(budget: int, sizes: range) -> int:
    """The most markers whose subsets number no more than the budget."""
    return (
        bisect_right(range(budget + sizes[-1] + 1), budget, key=lambda n: count_subsets(n, sizes))
        - 1
    )


def _nth_subset(rank: int, n_markers: int, size: int) -> Ints:
    """In lexicographic order."""
    subset, marker = [], 0
    for left in reversed(range(size)):
        while rank >= (starting_here := comb(n_markers - marker - 1, left)):
            rank -= starting_here
            marker += 1
        subset.append(marker)
        marker += 1
    return np.array(subset, np.int64)


class Ranking(NamedTuple):
    """Which subsets are tried, and which are kept."""

    sizes: range
    n_best: int
    criterion: "Criterion"
    n_markers: int  # the most that the budget covers


class _Scan(NamedTuple):
    """What all ranges of one subset size share."""

    pair: Pair
    fixed: int  # 1 if the first marker is in every subset
    n_markers: int  # the others
    size: int
    by_q: bool
    bar: Leaders  # of the smaller sizes: it changes the time, and not the result
    n_bins: int


def _scan_range(work: _Scan, ranks: range) -> NamedArrays:
    best, counts = new_leaders(*work.bar.markers.shape), np.zeros(work.n_bins, np.int64)
    best.scores[:] = work.bar.scores
    for rank in ranks:
        others = work.fixed + _nth_subset(rank, work.n_markers, work.size)
        first, count = np.append(np.arange(work.fixed), others), min(ranks.step, ranks.stop - rank)
        scan(work.pair, first, count, work.by_q, best, counts)
    return {"markers": best.markers, "scores": best.scores, "counts": counts}


class PairSearch:
    """The rows of two classes and the markers to search among."""

    def __init__(self, training: Training, y: Ints, pair: tuple[int, int], markers: Ints) -> None:
        design, self.pair, self._executor = training.design, pair, training.executor
        rows = np.append(np.flatnonzero(y == pair[1]), np.flatnonzero(y == pair[0]))
        self._positive = y[rows] == pair[1]
        constraints = training.constraints
        self._kept = tuple(constraints.covariates.tolist())
        columns = np.append(
            *map(
                design.columns_of, (constraints.covariates, constraints.without_covariates(markers))
            )
        )
        x = design.encoding(columns, for_new_patients=False).apply(
            design.markers.values, design.rows[rows]
        )
        varies = np.isfinite(mean_and_sd(x)[1])
        self._columns, self._x = columns[varies], x[:, varies]
        self._marker = design.marker[self._columns]
        # To the kernel the covariates are one marker, the first. Only subsets with it are scanned.
        n_fixed = int(np.isin(self._marker, constraints.covariates).sum())
        self._fixed = min(n_fixed, 1)
        self.markers, firsts = np.unique(self._marker[n_fixed:], return_index=True)
        self._starts = np.array([0] * self._fixed + [*(n_fixed + firsts), len(self._columns)])
        self._fits: dict[tuple[int, ...], PanelFit] = {}

    @cached_property
    def _kernel_input(self) -> Pair:
        mean, sd = mean_and_sd(self._x)
        standard = (self._x - mean) / sd
        return new_pair(np.ascontiguousarray(standard.T), int(self._positive.sum()), self._starts)

    def run(self, ranking: Ranking, histogram: Ints | None = None) -> list[list[Leader]]:
        """For each size, the best subsets up to that size. Counts all AUCs into ``histogram``."""
        if not len(self.markers):
            return [[Leader(self._kept, 0.5, 1.0, np.nan)] for _ in ranking.sizes]
        leaders, found, done = new_leaders(ranking.n_best, ranking.sizes[-1] + self._fixed), [], 0
        for size in (min(size, len(self.markers)) for size in ranking.sizes):
            # A list of perfect panels is final: ties go to the smaller size.
            if size > done and (histogram is not None or leaders.scores[-1, 0] > TIE):
                self._scan(size, ranking.criterion == "q", leaders, histogram)
            done = size
            found.append(
                [
                    Leader(self._markers_of(subset), auc, q, deviance)
                    for subset, (loss, _, deviance, auc, q) in zip(*leaders, strict=True)
                    if loss < np.inf
                ]
            )
        return found

    def _markers_of(self, subset: Ints) -> tuple[int, ...]:
        return self._kept + tuple(
            self.markers[subset[subset >= self._fixed] - self._fixed].tolist()
        )

    def _scan(self, size: int, by_q: bool, leaders: Leaders, histogram: Ints | None) -> None:
        count, step = comb(len(self.markers), size), max(1024, _STEP // len(self._x))
        length = step * -(-count // (step * _MOST_RANGES))
        ranges = [range(k, min(k + length, count), step) for k in range(0, count, length)]
        bar = Leaders(leaders.markers.copy(), leaders.scores.copy())
        n_bins = 0 if histogram is None else len(histogram)
        work = _Scan(self._kernel_input, self._fixed, len(self.markers), size, by_q, bar, n_bins)
        executor = self._executor if len(ranges) > 1 else SERIAL
        for best in executor.map(_scan_range, (work,), ranges, name="subsets", identity=work):
            for subset, (loss, _, deviance, auc, q) in zip(
                best["markers"], best["scores"], strict=True
            ):
                if subset[0] >= 0:
                    offer(leaders, subset[: size + self._fixed], loss, deviance, auc, q)
            if histogram is not None:
                histogram += best["counts"]

    def fit(self, markers: tuple[int, ...]) -> PanelFit:
        if markers not in self._fits:
            own = (self._marker[:, None] == np.array(markers, np.int64)).any(axis=1)
            firth = FirthFit(self._x[:, own], self._positive)
            intercept = firth.predictive_intercept()
            risks = expit(self._x[:, own] @ firth.coef + intercept)
            self._fits[markers] = PanelFit(
                self._columns[own][firth.used],
                firth.coef[firth.used],
                intercept,
                best_threshold(self._positive, risks),
            )
        return self._fits[markers]


class Kept(NamedTuple):
    search: PairSearch
    leaders: list[Leader]
