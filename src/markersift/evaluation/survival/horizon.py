"""The discrimination, accuracy, calibration and net benefit of held-out risks by the horizon."""

from functools import partial

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.evaluation.curves import risk_points
from markersift.evaluation.explained import explained_share
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import Intervals
from markersift.outcomes.partial_likelihood import SCORE
from markersift.outcomes.survival import RISK, Survival, as_survival
from markersift.results.estimates import Estimate
from markersift.results.survival import THRESHOLDS, AtHorizon, Coefficient, RiskCalibration
from markersift.stats.censored_concordance import (
    WeightedPairs,
    horizon_pairs,
    horizon_weights,
    weighted_concordance,
)
from markersift.stats.horizon import CalibrationCurve, brier_terms, calibration_slope, net_benefit
from markersift.stats.incidence import Incidence, risk_limits
from markersift.stats.intervals import auc_standard_error, score_interval, wilson_interval

_FEWEST_FOR_VARIANCE = 30  # cases, and controls
_ROWS_PER_BIN = 30
_EVENTS_PER_BIN = 8
_MOST_BINS = 10


def at_horizon(held_out: HeldOut, intervals: Intervals) -> AtHorizon | None:
    """Return the figures at the horizon, or None if the risk by then is unknown, 0 or 1."""
    outcome = as_survival(intervals.outcome)
    follow_up = (outcome.time, outcome.status, outcome.horizon)
    observed = observed_risk(outcome, intervals.groups)
    if observed is None or not 0 < observed.estimate < 1 - 1e-12:
        return None
    risks = held_out.response[..., RISK]
    is_case, weights = horizon_weights(*follow_up)
    squares = brier_terms(is_case, weights, risks)
    without_markers = brier_terms(is_case, weights, observed.estimate)
    return AtHorizon(
        observed_risk=observed,
        mean_risk=risks.mean(),
        auc=concordance_of(horizon_pairs(is_case, weights), held_out, intervals),
        brier=intervals.mean(squares),
        brier_without_markers=without_markers.mean(),
        ipa=explained_share(intervals, squares, without_markers),
        calibration=_calibration(held_out, intervals, observed.estimate, int(is_case.sum())),
        net_benefit=net_benefit(*follow_up, risks, THRESHOLDS),
    )


def observed_risk(outcome: Survival, groups: Ints | None) -> Estimate | None:
    """Return the risk by the horizon, or None if the follow-up ends, censored, before it."""
    incidence = Incidence(outcome.time, outcome.status)
    risk = incidence.by(outcome.horizon)
    if risk is None:
        return None
    errors = incidence.errors(np.array([outcome.horizon]), groups)
    (low,), (high,) = risk_limits(np.array([risk]), errors)
    if high - low < 1e-12:  # none of those with a known outcome had the event, or all of them
        weights = horizon_weights(outcome.time, outcome.status, outcome.horizon)[1]
        low, high = wilson_interval(risk, int(np.count_nonzero(weights)))
    return Estimate(estimate=risk, low=min(low, risk), high=max(high, risk))


def concordance_of(
    pairs: list[WeightedPairs], held_out: HeldOut, intervals: Intervals
) -> Estimate | None:
    """Return a weighted concordance within folds, or None if no fold has a comparable pair.

    The interval is that of the mean of its influence function. With few cases or controls, or near
    0 or 1, it is no narrower than Newcombe's score interval for so many.
    """
    cells = held_out.cells(intervals.outcome)
    each = [
        weighted_concordance(pairs, scores, fold)
        for scores, fold in zip(held_out.response[..., SCORE], cells, strict=True)
    ]
    found = [one[0] for one in each if one is not None]
    if not found:
        return None
    estimate = float(np.mean(found))
    n_rows = held_out.folds.shape[1]
    influences = np.array([np.zeros(n_rows) if one is None else one[1] for one in each])
    spread = intervals.mean(estimate + n_rows * influences)
    low = min(spread.low, estimate)
    high = max(spread.high, estimate)
    n_cases = int(np.count_nonzero(pairs[0].as_case))
    n_controls = int(np.count_nonzero(pairs[0].as_control))
    if min(n_cases, n_controls) < _FEWEST_FOR_VARIANCE or low <= 0 or high >= 1:
        error = partial(auc_standard_error, n_positive=n_cases, n_negative=n_controls)
        score_low, score_high = score_interval(estimate, error, error)
        low = max(min(low, score_low), 0)
        high = min(max(high, score_high), 1)
    return Estimate(estimate=estimate, low=low, high=high)


