"""Which markers could take the place of those of the panel."""

import numpy as np
from support import frame, shifted

from markersift import discover


def test_a_twin_is_a_substitute_and_a_weaker_correlate_is_not():
    x, y = shifted(0, 150, 40, shift=1.3)
    noise = np.random.default_rng(1).normal(size=(2, 150))
    table = frame(x, y, twin=5 - 3 * x[:, 0] - noise[0] / 3, cousin=x[:, 0] + 1.3 * noise[1])
    found = discover(table, "status", method="forward", max_size=2, repeats=1).results.replacements
    (first,) = found.keys() - {"m39"}
    assert {first, *(one.marker for one in found[first].substitutes)} == {"m0", "twin"}
    assert found[first].substitutes[0].correlation < -0.95
    assert found["m39"].substitutes == []
    assert found["m39"].auc_change_without < -0.03
