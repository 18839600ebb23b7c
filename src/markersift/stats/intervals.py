"""Score intervals that need only an estimate and the sizes of the classes."""

import numpy as np
from scipy.optimize import brentq

from markersift.stats.roc import Z_95


def auc_score_interval(
    estimate: float, n_positive: float, n_negative: float
) -> tuple[float, float]:
    """Return a 95% score interval of an AUC from the class sizes. It keeps its width at 1.

    It holds each AUC a with |a - estimate| <= 1.96 SE(a). The variance is that of Hanley and
    McNeil, with both class sizes in its numerator set to their mean (Newcombe 2006).
    """

    def excess(value: float) -> float:
        shape = (1 - value) / (2 - value) + value / (1 + value)
        variance = value * (1 - value) * (1 + ((n_positive + n_negative) / 2 - 1) * shape)
        return (value - estimate) ** 2 - Z_95**2 * variance / (n_positive * n_negative)

    inside = min(max(estimate, 1e-9), 1 - 1e-9)
    low = brentq(excess, 0.0, inside) if estimate > 1e-9 else 0.0
    high = brentq(excess, inside, 1.0) if estimate < 1 - 1e-9 else 1.0
    return low, high


def wilson_interval(proportion: float, n: int) -> tuple[float, float]:
    """Return Wilson's 95% score interval of a proportion of ``n``, such as a sensitivity."""
    z2_over_n = Z_95**2 / n
    margin = np.sqrt(z2_over_n * proportion * (1 - proportion) + z2_over_n**2 / 4)
    limits = (proportion + z2_over_n / 2 + np.array([-margin, margin])) / (1 + z2_over_n)
    low, high = np.clip(limits, 0, 1)
    return float(low), float(high)
