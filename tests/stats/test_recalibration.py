"""Platt scaling, and the correction of the prevalence."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from markersift.stats.calibration import recalibration_shifts, recalibration_slopes


def test_recalibration_is_platts_fit_and_the_prior_correction():
    rng = np.random.default_rng(3)
    z = rng.normal(size=4000) * 2
    y = (rng.random(4000) < expit(z - 1.5)) * 1
    balanced = softmax(np.column_stack([0 * z, z]), axis=1)[None]
    slope = recalibration_slopes(y, balanced)
    shift = recalibration_shifts(y, balanced, slope)
    assert (slope[0], shift[0, 1]) == pytest.approx((1, -1.5), abs=0.1)
    assert expit(slope[0] * z + shift[0, 1]).mean() == pytest.approx(y.mean())
    softened = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((1 - y).sum() + 2))
    platt = sm.GLM(softened, sm.add_constant(z), sm.families.Binomial()).fit().params[1]
    assert slope == pytest.approx(platt)
    assert recalibration_slopes(1 - y, balanced) > 0


def test_the_recalibration_of_four_classes_is_that_of_a_general_optimiser():
    rng = np.random.default_rng(4)
    y = rng.choice(4, 300, p=[0.1, 0.2, 0.3, 0.4])
    scores = 3 * (rng.normal(size=(300, 4)) + np.eye(4)[y])
    sizes = np.bincount(y)[y, None]
    softened = (np.eye(4)[y] * sizes + 1) / (sizes + 4)

    def loss(weights):
        return -(softened * log_softmax(weights[0] * scores + [0, *weights[1:]], axis=1)).sum()

    probabilities = softmax(scores, axis=1)[None]
    slope = recalibration_slopes(y, probabilities)
    assert slope == pytest.approx(minimize(loss, np.zeros(4)).x[0], rel=1e-4)
    shift = recalibration_shifts(y, probabilities, slope)
    assert softmax(slope * scores + shift, axis=1).mean(0) == pytest.approx(np.bincount(y) / 300)
