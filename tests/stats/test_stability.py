"""The stability index and the threshold against decoys, on cases worked by hand."""

import numpy as np
import pytest

from markersift.stats.stability import decoy_cut, stability_index


def test_stability_index():
    assert stability_index(np.array([3, 2, 1, 0]) / 3, 3) == pytest.approx(1 / 3)
    assert stability_index(np.ones(4), 3) is None


def test_the_decoy_cut_by_hand():
    cut = decoy_cut(np.array([0.9, 0.8, 0.7, 0.305, 0.1]), np.array([0.405, 0.35, 0.2, 0.2, 0.1]))
    assert (cut.threshold, cut.estimate) == (0.41, pytest.approx(1 / 3))
    assert cut.curve[30] == pytest.approx(3 / 4)
    assert decoy_cut(np.array([0.2, 0.1]), np.array([1.0, 1.0])).threshold == 1
