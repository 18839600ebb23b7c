"""The discrimination, accuracy and calibration of held-out class probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit, logit

from markersift.core.arrays import Bools, Floats, Ints
from markersift.evaluation.classes.thresholds import by_threshold
from markersift.evaluation.curves import first_repeats, risk_points
from markersift.evaluation.held_out import HeldOut, Ranking
from markersift.evaluation.intervals import Intervals
from markersift.outcomes.classes import Classes, as_classes
from markersift.results.classes import (
    GRID,
    Calibration,
    ClassPerformance,
    PairPerformance,
    Performance,
    Roc,
)
from markersift.results.estimates import (
    Band,
    ConcordanceEstimate,
    Estimate,
    PermutationTest,
)
from markersift.stats.bands import logistic_spline
from markersift.stats.calibration import calibration_curve, squared_errors
from markersift.stats.calibration_line import calibration_line
from markersift.stats.roc import precision_at, sensitivity_at
from markersift.stats.within_blocks import members, of_rows

_LEAST_RANGE = 1e-6
_LEAST_RISK = 1e-7


def measure(
    held_out: HeldOut, intervals: Intervals, auc: ConcordanceEstimate, permuted: Sequence[float]
) -> Performance:
    """Return every figure of the predictions. ``permuted`` are the AUCs of shuffled studies."""
    outcome = as_classes(intervals.outcome)
    n_classes = len(outcome.classes)
    shown = shown_classes(outcome)
    sensitivity, specificity = rates(intervals, held_out.labels, shown)
    confusion = np.zeros((n_classes, n_classes))
    np.add.at(confusion, (outcome.codes, held_out.labels), 1)
    pairs = combinations(range(n_classes), 2) if n_classes > 2 else ()
    return Performance(
        concordance=auc,
        sensitivity=sensitivity,
        specificity=specificity,
        brier=intervals.mean(squared_errors(outcome.codes, held_out.response)),
        brier_without_markers=squared_errors(outcome.codes, outcome.shares).mean(),
        confusion=(confusion / len(held_out.labels)).tolist(),
        not_likeliest=np.mean(held_out.labels != held_out.response.argmax(axis=2)),
        classes={outcome.classes[k]: _one_class(k, held_out, intervals) for k in shown},
        pairs=[_pair(pair, held_out, intervals) for pair in pairs],
        permutation=PermutationTest.of(auc.estimate, permuted),
    )


def shown_classes(outcome: Classes) -> list[int]:
    """Return the classes that get figures of their own: of two, only the positive one."""
    return [1] if outcome.positive is not None else list(range(len(outcome.classes)))


def rates(intervals: Intervals, labels: Ints, classes: list[int]) -> tuple[Estimate, Estimate]:
    """Return the sensitivity and the specificity, each as the mean over these classes."""
    y = intervals.outcome.strata
    sensitivity = intervals.proportion([labels == k for k in classes], [y == k for k in classes])
    specificity = intervals.proportion([labels != k for k in classes], [y != k for k in classes])
    return sensitivity, specificity


def mean_roc(outcome: Classes, held_out: HeldOut, classes: list[int]) -> Roc:
    """Return the mean ROC curve over the folds and these classes, each against all others."""
    curves = [
        (outcome.codes[rows] == own, risks[rows, own])
        for cell, risks in zip(held_out.cells(outcome), held_out.response, strict=True)
        for rows in members(cell)
        for own in classes
    ]
    curves = [
        (positive, risks)
        for positive, risks in curves
        if 0 < np.count_nonzero(positive) < len(positive)
    ]
    if not curves:
        return Roc(false_positive_rate=GRID, sensitivity=GRID)
    heights = [sensitivity_at(positive, risks, GRID) for positive, risks in curves]
    weights = None
    if outcome.blocks is not None:  # those of the AUC: the pairs over the rows
        weights = [len(positive) * positive.var() for positive, _ in curves]
    return Roc(false_positive_rate=GRID, sensitivity=np.average(heights, 0, weights))


def ranking_of(folds: Ints, scores: Floats) -> Ranking:
    """Return the ranking of two classes by scores (repeats, rows) that rise with the second."""
    return Ranking(folds, np.stack([-scores, scores], axis=-1))


def _one_class(k: int, held_out: HeldOut, intervals: Intervals) -> ClassPerformance:
    outcome = as_classes(intervals.outcome)
    positive = outcome.codes == k
    risks = held_out.response[..., k]
    sensitivity, specificity = rates(intervals, held_out.labels, [k])
    return ClassPerformance(
        sensitivity=sensitivity,
        specificity=specificity,
        calibration=_calibration(positive, risks, intervals),
        roc=_roc_with_band(k, held_out, intervals),
        precision=np.mean([precision_at(positive, repeat, GRID) for repeat in risks], axis=0),
        by_threshold=by_threshold(positive, risks),
    )


def _roc_with_band(k: int, held_out: HeldOut, intervals: Intervals) -> Roc:
    """Return a class's mean ROC curve over the folds, with its pointwise 95% limits.

    A small fold's curve has coarse steps, and so lies too high at the lowest rates. The limits are
    therefore those of all rows, ranked by their percentiles in their folds. Sites and batches stay
    apart, because a percentile means less of a risk where cases are rare.
    """
    outcome = as_classes(intervals.outcome)
    roc = mean_roc(outcome, held_out, [k])
    percentiles = Ranking(held_out.folds, held_out.response[..., [k]]).percentiles
    pooled = replace(
        held_out,
        folds=np.zeros_like(held_out.folds),
        response=np.broadcast_to(percentiles, held_out.response.shape),
    )
    low, high = intervals.roc_limits(mean_roc(outcome, pooled, [k]).sensitivity, k)
    limits = {"low": np.minimum(low, roc.sensitivity), "high": np.maximum(high, roc.sensitivity)}
    return roc.model_copy(update=limits)


def _smooth_curve(positive: Bools, risks: Floats, intervals: Intervals) -> Band | None:
    """Return the observed against the predicted risk, or None if those are all but equal."""
    if np.ptp(risks) < _LEAST_RANGE:
        return None

    def log_odds(values: Floats) -> Floats:
        return logit(np.clip(values, _LEAST_RISK, 1 - _LEAST_RISK))

    points = risk_points(risks)
    smooth = logistic_spline(positive, log_odds(first_repeats(risks)), log_odds(points))
    return intervals.smooth_band(points, [smooth], expit)


def _calibration(positive: Bools, risks: Floats, intervals: Intervals) -> Calibration:
    in_every_repeat = np.tile(positive, len(risks))
    line = calibration_line(in_every_repeat, risks.ravel())
    n_bins = min(10, max(3, len(positive) // 20))
    predicted, observed = calibration_curve(in_every_repeat, risks.ravel(), n_bins)
    slope_limits = None
    if line.slope is not None:
        slope_limits = intervals.wald_limits(line.slope, line.slope_error)
    return Calibration(
        slope=line.slope,
        intercept=line.intercept,
        joint_intercept=line.joint_intercept,
        slope_limits=slope_limits,
        intercept_limits=intervals.wald_limits(line.intercept, line.intercept_error),
        predicted=predicted,
        observed=observed,
        mean_risk=risks.mean(),
        curve=_smooth_curve(positive, risks, intervals),
    )


def _pair(pair: tuple[int, int], held_out: HeldOut, intervals: Intervals) -> PairPerformance:
    """Return the mean of the two AUCs that the two classes' risks give, as in the headline."""
    outcome = as_classes(intervals.outcome)
    first, second = pair
    names = (outcome.classes[first], outcome.classes[second])
    rows = np.isin(outcome.codes, pair)
    codes = (outcome.codes[rows] == second).astype(np.int64)
    two_classes = Classes(outcome.name, names, codes, blocks=of_rows(outcome.blocks, rows))
    own = intervals.for_rows(
        two_classes, None if intervals.groups is None else intervals.groups[rows]
    )
    risks = held_out.response[:, rows]
    aucs = [
        own.concordance(ranking_of(held_out.folds[:, rows], scores))
        for scores in (-risks[..., first], risks[..., second])
    ]
    estimate, low, high = np.mean([[auc.estimate, auc.low, auc.high] for auc in aucs], axis=0)
    auc = Estimate(estimate=estimate, low=low, high=high)
    return PairPerformance(classes=names, concordance=auc)
