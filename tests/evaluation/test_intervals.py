"""The interval of a cross-validated AUC, for scores whose true AUC is known."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm
from support import survival_of

from markersift.evaluation import intervals as module
from markersift.evaluation.held_out import Ranking
from markersift.evaluation.intervals import BootstrapIntervals
from markersift.outcomes.classes import Classes


def interval(y, scores, groups=None):
    outcome = Classes("y", ("0", "1"), y)
    response = np.column_stack([expit(-scores), expit(scores)])
    intervals = BootstrapIntervals(outcome, groups, 1, np.random.default_rng(0))
    return intervals.concordance(Ranking.in_one_fold(response[None]))


@pytest.mark.parametrize("responding", [1.0, 0.5])
def test_it_covers_also_where_only_some_cases_show_the_marker(responding):
    rng = np.random.default_rng(0)
    y = (np.arange(200) < 30) * 1
    shift = 1.2 if responding == 1 else 8
    truth = responding * norm.cdf(shift / 2**0.5) + (1 - responding) / 2
    found = [
        interval(y, rng.normal(size=200) + shift * y * (rng.random(200) < responding))
        for _ in range(200)
    ]
    assert np.mean([one.low <= truth <= one.high for one in found]) >= 0.95


def test_copies_of_a_patient_do_not_narrow_it_and_a_perfect_auc_keeps_its_doubt():
    y = np.arange(40) % 2
    scores = y + np.random.default_rng(0).normal(size=40)
    patient = np.arange(40).repeat(5)
    once = interval(y, scores)
    often = interval(y[patient], scores[patient], patient)
    assert (often.low, often.high) == pytest.approx((once.low, once.high), abs=0.005)
    assert interval(y, y * 1.0).low < 0.92


def test_a_few_patients_with_many_rows_widen_it():
    rng = np.random.default_rng(0)
    patient = np.append(np.arange(40), np.arange(4).repeat(14))
    found = [interval(patient % 2, rng.normal(size=40)[patient], patient) for _ in range(200)]
    assert np.mean([one.low <= 0.5 <= one.high for one in found]) >= 0.97


def outcome_of(kind, signal, rng):
    n = len(signal)
    if kind == "survival":
        return survival_of(rng.exponential(np.exp(-signal)), (rng.random(n) < 0.3) * 1, 0.5)
    cuts = {"balanced": [0.5], "rare": [1 - 55 / n], "three classes": [0.6, 0.9]}[kind]
    liability = signal + rng.normal(size=n)
    codes = np.digitize(liability, np.quantile(liability, cuts))
    return Classes("y", tuple("abc"[: len(cuts) + 1]), codes)


@pytest.mark.parametrize("noise", [0.05, 1])
@pytest.mark.parametrize("kind", ["balanced", "rare", "three classes", "survival"])
def test_pseudo_values_give_the_limits_that_comparing_pairs_does(monkeypatch, kind, noise):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=module.LINEAR_ROWS)
    outcome = outcome_of(kind, signal, rng)
    rankings = []
    for scores in (signal, signal + noise * rng.normal(size=len(signal))):
        columns = np.arange(1, 2) if kind == "survival" else np.arange(outcome.strata.max() + 1)
        response = scores[:, None] * (columns - 0.5)
        rankings.append(Ranking(np.arange(len(signal))[None] % 5, response[None]))

    def difference():
        return BootstrapIntervals(outcome, None, 1, np.random.default_rng(1)).difference(*rankings)

    linear = difference()
    monkeypatch.setattr(module, "LINEAR_ROWS", np.inf)
    exact = difference()
    assert linear != exact
    width = exact.high - exact.low
    assert (linear.low, linear.high) == pytest.approx((exact.low, exact.high), abs=0.05 * width)


def test_predictions_of_the_first_repeat_alone_are_scored_on_every_draw():
    rng = np.random.default_rng(0)
    outcome = Classes("y", ("0", "1"), np.arange(60) % 2)
    values = rng.random((2, 1, 60, 2))

    def difference(n_repeats):
        intervals = BootstrapIntervals(outcome, None, 10, np.random.default_rng(1))
        rankings = [Ranking.in_one_fold(own.repeat(n_repeats, axis=0)) for own in values]
        return dict(intervals.difference(*rankings))

    assert difference(1) == pytest.approx(difference(10))
