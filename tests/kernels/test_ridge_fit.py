"""The Newton fit of a small logistic model against statsmodels and a closed form."""

import numpy as np
import pytest
import statsmodels.api as sm
from support import shifted

from markersift.kernels.logistic import ridge_fit


def test_newton_fit_agrees_with_statsmodels():
    x, y = shifted(4, 120, p=4)
    design = sm.add_constant(x)
    reference = sm.Logit(y, design).fit(disp=0, tol=1e-12)
    coef, _, deviance = ridge_fit(design.T.copy(), y.astype(float), 0.0)
    assert coef == pytest.approx(reference.params, abs=1e-9)
    assert deviance == pytest.approx(-2 * reference.llf)


def test_one_binary_marker_gives_the_log_odds_ratio():
    x = np.repeat([1.0, 1, 0, 0], [9, 3, 4, 8])
    y = np.repeat([1.0, 0, 1, 0], [9, 3, 4, 8])
    assert ridge_fit(np.array([np.ones(24), x]), y, 0.0)[0][1] == pytest.approx(np.log(6))
