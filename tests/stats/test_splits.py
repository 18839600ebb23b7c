"""Folds, bootstrap draws and shuffles keep each group of rows whole."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markersift.stats.splits import (
    out_of_bag,
    patients_per_class,
    shuffled_labels,
    stratified_folds,
)


@st.composite
def grouped(draw):
    """Draw groups of uneven size, at least 5 for each class, some with a row of another class."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    per_class = draw(st.lists(st.integers(5, 12), min_size=2, max_size=4))
    labels = np.repeat(np.arange(len(per_class)), per_class)
    groups = np.repeat(rng.permutation(len(labels)), rng.integers(1, 9, len(labels)))
    y = labels[groups]
    repeats_group = np.append(False, np.diff(groups) == 0)
    if draw(st.booleans()):
        y = np.where(repeats_group & (rng.random(len(y)) < 0.3), 0, y)
    return y, groups * 7, rng


@given(grouped(), st.integers(2, 10))
def test_folds_keep_groups_whole_and_hold_every_class(case, n_folds):
    y, groups, rng = case
    fold = stratified_folds(y, groups, n_folds, rng)
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    for k in range(fold.max() + 1):  # every training set can be split again
        assert patients_per_class(y[fold != k], groups[fold != k]).min() >= 2
    assert min(n_folds, 5) <= fold.max() + 1 <= n_folds
    assert all(set(y[fold == k]) == set(y) for k in range(fold.max() + 1))


@pytest.mark.parametrize(("wanted", "used"), [(5, 5), (10, 7)])
def test_folds_of_independent_rows_are_even(wanted, used):
    y = np.repeat([0, 1], [46, 7])
    fold = stratified_folds(y, None, wanted, np.random.default_rng(0))
    for rows in (y == 0, y == 1, y >= 0):
        assert len(np.bincount(fold[rows])) == used
        assert np.ptp(np.bincount(fold[rows])) <= 1


@given(grouped())
def test_bootstrap_leaves_out_whole_groups_and_some_of_each_class(case):
    y, groups, rng = case
    draws = out_of_bag(y, groups, 20, rng)
    for left_out in draws:
        assert set(groups[left_out]).isdisjoint(groups[~left_out])
        assert set(y[left_out]) == set(y[~left_out]) == set(y)
    assert 0.2 < draws.mean() < 0.5


def test_labels_are_shuffled_between_or_within_groups():
    rng = np.random.default_rng(0)
    groups = np.tile(np.arange(20), 2)
    constant = groups % 2
    paired = np.repeat([0, 1], 20)
    between, within = (shuffled_labels(y, groups, rng) for y in (constant, paired))
    assert np.array_equal(between[:20], between[20:])
    assert np.array_equal(within[:20], 1 - within[20:])
    assert between.sum() == 20
    assert (between != constant).any()
    assert (within != paired).any()
    constant[0] = 1  # one group with both labels does not hold the others still
    assert (shuffled_labels(constant, groups, rng) != constant).sum() > 2
