"""Held-out predictions to the figures and curves that describe them."""

from itertools import combinations

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.schema import Record, Vector
from markersift.stats.calibration import calibration_curve, squared_errors
from markersift.stats.calibration_line import calibration_line
from markersift.stats.roc import Z_95, precision_at, sensitivity_at
from markersift.validation.intervals import Bootstrap, Estimate
from markersift.validation.nested import HeldOut

GRID = np.linspace(0, 1, 101)
THRESHOLDS = np.arange(201) / 200


class AucEstimate(Estimate):
    apparent: float  # on the rows that the final model was fitted to


class Calibration(Record):
    """With z the logit of the risk: y ~ joint_intercept + slope z, and y ~ intercept + z."""

    slope: float | None
    intercept: float
    joint_intercept: float | None
    slope_limits: tuple[float, float] | None  # for a frozen model
    intercept_limits: tuple[float, float] | None
    predicted: Vector
    observed: Vector


class Roc(Record):
    false_positive_rate: Vector
    sensitivity: Vector


class ByThreshold(Record):
    """Where a risk of at least the threshold is called positive."""

    threshold: Vector
    sensitivity: Vector
    specificity: Vector
    net_benefit: Vector  # at the cohort's prevalence; 0 at a threshold of 1


class ClassPerformance(Record):
    """One class against all others."""

    sensitivity: Estimate
    specificity: Estimate
    calibration: Calibration
    roc: Roc
    precision: Vector  # at a sensitivity of 0, 0.01, ... 1
    by_threshold: ByThreshold


class PairPerformance(Record):
    classes: tuple[str, str]
    auc: Estimate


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
    pairs: list[PairPerformance]  # past two classes
    permutation: PermutationTest | None


def shown_classes(y: Ints) -> list[int]:
    return [1] if y.max() == 1 else list(range(y.max() + 1))


def rates(bootstrap: Bootstrap, labels: Ints, classes: list[int]) -> dict[str, Estimate]:
    y = bootstrap.y
    return {
        "sensitivity": bootstrap.rate([labels == k for k in classes], [y == k for k in classes]),
        "specificity": bootstrap.rate([labels != k for k in classes], [y != k for k in classes]),
    }


def _calibration(positive: Bools, risks: Floats, bootstrap: Bootstrap) -> Calibration:
    every_label = np.tile(positive, len(risks))
    line = calibration_line(every_label, risks.ravel())
    n_bins = min(10, max(3, len(positive) // 20))
    predicted, observed = calibration_curve(every_label, risks.ravel(), n_bins)
    # A patient's rows count as one, which errs on the safe side.
    reach = Z_95 * np.sqrt(
        len(positive) / len(positive if bootstrap.groups is None else np.unique(bootstrap.groups))
    )

    def limits(value: float | None, error: float) -> tuple[float, float] | None:
        known = bootstrap.frozen and value is not None and np.isfinite(error)
        return (
            (value - reach * error, value + reach * error) if known and value is not None else None
        )

    return Calibration(
        slope=line.slope,
        intercept=line.intercept,
        joint_intercept=line.joint_intercept,
        slope_limits=limits(line.slope, line.slope_error),
        intercept_limits=limits(line.intercept, line.intercept_error),
        predicted=predicted,
        observed=observed,
    )


def _by_threshold(positive: Bools, risks: Floats) -> ByThreshold:
    found, false = (
        1 - np.searchsorted(np.sort(own, axis=None), THRESHOLDS) / own.size
        for own in (risks[:, positive], risks[:, ~positive])
    )
    share, odds = positive.mean(), THRESHOLDS[:-1] / (1 - THRESHOLDS[:-1])
    benefit = np.append(share * found[:-1] - (1 - share) * false[:-1] * odds, 0.0)
    return ByThreshold(
        threshold=THRESHOLDS, sensitivity=found, specificity=1 - false, net_benefit=benefit
    )


def mean_roc(y: Ints, held_out: HeldOut, classes: list[int]) -> Roc:
    """Over the folds, and over these classes, each against all others."""
    heights = [
        sensitivity_at(y[fold == k] == own, risks[fold == k, own], GRID)
        for fold, risks in zip(held_out.folds, held_out.probabilities, strict=True)
        for k in range(fold.max() + 1)
        for own in classes
    ]
    return Roc(false_positive_rate=GRID, sensitivity=np.mean(heights, axis=0))


def _pair(
    names: tuple[str, ...], pair: tuple[int, int], held_out: HeldOut, bootstrap: Bootstrap
) -> PairPerformance:
    """The mean of the two AUCs that the two classes' risks give, as in the headline."""
    rows = np.isin(bootstrap.y, pair)
    own, risks = bootstrap.among(rows), held_out.probabilities[:, rows]
    each = [
        own.auc(HeldOut.of_scores(held_out.folds[:, rows], scores))
        for scores in (-risks[..., pair[0]], risks[..., pair[1]])
    ]
    estimate, low, high = np.mean([[one.estimate, one.low, one.high] for one in each], axis=0)
    auc = Estimate(estimate=estimate, low=low, high=high)
    return PairPerformance(classes=(names[pair[0]], names[pair[1]]), auc=auc)


def measure(
    names: tuple[str, ...],
    held_out: HeldOut,
    bootstrap: Bootstrap,
    auc: AucEstimate,
    shuffled: list[float],
) -> Performance:
    y, classes = bootstrap.y, {}
    for k in shown_classes(y):
        risks = held_out.probabilities[..., k]
        classes[names[k]] = ClassPerformance(
            **rates(bootstrap, held_out.labels, [k]),
            calibration=_calibration(y == k, risks, bootstrap),
            roc=mean_roc(y, held_out, [k]),
            precision=np.mean([precision_at(y == k, one, GRID) for one in risks], axis=0),
            by_threshold=_by_threshold(y == k, risks),
        )
    confusion = np.zeros((len(names), len(names)))
    np.add.at(confusion, (y, held_out.labels), 1)
    permutation = None
    if shuffled:
        as_good = sum(value >= auc.estimate - 1e-12 for value in shuffled)
        p = (1 + as_good) / (1 + len(shuffled))
        permutation = PermutationTest(p=p, shuffled_aucs=np.array(shuffled))
    pairs = combinations(range(len(names)), 2) if len(names) > 2 else ()
    return Performance(
        auc=auc,
        **rates(bootstrap, held_out.labels, shown_classes(y)),
        brier=bootstrap.mean(squared_errors(y, held_out.probabilities)),
        brier_without_markers=squared_errors(y, np.bincount(y) / len(y)).mean(),
        confusion=(confusion / len(held_out.labels)).tolist(),
        not_likeliest=np.mean(held_out.labels != held_out.probabilities.argmax(axis=2)),
        classes=classes,
        pairs=[_pair(names, pair, held_out, bootstrap) for pair in pairs],
        permutation=permutation,
    )
