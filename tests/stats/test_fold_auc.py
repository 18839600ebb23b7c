"""Ranks and AUCs within folds against SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from markersift.stats.fold_auc import auc_and_influence, fold_percentiles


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
