import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import multivariate_normal, norm
from support import clinic, findings, frame, shifted

from markersift import discover, sample_size
from markersift.core.output import write_folder
from markersift.stats.sample_curves import Curve, gaussian_divergence, sample_curves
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


def test_divergence_agrees_with_monte_carlo():
    covariances, means = (
        (np.array([[1, 0.3], [0.3, 2]]), np.diag([0.7, 1.0])),
        np.array([[0, 0], [0.5, -1]]),
    )
    first, second = map(multivariate_normal, means, covariances)
    draws = first.rvs(400_000, random_state=0)
    ours = gaussian_divergence(
        means[0], np.linalg.inv(covariances[0]), means[1], np.linalg.inv(covariances[1])
    )
    assert ours == pytest.approx(np.mean(first.logpdf(draws) - second.logpdf(draws)), abs=0.01)


def test_curves_follow_large_sample_theory():
    x, y = shifted(0, 400, p=2, shift=0.7)
    curves = sample_curves(x, y == 1, np.random.default_rng(0))
    late = curves.sizes > 200
    errors = sm.Logit(y, sm.add_constant(x / x.std(0))).fit(disp=0).bse[1:].max()
    assert (curves.sizes[0], curves.sizes[-1]) == (6, 400)
    assert np.mean((curves.divergence.values * curves.sizes)[late]) == pytest.approx(
        3 / 2, rel=0.15
    )
    widths = (curves.interval.values * np.sqrt(curves.sizes / 400))[late]
    assert widths.mean() == pytest.approx(2 * 1.96 * errors, rel=0.15)
    assert curves.learning.values[late].mean() < 0.05 < curves.learning.values[0]


def test_a_rule_must_keep_holding():
    sizes = np.array([10, 20, 30, 40])
    assert Curve(np.array([0, 2, 0.5, 0.5]), 1).enough(sizes) == 30
    assert Curve(np.array([0, 0, 0, 1.0]), 1).enough(sizes) is None


def test_curves_from_the_command_line(run, tmp_path):
    clinic(n=30).assign(time=np.sqrt(np.arange(30))).to_csv(tmp_path / "c.csv", index=False)
    arguments = "samplesize", tmp_path / "c.csv", "--outcome=status"
    write_folder(tmp_path / "s", {"model.json": b"a study's"}, force=False)
    status, out, _ = run(*arguments, "--panel=albumin,grade", "--force", "--out", tmp_path / "s")
    assert (tmp_path / "s/model.json").exists()
    assert (status, out.count("not reached")) == (0, 3)
    assert pd.read_csv(tmp_path / "s/sample-size.csv")["patients"].tolist() == list(range(8, 31))
    assert (tmp_path / "s/sample-size.png").exists()
    assert "Did you mean 'albumin'" in run(*arguments, "--panel=albumen")[2]


def test_discover_says_when_the_cohort_is_too_small():
    small, large = (
        discover(frame(*shifted(0, n, p)), "status", method="lasso", repeats=1).results
        for n, p in ((60, 40), (400, 3))
    )
    size = sample_size(40, 0.5, auc=max(0.7, round(small.performance.auc.estimate, 2)))
    assert f"ask for {size.n:,} to fit 40 candidate" in findings(small)["small-cohort"]
    assert "small-cohort" not in findings(large)
