"""Score intervals that need only an estimate and the sizes of the classes."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from markersift.stats.roc import Z_95


def auc_standard_error(auc: float, n_positive: float, n_negative: float) -> float:
    """Return the standard error of an AUC's estimate, from its true value and the class sizes.

    The variance is that of Hanley and McNeil, with both class sizes in its numerator set to their
    mean (Newcombe 2006).
    """
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    variance = auc * (1 - auc) * (1 + ((n_positive + n_negative) / 2 - 1) * shape)
    return math.sqrt(variance / (n_positive * n_negative))


def score_interval(
    estimate: float, error_below: Callable[[float], float], error_above: Callable[[float], float]
) -> tuple[float, float]:
    """Return the 95% score interval of a figure between 0 and 1. It keeps its width at the ends.

    It holds each value v with |v - estimate| <= 1.96 SE(v). The two functions give SE(v) for the
    values below the estimate, and for those above.
    """

    def excess(value: float, error: Callable[[float], float]) -> float:
        return abs(value - estimate) - Z_95 * error(value)

    inside = min(max(estimate, 1e-9), 1 - 1e-9)
    root = scipy.optimize.brentq
    low = root(excess, 0.0, inside, args=(error_below,)) if estimate > 1e-9 else 0.0
    high = root(excess, inside, 1.0, args=(error_above,)) if estimate < 1 - 1e-9 else 1.0
    return low, high


def wilson_interval(proportion: float, n: float) -> tuple[float, float]:
    """Return Wilson's 95% score interval of a proportion of ``n``, such as a sensitivity."""
    z2_over_n = Z_95**2 / n
    margin = np.sqrt(z2_over_n * proportion * (1 - proportion) + z2_over_n**2 / 4)
    limits = (proportion + z2_over_n / 2 + np.array([-margin, margin])) / (1 + z2_over_n)
    low, high = np.clip(limits, 0, 1)
    return float(low), float(high)
