"""Score intervals that need only an estimate and the sizes of the classes."""

import numpy as np
from scipy.optimize import brentq

from markersift.stats.roc import Z_95


def auc_score_interval(
    estimate: float, n_positive: float, n_negative: float
) -> tuple[float, float]:
    """A 95% interval from the class sizes alone, which keeps its width at an AUC of 1.

    It holds the AUCs within 1.96 of their own standard errors of the estimate, taking the
    variance of Hanley and McNeil with both class sizes set to their mean (Newcombe 2006).
    """

    def excess(value: float) -> float:
        shape = (1 - value) / (2 - value) + value / (1 + value)
        variance = value * (1 - value) * (1 + ((n_positive + n_negative) / 2 - 1) * shape)
        return (value - estimate) ** 2 - Z_95**2 * variance / (n_positive * n_negative)

    inside = min(max(estimate, 1e-9), 1 - 1e-9)
    low = brentq(excess, 0.0, inside) if estimate > 1e-9 else 0.0
    high = brentq(excess, inside, 1.0) if estimate < 1 - 1e-9 else 1.0
    return low, high


def wilson_interval(share: float, n: int) -> tuple[float, float]:
    """The 95% score interval of a proportion, such as a sensitivity."""
    prior = Z_95**2 / n
    margin = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    low, high = np.clip((share + prior / 2 + np.array([-margin, margin])) / (1 + prior), 0, 1)
    return float(low), float(high)
