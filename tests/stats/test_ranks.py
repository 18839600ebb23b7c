"""Counts from one sort of each fold, against comparing every pair of rows."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from markersift.stats.concordance import Pairs
from markersift.stats.fold_auc import auc_and_influence, fold_aucs
from markersift.stats.subsets import Subsets


def credits(scores):
    return (1 + np.sign(scores[:, None] - scores)) / 2


@pytest.mark.parametrize("n_classes", [2, 4])
def test_each_folds_auc_is_that_of_scikit_learn(n_classes):
    rng = np.random.default_rng(0)
    y = np.append(np.arange(3 * n_classes) // 3, rng.integers(n_classes, size=50))
    fold = np.arange(len(y)) % 3 * 2  # some codes have no row
    probabilities = rng.multinomial(8, np.full(n_classes, 1 / n_classes), len(y)) / 8
    scores = probabilities[:, 1] if n_classes == 2 else probabilities
    expected = [
        roc_auc_score(y[fold == k], scores[fold == k], multi_class="ovo") for k in (0, 2, 4)
    ]
    assert fold_aucs(y, fold, probabilities) == pytest.approx(expected)


def test_the_influence_for_several_classes_is_the_mean_over_their_pairs():
    rng = np.random.default_rng(0)
    y = np.append(np.arange(8) // 2, rng.integers(4, size=50))
    fold = np.arange(len(y)) % 2
    probabilities = rng.integers(6, size=(len(y), 4)) / 6
    expected = np.zeros(len(y))
    for positive, negative in np.argwhere(~np.eye(4, dtype=bool)):
        pairs = (fold[:, None] == fold) & np.outer(y == positive, y == negative)
        won = credits(probabilities[:, positive]) * pairs
        for axis, rows in ((1, y == positive), (0, y == negative)):
            placements = won.sum(axis)[rows] / pairs.sum(axis)[rows]
            expected[rows] += (placements - placements.mean()) / rows.sum() / 12
    assert auc_and_influence(y, fold, probabilities[None])[1][0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_concordance_within_folds_counts_no_pair_across_them(seed):
    rng = np.random.default_rng(seed)
    stage, fold, scores = rng.integers(6, size=(3, 60))
    as_case = rng.random(60) * (rng.random(60) < 0.6)
    pairs = as_case[:, None] * (stage[:, None] < stage) * (fold[:, None] == fold)
    expected = (pairs * credits(scores)).sum() / pairs.sum()
    excess = pairs * (credits(scores) - expected) / pairs.sum()
    (found,), (influence,) = Pairs(stage, as_case).with_influence(scores[None] * 1.0, fold)
    assert found == pytest.approx(expected)
    assert influence == pytest.approx(excess.sum(axis=0) + excess.sum(axis=1))


def test_subsets_in_bits_count_and_average_as_their_masks_do():
    rng = np.random.default_rng(0)
    masks = rng.random((5, 21)) < 0.5
    values = rng.normal(size=21)
    subsets = Subsets(masks)
    assert (subsets.masks() == masks).all()
    assert subsets.counts(values > 0).tolist() == [(values[mask] > 0).sum() for mask in masks]
    assert subsets.means(values) == pytest.approx([values[mask].mean() for mask in masks])
