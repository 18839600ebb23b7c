"""The folds of the outer and the inner loop."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold
from support import cohort_from

from markersift import InputError
from markersift.validation.splitters import RepeatedStratified

seeds = st.integers(0, 10**6)


def cohort_with(class_sizes, rng):
    """Return a cohort of independent rows in random order, so many of each class."""
    y = rng.permutation(np.repeat(np.arange(len(class_sizes)), class_sizes))
    return cohort_from(np.zeros((len(y), 1)), y)


@given(seeds, st.lists(st.integers(6, 30), min_size=2, max_size=4), st.integers(2, 6))
def test_each_fold_has_as_many_of_each_class_as_in_scikit_learn(seed, class_sizes, n_folds):
    rng = np.random.default_rng(seed)
    cohort = cohort_with(class_sizes, rng)
    y = cohort.outcome.codes
    splitter = RepeatedStratified(n_folds, n_repeats=3)
    folds = splitter.split(cohort, cohort.rows, rng)
    assert folds.shape == (3, len(y))
    assert splitter.findings(cohort, folds) == []
    expected = [np.bincount(y[test]) for _, test in StratifiedKFold(n_folds).split(y, y)]
    for fold in folds:
        counts = [np.bincount(y[fold == k]) for k in range(n_folds)]
        assert np.array_equal(np.sort(counts, axis=0), np.sort(expected, axis=0))


def test_the_seed_decides_the_folds_and_each_repeat_has_its_own():
    cohort = cohort_with([30, 20], np.random.default_rng(0))
    splitter = RepeatedStratified(5, n_repeats=4)
    first, again, other = (
        splitter.split(cohort, cohort.rows, np.random.default_rng(seed)) for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert len(np.unique(first, axis=0)) == 4


@given(seeds)
def test_some_rows_are_split_by_their_own_classes_and_patients(seed):
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 4, 30)))
    cohort = cohort_from(np.zeros((len(patient), 1)), patient % 2, groups=patient)
    rows = np.flatnonzero(patient >= 10)
    folds = RepeatedStratified(5, n_repeats=2).split(cohort, rows, rng)
    assert folds.shape == (2, len(rows))
    for fold in folds:
        assert len(set(zip(patient[rows], fold, strict=True))) == 20
        assert all(set(patient[rows][fold == k] % 2) == {0, 1} for k in range(5))


def test_a_rare_class_gives_fewer_folds_and_a_finding():
    rng = np.random.default_rng(0)
    cohort = cohort_with([40, 3], rng)
    splitter = RepeatedStratified(5, n_repeats=2)
    folds = splitter.split(cohort, cohort.rows, rng)
    assert np.unique(folds).tolist() == [0, 1, 2]
    (finding,) = splitter.findings(cohort, folds)
    assert finding.code == "fewer-folds"
    assert finding.message == "Used 3 folds instead of 5, so that every fold holds every class."


def test_a_class_of_one_patient_is_refused():
    rng = np.random.default_rng(0)
    cohort = cohort_with([40, 1], rng)
    with pytest.raises(InputError, match="every class in at least 2 folds"):
        RepeatedStratified(5).split(cohort, cohort.rows, rng)
