"""The Wilcoxon and Kruskal-Wallis tests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, kruskal, mannwhitneyu
from support import shifted

from markersift.stats.rank_tests import benjamini_hochberg, rank_test


@given(st.integers(0, 10**6), st.sampled_from([7, 30, 97, 130]), st.sampled_from([0, 6]))
def test_wilcoxon_agrees_with_scipy(seed, n, digits):
    x, y = shifted(seed, n, p=4)
    x = x.round(digits).astype(np.float32)
    expected = []
    for column in x.T.astype(float):
        exact = n < 99 and len(set(column)) == n
        test = mannwhitneyu(
            column[y == 1], column[y == 0], method="exact" if exact else "asymptotic"
        )
        expected.append(test.pvalue if np.ptp(column) else 1.0)
    assert rank_test(x.T.copy(), y) == pytest.approx(expected, rel=1e-9)


def test_rank_tests_by_hand_and_for_more_classes():
    x = np.array([[1, 2, 3, 4, 5, 6], [1] * 6], np.float32)
    assert rank_test(x, np.repeat([0, 1], 3)) == pytest.approx([0.1, 1])
    x, y = shifted(0, 45, p=3, n_classes=3)
    expected = kruskal(*(x.round()[y == k] for k in range(3))).pvalue
    assert rank_test(x.round().T.astype(np.float32, order="C"), y) == pytest.approx(expected)


@given(st.lists(st.sampled_from([0.0, 0.01, 0.5, 1.0]) | st.floats(0, 1), min_size=1, max_size=30))
def test_benjamini_hochberg_agrees_with_scipy(p_values):
    expected = false_discovery_control(p_values)
    assert benjamini_hochberg(np.array(p_values, float)) == pytest.approx(expected)
