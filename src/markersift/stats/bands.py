"""Pointwise 95% confidence bands of ROC curves and of smooth calibration curves."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from markersift.core.arrays import Bools, Floats
from markersift.stats.firth import FirthFit, full_rank_design
from markersift.stats.intervals import wilson_interval
from markersift.stats.splines import spline_columns, three_knots


class Smooth(NamedTuple):
    """A fitted curve at some points, on the scale of its link, and its standard errors there."""

    fitted: Floats
    errors: Floats


def roc_band(
    false_positive_rates: Floats, sensitivity: Floats, n_positive: float, n_negative: float
) -> tuple[Floats, Floats]:
    """Return the limits of the sensitivity at each of the rising rates of an ROC curve.

    The sensitivity is uncertain for two reasons: the positives are few, and so are the negatives
    that place the threshold. Each gives a distance to Wilson's limit, the second by reading the
    curve at the limits of the rate. The two are added in quadrature (Zou and Donner 2008).
    """
    own = np.array([wilson_interval(value, n_positive) for value in sensitivity]).T
    rates = np.array([wilson_interval(rate, n_negative) for rate in false_positive_rates]).T
    moved = np.interp(rates, false_positive_rates, sensitivity)
    below, above = np.hypot(own - sensitivity, moved - sensitivity)
    return np.maximum(sensitivity - below, 0), np.minimum(sensitivity + above, 1)


def logistic_spline(positive: Bools, log_odds: Floats, at: Floats) -> Smooth:
    """Return the observed log odds at some predicted ones, by a spline with three knots.

    ``log_odds`` is (repeats, rows), and a row's repeats share its weight. The fit is Firth's, which
    stays finite if the risks separate the classes.
    """
    n_repeats = len(log_odds)
    design, points = _spline_designs(log_odds.ravel(), at)
    weights = np.full(len(design), 1 / n_repeats)
    fit = FirthFit(design[:, 1:], np.tile(positive, n_repeats), weights)
    coef = np.append(fit.intercept, fit.coef)
    risks = expit(design @ coef)
    information = design.T * (weights * risks * (1 - risks)) @ design
    return Smooth(points @ coef, _errors(points, np.linalg.pinv(information, hermitian=True)))


def linear_spline(observed: Floats, predicted: Floats, at: Floats) -> Smooth:
    """Return the mean observed value at some predicted ones, by a spline with three knots.

    ``predicted`` is (repeats, rows). The errors are robust (HC3), since an outcome often varies
    more where it is high, and take a row's repeats for one observation.
    """
    n_repeats = len(predicted)
    observed = np.tile(observed, n_repeats)
    design, points = _spline_designs(predicted.ravel(), at)
    solution = np.linalg.pinv(design)
    coef = solution @ observed
    leverage = n_repeats * np.einsum("ij,ji->i", design, solution)
    influence = solution * (observed - design @ coef) / np.maximum(1 - leverage, 1e-6)
    return Smooth(points @ coef, _errors(points, n_repeats * influence @ influence.T))


def _spline_designs(values: Floats, at: Floats) -> tuple[Floats, Floats]:
    """Return the design matrices (rows, columns) of the values and of the points, ones first."""
    scale = values.std() or 1.0
    standardised = (values - values.mean()) / scale
    knots = three_knots(standardised)
    design, used, mean, sd = full_rank_design(spline_columns(standardised, knots))
    points = (spline_columns((at - values.mean()) / scale, knots) - mean) / sd
    return design.T, np.column_stack([np.ones(len(at)), points[:, used]])


def _errors(points: Floats, covariance: Floats) -> Floats:
    return np.sqrt(np.maximum((points @ covariance * points).sum(axis=1), 0))
