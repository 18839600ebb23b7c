"""Methods side by side: their differences, their fronts, and what they add to covariates."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import built_methods, clinic, cohort_of, frame

from markersift import discover
from markersift.methods.base import Training
from markersift.preprocessing.pipeline import Pipeline
from markersift.preprocessing.steps.transform import Transform


def test_a_paired_difference_is_narrower_than_its_parts(study):
    (difference,) = (one for one in study.results.differences if one.second == "exhaustive")
    first = study.results.performance.auc
    second = study.results.methods["exhaustive"].auc
    assert difference.estimate == pytest.approx(first.estimate - second.estimate)
    assert difference.low < 0 < difference.high
    assert difference.high - difference.low < np.hypot(
        first.high - first.low, second.high - second.low
    )


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_a_points_auc_is_that_of_a_search_for_that_size(study, size):
    """The search is repeated in each outer fold. Calibration would not change a fold's AUC."""
    front = study.results.methods["exhaustive"].front
    assert [point.limit for point in front] == [1, 2, 3, 4]
    point = front[size - 1]
    assert len(point.markers) == size

    cohort = cohort_of(clinic())
    search = built_methods(cohort, ["exhaustive"], subset_size=size)["exhaustive"]
    aucs = []
    for _, held_out in study.heldout.groupby(["repeat", "fold"]):
        in_test = np.isin(cohort.ids, held_out["id"])
        prepared = Pipeline((Transform([]),)).fit(cohort, cohort.rows[~in_test])
        training = Training.of(prepared.cohort, prepared.rows, np.random.SeedSequence(0))
        scores = search.propose(training).scores(cohort.rows[in_test])[-1, :, 0]
        aucs.append(roc_auc_score(cohort.outcome.codes[in_test], scores))
    assert point.auc.estimate == pytest.approx(np.mean(aucs), abs=1e-12)


def test_the_first_points_auc_is_that_of_a_study_of_single_markers(study):
    alone = discover(clinic(), "status", method="exhaustive", subset_size=1, repeats=2)
    point = study.results.methods["exhaustive"].front[0]
    assert point.auc.estimate == alone.results.performance.auc.estimate


def test_added_value_tells_new_information_from_a_proxy():
    rng = np.random.default_rng(0)
    age, new = rng.normal(size=(2, 300))
    y = (rng.logistic(size=300) < 1.5 * age + 2 * new) * 1
    table = frame(age[:, None] + rng.normal(size=(300, 3)) / 2, y, Age=age)
    options = {"keep": "age", "repeats": 2, "method": "sparse-ridge"}
    proxy, real = (discover(one, "status", **options) for one in (table, table.assign(new=new)))
    assert proxy.results.added_value.auc_gain.low < 0 < real.results.added_value.auc_gain.low
    assert "were not shown to add anything to Age" in " ".join(str(proxy).split())
    alone = real.results.methods["covariates"]
    gain = real.results.performance.auc.estimate - alone.auc.estimate
    assert (alone.markers, real.results.added_value.auc_gain.estimate) == (
        ["Age"],
        pytest.approx(gain),
    )
    assert discover(table, "status", keep="age", repeats=1, folds=2).model.marker_names == ["Age"]


def test_a_curve_in_a_covariate_is_not_put_down_to_the_markers():
    rng = np.random.default_rng(0)
    age = rng.normal(size=300)
    table = frame(rng.normal(size=(300, 3)), rng.logistic(size=300) < 1.5 * age**2 - 1.5, age=age)
    results = discover(table, "status", keep="age", method="bayes-net", repeats=1, folds=3).results
    assert results.performance.auc.estimate > 0.7
    assert results.added_value.auc_gain.low <= 0
