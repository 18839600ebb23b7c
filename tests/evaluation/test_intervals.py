"""The interval of a cross-validated AUC, for scores whose true AUC is known."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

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
