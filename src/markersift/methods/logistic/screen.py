"""The univariate screen: a logistic regression on each marker alone."""

from typing import TYPE_CHECKING

import numpy as np

from markersift.core.arrays import Floats
from markersift.methods.base import Training
from markersift.methods.common.screen import Screen, strongest
from markersift.methods.logistic.class_pairs import PairwiseData

if TYPE_CHECKING:
    from markersift.methods.logistic.spec import ScreenTest

SIGNIFICANCE_LEVEL = 0.05
MOST_TESTED = 200  # on a wider table, the score test picks these


def univariate_screen(training: Training, test: "ScreenTest") -> Floats:
    """Return each marker's p-value, or 1 where it was not tested.

    A category's levels are tested together. With three or more classes, the p-value is the least
    over the pairs of classes, times their number (Bonferroni's correction).
    """
    p_values = np.ones(training.n_markers)
    tested = strongest(Screen(training.design, training.y).overall(), MOST_TESTED)
    data = PairwiseData(training, tested)
    for marker in tested:
        indices = data.indices_of(marker)
        fits = [pair.fit(indices) for pair in data.pairs]
        least = min(fit.wald_p if test == "wald" else fit.likelihood_ratio_p for fit in fits)
        p_values[marker] = min(1.0, least * len(fits))
    return p_values
