"""The calibration slope and intercept of predicted risks (Cox 1958)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from markersift.core.arrays import Bools, Floats
from markersift.kernels.logistic import matching_shift, ridge_fit

_CLIP = 1e-7


class Line(NamedTuple):
    """With z the logit of the risk: y ~ joint_intercept + slope z, and y ~ intercept + z."""

    slope: float | None  # None if it is not finite: the risks are equal, or separate the classes
    intercept: float
    joint_intercept: float | None
    slope_error: float  # Wald's, for independent rows
    intercept_error: float


def calibration_line(positive: Bools, risks: Floats) -> Line:
    z, y = logit(np.clip(risks, _CLIP, 1 - _CLIP)), positive.astype(np.float64)
    intercept = matching_shift(z, y)
    error = float(1 / np.sqrt((expit(z + intercept) * expit(-z - intercept)).sum()))
    if z[positive].min() >= z[~positive].max() or z[positive].max() <= z[~positive].min():
        return Line(None, intercept, None, np.inf, error)
    x = np.vstack([np.ones(len(z)), (z - z.mean()) / z.std()])
    coef, scores, _ = ridge_fit(x, y, 0.0)
    variance = np.linalg.pinv(x * (expit(scores) * expit(-scores)) @ x.T)[1, 1]
    slope = float(coef[1] / z.std())
    return Line(
        slope,
        intercept,
        float(coef[0] - slope * z.mean()),
        float(np.sqrt(variance) / z.std()),
        error,
    )
