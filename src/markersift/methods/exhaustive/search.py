"""The search of every subset of the screened markers, for one pair of classes."""

from functools import cached_property
from math import comb
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit

from markersift.core.arrays import Ints, NamedArrays
from markersift.execution.threads import SERIAL
from markersift.kernels.subset_roc import TIE
from markersift.kernels.subsets import Leaders, Pair, new_leaders, new_pair, offer, scan
from markersift.methods.base import Training
from markersift.methods.common.pairs import PanelFit
from markersift.methods.exhaustive.counting import nth_subset
from markersift.stats.columns import mean_and_sd
from markersift.stats.firth import FirthFit
from markersift.stats.roc import best_threshold

if TYPE_CHECKING:
    from markersift.methods.exhaustive.spec import Criterion

_WORK_PER_CALL = 10_000_000  # subsets times rows in a kernel call, which cannot be interrupted
_MIN_SUBSETS_PER_CALL = 1024
_MAX_TASKS = 256


class ScoredSubset(NamedTuple):
    """One of the best subsets, with its apparent performance: that on the rows that chose it."""

    markers: tuple[int, ...]
    auc: float
    q: float  # (1 - TPR)**2 + FPR**2 at its threshold
    deviance: float  # ridge-penalised


class SearchPlan(NamedTuple):
    """Which subsets are tried, how they are ranked, and how many of the best are returned."""

    sizes: range
    n_best: int
    criterion: "Criterion"
    n_screened: int  # the most markers that the budget covers


class _Scan(NamedTuple):
    """What all the tasks of one subset size share."""

    pair: Pair
    n_forced: int  # 1 if the kernel's first marker, the covariates, is in every subset
    n_markers: int  # the others
    size: int
    by_q: bool
    to_beat: Leaders  # the best of the smaller sizes: they change the time, and not the result
    n_bins: int


def _scan_range(work: _Scan, indices: range) -> NamedArrays:
    """Return the best subsets in a range of lexicographic indices, and the histogram of the AUCs.

    The range's step is the number of subsets in one call of the kernel. A subset of
    ``work.to_beat`` that is still among the best has -1 for its markers.
    """
    best = new_leaders(*work.to_beat.markers.shape)
    best.scores[:] = work.to_beat.scores
    histogram = np.zeros(work.n_bins, np.int64)
    for index in indices:
        others = work.n_forced + nth_subset(index, work.n_markers, work.size)
        scan(
            pair=work.pair,
            first=np.append(np.arange(work.n_forced), others),
            count=min(indices.step, indices.stop - index),
            by_q=work.by_q,
            leaders=best,
            histogram=histogram,
        )
    return {"markers": best.markers, "scores": best.scores, "counts": histogram}


