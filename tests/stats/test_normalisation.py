"""Quantile normalisation against preprocessCore and small worked examples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracle

from markersift.stats.normalisation import Quantiles


def normalised(values, training=None):
    quantiles = Quantiles(np.array(values, float))
    return quantiles.normalised(quantiles.reference(training or range(np.shape(values)[1])))


def test_quantile_normalisation_agrees_with_preprocesscore():
    table = oracle("preprocesscore")
    raw, everything, new = (table.filter(like=name).to_numpy() for name in ("raw", "all", "new"))
    assert normalised(raw) == pytest.approx(everything)
    assert normalised(raw, range(4))[:, 4:] == pytest.approx(new)


def test_quantile_normalisation_by_hand_with_ties_and_gaps():
    assert normalised([[5, 4], [2, 1], [3, 6]]).T.tolist() == [[5.5, 1.5, 3.5], [3.5, 1.5, 5.5]]
    odd = normalised([[1, 7, 9], [2, 7, np.nan], [6, 7, 3]], [0])
    assert odd.T.ravel() == pytest.approx([1, 2, 6, 3, 3, 3, 6, np.nan, 1], nan_ok=True)


@given(st.integers(0, 10**6))
def test_a_rising_distortion_of_a_new_array_changes_nothing(seed):
    values = np.random.default_rng(seed).normal(size=(30, 4)).round(1)
    distorted = np.column_stack([values[:, :3], np.exp(values[:, 3])])
    assert np.array_equal(normalised(values, range(3)), normalised(distorted, range(3)))
