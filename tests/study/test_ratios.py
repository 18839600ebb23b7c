"""Studies of ratios, from the table to the saved model and its report."""

import json

import numpy as np
import pandas as pd
import pytest
from support import diluted, findings

from markersift import discover, load_model, pick, validate
from markersift.core.errors import InputError

QUICK = {"repeats": 1, "folds": 3, "jobs": 1, "stability_runs": 10}
AMOUNTS = [f"m{j}" for j in range(12)]
METHODS = ["log-ratios", "top-scoring-pairs"]


def of_kind(kind, table):
    """The table with an outcome of this kind in ``status``, and the options that name it."""
    rng = np.random.default_rng(1)
    value = (table["status"] == "case") + rng.normal(size=len(table)) / 3
    if kind == "survival":
        events = rng.random(len(table)) < 0.8
        return table.assign(status=events, time=np.exp(-value).round(2)), {"time": "time"}
    return (table.assign(status=value) if kind == "continuous" else table), {}


def scaled(table, factors):
    return table.assign(**table[AMOUNTS].mul(factors, axis=0))


@pytest.fixture(scope="module")
def ratio_study():
    return discover(diluted(), "status", ratios=True, **QUICK)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["classes", "survival", "continuous"])
def test_a_dilution_changes_no_prediction(kind, method, tmp_path):
    table, options = of_kind(kind, diluted(effect=0.9))
    table.loc[::17, "m0"] = 0
    table.loc[5::19, "m1"] = np.nan
    study = discover(table, "status", ratios=True, method=method, **QUICK, **options)
    assert study.results.verdict == "signal"
    study.model.save(tmp_path / "model.json")
    model = load_model(tmp_path)
    assert {"m0", "m1"} <= set(model.columns) == set(study.results.panel.markers)
    expected = model.predict(table)
    assert expected.iloc[:, 1].nunique() >= 2
    for factors in (7, 1e6, np.geomspace(1e-3, 1e3, len(table))):
        pd.testing.assert_frame_equal(model.predict(scaled(table, factors)), expected, rtol=1e-9)
    assert next(iter(model.ratios)) in study._report.html.replace("&gt;", ">")
    new, _ = of_kind(kind, diluted(seed=2, effect=0.9))
    validation = validate(model, scaled(new, 7))
    assert validation.results.verdict == "signal"
    assert set(validation.results.panel.markers) == set(model.columns)
    assert "Assays entered only in pairs" in validation._report.html


def test_pairs_vote_alike_and_survive_any_increasing_transform():
    table = diluted(n=400, effect=0.6)
    table["m2"] *= np.where(table["status"] == "case", 1.5, 1 / 1.5)
    model = discover(table, "status", ratios=True, method="top-scoring-pairs", **QUICK).model
    assert len(model.columns) == 2 * len(model.ratios) >= 4
    assert np.ptp(model.predictor.coef) == 0 < model.predictor.coef.min()
    bent = table.assign(**np.log1p(table[AMOUNTS]) ** 3)
    pd.testing.assert_frame_equal(model.predict(bent), model.predict(table))


def test_nor_does_it_change_the_study(ratio_study):
    table = scaled(diluted(), np.geomspace(0.1, 10, 150))
    other = discover(table, "status", ratios=True, **QUICK)
    assert other.model.marker_names == ratio_study.model.marker_names
    assert other.model.predictor.coef == pytest.approx(ratio_study.model.predictor.coef, rel=1e-5)


def test_ratios_beat_the_best_single_marker_under_dilution(ratio_study):
    single = discover(diluted(), "status", method="single", **QUICK).results.performance.auc
    assert ratio_study.results.performance.auc.estimate > max(single.estimate + 0.1, 0.75)


def test_a_file_whose_ratio_lacks_a_column_is_refused(ratio_study, tmp_path):
    saved = json.loads(ratio_study.model.to_json())
    saved["steps"][0]["columns"].pop()
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="do not match the columns"):
        load_model(tmp_path)


def test_the_file_gives_the_risks_by_hand_and_limits_the_ratio_alone():
    study = discover(diluted(), "status", ratios=True, max_size=2, **QUICK)
    saved = json.loads(study.model.to_json())
    ratios, limits = saved["steps"]
    assert limits["columns"] == ["ln(m0/m1)"]
    (low,), (high,) = limits["low"], limits["high"]
    assert ratios["ratios"][0]["if_zero"] == [low, high]
    new = pd.DataFrame({"m0": [3, 3e9, 1e9, 0, 5, -1, 0, None], "m1": [2, 2e9, 1, 5, 0, 5, 0, 1]})
    terms = np.array([np.log(1.5), np.log(1.5), high, low, high, low, np.nan, np.nan])
    log_odds = saved["predictor"]["intercept"][0] + saved["predictor"]["coef"][0][0] * terms
    predicted = study.model.predict(new, same_units=True)
    assert predicted["p_case"].tolist() == pytest.approx(1 / (1 + np.exp(-log_odds)), nan_ok=True)
    assert "'m0' is 0 or less" in predicted["note"][3]


def test_one_part_in_another_unit_is_refused(ratio_study):
    new = diluted(seed=3)
    with pytest.raises(InputError, match=r"another unit.*m0"):
        ratio_study.model.predict(new.assign(m0=1000 * new["m0"]))


