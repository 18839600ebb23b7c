"""Firth's regression against logistf and a direct maximisation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit
from support import oracle

from markersift.stats.firth import FirthFit


@pytest.mark.parametrize("case", ["overlapping", "separated", "small"])
def test_firth_and_its_profile_intervals_agree_with_logistf(case):
    cohort = oracle("cohort")
    expected = oracle("logistf").query("case == @case")
    cohort = cohort[:14] if case == "small" else cohort
    y = cohort["two"] == 1
    if case == "separated":
        cohort["x1"] = 1.0 * (y & (cohort["x1"] < 3))
    fit = FirthFit(cohort.iloc[:, 3 : 2 + len(expected)].to_numpy(), y.to_numpy())
    assert [fit.intercept, *fit.coef] == pytest.approx(expected["coef"], rel=1e-5)
    assert fit.intervals() == pytest.approx(expected[["low", "high"]].to_numpy()[1:], rel=1e-4)


def test_firth_adds_a_half_to_each_cell_and_drops_copies():
    y = np.arange(10) < 5
    fit = FirthFit(np.column_stack([y, 3.0 * y, np.full(10, 0.1)]), y)
    assert fit.coef == pytest.approx([np.log(121), 0, 0])
    assert np.isfinite(fit.intervals()).tolist() == [[True, True], [False, False], [False, False]]


def test_firth_finds_the_higher_peak_for_a_skewed_marker():
    y = np.arange(60) % 2
    x = np.exp(1.5 * (np.random.default_rng(3).normal(size=(60, 3))[:, :1] + 2 * y[:, None]))
    design = sm.add_constant(x)

    def negative_penalised_loglik(w):
        s = expit(design @ w)
        information = np.linalg.slogdet(design.T * (s * (1 - s)) @ design)[1]
        return np.logaddexp(0, (1 - 2 * y) * (design @ w)).sum() - information / 2

    best = min(
        minimize(negative_penalised_loglik, [-1, b], method="Nelder-Mead").fun for b in (0, 0.1, 1)
    )
    fit = FirthFit(x, y == 1)
    assert negative_penalised_loglik([fit.intercept, *fit.coef]) == pytest.approx(best, abs=1e-4)
