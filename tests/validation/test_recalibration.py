"""Recalibrating a saved model to a new cohort."""

import pytest
from support import clinic

from markersift import discover, validate


@pytest.fixture(scope="module")
def model():
    return discover(clinic(n=120), "status", method="ridge", repeats=1).model


def test_recalibration_mends_a_shift_and_keeps_the_order(model):
    new, later = (t.assign(albumin=t["albumin"] - 8) for t in (clinic(1, 600), clinic(2, 3000)))
    updated = validate(model, new, recalibrate=True).model
    before, after = (validate(one, later).results.performance for one in (model, updated))
    assert before.classes["case"].calibration.intercept < -1
    assert abs(after.classes["case"].calibration.intercept) < 0.3
    assert after.auc.estimate == pytest.approx(before.auc.estimate)


def test_a_recalibration_is_not_scored_on_its_own_rows(model):
    for seed in range(1, 4):
        new = clinic(seed, 40)
        made = validate(model, new, recalibrate=True)
        risks = made.model.predict(new)["p_case"]
        apparent = ((risks - (new["status"] == "case")) ** 2).mean()
        assert made.results.updating.performance.brier.estimate > apparent + 1e-3
