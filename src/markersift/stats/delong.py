"""DeLong's variance of the AUC, and standard errors and p-values from influence functions.

They hold for a fixed model on rows that it never saw.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr

from markersift.core.arrays import Floats, Ints
from markersift.core.errors import InputError
from markersift.stats.fold_auc import auc_and_influence
from markersift.stats.roc import Z_95
from markersift.stats.splits import patients_per_class


class AucInterval(NamedTuple):
    """An AUC, its 95% confidence limits, and DeLong's variance."""

    auc: float
    low: float
    high: float
    variance: float


class AucComparison(NamedTuple):
    """A difference of two AUCs, its 95% confidence limits, and its z statistic and p-value."""

    difference: float  # the first AUC minus the second
    low: float
    high: float
    z: float
    p: float


def standard_error(influence: Floats, strata: Ints, groups: Ints | None) -> float:
    """Return the standard error of an estimate, from its influence function (rows,).

    Each influence is scaled by sqrt(n / (n - 1)), where n is the number of patients in the row's
    stratum, such as its class. The rows of one group are summed before they are squared
    (Obuchowski 1997). ``strata`` and ``groups`` hold codes from 0; ``groups`` is None if the rows
    are independent.
    """
    return float(standard_errors(influence[None], strata, groups)[0])


def standard_errors(influences: Floats, strata: Ints, groups: Ints | None) -> Floats:
    """Return the ``standard_error`` of each of several influence functions (estimates, rows)."""
    n_patients = patients_per_class(strata, groups)
    scaled = influences * np.sqrt(n_patients / np.maximum(n_patients - 1, 1))[strata]
    per_patient = scaled if groups is None else (np.bincount(groups, one) for one in scaled)
    return np.array(list(map(np.linalg.norm, per_patient)))


def two_sided_p(difference: float, error: float) -> float:
    """Return the two-sided normal p-value of a difference with this standard error.

    An error below 1e-12 counts as zero: p is then 1 if the difference is 0, and otherwise NaN.
    """
    if error < 1e-12:
        return 1.0 if difference == 0 else math.nan
    return float(2 * ndtr(-abs(difference / error)))


def delong_interval(
    positive: ArrayLike, scores: ArrayLike, *, logit_scale: bool = True
) -> AucInterval:
    """Return the AUC and its 95% confidence interval, by DeLong's variance.

    ``positive`` holds one label (0 or 1) for each patient, and a higher score speaks for 1. The
    interval is symmetric on the logit scale or, with ``logit_scale=False``, on that of the AUC and
    clipped to [0, 1]. The limits are NaN where the variance is zero.
    """
    y, values = _validated(positive, scores)
    auc, influence = _auc_and_influence(y, values)
    error = _auc_error(influence, y)
    if error == 0:
        return AucInterval(auc, math.nan, math.nan, 0.0)
    margins = Z_95 * error * np.array([-1, 1])
    if logit_scale:
        low, high = expit(logit(auc) + margins / (auc * (1 - auc)))
    else:
        low, high = np.clip(auc + margins, 0, 1)
    return AucInterval(auc, float(low), float(high), error**2)


def delong_test(positive: ArrayLike, first: ArrayLike, second: ArrayLike) -> AucComparison:
    """Compare the AUCs of two scores on the same patients, by DeLong's paired test.

    A positive z favours ``first``. Where the variance is zero the limits are NaN, and so are z and
    p unless the AUCs are equal.
    """
    y, first_values = _validated(positive, first)
    _, second_values = _validated(positive, second)
    first_auc, first_influence = _auc_and_influence(y, first_values)
    second_auc, second_influence = _auc_and_influence(y, second_values)
    difference = first_auc - second_auc
    error = _auc_error(first_influence - second_influence, y)
    p = two_sided_p(difference, error)
    if error == 0:
        z = 0.0 if difference == 0 else math.nan
        return AucComparison(difference, math.nan, math.nan, z, p)
    margin = Z_95 * error
    z = difference / error
    return AucComparison(difference, difference - margin, difference + margin, z, p)


def _validated(positive: ArrayLike, scores: ArrayLike) -> tuple[Ints, Floats]:
    """Return class codes and scores as arrays, or refuse input that gives no variance."""
    labels = np.asarray(positive)
    values = np.asarray(scores, float)
    if labels.ndim != 1 or labels.shape != values.shape or not np.isin(labels, (0, 1)).all():
        raise InputError("Give one label (0 or 1, False or True) and one score for each patient.")
    if np.isnan(values).any():
        raise InputError("Some scores are missing. Leave those patients out.")
    y = (labels == 1).astype(np.int64)
    if np.bincount(y, minlength=2).min() < 2:
        raise InputError("DeLong's variance needs at least 2 patients in each class.")
    return y, values


def _auc_and_influence(y: Ints, scores: Floats) -> tuple[float, Floats]:
    """Return the AUC of one score and its influence function, with all rows in one fold."""
    per_class = np.column_stack([-scores, scores])
    aucs, influence = auc_and_influence(y, np.zeros_like(y), per_class[None])
    return float(aucs[0]), influence[0]


def _auc_error(influence: Floats, y: Ints) -> float:
    """Return the standard error for independent rows, or 0 where it is only rounding error."""
    error = standard_error(influence, y, None)
    return error if error > 1e-15 else 0.0
