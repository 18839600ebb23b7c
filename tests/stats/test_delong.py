"""DeLong's interval and test against pROC, and standard errors against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import norm
from support import oracle

from markersift import InputError, delong_interval, delong_test
from markersift.stats.delong import standard_error, two_sided_p


@pytest.mark.parametrize("expected", list(oracle("proc").itertuples()))
def test_delong_agrees_with_proc(expected):
    cohort = oracle("cohort")
    first, second = (cohort[f"x{expected.column + k}"].round(expected.digits) for k in (0, 1))
    interval = delong_interval(cohort["two"], first, logit_scale=False)
    assert interval == pytest.approx((expected.auc, expected.low, expected.high, expected.variance))
    test = delong_test(cohort["two"], first, second)
    assert (test.z, test.p) == pytest.approx((expected.z, expected.p))
    assert delong_test(cohort["two"], second, first).z == pytest.approx(-expected.z)


def test_delong_by_hand_and_without_variance():
    y = [1, 1, 1, 0, 0, 0, 0]
    scores = [0.9, 0.8, 0.4, 0.7, 0.4, 0.2, 0.1]
    interval = delong_interval(y, scores)
    assert (interval.auc, interval.variance) == pytest.approx((0.875, 0.021991), abs=1e-6)
    margin = 1.959964 * np.sqrt(0.021991) / (0.875 * 0.125)
    assert interval.low == pytest.approx(expit(logit(0.875) - margin), abs=1e-4)
    assert delong_test(y, scores, scores).p == 1
    assert np.isnan(delong_interval(y, y).low)
    assert np.isnan(delong_test(y, y, np.zeros(7)).p)


def test_infinite_scores_are_ranked_like_any_others():
    y = [1, 1, 1, 0, 0, 0, 0]
    finite = np.array([9, 9, 0.4, 9, 0.4, -9, -9])
    infinite = np.where(abs(finite) == 9, finite * np.inf, finite)
    assert delong_interval(y, infinite) == delong_interval(y, finite)
    assert delong_test(y, infinite, np.arange(7)) == delong_test(y, finite, np.arange(7))


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([0, 0, 1, 2], [1, 2, 3, 4], "one label"),
        ([0, 0, 1, 1], [1, 2, 3], "one label"),
        ([0, 0, 1, 1], [1, 2, 3, np.nan], "missing"),
        ([0, 0, 0, 1], [1, 2, 3, 4], "at least 2 patients"),
        ([0, 0, 0, 0], [1, 2, 3, 4], "at least 2 patients"),
    ],
)
def test_unusable_input_is_refused(y, scores, message):
    with pytest.raises(InputError, match=message):
        delong_interval(y, scores)


def test_standard_error_of_a_mean_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    groups = rng.integers(12, size=50)
    values = rng.normal(size=50) + groups / 4
    influence = (values - values.mean()) / 50
    one_stratum = np.zeros(50, np.int64)
    model = sm.OLS(values, np.ones(50))
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert standard_error(influence, one_stratum, None) == pytest.approx(model.fit().bse[0])
    assert standard_error(influence, one_stratum, groups) == pytest.approx(clustered.bse[0])


def test_two_sided_p_with_and_without_an_error():
    assert two_sided_p(-0.3, 0.2) == pytest.approx(2 * norm.sf(1.5))
    assert two_sided_p(0.0, 1e-13) == 1
    assert np.isnan(two_sided_p(0.1, 1e-13))
