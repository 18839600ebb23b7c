"""The curves of a fixed panel's fit against large-sample theory."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import multivariate_normal
from support import clinic, shifted

from markersift.core.output import write_folder
from markersift.stats.sample_curves import Curve, gaussian_divergence, sample_curves


def test_divergence_agrees_with_monte_carlo():
    covariances = [np.array([[1, 0.3], [0.3, 2]]), np.diag([0.7, 1.0])]
    means = np.array([[0, 0], [0.5, -1]])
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
    scaled_divergence = (curves.divergence.values * curves.sizes)[late]
    assert scaled_divergence.mean() == pytest.approx(3 / 2, rel=0.15)
    widths = (curves.interval.values * np.sqrt(curves.sizes / 400))[late]
    assert widths.mean() == pytest.approx(2 * 1.96 * errors, rel=0.15)
    assert curves.learning.values[late].mean() < 0.05 < curves.learning.values[0]


def test_a_rule_must_keep_holding():
    sizes = np.array([10, 20, 30, 40])
    assert Curve(np.array([0, 2, 0.5, 0.5]), 1).sufficient_size(sizes) == 30
    assert Curve(np.array([0, 0, 0, 1.0]), 1).sufficient_size(sizes) is None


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
