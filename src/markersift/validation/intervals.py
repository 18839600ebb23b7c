"""95% intervals for figures of held-out predictions: after a search, and for a frozen model."""

from collections.abc import Callable
from typing import Self

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.schema import Record
from markersift.stats.fold_auc import auc_and_influence
from markersift.stats.intervals import auc_score_interval, wilson_interval
from markersift.stats.roc import Z_95, class_auc
from markersift.stats.splits import out_of_bag, patients_per_class
from markersift.validation.nested import HeldOut

DRAWS = 1000
_CELLS = 2_000_000  # draws times rows that are scored at once


class Estimate(Record):
    estimate: float
    low: float
    high: float


class Bootstrap:
    """After a search: the out-of-bag bootstrap of Tsamardinos et al. (2018).

    Each draw uses one repeat. Averaging the repeats first, or DeLong's formula, gives intervals
    that are too narrow. One set of draws is shared by every figure and method of a study.
    """

    frozen = False

    def __init__(
        self, y: Ints, groups: Ints | None, n_repeats: int, rng: np.random.Generator
    ) -> None:
        self.y, self.groups, self._n_repeats, self._rng = y, groups, n_repeats, rng
        self.patients = patients_per_class(y, groups)
        each = -(-DRAWS // n_repeats)
        self._draws = (
            [] if self.frozen else [out_of_bag(y, groups, each, rng) for _ in range(n_repeats)]
        )

    def among(self, rows: Bools) -> Self:
        """For some rows, whose classes are numbered anew."""
        y = np.unique(self.y[rows], return_inverse=True)[1]
        return type(self)(
            y, None if self.groups is None else self.groups[rows], self._n_repeats, self._rng
        )

    def _interval(
        self, estimate: float, score: Callable[[int, Bools], Floats], least: tuple[float, ...] = ()
    ) -> Estimate:
        """Percentiles of ``score(repeat, draws)``, widened to hold the estimate and ``least``."""
        step = max(25, _CELLS // len(self.y))
        scores = np.concatenate(
            [
                score(repeat, draws[first : first + step])
                for repeat, draws in enumerate(self._draws)
                for first in range(0, len(draws), step)
            ]
        )
        limits = [estimate, *np.quantile(scores, [0.025, 0.975]), *least]
        return Estimate(estimate=estimate, low=min(limits), high=max(limits))

    def _by_class_sizes(self, estimate: float) -> tuple[float, float]:
        sizes = self.patients.astype(float)
        if len(sizes) > 2:  # two classes of this size give the variance of the mean over pairs
            sizes = np.full(2, len(sizes) ** 2 / (2 * (1 / sizes).sum()))
        return auc_score_interval(estimate, *sizes)

    def _wilson(self, estimate: float, among: list[Bools]) -> tuple[float, float]:
        return wilson_interval(
            estimate, self.patients[np.unique(self.y[np.any(among, axis=0)])].sum()
        )

    def auc(self, held_out: HeldOut) -> Estimate:
        """Never narrower than the class sizes allow: perfect predictions resample to 1.00-1.00."""
        estimate = held_out.mean_fold_auc(self.y)
        least = self._by_class_sizes(estimate)
        pooled = self._interval(
            estimate, lambda r, draws: class_auc(self.y, held_out.percentiles[r], draws)
        )
        # Pooling uneven folds biases the draws down. That is safe for the lower limit alone.
        bias = estimate - np.mean([class_auc(self.y, risks) for risks in held_out.percentiles])
        high = min(1.0, pooled.high + max(0.0, bias))
        return Estimate(estimate=estimate, low=min(pooled.low, least[0]), high=max(high, least[1]))

    def auc_difference(self, first: HeldOut, second: HeldOut) -> Estimate:
        def score(r: int, draws: Bools) -> Floats:
            one, other = (class_auc(self.y, h.percentiles[r], draws) for h in (first, second))
            return one - other

        return self._interval(first.mean_fold_auc(self.y) - second.mean_fold_auc(self.y), score)

    def mean(self, values: Floats) -> Estimate:
        """Of (repeats, rows)."""
        return self._interval(values.mean(), lambda r, draws: draws @ values[r] / draws.sum(axis=1))

    def rate(self, hits: list[Bools], among: list[Bools]) -> Estimate:
        """The mean of several rates, each of ``hits`` (repeats, rows) among some rows."""
        pairs = list(zip(hits, among, strict=True))

        def score(r: int, draws: Bools) -> Floats:
            return np.mean(
                [(draws & hit[r] & rows).sum(1) / (draws & rows).sum(1) for hit, rows in pairs], 0
            )

        estimate = float(np.mean([hit[:, rows].mean() for hit, rows in pairs]))
        return self._interval(estimate, score, self._wilson(estimate, among))


class Frozen(Bootstrap):
    """For a model that was fixed before it met these rows: DeLong's interval, and Wilson's.

    The rows of one patient are summed before they are squared (Obuchowski 1997).
    """

    frozen = True

    def _error(self, influence: Floats) -> float:
        """From each row's share of the error."""
        scaled = influence * np.sqrt(self.patients / np.maximum(self.patients - 1, 1))[self.y]
        return float(
            np.linalg.norm(scaled if self.groups is None else np.bincount(self.groups, scaled))
        )

    def _aucs(self, *some: HeldOut) -> tuple[Floats, Floats]:
        risks = np.concatenate([one.probabilities for one in some])
        return auc_and_influence(self.y, np.zeros_like(self.y), risks)

    def auc(self, held_out: HeldOut) -> Estimate:
        (estimate,), (influence,) = self._aucs(held_out)
        error = self._error(influence)
        limits = list(np.clip([estimate - Z_95 * error, estimate + Z_95 * error], 0, 1))
        if error < 1e-12 or self.patients.min() < 5:  # where DeLong's variance says too little
            limits += self._by_class_sizes(estimate)
        return Estimate(estimate=estimate, low=min(limits), high=max(limits))

    def auc_difference(self, first: HeldOut, second: HeldOut) -> Estimate:
        aucs, influence = self._aucs(first, second)
        return _around(aucs[0] - aucs[1], self._error(influence[0] - influence[1]))

    def mean(self, values: Floats) -> Estimate:
        (own,) = values
        found = _around(own.mean(), self._error((own - own.mean()) / len(own)))
        return found.model_copy(update={"low": max(found.low, float(min(own.min(), 0)))})

    def rate(self, hits: list[Bools], among: list[Bools]) -> Estimate:
        shares = [hit[0, rows].mean() for hit, rows in zip(hits, among, strict=True)]
        estimate = float(np.mean(shares))
        limits = [estimate, *self._wilson(estimate, among)]
        if len(hits) > 1:  # a mean of rates among classes of unequal size varies more
            parts = zip(hits, among, shares, strict=True)
            influence = np.mean(
                [rows * (hit[0] - share) / rows.sum() for hit, rows, share in parts], 0
            )
            limits += list(
                np.clip(estimate + Z_95 * self._error(influence) * np.array([-1, 1]), 0, 1)
            )
        return Estimate(estimate=estimate, low=min(limits), high=max(limits))


def _around(estimate: float, error: float) -> Estimate:
    return Estimate(estimate=estimate, low=estimate - Z_95 * error, high=estimate + Z_95 * error)
