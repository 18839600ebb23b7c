"""The logs and the limits that each fold learns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from support import SHARED, clinic, frame, needs_shared, shifted

from markersift import discover, inspect
from markersift.cohort.types import Markers
from markersift.preprocessing.steps.transform import Transform

QUICK = {"repeats": 1, "folds": 2, "stability_runs": 10}
NORMAL = norm.ppf((np.arange(1001) + 0.5) / 1001)


def fitted(*columns):
    markers = Markers.from_matrix(np.column_stack(columns))
    return Transform([]).fit(markers, np.arange(len(columns[0])))


def test_the_limits_are_three_robust_sds_from_the_median_on_the_working_scale():
    step = fitted(50 + 4 * NORMAL, np.exp(2 + NORMAL))
    assert step.logged.tolist() == [False, True]
    assert step.low == pytest.approx([38, np.exp(-1)], rel=0.02)
    assert step.high == pytest.approx([62, np.exp(5)], rel=0.04)


def test_zeros_get_an_offset_and_a_new_negative_value_stays_finite():
    step = fitted(np.maximum(np.exp(NORMAL) - 0.5, 0).round(1))
    assert (step.logged[0], step.offset[0], step.low[0]) == (True, 0.05, 0)
    assert step.transform(np.array([[-3.0, 0.0]])) == pytest.approx(np.log([[0.05, 0.05]]))


def test_binary_ordinal_and_mostly_constant_markers_are_left_alone():
    rng = np.random.default_rng(0)
    rare = np.where(np.arange(200) < 12, rng.lognormal(size=200), 0)
    grades = np.minimum(rng.geometric(0.5, 200), 9)
    assert fitted(rng.random(200) < 0.2, grades, grades / 2, 15 - grades, rare) is None


@pytest.mark.parametrize(
    "values", [np.arange(100) < 6, np.arange(100) % 5, 15 - np.arange(100) % 4]
)
@pytest.mark.parametrize("wild", [-99, 110])
def test_only_a_stray_value_of_such_a_marker_is_limited(values, wild):
    step = fitted(np.append(values, wild))
    assert np.array_equal(step.transform(values[None] * 1.0)[0], values)
    twice = fitted(np.append(values, [wild, wild]))
    assert np.array_equal(twice.transform(values[None] * 1.0)[0], values)
    assert twice.high[0] - twice.low[0] < 3 * np.ptp(values * 1.0)
    assert step.high[0] - step.low[0] == pytest.approx(2 * np.ptp(values * 1.0))
    table = frame(np.append(values, wild)[:, None], np.arange(101) // 7 % 2)
    (found,) = (one for one in inspect(table, "status").findings if one.code == "wild-cell")
    assert found.ids == ("101",)


def test_rare_groups_far_from_the_rest_keep_their_order():
    values = np.exp(
        np.concatenate([NORMAL[2::3] / 3, 3 + NORMAL[30::70] / 3, 5 + NORMAL[30::70] / 3])
    )
    limited = fitted(values).transform(values[None])[0]
    assert limited[-28:-14].max() < limited[-14:].min()


@pytest.mark.parametrize("wild", [1e-9, -99, 0, 1e12])
@pytest.mark.parametrize("values", [np.exp(NORMAL[10::25]), 40 + 3 * NORMAL[10::25]])
def test_one_wild_cell_moves_neither_the_scale_nor_the_limits_far(values, wild):
    clean = fitted(values)
    dirty = fitted(np.append(values, wild))
    assert dirty.logged[0] == clean.logged[0]
    assert dirty.offset[0] == 0
    assert np.ptp(dirty.transform(np.array([[-1e30, 1e30]]))) < 1.2 * np.ptp(
        clean.transform(np.array([[-1e30, 1e30]]))
    )


CELLS = st.one_of(
    st.just(np.nan), st.integers(0, 60).map(float), st.floats(-1e12, 1e12), st.floats(0, 1e-200)
)


@given(arrays(float, st.tuples(st.integers(1, 40), st.just(3)), elements=CELLS, fill=st.nothing()))
def test_any_table_gets_finite_ordered_values_and_no_limit_is_a_patients_value(x):
    step = fitted(*x.T)
    if step is None:
        return
    raw = x.T[[int(name[1:]) for name in step.columns]]
    values = step.transform(raw)
    assert np.array_equal(np.isfinite(values), ~np.isnan(raw))
    in_order = np.take_along_axis(values, np.argsort(raw, axis=1), axis=1)
    assert not (np.diff(in_order, axis=1) < 0).any()
    for own, *saved in zip(raw, step.low, step.high, step.offset, strict=True):
        assert not np.isin([one for one in saved if one], own).any()


def auc_on(fresh, model):
    return roc_auc_score(fresh["status"], model.predict(fresh)["p_1"])


@pytest.mark.parametrize("method", ["forward", "lasso"])
@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("factor", [0.01, 100])
def test_one_wild_cell_costs_the_saved_model_little(method, status, factor):
    x, y = shifted(3, 3080, 6, shift=1.5)
    table = frame(10 + x, y)
    train = table[:80].copy()
    clean = discover(train, "status", method=method, **QUICK).model
    train.loc[np.argmax(y == status), "m0"] *= factor
    dirty = discover(train, "status", method=method, **QUICK).model
    assert auc_on(table[80:], dirty) > auc_on(table[80:], clean) - 0.02


def test_log_normal_markers_do_as_well_as_their_logarithms():
    x, y = shifted(0, 3100, 6, shift=1.2)
    aucs = [
        auc_on(table[100:], discover(table[:100], "status", method="forward", **QUICK).model)
        for table in (frame(np.exp(1.5 * x), y), frame(x, y))
    ]
    assert aucs[0] > aucs[1] - 0.01


def test_a_wild_cell_is_named_in_private_and_the_table_of_patients_is_as_measured(tmp_path):
    table = clinic()
    assert "wild-cell" not in [finding.code for finding in inspect(table, "status").findings]
    table.loc[7, "albumin"] = 417.3
    study = discover(table, "status", method="forward", **QUICK)
    assert "'P1007: albumin'" in " ".join(str(study).split())
    folder = study.save(tmp_path / "study")
    assert "wild-cell,P1007,albumin" in (folder / "private/findings.csv").read_text("utf-8-sig")
    for name in ("report.html", "results.json"):
        assert "P1007" not in (folder / name).read_text("utf-8")
    controls = table.query("status == 'control'")["CRP"].median()
    assert study.results.baseline[0].percentiles[0][2] == pytest.approx(controls, abs=0.1)
    assert "check its unit" in study.model.predict(table.assign(CRP=1e6))["note"][0]


def test_transform_none_saves_no_step():
    study = discover(clinic(), "status", method="lasso", transform="none", **QUICK)
    assert study.model.steps == study.results.procedure.steps == []


@needs_shared
def test_the_case_of_one_outlier():
    wild, corrected = (
        discover(
            pd.read_csv(SHARED / f"cases/values/{name}.csv"), "status", method="forward", repeats=2
        ).results
        for name in ("one_outlier", "one_outlier_corrected")
    )
    assert wild.performance.auc.estimate > corrected.performance.auc.estimate - 0.03 > 0.95
    assert len(wild.finding("wild-cell").ids) == 1
