"""Scoring rules, calibration curves and recalibration of predicted probabilities."""

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints

_MIN_SLOPE = 0.01
_CELLS_AT_ONCE = 30_000  # which stay in the processor's cache


def log_loss(y: Ints, probabilities: Floats) -> Floats:
    """Return each row's log-loss (..., rows), for probabilities of shape (..., rows, classes).

    Probabilities count as at least 1e-5, as in glmnet, so that one patient cannot decide alone.
    """
    return -np.log(np.maximum(probabilities[..., np.arange(len(y)), y], 1e-5))


def squared_errors(y: Ints, probabilities: Floats) -> Floats:
    """Return each row's Brier score (..., rows), for probabilities of shape (..., rows, classes).

    With two classes it is that of the positive class, and with more the sum over the classes.
    """
    n_classes = probabilities.shape[-1]
    errors = ((probabilities - np.eye(n_classes)[y]) ** 2).sum(axis=-1)
    return errors / 2 if n_classes == 2 else errors


def calibration_curve(
    positive: Bools | Floats, risks: Floats, n_bins: int
) -> tuple[Floats, Floats]:
    """Return the mean risk and the observed proportion in bins of about equal size.

    Equal risks share a bin, so there may be fewer than ``n_bins``.
    """
    edges = np.quantile(risks, np.arange(1, n_bins) / n_bins)
    bins = np.unique(np.searchsorted(edges, risks), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return np.bincount(bins, risks) / sizes, np.bincount(bins, positive) / sizes


def recalibration_slopes(y: Ints, probabilities: Floats) -> Floats:
    """Return the slope of softmax(slope * log p + shift), for each of p (settings, rows, classes).

    It is fitted to Platt's softened labels, which keep it finite, and it stays positive.
    """
    n_classes = probabilities.shape[2]
    class_sizes = np.bincount(y)[y]
    softened = (np.eye(n_classes)[:, y] * class_sizes + 1) / (class_sizes + n_classes)
    return np.maximum(_softmax_fit(softened, _log_odds(probabilities))[:, 0], _MIN_SLOPE)


def recalibration_shifts(y: Ints, probabilities: Floats, slopes: Floats) -> Floats:
    """Return the shifts (settings, classes) that match each mean probability to its prevalence."""
    labels = np.eye(probabilities.shape[2])[:, y]
    shifts = _softmax_fit(labels, _log_odds(probabilities), slopes)
    shifts[:, 0] = 0
    return shifts


def _log_odds(probabilities: Floats) -> Floats:
    """Return those of each later class against the first, as (settings, classes - 1, rows).

    The rows are the last axis, so that NumPy's loops run along them.
    """
    logarithms = np.log(np.maximum(probabilities, 1e-300)).transpose(0, 2, 1)
    return np.ascontiguousarray(logarithms[:, 1:] - logarithms[:, :1])


def _softmax_fit(labels: Floats, log_odds: Floats, slopes: Floats | None = None) -> Floats:
    """Return the maximum-likelihood slope and shifts of ``slope * log_odds + shift``.

    ``labels`` is (classes, rows). The result is (fits, classes): the slope, and then the shift of
    each class after the first. If ``slopes`` are given, only the shifts are fitted.
    """
    n_fits, n_contrasts, _ = log_odds.shape
    if n_fits > 1 and log_odds.size > _CELLS_AT_ONCE:
        halves = (slice(n_fits // 2), slice(n_fits // 2, None))
        return np.vstack(
            [
                _softmax_fit(labels, log_odds[one], None if slopes is None else slopes[one])
                for one in halves
            ]
        )
    weights = np.zeros((n_fits, 1 + n_contrasts))
    if slopes is not None:
        weights[:, 0] = slopes
    gradient = np.zeros((*weights.shape, 1))
    hessian = np.zeros((n_fits, 1 + n_contrasts, 1 + n_contrasts))
    ridge = 1e-9 * np.eye(1 + n_contrasts)
    shifts = np.arange(1, 1 + n_contrasts)
    scores = weights[:, :1, None] * log_odds
    for _ in range(200):
        top = scores.max(axis=1, keepdims=True, initial=0)
        p = np.exp(scores - top)
        p /= p.sum(axis=1, keepdims=True) + np.exp(-top)
        residuals = labels[1:] - p
        gradient[:, 1:, 0] = residuals.sum(axis=2)
        hessian[:, 1:, 1:] = -np.einsum("fjr,fkr->fjk", p, p)
        hessian[:, shifts, shifts] += p.sum(axis=2)
        if slopes is None:
            weighted = p * (log_odds - (p * log_odds).sum(axis=1, keepdims=True))
            gradient[:, 0, 0] = np.einsum("fkr,fkr->f", residuals, log_odds)
            hessian[:, 0, 0] = np.einsum("fkr,fkr->f", weighted, log_odds)
            hessian[:, 0, 1:] = hessian[:, 1:, 0] = weighted.sum(axis=2)
        step = np.linalg.solve(hessian + ridge, gradient)
        change = step[:, :1] * log_odds + step[:, 1:]
        # For this loss, a Newton step damped by ln(1 + r) / r always goes downhill, where r is the
        # largest range of a row's changes in score.
        ranges = change.max(axis=1, initial=0) - change.min(axis=1, initial=0)
        score_range = ranges.max(axis=1, initial=1e-12)
        damping = np.log1p(score_range) / score_range
        weights += damping[:, None] * step[..., 0]
        scores += damping[:, None, None] * change
        if score_range.max() < 1e-4:
            break
    return weights
