"""Performance within subgroups against scikit-learn."""

import pytest
from sklearn.metrics import roc_auc_score
from support import clinic

from markersift import discover


def test_subgroups_share_the_cohorts_predictions():
    table = clinic(n=300).assign(site=["north", "south", "west"] * 100)
    study = discover(table, "status", repeats=1, method="ridge", drop="site", subgroup="site")
    held_out = study.heldout.merge(table, left_on="id", right_on="patient", suffixes=("", " "))
    for one, (level, rows) in zip(study.results.subgroups, held_out.groupby("site"), strict=True):
        assert (one.level, sum(one.classes)) == (level, 100)
        expected = roc_auc_score(rows["status"] == "case", rows["p_case"])
        assert one.auc.estimate == pytest.approx(expected, abs=0.03)
        assert one.mean_risk == pytest.approx(rows["p_case"].mean())
