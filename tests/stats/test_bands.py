"""Confidence bands against statsmodels, R's survival package, and the truth in simulations."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import norm
from support import oracle

from markersift.stats.bands import linear_spline, logistic_spline, roc_band
from markersift.stats.cox import CoxFit
from markersift.stats.roc import sensitivity_at
from markersift.stats.splines import spline_columns, three_knots

AT = np.linspace(-2, 2, 7)


def designs(x):
    return [sm.add_constant(spline_columns(values, three_knots(x))) for values in (x, AT)]


def test_the_linear_spline_is_that_of_statsmodels():
    rng = np.random.default_rng(0)
    x = rng.normal(size=80)
    y = x**2 + np.exp(x / 2) * rng.normal(size=80)
    design, points = designs(x)
    expected = sm.OLS(y, design).fit(cov_type="HC3").get_prediction(points)
    for repeats in (1, 3):  # equal repeats add nothing
        smooth = linear_spline(y, np.tile(x, (repeats, 1)), AT)
        assert smooth.fitted == pytest.approx(
            expected.predicted_mean, rel=1e-6 if repeats == 1 else 0.05
        )
        assert smooth.errors == pytest.approx(expected.se_mean, rel=1e-6 if repeats == 1 else 0.05)


@pytest.mark.parametrize("repeats", [1, 3])
def test_the_logistic_spline_is_near_that_of_statsmodels_in_a_large_cohort(repeats):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = rng.random(3000) < expit(x + 0.3 * x**2)
    design, points = designs(x)
    fit = sm.GLM(y, design, sm.families.Binomial()).fit()
    expected = fit.get_prediction(points, which="linear")
    smooth = logistic_spline(y, np.tile(x, (repeats, 1)), AT)
    assert smooth.fitted == pytest.approx(expected.predicted, abs=0.02)
    assert smooth.errors == pytest.approx(expected.se, rel=0.01)


def test_separated_classes_get_a_finite_curve():
    x = np.linspace(-3, 3, 40)
    smooth = logistic_spline(x > 0, x[None], AT)
    assert np.isfinite(smooth).all()
    assert smooth.fitted[0] < 0 < smooth.fitted[-1]


def test_the_error_of_a_cox_curve_is_that_of_survfit():
    cohort = oracle("cox_band_cohort")
    expected = oracle("cox_band")
    fit = CoxFit(
        cohort[["a", "b"]].to_numpy(), cohort["time"].to_numpy(float), cohort["status"].to_numpy()
    )
    errors = fit.log_hazard_errors(expected[["a", "b"]].to_numpy(float), 8)
    assert errors == pytest.approx(expected["log_hazard_error"].to_numpy(), rel=1e-5)


@pytest.mark.parametrize(("n_positive", "n_negative"), [(30, 200), (200, 30)])
def test_the_roc_band_holds_the_true_curve_about_95_times_in_100(n_positive, n_negative):
    rng = np.random.default_rng(0)
    rates = np.linspace(0, 1, 51)
    truth = norm.cdf(1.2 + norm.ppf(rates))
    positive = np.arange(n_positive + n_negative) < n_positive
    covered = []
    for _ in range(150):
        curve = sensitivity_at(positive, rng.normal(1.2 * positive), rates)
        low, high = roc_band(rates, curve, n_positive, n_negative)
        covered.append(((low <= truth) & (truth <= high))[[5, 10, 20]])
    assert 0.92 < np.mean(covered) < 0.985
