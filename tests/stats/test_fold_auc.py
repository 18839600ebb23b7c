"""Ranks and AUCs within folds against SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score
from support import shifted

from markersift import delong_test
from markersift.stats.fold_auc import auc_and_influence, fold_percentiles
from markersift.stats.roc import class_auc


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_percentiles_agree_with_scipy_in_each_fold(seed, n_folds):
    rng = np.random.default_rng(seed)
    fold = rng.permutation(np.arange(30) % n_folds)
    probabilities = rng.random((30, 3)).round(1)
    percentiles = fold_percentiles(probabilities, fold)
    for k in range(n_folds):
        ranks = rankdata(probabilities[fold == k], axis=0)
        assert percentiles[fold == k] == pytest.approx((ranks - 0.5) / len(ranks))


def test_a_missing_probability_leaves_only_its_own_auc_undefined():
    y = np.arange(20) % 2
    probabilities = np.random.default_rng(0).random((2, 20, 2))
    probabilities[0, 3] = np.nan
    aucs, _ = auc_and_influence(y, np.zeros_like(y), probabilities)
    assert np.isnan(aucs[0])
    assert aucs[1] == pytest.approx(roc_auc_score(y, probabilities[1, :, 1]))


def test_the_influence_function_gives_delongs_standard_error():
    x, y = shifted(0, 80)
    scores = x[:, [0, 7]].T.round(1)
    probabilities = np.stack([expit(-scores), expit(scores)], axis=-1)
    aucs, influence = auc_and_influence(y, np.zeros(80, int), probabilities)
    assert aucs == pytest.approx([roc_auc_score(y, one) for one in scores])
    error = np.sqrt(((influence[0] - influence[1]) ** 2).sum() * 40 / 39)
    assert (aucs[0] - aucs[1]) / error == pytest.approx(delong_test(y, *scores).z)


@given(st.integers(0, 999), st.integers(2, 4))
def test_only_rows_of_one_fold_are_compared(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.arange(12 * n_classes) % n_classes
    fold = np.arange(len(y)) // n_classes % 3
    risks = rng.dirichlet([1] * n_classes, len(y)).round(1)
    expected = np.mean([class_auc(y[fold == k], risks[fold == k]) for k in range(3)])
    assert auc_and_influence(y, fold, risks[None])[0] == pytest.approx([expected])
