"""The search for each row's nearest rows."""

import numpy as np
import pytest

from markersift.stats import likeness


@pytest.mark.parametrize("length", [20, 640, 1007])
def test_the_least_values_are_those_that_sorting_finds(length):
    values = np.random.default_rng(0).random((50, length))
    values[0, -5:] = -1
    found = np.take_along_axis(values, likeness._least(values, 5), axis=1)
    assert (np.sort(found) == np.sort(values)[:, :5]).all()
