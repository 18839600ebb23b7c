"""How well predicted risks match what happened."""

import numpy as np
from scipy.special import softmax

from markersift.core.arrays import Bools, Floats, Ints

_LEAST_SLOPE = 0.01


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


def calibration_curve(positive: Bools, risks: Floats, n_bins: int) -> tuple[Floats, Floats]:
    """The mean risk and the observed share in bins of about equal size. Equal risks share a bin."""
    edges = np.quantile(risks, np.arange(1, n_bins) / n_bins)
    bins = np.unique(np.searchsorted(edges, risks), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return np.bincount(bins, risks) / sizes, np.bincount(bins, positive) / sizes


def recalibrate(probabilities: Floats, slope: Floats, shift: Floats) -> Floats:
    """softmax(slope * log p + shift), for probabilities of shape (settings, rows, classes)."""
    return softmax(slope[:, None, None] * _logs(probabilities) + shift[:, None], axis=2)


def recalibration(y: Ints, probabilities: Floats) -> tuple[Floats, Floats]:
    """The slope and shifts for ``recalibrate``. The shifts match each mean risk to its prevalence.

    The slope is fitted to Platt's softened labels, which keep it finite, and stays positive.
    """
    n_settings, n, n_classes = probabilities.shape
    z, labels = _logs(probabilities), np.eye(n_classes)[y]
    shifts = np.broadcast_to(np.eye(n_classes)[:, 1:], (n_settings, n, n_classes, n_classes - 1))
    sizes = np.bincount(y)[y, None]
    softened = (labels * sizes + 1) / (sizes + n_classes)
    terms = np.concatenate([z[..., None], shifts], axis=3)
    slope = np.maximum(_softmax_fit(softened, terms, 0.0)[:, 0], _LEAST_SLOPE)
    shift = _softmax_fit(labels, shifts, slope[:, None, None] * z)
    return slope, np.column_stack([np.zeros(n_settings), shift])


def _logs(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, 1e-300))


def _softmax_fit(labels: Floats, terms: Floats, offset: Floats | float) -> Floats:
    """Maximum likelihood for scores ``terms @ w + offset``, with terms (fits, rows, classes, w)."""
    w = np.zeros((len(terms), terms.shape[3]))
    scores = np.zeros(terms.shape[:3]) + offset
    for _ in range(200):
        p = softmax(scores, axis=2)
        centred = terms - np.einsum("srk,srkw->srw", p, terms)[:, :, None]
        hessian = np.einsum("srkv,srkw->svw", centred * p[..., None], centred) + 1e-9 * np.eye(
            w.shape[1]
        )
        gradient = np.einsum("srk,srkw->sw", labels - p, terms)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        change = np.einsum("srkw,sw->srk", terms, step)
        # For this loss, a step that is damped so always goes downhill.
        reach = np.maximum(np.ptp(change, axis=2).max(axis=1), 1e-12)
        damping = np.log1p(reach) / reach
        w += damping[:, None] * step
        scores += damping[:, None, None] * change
        if reach.max() < 1e-4:
            break
    return w
