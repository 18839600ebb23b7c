"""ROC bands and effects where patients are compared within sites."""

import numpy as np
from support import sited_table

from markersift import discover


def test_the_band_surrounds_the_curve_and_a_binary_marker_keeps_its_step():
    table, named = sited_table("classes", sizes=(300, 300, 300), tie=2, p=3)
    table["m0"] = 1 * (table["m0"] > table.groupby("site")["m0"].transform("median") + 0.2)
    table.loc[:20, "m0"] = 0
    results = discover(table, **named, site="site", method="forward", stability_runs=10).results
    roc = results.performance.classes["1"].roc
    middle = (roc.false_positive_rate > 0.05) & (roc.false_positive_rate < 0.5)
    assert np.all((roc.high - roc.sensitivity)[middle] > 0.005)
    assert {one.marker: one.step for one in results.panel.odds_ratios}["m0"] == 1
