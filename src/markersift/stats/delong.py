"""DeLong's variance of the AUC. It holds for a fixed model on rows that it never saw."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr

from markersift.core.arrays import Floats
from markersift.core.errors import InputError
from markersift.stats.roc import Z_95


class AucInterval(NamedTuple):
    auc: float
    low: float
    high: float
    variance: float


class AucComparison(NamedTuple):
    difference: float  # the first AUC minus the second
    low: float
    high: float
    z: float
    p: float


def _placements(positive: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats]:
    """For each positive the share of negatives it beats, and for each negative the reverse."""
    labels, values = np.asarray(positive), np.asarray(scores, float)
    if labels.ndim != 1 or labels.shape != values.shape or not np.isin(labels, (0, 1)).all():
        raise InputError("Give one label (0 or 1, False or True) and one score for each patient.")
    if np.isnan(values).any():
        raise InputError("Some scores are missing. Leave those patients out.")
    cases, controls = values[labels == 1], values[labels == 0]
    if min(len(cases), len(controls)) < 2:
        raise InputError("DeLong's variance needs at least 2 patients in each class.")

    def share_below(points: Floats, others: Floats) -> Floats:
        ordered = np.sort(others)
        twice = np.searchsorted(ordered, points) + np.searchsorted(ordered, points, "right")
        return twice / (2 * len(others))

    return share_below(cases, controls), 1 - share_below(controls, cases)


def _variance(cases: Floats, controls: Floats) -> float:
    value = float(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls))
    return value if value > 1e-30 else 0.0


def delong_interval(
    positive: ArrayLike, scores: ArrayLike, *, logit_scale: bool = True
) -> AucInterval:
    """The AUC and its 95% interval. The limits are NaN where the variance is zero."""
    cases, controls = _placements(positive, scores)
    value, variance = float(cases.mean()), _variance(cases, controls)
    if variance == 0:
        return AucInterval(value, math.nan, math.nan, 0.0)
    margins = Z_95 * math.sqrt(variance) * np.array([-1, 1])
    if logit_scale:
        low, high = expit(logit(value) + margins / (value * (1 - value)))
    else:
        low, high = np.clip(value + margins, 0, 1)
    return AucInterval(value, float(low), float(high), variance)


def delong_test(positive: ArrayLike, first: ArrayLike, second: ArrayLike) -> AucComparison:
    """The paired test of two scores on the same patients. A positive z favours ``first``."""
    (cases, controls), other = _placements(positive, first), _placements(positive, second)
    difference = float((cases - other[0]).mean())
    error = math.sqrt(_variance(cases - other[0], controls - other[1]))
    if error == 0:
        z, p = (0.0, 1.0) if difference == 0 else (math.nan, math.nan)
        return AucComparison(difference, math.nan, math.nan, z, p)
    z, margin = difference / error, Z_95 * error
    p = float(2 * ndtr(-abs(z)))
    return AucComparison(difference, difference - margin, difference + margin, z, p)
