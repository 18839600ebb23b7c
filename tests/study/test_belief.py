"""Decoys, their estimate of false discoveries, and substitutes."""

import numpy as np
import pytest
from support import cohort_of, frame, shifted

from markersift import discover
from markersift.methods.base import Training
from markersift.methods.stability.method import _with_decoys, decoy_scores
from markersift.stats.stability import decoy_cut


def training_of(table, seed=0, **options):
    cohort = cohort_of(table, **options)
    return Training.of(cohort, np.arange(len(table)), np.random.SeedSequence(seed))


def test_the_cut_by_hand():
    cut = decoy_cut(np.array([0.9, 0.8, 0.7, 0.305, 0.1]), np.array([0.405, 0.35, 0.2, 0.2, 0.1]))
    assert (cut.threshold, cut.estimate) == (0.41, pytest.approx(1 / 3))
    assert cut.curve[30] == pytest.approx(3 / 4)
    assert decoy_cut(np.array([0.2, 0.1]), np.array([1.0, 1.0])).threshold == 1


def test_the_estimate_is_near_the_true_share_of_false_discoveries():
    false, estimates, found = [], [], []
    for seed in range(20):
        x, y = np.random.default_rng(seed).normal(size=(120, 150)), np.arange(120) % 2
        x[:, :5] += 0.9 * y[:, None]
        scores = decoy_scores(training_of(frame(x, y), seed), 50)
        false.append(np.mean(scores.selected >= 5))
        found.append(np.sum(scores.selected < 5))
        estimates.append(scores.cut.estimate)
    assert np.mean(estimates) == pytest.approx(np.mean(false), abs=0.07)
    assert np.mean(estimates) < 0.3
    assert np.mean(found) > 4


def test_a_decoy_keeps_a_patients_rows_and_a_categorys_columns_together():
    x, y = shifted(0, 12, 2)
    visits = np.arange(12) % 3 + 1
    grade = np.array(list("abc"))[np.arange(12) // 4].repeat(visits)
    table = frame(
        x.repeat(visits, axis=0), y.repeat(visits), grade=grade, who=np.arange(12).repeat(visits)
    )
    training = training_of(table, group="who")
    real, decoys = _with_decoys(training, np.random.default_rng(0))[:, :24].reshape(2, 4, 24)
    assert all(len(np.unique(decoys[:, table["who"] == k], axis=1).T) == 1 for k in range(12))
    assert set(decoys[0]) == set(real[0]) and not np.array_equal(decoys[0], real[0])
    assert set(map(tuple, decoys[2:].T)) == set(map(tuple, real[2:].T))


def test_the_stability_method_and_substitutes():
    x, y = shifted(0, 150, 40, shift=1.3)
    noise = np.random.default_rng(1).normal(size=(2, 150))
    study = discover(frame(x, y), "status", method="stability", repeats=1, stability_runs=30)
    assert {"m0", "m39"} <= set(study.model.marker_names) == set(study.results.decoys.selected)
    assert study.verdict == "signal"

    table = frame(x, y, twin=5 - 3 * x[:, 0] - noise[0] / 3, cousin=x[:, 0] + 1.3 * noise[1])
    found = discover(table, "status", method="forward", max_size=2, repeats=1).results.replacements
    (first,) = found.keys() - {"m39"}
    assert {first, *(one.marker for one in found[first].substitutes)} == {"m0", "twin"}
    assert found[first].substitutes[0].correlation < -0.95
    assert (found["m39"].substitutes, found["m39"].auc_change_without < -0.03) == ([], True)
