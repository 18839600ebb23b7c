"""How well predicted risks match what happened."""

import numpy as np
from scipy.special import logit

from markersift.arrays import Bools, Floats, Ints
from markersift.kernels.logistic import matching_shift, ridge_fit

_CLIP = 1e-7


def log_loss(y: Ints, probabilities: Floats) -> Floats:
    """Each row's loss, for probabilities of shape (..., rows, classes).

    Probabilities count as at least 1e-5, as in glmnet, so that one patient cannot decide alone.
    """
    return -np.log(np.maximum(probabilities[..., np.arange(len(y)), y], 1e-5))


def squared_errors(y: Ints, probabilities: Floats) -> Floats:
    """Each row's Brier score: for the positive class of two, else summed over the classes."""
    n_classes = probabilities.shape[-1]
    errors = ((probabilities - np.eye(n_classes)[y]) ** 2).sum(axis=-1)
    return errors / 2 if n_classes == 2 else errors


def slope_and_intercept(positive: Bools, risks: Floats) -> tuple[float | None, float]:
    """The slope b of y ~ a + b logit(risk), and a with b held at 1. Ideally 1 and 0.

    The slope is None if it has no finite value: the risks are equal, or separate the classes.
    """
    z, y = logit(np.clip(risks, _CLIP, 1 - _CLIP)), positive.astype(np.float64)
    intercept = matching_shift(z, y)
    if z[positive].min() >= z[~positive].max() or z[positive].max() <= z[~positive].min():
        return None, intercept
    coef, _, _ = ridge_fit(np.vstack([np.ones(len(z)), (z - z.mean()) / z.std()]), y, 0.0)
    return float(coef[1] / z.std()), intercept


def calibration_curve(positive: Bools, risks: Floats, n_bins: int) -> tuple[Floats, Floats]:
    """The mean risk and the observed share in bins of about equal size. Equal risks share a bin."""
    edges = np.quantile(risks, np.arange(1, n_bins) / n_bins)
    bins = np.unique(np.searchsorted(edges, risks), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return np.bincount(bins, risks) / sizes, np.bincount(bins, positive) / sizes
