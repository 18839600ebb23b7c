"""Figures at a threshold: the cut-offs, the operating point and the predictive values."""

import pytest
from scipy.special import logit
from sklearn.metrics import confusion_matrix
from support import clinic, findings, frame, shifted

from markersift import discover


def test_cut_offs_follow_from_the_held_out_table():
    study = discover(clinic(), "status", method="logistic", repeats=2)
    cuts = study.results.methods["logistic"].cut_offs
    assert [cut.cut for cut in cuts] == [0.3, 0.4, 0.5, 0.6, 0.7]
    for cut in cuts:
        counts = (
            confusion_matrix(study.heldout["status"] == "case", study.heldout["p_case"] >= cut.cut)
            / 2
        )
        assert [
            cut.true_negatives,
            cut.false_positives,
            cut.false_negatives,
            cut.true_positives,
        ] == list(counts.flat)
        assert (cut.sensitivity, cut.accuracy) == pytest.approx(
            (counts[1, 1] / 24, counts.trace() / 60)
        )


def test_the_operating_point_and_the_populations_figures():
    table = frame(*shifted(0, 300, 6))
    options = {"method": "sparse-ridge", "repeats": 2}
    study = discover(table, "status", sensitivity=0.95, prevalence=0.02, **options)
    reached = study.results.performance
    point = study.results.operating_point
    assert reached.sensitivity.estimate == pytest.approx(0.95, abs=0.025)
    specific = discover(table, "status", specificity=0.95, **options).results.performance
    assert specific.specificity.estimate == pytest.approx(0.95, abs=0.025)
    called = study.heldout[study.heldout["predicted"] == "1"]
    assert point.in_cohort.positive.estimate == pytest.approx((called["status"] == "1").mean())
    found = 0.02 * reached.sensitivity.estimate
    false = 0.98 * (1 - reached.specificity.estimate)
    value = point.in_population.positive
    assert value.low < value.estimate == pytest.approx(found / (found + false))
    risks = study.model.predict(table)
    assert logit(risks["population_risk"]).tolist() == pytest.approx(
        (logit(risks["p_1"]) + logit(0.02)).tolist()
    )
    even = study.model.predict(table, prevalence=0.5)
    assert even["population_risk"].tolist() == pytest.approx(even["p_1"].tolist())
    few = discover(clinic(), "status", sensitivity=0.99, **options).results
    assert "needs 99 patients" in findings(few)["operating-point"]
