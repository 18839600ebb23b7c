"""Score intervals of a proportion and of an AUC."""

from functools import partial

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from markersift.stats.intervals import auc_standard_error, score_interval, wilson_interval


def test_wilson_interval_agrees_with_statsmodels():
    assert wilson_interval(9 / 11, 11) == pytest.approx(proportion_confint(9, 11, method="wilson"))


def test_score_interval_of_a_perfect_auc_follows_hanley_and_mcneil():
    error = partial(auc_standard_error, n_positive=20, n_negative=20)
    low, high = score_interval(1.0, error, error)
    hanley_numerator = (
        low * (1 - low) + 19 * (low / (2 - low) - low**2) + 19 * (2 * low**2 / (1 + low) - low**2)
    )
    assert (1 - low) / np.sqrt(hanley_numerator / 400) == pytest.approx(1.96, abs=1e-3)
    assert high == 1
