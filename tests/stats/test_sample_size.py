"""Riley's sample-size criteria against pmsampsize and a simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import norm
from support import findings, frame, shifted

from markersift import discover, sample_size
from markersift.stats.sample_size import r2_from_auc


def test_the_example_of_pmsampsize(run):
    assert sample_size(24, 0.174, r2=0.288)[:4] == (662, 623, 662, 221)
    assert sample_size(1, 0.5, r2=0.3).n == 385
    status, out, _ = run("samplesize", "--parameters=24", "--prevalence=0.174", "--r2=0.288")
    assert (status, out.split()[0]) == (0, "662")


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
    assert f"ask for {size.n:,} to fit 40 candidate" in findings(small)["small-cohort"]
    assert "small-cohort" not in findings(large)
