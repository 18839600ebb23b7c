"""The stability index on cases worked by hand."""

import numpy as np
import pytest

from markersift.stats.stability import stability_index


def test_stability_index():
    assert stability_index(np.array([3, 2, 1, 0]) / 3, 3) == pytest.approx(1 / 3)
    assert stability_index(np.ones(4), 3) is None