def test_logarithms_are_subtracted(ratio_study):
    table = diluted()
    table[AMOUNTS] = np.log2(table[AMOUNTS]) - 4
    study = discover(table, "status", ratios=True, **QUICK)
    assert "logarithms, and subtracted" in findings(study.results)["ratios"]
    expected = ratio_study.model.predict(diluted())["p_case"]
    shifted = table.assign(**(table[AMOUNTS] + 3))
    assert study.model.predict(shifted)["p_case"].tolist() == pytest.approx(expected, abs=0.01)


def test_clinical_columns_enter_as_themselves():
    table = diluted(n=300)
    rng = np.random.default_rng(4)
    case = table["status"] == "case"
    table["age"] = rng.normal(60 + 12 * case, 8).round()
    table["smoker"] = (rng.random(300) < 0.2 + 0.5 * case).astype(int)
    table["grade"] = np.array(["low", "mid", "high"])[rng.binomial(2, 0.25 + 0.4 * case)]
    table["CRP"] = np.exp(rng.normal(1 + 0.5 * case, 1))
    study = discover(table, "status", ratios=True, keep="CRP", **QUICK)
    model = study.model
    assert {"age", "smoker", "grade", "CRP", "ln(m0/m1)"} <= set(model.marker_names)
    assert set(model.steps[0].columns) <= set(AMOUNTS)
    assert "CRP" in model.steps[1].logarithms()
    assert study.results.added_value.concordance_gain.low > 0
    pd.testing.assert_frame_equal(model.predict(scaled(table, 7)), model.predict(table), rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_size_and_cost_count_assays(method, tmp_path):
    prices = pd.Series(1.0 + np.arange(12), pd.Index(AMOUNTS, name="marker"), name="cost")
    prices.to_csv(tmp_path / "costs.csv")
    options = {"costs": tmp_path / "costs.csv", "budget": 14, "max_size": 4, "method": method}
    results = discover(diluted(), "status", ratios=True, **options, **QUICK).results
    assert len(results.front) > 1
    for point in results.front:
        assert point.cost == prices[point.markers].sum() <= 14
        assert 2 <= len(point.markers) <= 4


def test_a_budget_must_fit_two_assays(tmp_path):
    pd.Series(2.0, pd.Index(AMOUNTS, name="marker"), name="cost").to_csv(tmp_path / "costs.csv")
    with pytest.raises(InputError, match="fits no two parts"):
        discover(diluted(), "status", ratios=True, costs=tmp_path / "costs.csv", budget=3)


def test_the_settings_file_and_pick_repeat_the_study(tmp_path):
    diluted().to_csv(tmp_path / "cohort.csv", index=False)
    study = discover(tmp_path / "cohort.csv", "status", ratios=True, **QUICK)
    study.save(tmp_path / "study")
    assert "Assays entered only in pairs" in (tmp_path / "study" / "methods.txt").read_text("utf-8")
    again = discover(settings=tmp_path / "study" / "settings.toml")
    assert again.model.to_json() == study.model.to_json()
    model = pick(tmp_path / "study", tmp_path / "cohort.csv", size=5)
    assert len(model.columns) == 5 > len(model.ratios) >= 3


def test_ratios_of_counts_follow_their_normalisation():
    rng = np.random.default_rng(0)
    table = diluted(n=60, p=40, dilution=0.5, effect=1.5)
    table.iloc[:, :40] = rng.poisson(20 * table.iloc[:, :40])
    study = discover(table, "status", ratios=True, counts=True, **QUICK)
    assert [step.kind for step in study.model.steps] == ["counts", "ratios", "transform"]
    assert len(study.model.normalisers) + len(study.results.panel.markers) == 40
    assert study.model.predict(table)["predicted"].eq(table["status"]).mean() > 0.9
    assert "ratios" in study._report.html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lasso"}, "takes single markers"),
        ({"method": "log-ratios", "ratios": False}, "needs --ratios"),
        ({"logged": True, "ratios": False}, "--logged is for --ratios"),
        ({"panel": ["m0", "m1"]}, "name them in --markers"),
        ({"site": "m5"}, "no such factor"),
        ({"batch": "m5"}, "no such factor"),
        ({"tables": ["more.csv"]}, "no such factor"),
        ({"markers": ["m0"]}, "needs two measurements"),
        ({"max_size": 1}, "takes two assays"),
        ({"preprocess": "log"}, "takes its own logarithms"),
    ],
)
def test_options_that_cannot_be_combined(options, message):
    with pytest.raises(InputError, match=message):
        discover(diluted(), "status", **{"ratios": True, **QUICK, **options})


def test_a_signed_column_does_not_turn_amounts_into_logarithms():
    table = diluted().assign(change=lambda own: np.random.default_rng(0).normal(size=len(own)))
    study = discover(table, "status", ratios=True, **QUICK)
    assert "These enter as themselves: " in findings(study.results)["ratios"]
    scaled = table.assign(**(7 * table[AMOUNTS]))
    risks = [study.model.predict(one)["p_case"] for one in (table, scaled)]
    assert risks[1].tolist() == pytest.approx(risks[0].tolist())


def test_gaps_in_a_new_cohort_are_named_by_the_column_that_can_be_dropped(ratio_study):
    model = ratio_study.model
    new = diluted(seed=1)
    assay = model.assays[0]
    gaps = new.assign(**{assay: new[assay].mask(new.index % 3 == 0)})
    assert f"here: '{assay}' (3" in findings(validate(model, gaps).results)["panel-missing"]
    new.loc[new["status"] == new["status"].value_counts().idxmin(), model.assays] = np.nan
    with pytest.raises(InputError, match=r"with a prediction \(there is none for rows lacking"):
        validate(model, new)
