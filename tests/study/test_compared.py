"""The methods that auto only compares run in the first repeat, and on if they look better."""

import numpy as np
import pandas as pd
import pytest

from markersift import discover
from markersift.results.estimates import Difference
from markersift.study.advice import better_method

QUICK = {"folds": 2, "repeats": 3, "jobs": 1}


def cohort(log_odds, n_rows, n_markers):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_markers))
    y = log_odds(x) + rng.logistic(size=n_rows) > 0
    return pd.DataFrame(x).add_prefix("m").assign(status=y.astype(int))


def repeats_of(study):
    return {name: method.repeats for name, method in study.results.methods.items()}


@pytest.fixture(scope="module")
def table():
    return cohort(lambda x: 3 * x[:, 0] - 2 * x[:, 1], 70, 12)


@pytest.fixture(scope="module")
def study(table):
    return discover(table, "status", **QUICK)


def test_the_comparisons_repeats_change_neither_the_model_nor_its_estimate(table, study):
    in_all = discover(table, "status", comparison_repeats=3, **QUICK)
    assert set(repeats_of(in_all).values()) == {3}
    assert repeats_of(study) == dict.fromkeys(repeats_of(in_all), 1) | {"forward": 3, "single": 3}
    assert study.model.to_json() == in_all.model.to_json()
    assert study.heldout.equals(in_all.heldout)
    assert study.results.front == in_all.results.front
    assert study.results.performance.to_json() == in_all.results.performance.to_json()


def test_a_compared_method_and_its_difference_are_those_of_the_first_repeat(table, study):
    first = discover(table, "status", **QUICK | {"repeats": 1}).results
    lasso = study.results.methods["lasso"].auc
    assert lasso == first.methods["lasso"].auc
    (difference,) = (one for one in study.results.differences if one.second == "lasso")
    assert difference.estimate == pytest.approx(first.performance.auc.estimate - lasso.estimate)


def test_the_report_says_which_methods_had_fewer_repeats(study, tmp_path):
    study.save(tmp_path / "study")
    page = (tmp_path / "study" / "report.html").read_text("utf-8")
    assert "only compared ran in the first repeat" in page
    front = (tmp_path / "study" / "figures" / "front.svg").read_text("utf-8")
    assert "Ridge on all markers, in 1 repeat" in front


def test_a_method_that_was_named_runs_in_every_repeat_and_shows_its_charts(table):
    study = discover(table, "status", method=["auto", "lasso", "knn"], **QUICK)
    shown = {
        name: [one.kind for one in own.exhibits] for name, own in study.results.methods.items()
    }
    assert (shown["lasso"], shown["ridge"], shown["exhaustive"]) == (["chart"], [], ["table"] * 2)
    repeats = repeats_of(study)
    assert (repeats["lasso"], repeats["knn"], repeats["exhaustive"]) == (3, 3, 1)


def test_a_reference_that_looks_better_runs_on_and_is_advised():
    table = cohort(lambda x: x.sum(axis=1), 90, 30)
    study = discover(table, "status", max_size=2, **QUICK)
    assert (repeats_of(study)["ridge"], repeats_of(study)["lasso"]) == (3, 1)
    assert study.results.finding("size-limit")


def test_a_network_that_looks_better_runs_on_and_is_advised():
    table = cohort(lambda x: 9 * x[:, 0] * x[:, 1] * x[:, 2], 900, 3)
    study = discover(table, "status", **QUICK | {"repeats": 2})
    assert repeats_of(study)["bayes-net"] == 2
    assert "--method bayes-net" in study.results.finding("better-method").remedy


@pytest.mark.parametrize(("name", "is_advised"), [("lasso", False), ("forward", True)])
def test_only_a_method_that_ran_in_every_repeat_is_advised(study, name, is_advised):
    results = study.results
    assert results.methods[name].auc.low > 0.6
    gain = Difference(first="auto", second=name, estimate=-0.02, low=-0.05, high=-0.002)
    assert bool(better_method(results.methods, [gain], results.performance.auc)) == is_advised


def test_the_progress_rises_to_one_and_weighs_the_first_repeat_most(table):
    shares = []
    discover(table, "status", progress=lambda stage, share: shares.append(share), **QUICK)
    shares = [share for share in shares if share is not None]
    steps = np.diff(shares)
    assert (shares[0], shares[-1], len(steps)) == (0, 1, 6)
    assert steps[:2].min() > steps[2:].max() > 0
