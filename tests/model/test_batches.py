"""A model that corrects for batches meets known ones, new ones and single samples."""

import numpy as np
import pandas as pd
import pytest
from support import cohort_of, findings, oracle, sited_table

from markersift import InputError, discover, load_results, validate
from markersift.preprocessing.steps.batch import Batch

QUICK = {"method": "forward", "repeats": 1, "jobs": 1, "stability_runs": 10}
TABLE = sited_table("classes", tie=0.3)[0]
NEW = sited_table("classes", 1, tie=0.3)[0]


@pytest.fixture(scope="module")
def corrected():
    return discover(TABLE, "y", batch="site", **QUICK)


def test_the_step_is_combat_and_spares_codes():
    expected = oracle("combat")
    table = expected.filter(regex=r"^(x\.|batch)").assign(
        y=np.arange(32) % 2, stage=np.arange(32) % 3
    )
    cohort = cohort_of(table, "y", batch="batch", independent=True)
    _, markers = Batch([]).run(cohort, cohort.rows)
    np.testing.assert_allclose(markers.values[:-1].T, expected.filter(like="corrected"), atol=1e-3)
    assert markers.values[-1].tolist() == table["stage"].tolist()


def test_one_sample_of_a_known_batch_is_predicted_as_among_others(corrected):
    model = corrected.model
    assert model.steps[0].columns == model.marker_names
    pd.testing.assert_frame_equal(
        model.predict(NEW.iloc[[60]], id="id"), model.predict(NEW).iloc[[60]]
    )
    relabelled = model.predict(NEW.iloc[[60]].assign(site="A"))
    assert abs(relabelled["p_1"] - model.predict(NEW)["p_1"][60]).item() > 1e-3


def test_a_new_batch_loses_its_shift_and_scale(corrected):
    model = corrected.model
    batch = NEW[NEW["site"] == "B"].assign(site="Z")
    moved = batch.assign(**{name: 3 * batch[name] + 40 for name in model.marker_names})
    found = model.predict(moved)
    np.testing.assert_allclose(found["p_1"], model.predict(batch)["p_1"])
    assert np.corrcoef(found["p_1"], model.predict(batch.assign(site="B"))["p_1"])[0, 1] > 0.95
    assert found["note"].str.contains("new batch 'Z' was corrected by its 50 samples").all()


def test_one_sample_of_a_new_batch_is_refused(corrected):
    model = corrected.model
    table = NEW.assign(site=NEW["site"].where(NEW.index != 0, "Z"))
    with pytest.raises(InputError, match="the batch 'Z' is new and has 1 sample"):
        model.predict(table.head(1))
    found = model.predict(table)
    assert found["p_1"].isna().tolist() == [True] + [False] * 149
    assert "no prediction: the batch 'Z' is new" in found["note"][0]
    results = validate(model, table).results
    assert "small new batch" in findings(results)["no-prediction"]
    assert results.compared_within == {"batch": "site"}
    with pytest.raises(InputError, match="no column 'site', by which the model corrects"):
        model.predict(NEW.drop(columns="site"))


def test_the_folds_correct_a_new_batch_as_predict_does():
    options = {"site": "site", "batch": "site", "panel": ["m0", "m1"], "jobs": 1}
    cohort = cohort_of(TABLE, "y", site="site", batch="site")
    record, markers = Batch([]).run(cohort, np.arange(100))
    held_out = markers.values[:, 100:]
    np.testing.assert_allclose(held_out.mean(axis=1), record.mean)
    np.testing.assert_allclose(held_out.std(axis=1, ddof=1), record.sd)
    without = discover(TABLE[:100], "y", **options).model.predict(TABLE[100:])
    folds = discover(TABLE, "y", **options).heldout["p_1"][100:]
    assert np.corrcoef(without["p_1"], folds)[0, 1] > 0.99


def test_batches_follow_the_normalisation_of_whole_arrays(tmp_path):
    table = sited_table("classes", tie=0, p=120, effect=1.5)[0]
    study = discover(table, "y", batch="site", preprocess="quantile", **QUICK)
    assert [step.kind for step in study.model.steps] == ["quantile", "batch", "transform"]
    assert load_results(study.save(tmp_path / "study")).model.steps[1].batches == ["A", "B", "C"]
    assert validate(study.model, table).results.own_cohort


def test_a_marker_that_one_batch_lacks_is_corrected_in_the_others():
    cohort = cohort_of(TABLE.assign(m0=TABLE["m0"].mask(TABLE["site"] == "A")), "y", batch="site")
    record, markers = Batch([]).run(cohort, cohort.rows)
    assert "m0" in record.columns
    assert np.isfinite(record.location).all()
    means = pd.Series(markers.values[0]).groupby(cohort.batches.codes).mean().dropna()
    assert np.ptp(means) < 0.2


def test_a_batch_is_known_without_its_leading_zeros():
    names = {"A": "01", "B": "02", "C": "03"}
    model = discover(TABLE.replace({"site": names}), "y", batch="site", **QUICK).model
    new = NEW.replace({"site": names})
    pd.testing.assert_frame_equal(model.predict(new.astype({"site": int})), model.predict(new))


def test_the_patients_of_a_small_batch_are_not_taken_for_one():
    rng = np.random.default_rng(0)
    plate = np.arange(240) // 5
    table = pd.DataFrame(rng.normal(size=(240, 8)) + 3 * rng.normal(size=(48, 8))[plate])
    table = table.add_prefix("m").assign(y=np.arange(240) % 2, plate=plate)
    assert cohort_of(table, "y", batch="plate").groups is None


def test_predict_says_which_batches_it_knew(corrected):
    site = NEW["site"].replace("B", "Y").where(NEW.index != 0, "Z")
    known, small, new = corrected.model.predict(NEW.assign(site=site)).attrs["findings"]
    assert known == "Known batches, corrected as in the study: 'A' and 'C'."
    assert small.endswith("without a prediction: 'Z'.")
    assert new.startswith("New batches, corrected by their own samples")
    assert new.endswith(": 'Y'.")
