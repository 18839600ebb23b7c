"""The calibration line and the Brier score against statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import brier_score_loss

from markersift.stats.calibration import squared_errors
from markersift.stats.calibration_line import calibration_line


def miscalibrated():
    """Return outcomes, and predicted log-odds whose calibration slope is 0.7."""
    rng = np.random.default_rng(2)
    z = rng.normal(size=300)
    return rng.random(300) < expit(0.4 + 0.7 * z), z


def test_calibration_line_agrees_with_statsmodels():
    y, z = miscalibrated()
    slope = sm.Logit(y, sm.add_constant(z)).fit(disp=0).params[1]
    offset = sm.GLM(y, np.ones(300), sm.families.Binomial(), offset=z).fit().params[0]
    assert calibration_line(y, expit(z))[:2] == pytest.approx((slope, offset))
    assert calibration_line(y, expit(2 * z))[0] == pytest.approx(slope / 2)
    assert calibration_line(z > 0, expit(z))[0] is None


def test_brier_score_agrees_with_scikit_learn():
    y, z = miscalibrated()
    errors = squared_errors(y * 1, np.column_stack([expit(-z), expit(z)]))
    assert errors.mean() == pytest.approx(brier_score_loss(y, expit(z)))
