"""Held-out predictions to estimates with 95% intervals.

The intervals are the out-of-bag bootstrap of Tsamardinos et al. (2018), each draw using one
repeat. Averaging the repeats first, or DeLong's formula, gives intervals that are too narrow.
"""

from collections.abc import Callable

import numpy as np

from markersift.arrays import Bools, Floats, Ints
from markersift.cohort.types import Cohort
from markersift.schema import Record, Vector
from markersift.stats.calibration import calibration_curve, slope_and_intercept, squared_errors
from markersift.stats.roc import auc_score_interval, class_auc, sensitivity_at, wilson_interval
from markersift.stats.splits import out_of_bag, patients_per_class
from markersift.validation.nested import HeldOut

DRAWS = 1000
_ROC_GRID = np.linspace(0, 1, 101)


class Estimate(Record):
    estimate: float
    low: float
    high: float


class AucEstimate(Estimate):
    apparent: float  # on the rows that the final model was fitted to


class Calibration(Record):
    slope: float | None
    intercept: float
    predicted: Vector
    observed: Vector


class Roc(Record):
    false_positive_rate: Vector
    sensitivity: Vector


class ClassPerformance(Record):
    """One class against all others."""

    sensitivity: Estimate
    specificity: Estimate
    calibration: Calibration
    roc: Roc


class PermutationTest(Record):
    p: float
    shuffled_aucs: Vector


class Performance(Record):
    auc: AucEstimate
    sensitivity: Estimate  # of the positive class or, with more than two, the mean over classes
    specificity: Estimate
    brier: Estimate
    brier_without_markers: float
    confusion: list[list[float]]  # true class by predicted class, the mean over repeats
    not_likeliest: float  # the share of labels that are not the likeliest class
    classes: dict[str, ClassPerformance]  # the positive class alone if there are two
    permutation: PermutationTest | None


class Bootstrap:
    """One set of draws, shared by every figure and method of a study."""

    def __init__(self, cohort: Cohort, n_repeats: int, rng: np.random.Generator) -> None:
        self._y = cohort.outcome.codes
        self._patients = patients_per_class(self._y, cohort.groups)
        each = -(-DRAWS // n_repeats)
        self._draws = [out_of_bag(self._y, cohort.groups, each, rng) for _ in range(n_repeats)]

    def _interval(
        self, estimate: float, score: Callable[[int, Bools], Floats], least: tuple[float, ...] = ()
    ) -> Estimate:
        """Percentiles of ``score(repeat, draws)``, widened to hold the estimate and ``least``."""
        scores = np.concatenate([score(repeat, draws) for repeat, draws in enumerate(self._draws)])
        limits = [estimate, *np.quantile(scores, [0.025, 0.975]), *least]
        return Estimate(estimate=estimate, low=min(limits), high=max(limits))

    def auc(self, held_out: HeldOut) -> Estimate:
        """Never narrower than the class sizes allow: perfect predictions resample to 1.00-1.00."""
        estimate, sizes = held_out.mean_fold_auc(self._y), self._patients.astype(float)
        if len(sizes) > 2:  # two classes of this size give the variance of the mean over pairs
            sizes = np.full(2, len(sizes) ** 2 / (2 * (1 / sizes).sum()))
        least = auc_score_interval(estimate, *sizes)
        pooled = self._interval(
            estimate, lambda r, draws: class_auc(self._y, held_out.percentiles[r], draws)
        )
        # Pooling uneven folds biases the draws down. That is safe for the lower limit alone.
        bias = estimate - np.mean([class_auc(self._y, risks) for risks in held_out.percentiles])
        high = min(1.0, pooled.high + max(0.0, bias))
        return Estimate(estimate=estimate, low=min(pooled.low, least[0]), high=max(high, least[1]))

    def auc_difference(self, first: HeldOut, second: HeldOut) -> Estimate:
        def score(r: int, draws: Bools) -> Floats:
            one, other = (class_auc(self._y, h.percentiles[r], draws) for h in (first, second))
            return one - other

        return self._interval(first.mean_fold_auc(self._y) - second.mean_fold_auc(self._y), score)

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
        n_patients = self._patients[np.unique(self._y[np.any(among, axis=0)])].sum()
        return self._interval(estimate, score, wilson_interval(estimate, n_patients))


def _rates(bootstrap: Bootstrap, y: Ints, labels: Ints, classes: list[int]) -> dict[str, Estimate]:
    return {
        "sensitivity": bootstrap.rate([labels == k for k in classes], [y == k for k in classes]),
        "specificity": bootstrap.rate([labels != k for k in classes], [y != k for k in classes]),
    }


def _calibration(positive: Bools, risks: Floats) -> Calibration:
    every_label = np.tile(positive, len(risks))
    slope, intercept = slope_and_intercept(every_label, risks.ravel())
    n_bins = min(10, max(3, len(positive) // 20))
    predicted, observed = calibration_curve(every_label, risks.ravel(), n_bins)
    return Calibration(slope=slope, intercept=intercept, predicted=predicted, observed=observed)


def mean_roc(y: Ints, held_out: HeldOut, classes: list[int]) -> Roc:
    """Over the folds, and over these classes, each against all others."""
    heights = [
        sensitivity_at(y[fold == k] == own, risks[fold == k, own], _ROC_GRID)
        for fold, risks in zip(held_out.folds, held_out.probabilities, strict=True)
        for k in range(fold.max() + 1)
        for own in classes
    ]
    return Roc(false_positive_rate=_ROC_GRID, sensitivity=np.mean(heights, axis=0))


def measure(
    cohort: Cohort, held_out: HeldOut, bootstrap: Bootstrap, auc: AucEstimate, shuffled: list[float]
) -> Performance:
    y, names = cohort.outcome.codes, cohort.outcome.classes
    shown = [1] if len(names) == 2 else list(range(len(names)))
    classes = {}
    for k in shown:
        calibration, roc = (
            _calibration(y == k, held_out.probabilities[..., k]),
            mean_roc(y, held_out, [k]),
        )
        rates = _rates(bootstrap, y, held_out.labels, [k])
        classes[names[k]] = ClassPerformance(calibration=calibration, roc=roc, **rates)
    confusion = np.zeros((len(names), len(names)))
    np.add.at(confusion, (y, held_out.labels), 1)
    permutation = None
    if shuffled:
        as_good = sum(value >= auc.estimate - 1e-12 for value in shuffled)
        p = (1 + as_good) / (1 + len(shuffled))
        permutation = PermutationTest(p=p, shuffled_aucs=np.array(shuffled))
    return Performance(
        auc=auc,
        **_rates(bootstrap, y, held_out.labels, shown),
        brier=bootstrap.mean(squared_errors(y, held_out.probabilities)),
        brier_without_markers=squared_errors(y, np.bincount(y) / len(y)).mean(),
        confusion=(confusion / len(held_out.labels)).tolist(),
        not_likeliest=np.mean(held_out.labels != held_out.probabilities.argmax(axis=2)),
        classes=classes,
        permutation=permutation,
    )
