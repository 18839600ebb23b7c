"""The AUC, ROC curve and thresholds against scikit-learn and their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from markersift.stats import roc

seeds = st.integers(0, 10**6)


def tied_scores(seed, n=40):
    """Return labels, scores with many ties, and the generator that drew them."""
    rng = np.random.default_rng(seed)
    positive = rng.permutation(np.arange(n) < n // 3)
    return positive, np.round(rng.random(n) * 0.8 + 0.15 * positive, 1), rng


@given(seeds)
def test_weighted_auc_agrees_with_scikit_learn(seed):
    positive, scores, rng = tied_scores(seed)
    weights = rng.random((2, 40))
    expected = [roc_auc_score(positive, scores, sample_weight=w) for w in weights]
    assert roc.auc(positive, scores, weights) == pytest.approx(expected)
    assert roc.auc(positive, -scores) == pytest.approx(1 - roc_auc_score(positive, scores))


def test_auc_over_pairs_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=90)
    probabilities = rng.dirichlet(np.ones(4), 90)
    expected = roc_auc_score(y, probabilities, multi_class="ovo")
    assert roc.class_auc(y, probabilities) == pytest.approx(expected)


def test_auc_of_one_class_is_undefined():
    assert np.isnan(roc.auc(np.ones(3, bool), np.arange(3.0)))


@given(seeds)
def test_threshold_follows_the_rule(seed):
    positive, risks, _ = tied_scores(seed, 12)
    distinct = np.unique(risks)

    def key(cut):
        tpr = (risks[positive] > cut).mean()
        fpr = (risks[~positive] > cut).mean()
        return round(fpr - tpr, 12), round((1 - tpr) ** 2 + fpr**2, 12), abs(cut - 0.5)

    assert roc.best_threshold(positive, risks) == min((distinct[1:] + distinct[:-1]) / 2, key=key)
    assert roc.best_threshold(positive, np.full(12, 0.2)) == 0.5


def test_roc_heights_agree_with_scikit_learn():
    positive, scores, _ = tied_scores(1)
    fpr, tpr, _ = roc_curve(positive, scores)
    grid = np.linspace(0.013, 0.987, 20)
    assert roc.sensitivity_at(positive, scores, grid) == pytest.approx(np.interp(grid, fpr, tpr))


@pytest.mark.parametrize("required", [0.8, 0.95])
def test_a_required_threshold_keeps_its_promise_for_new_patients(required):
    rng = np.random.default_rng(0)
    cases = np.arange(80) < 40
    draws = rng.random((2000, 80))  # a new patient's risk is uniform too
    below = [roc.required_threshold(cases, risks, required, None) for risks in draws]
    above = [roc.required_threshold(cases, risks, None, required) for risks in draws]
    assert required <= 1 - np.mean(below) + 0.002 < required + 0.03
    assert required <= np.mean(above) + 0.002 < required + 0.03
