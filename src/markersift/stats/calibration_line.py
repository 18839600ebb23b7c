"""The calibration slope and intercept of predicted risks (Cox 1958)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from markersift.core.arrays import Bools, Floats
from markersift.kernels.logistic import matching_shift, ridge_fit

_CLIP = 1e-7


class CalibrationLine(NamedTuple):
    """Two logistic regressions of the outcome on z, the logit of the predicted risk.

    They are  logit P(y) = joint_intercept + slope * z  and  logit P(y) = intercept + z.  The
    standard errors are Wald's, for independent rows.
    """

    slope: float | None  # None if it is not finite: the risks are equal, or separate the classes
    intercept: float  # calibration-in-the-large
    joint_intercept: float | None
    slope_error: float
    intercept_error: float


def calibration_line(positive: Bools, risks: Floats) -> CalibrationLine:
    """Return the calibration slope and intercept. ``positive`` and ``risks`` are (rows,)."""
    z = logit(np.clip(risks, _CLIP, 1 - _CLIP))
    y = positive.astype(np.float64)
    intercept = matching_shift(z, y)
    intercept_information = (expit(z + intercept) * expit(-z - intercept)).sum()
    intercept_error = float(1 / np.sqrt(intercept_information))
    if z[positive].min() >= z[~positive].max() or z[positive].max() <= z[~positive].min():
        return CalibrationLine(
            slope=None,
            intercept=intercept,
            joint_intercept=None,
            slope_error=np.inf,
            intercept_error=intercept_error,
        )
    design = np.vstack([np.ones(len(z)), (z - z.mean()) / z.std()])
    coef, scores, _ = ridge_fit(design, y, 0.0)
    information = design * (expit(scores) * expit(-scores)) @ design.T
    variance = np.linalg.pinv(information)[1, 1]
    slope = float(coef[1] / z.std())
    return CalibrationLine(
        slope=slope,
        intercept=intercept,
        joint_intercept=float(coef[0] - slope * z.mean()),
        slope_error=float(np.sqrt(variance) / z.std()),
        intercept_error=intercept_error,
    )
