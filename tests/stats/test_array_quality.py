"""The normalised unscaled standard errors against the robust regression of MASS."""

import numpy as np
import pytest
from support import oracle

from markersift.stats.array_quality import nuse


def test_nuse_follows_the_weights_of_rlm():
    table = oracle("rlm")
    errors = 1 / np.sqrt(table.filter(like="weight").sum().to_numpy())
    ours = nuse(table.filter(like="value").to_numpy(), np.zeros(11, np.int64))[0]
    assert ours == pytest.approx(errors / np.median(errors), abs=1e-3)