def _task_ranges(n_subsets: int, n_rows: int) -> list[range]:
    """Divide the subsets' indices among tasks, each with a whole number of kernel calls."""
    per_call = max(_MIN_SUBSETS_PER_CALL, _WORK_PER_CALL // n_rows)
    calls_per_task = -(-n_subsets // (per_call * _MAX_TASKS))  # rounded up
    per_task = per_call * calls_per_task
    starts = range(0, n_subsets, per_task)
    return [range(start, min(start + per_task, n_subsets), per_call) for start in starts]


class PairSearch:
    """The search among some markers on the rows of two classes. Every subset has the covariates.

    ``y`` has the class codes of the training rows, which may be permuted.

    Attributes
    ----------
    pair : the codes of the negative and the positive class.
    markers : those of the given markers that vary on these rows, without the covariates.
    """

    def __init__(self, training: Training, y: Ints, pair: tuple[int, int], markers: Ints) -> None:
        design = training.design
        covariates = training.constraints.covariates
        self.pair = pair
        self._executor = training.executor
        self._covariates = tuple(covariates.tolist())
        self._fits: dict[tuple[int, ...], PanelFit] = {}

        # The kernel takes the positive rows first, and the covariates' columns first.
        negative, positive = pair
        rows = np.append(np.flatnonzero(y == positive), np.flatnonzero(y == negative))
        self._positive = y[rows] == positive
        candidates = training.constraints.without_covariates(markers)
        columns = np.append(design.columns_of(covariates), design.columns_of(candidates))
        encoding = design.encoding(columns, for_new_patients=False)
        x = encoding.apply(design.markers.values, design.rows[rows])
        varies = np.isfinite(mean_and_sd(x)[1])  # a constant's SD is given as infinite
        self._x = x[:, varies]
        self._columns = columns[varies]
        self._marker = design.marker[self._columns]

        # To the kernel the covariates are one marker, the first. Only subsets with it are scanned.
        n_covariate_columns = int(np.isin(self._marker, covariates).sum())
        self._n_forced = min(n_covariate_columns, 1)
        self.markers, offsets = np.unique(self._marker[n_covariate_columns:], return_index=True)
        starts = [*(n_covariate_columns + offsets), len(self._columns)]
        if self._n_forced:
            starts.insert(0, 0)
        self._starts = np.array(starts)

    @cached_property
    def _kernel_input(self) -> Pair:
        mean, sd = mean_and_sd(self._x)
        z = (self._x - mean) / sd
        return new_pair(np.ascontiguousarray(z.T), int(self._positive.sum()), self._starts)

    def run(self, plan: SearchPlan, histogram: Ints | None = None) -> list[list[ScoredSubset]]:
        """Return, for each of the plan's sizes, the best subsets up to that size, best first.

        If a ``histogram`` is given, every subset's AUC is counted into it.
        """
        if not len(self.markers):
            no_markers = ScoredSubset(self._covariates, auc=0.5, q=1.0, deviance=np.nan)
            return [[no_markers] for _ in plan.sizes]
        best = new_leaders(plan.n_best, plan.sizes[-1] + self._n_forced)
        best_by_size = []
        largest_scanned = 0
        for planned_size in plan.sizes:
            size = min(planned_size, len(self.markers))
            # A list of perfect panels is final, since ties go to the smaller size.
            can_improve = best.scores[-1, 0] > TIE
            if size > largest_scanned and (can_improve or histogram is not None):
                self._scan(size, plan.criterion == "q", best, histogram)
            largest_scanned = size
            best_by_size.append(self._scored_subsets(best))
        return best_by_size

    def _scored_subsets(self, best: Leaders) -> list[ScoredSubset]:
        """Return the kernel's list of subsets, with its indices turned into the cohort's."""
        subsets = []
        for indices, (loss, _, deviance, auc, q) in zip(best.markers, best.scores, strict=True):
            if loss < np.inf:
                chosen = indices[indices >= self._n_forced] - self._n_forced
                markers = self._covariates + tuple(self.markers[chosen].tolist())
                subsets.append(ScoredSubset(markers, auc=auc, q=q, deviance=deviance))
        return subsets

    def _scan(self, size: int, by_q: bool, best: Leaders, histogram: Ints | None) -> None:
        """Update ``best`` and ``histogram`` with all the subsets of one size."""
        work = _Scan(
            pair=self._kernel_input,
            n_forced=self._n_forced,
            n_markers=len(self.markers),
            size=size,
            by_q=by_q,
            to_beat=Leaders(best.markers.copy(), best.scores.copy()),
            n_bins=0 if histogram is None else len(histogram),
        )
        ranges = _task_ranges(comb(len(self.markers), size), len(self._x))
        executor = self._executor if len(ranges) > 1 else SERIAL
        for result in executor.map(_scan_range, (work,), ranges, name="subsets", identity=work):
            for subset, scores in zip(result["markers"], result["scores"], strict=True):
                if subset[0] >= 0:
                    loss, _, deviance, auc, q = scores
                    indices = subset[: size + self._n_forced]
                    offer(best, indices, loss=loss, deviance=deviance, auc=auc, q=q)
            if histogram is not None:
                histogram += result["counts"]

    def fit(self, markers: tuple[int, ...]) -> PanelFit:
        """Return Firth's logistic fit of a subset, with its best threshold on the pair's rows."""
        if markers not in self._fits:
            in_subset = (self._marker[:, None] == np.array(markers, np.int64)).any(axis=1)
            x = self._x[:, in_subset]
            firth = FirthFit(x, self._positive)
            intercept = firth.predictive_intercept()
            risks = expit(x @ firth.coef + intercept)
            self._fits[markers] = PanelFit(
                columns=self._columns[in_subset][firth.used],
                coef=firth.coef[firth.used],
                intercept=intercept,
                threshold=best_threshold(self._positive, risks),
            )
        return self._fits[markers]


class PairResult(NamedTuple):
    """The search of one pair of classes, and the best subsets that it found."""

    search: PairSearch
    subsets: list[ScoredSubset]  # best first
