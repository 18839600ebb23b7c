"""Platt scaling, and the correction of the prevalence."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, softmax

from markersift.stats.calibration import fit_recalibration, recalibrate


def test_recalibration_is_platts_fit_and_the_prior_correction():
    rng = np.random.default_rng(3)
    z = rng.normal(size=4000) * 2
    y = (rng.random(4000) < expit(z - 1.5)) * 1
    balanced = softmax(np.column_stack([0 * z, z]), axis=1)[None]
    slope, shift = fit_recalibration(y, balanced)
    assert (slope[0], shift[0, 1]) == pytest.approx((1, -1.5), abs=0.1)
    assert recalibrate(balanced, slope, shift)[0, :, 1].mean() == pytest.approx(y.mean())
    softened = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((1 - y).sum() + 2))
    platt = sm.GLM(softened, sm.add_constant(z), sm.families.Binomial()).fit().params[1]
    assert fit_recalibration(y, balanced)[0] == pytest.approx(platt)
    assert fit_recalibration(1 - y, balanced)[0] > 0
