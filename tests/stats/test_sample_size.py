"""Riley's sample-size criteria against pmsampsize and a simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import norm
from support import findings, frame, oracle, shifted

from markersift import discover, sample_size
from markersift.stats.sample_size import r2_from_auc


def test_the_example_of_pmsampsize(run):
    assert sample_size(24, 0.174, r2=0.288)[:4] == (662, 623, 662, 221)
    assert sample_size(1, 0.5, r2=0.3).n == 385
    status, out, _ = run("samplesize", "--parameters=24", "--prevalence=0.174", "--r2=0.288")
    assert (status, out.split()[0]) == (0, "662")


def test_rileys_examples_for_a_time_to_an_event_and_a_continuous_outcome(run):
    size = sample_size(30, r2=0.051, rate=0.065, follow_up=2.07, horizon=2)
    assert (size.n, size.for_optimism, size.events) == (5143, 1039, 692)
    assert (size.risk, *size.risk_limits) == pytest.approx((0.122, 0.113, 0.130), abs=5e-4)
    timed = "--parameters 30 --r2 0.051 --rate 0.065 --follow-up 2.07 --horizon 2"
    assert run("samplesize", *timed.split())[1].startswith("5,143 patients are needed, about 692")
    continuous = "--parameters 25 --r2 0.2 --mean 1.9 --sd 0.6"
    assert run("samplesize", *continuous.split())[1].startswith("918 patients")


def test_each_criterion_agrees_with_pmsampsize():
    for parameters, r2, *expected in oracle("pmsampsize").itertuples(index=False):
        timed = sample_size(parameters, r2=r2, rate=0.065, follow_up=2, horizon=2)
        linear = sample_size(parameters, r2=r2, mean=1.9, sd=0.6)
        assert [*timed[1:3], *linear[1:4], linear.n] == expected


def test_the_precision_of_the_overall_risk_or_mean_can_decide():
    timed = sample_size(1, r2=0.3, rate=0.3, follow_up=2, horizon=2)
    assert timed.n == timed.for_risk
    assert timed.risk - timed.risk_limits[0] == pytest.approx(0.05, abs=1e-4)
    linear = sample_size(3, r2=0.5, mean=-0.2, sd=1)
    assert linear.n == linear.for_mean == pytest.approx(0.5 * (1.96 / 0.02) ** 2, abs=3)


def test_r2_from_an_auc_agrees_with_a_large_simulation():
    rng = np.random.default_rng(0)
    y = rng.random(400_000) < 0.174
    fit = sm.Logit(y, sm.add_constant(rng.normal(np.sqrt(2) * norm.ppf(0.89) * y))).fit(disp=0)
    assert r2_from_auc(0.89, 0.174) == pytest.approx(1 - np.exp(-fit.llr / len(y)), abs=0.003)
    assert r2_from_auc(0.89, 0.174) == pytest.approx(0.291, abs=5e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--parameters 5 --prevalence 17 --r2 0.1", "between 0 and 1"),
        ("--parameters 5 --prevalence 0.174 --r2 0.7", "between 0 and 0.603"),
        ("--parameters 5 --prevalence 0.2 --auc 0.4", "from 0.501 to below 1"),
        ("--parameters 0 --prevalence 0.2 --auc 0.7", "at least 1"),
        ("--parameters 5 --prevalence 0.2 --auc 0.7 --r2 0.1", "either --auc or --r2"),
        ("--parameters 5 --prevalence 0.2", "either --auc or --r2"),
        ("--parameters 5 --r2 0.1 --rate 0.1 --horizon 2", "--rate, --follow-up, --horizon"),
        ("--parameters 5 --r2 0.1 --rate 0.1 --horizon 2 --follow-up 24", "same unit of time"),
        ("--parameters 5 --r2 0.1 --rate -1 --horizon 2 --follow-up 2", "--rate is -1"),
        ("--parameters 5 --r2 0.6 --rate 0.065 --horizon 2 --follow-up 2.07", "0 and 0.555"),
        ("--parameters 5 --r2 0.1 --mean 0 --sd 1", "before any centring"),
        ("--parameters 5 --r2 0.1 --mean 1 --sd 1 --prevalence 0.2", "describe one outcome"),
        ("--outcome status", "Give either --parameters"),
    ],
)
def test_impossible_settings(run, arguments, message):
    status, out, err = run("samplesize", *arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_discover_says_when_the_cohort_is_too_small():
    small, large = (
        discover(frame(*shifted(0, n, p)), "status", method="lasso", repeats=1).results
        for n, p in ((60, 40), (400, 3))
    )
    size = sample_size(40, 0.5, auc=max(0.7, round(small.performance.auc.estimate, 2)))
    assert f"ask for {size.n:,} patients for all 40 candidate" in findings(small)["small-cohort"]
    assert "small-cohort" not in findings(large)