def ratio(intervals: Intervals, logarithm: float, error: float) -> Coefficient:
    """Return a ratio from its logarithm, with Wald's limits where they hold."""
    limits = intervals.wald_limits(logarithm, error)
    if limits is not None:
        low, high = np.exp(np.clip(limits, -700, 700))
        limits = (low, high)
    return Coefficient(estimate=np.exp(logarithm), limits=limits)


def is_constant(held_out: HeldOut) -> bool:
    """Return whether each fold gives all its rows one score, as a panel without markers does."""
    return all(
        np.ptp(scores[fold == k]) < 1e-12
        for scores, fold in zip(held_out.response[..., SCORE], held_out.folds, strict=True)
        for k in np.unique(fold)
    )


def _calibration(
    held_out: HeldOut, intervals: Intervals, observed: float, n_cases: int
) -> RiskCalibration:
    """Return the calibration of each repeat's pooled risks, averaged over the repeats."""
    outcome = as_survival(intervals.outcome)
    follow_up = (outcome.time, outcome.status, outcome.horizon)
    risks = held_out.response[..., RISK]
    if is_constant(held_out):  # what differs between the folds is then no prediction
        risks = np.full((1, len(outcome)), risks.mean())
    slopes = [one for own in risks if (one := calibration_slope(*follow_up, own)) is not None]
    slope = None
    if slopes:
        estimate, error = np.mean(slopes, axis=0)
        slope = Coefficient(estimate=estimate, limits=intervals.wald_limits(estimate, error))
    curves = [CalibrationCurve(*follow_up, own) for own in risks]
    ici, e50, e90 = np.mean([curve.distances() for curve in curves], axis=0)
    shown = risk_points(risks)
    band = intervals.smooth_band(shown, [curve.smooth(shown) for curve in curves], _risk_of)
    n_bins = min(len(outcome) // _ROWS_PER_BIN, n_cases // _EVENTS_PER_BIN)
    bin_predicted, bin_observed = _in_groups(outcome, risks, int(np.clip(n_bins, 2, _MOST_BINS)))
    expected = max(float(risks.mean()), 1e-300)
    return RiskCalibration(
        observed_to_expected=ratio(intervals, np.log(observed / expected), n_cases**-0.5),
        slope=slope,
        ici=ici,
        e50=e50,
        e90=e90,
        predicted=bin_predicted,
        observed=bin_observed,
        curve_predicted=shown,
        curve_observed=band.y,
        curve_low=band.low,
        curve_high=band.high,
    )


def _risk_of(log_hazard: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(log_hazard, 50)))


def _in_groups(outcome: Survival, risks: Floats, n_bins: int) -> tuple[Floats, Floats]:
    """Return the mean and the observed risk in groups of equal size, where the latter is known."""
    incidence = Incidence(outcome.time, outcome.status)
    bins = np.searchsorted(np.quantile(risks, np.arange(1, n_bins) / n_bins), risks)
    predicted = []
    observed = []
    for k in np.unique(bins):
        risk = incidence.by(outcome.horizon, (bins == k).mean(axis=0))
        if risk is not None:
            predicted.append(risks[bins == k].mean())
            observed.append(risk)
    return np.array(predicted), np.array(observed)
