import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.discrete.conditional_models import ConditionalLogit
from support import cohort_of, findings, matched_table

from markersift import InputError, discover, inspect, load_model, pick, validate
from markersift.methods.registry import METHODS

QUICK = {"matched": "pair", "repeats": 1, "stability_runs": 10, "jobs": 1, "max_size": 3}
TABLE = matched_table(controls=2)
NEW = matched_table(seed=1, controls=3)


@pytest.fixture(scope="module")
def study():
    return discover(TABLE, "status", **QUICK | {"repeats": 2}, keep="m7", permutations=2)


def within_sets(table, scores):
    both = table.assign(score=scores)
    pairs = both.query("status == 'case'").merge(both.query("status == 'control'"), on="pair")
    return np.mean(1 + np.sign(pairs["score_x"] - pairs["score_y"])) / 2


def test_the_headline_is_the_concordance_within_sets_that_no_fold_divides(study):
    assert study.verdict == "signal"
    assert set(study.model.marker_names) == {"m0", "m1", "m7"}
    repeats = [own for _, own in study.heldout.merge(TABLE[["id", "pair"]]).groupby("repeat")]
    assert all(own.groupby("pair")["fold"].nunique().max() == 1 for own in repeats)
    each = [within_sets(own, own["score"]) for own in repeats]
    assert study.results.performance.auc.estimate == pytest.approx(np.mean(each))
    assert study.results.performance.sets == {"1:2": 60}
    assert study.results.added_value.auc_gain.low > 0


def test_the_odds_ratios_are_conditional_ones(study):
    names = study.model.marker_names
    expected = ConditionalLogit(TABLE["status"] == "case", TABLE[names], groups=TABLE["pair"])
    fit = expected.fit(method="newton")
    for effect in study.results.panel.effects:
        limits = np.array([effect.refit.low, effect.refit.high]) / effect.step
        assert limits == pytest.approx(fit.conf_int().loc[effect.marker], abs=1e-4)


def test_the_saved_study_gives_scores_and_says_that_they_are_no_risks(study, tmp_path):
    study.save(tmp_path / "out")
    saved = json.loads((tmp_path / "out" / "results.json").read_text())
    assert saved["performance"]["auc"]["estimate"] == study.results.performance.auc.estimate
    for name in ("report.html", "methods.txt"):
        text = (tmp_path / "out" / name).read_text()
        assert "no absolute risk" in text
        assert "conditional logistic" in text
    predictions = load_model(tmp_path / "out").predict(NEW.drop(columns=["pair", "status"]))
    assert list(predictions) == ["id", "score", "note"]
    assert "no absolute risk" in predictions.attrs["findings"][-1]
    assert pick(study, TABLE, size=2).outcome_kind == "matched"


def test_a_validation_compares_within_the_new_sets(study, tmp_path):
    renamed = NEW.rename(columns={"pair": "stratum"})
    validation = validate(study.model, renamed, matched="stratum", compare="m0", recalibrate=True)
    results = validation.results
    scores = study.model.predict(NEW)["score"]
    assert results.performance.auc.estimate == pytest.approx(within_sets(NEW, scores))
    assert results.comparison.auc.estimate == pytest.approx(within_sets(NEW, NEW["m0"]))
    slope = ConditionalLogit(NEW["status"] == "case", scores, groups=NEW["pair"]).fit()
    assert results.performance.calibration_slope == pytest.approx(slope.params.iloc[0], abs=1e-3)
    assert results.performance.slope_limits == pytest.approx(slope.conf_int().iloc[0], abs=1e-3)
    validation.save(tmp_path / "out")
    with pytest.raises(InputError, match="pair"):
        validate(study.model, renamed)
    with pytest.raises(InputError, match="no absolute risk"):
        study.model.predict(NEW, prevalence=0.1)


@pytest.mark.parametrize(
    "method",
    [name for name, spec in METHODS.items() if "matched" in spec.kinds and not spec.on_ratios],
)
def test_no_method_learns_from_what_a_set_shares(method):
    options = {
        "given-panel": {"panel": ["m0", "m1"]},
        "covariates": {"method": method, "keep": "m0"},
    }.get(method, {"method": method})
    table = matched_table(n_sets=30).drop(columns="age")
    markers = table.filter(regex="^m").columns
    moved = table.copy()
    moved[markers] -= table.groupby("pair")[markers].transform("mean") / 2
    plain = {"independent": True, "folds": 2, "transform": "none"} | QUICK | options
    found = [discover(one, "status", **plain).results.performance.auc for one in (table, moved)]
    assert found[0].estimate == pytest.approx(found[1].estimate)
    assert found[0].estimate > 0.6


def test_noise_is_no_signal():
    tables = (matched_table(seed, 40, effect=0, p=60) for seed in range(8))
    studies = [discover(table, "status", **QUICK, method="forward") for table in tables]
    assert sum(study.verdict == "signal" for study in studies) <= 1
    estimates = [study.results.performance.auc.estimate for study in studies]
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.08)


def test_sites_ratios_and_a_held_out_cohort_go_with_matched_sets():
    parts = [matched_table(seed, 30).assign(site=name) for seed, name in enumerate("ABCD")]
    table = pd.concat(parts, ignore_index=True)  # each site numbers its sets from 0
    results = discover(table, "status", **QUICK, site="site", holdout="site=D").results
    assert results.performance.sets == {"1:1": 90}
    assert results.holdout.performance.sets == {"1:1": 30}
    assert all(site.concordance.estimate > 0.6 for site in results.sites)
    amounts = TABLE.assign(m1=-TABLE["m1"]).drop(columns="age")
    ratios = discover(amounts, "status", **QUICK, ratios=True, logged=True)
    assert ratios.results.front[0].markers == ["m0", "m1"]


def test_rows_without_a_usable_set_are_left_out_and_counted():
    table = TABLE.copy()
    table.loc[0, "status"] = None  # the case of rows 1 and 2
    table.loc[4, "pair"] = None
    cohort = cohort_of(table, matched="pair")
    assert cohort.outcome.within.shapes() == {"1:1": 1, "1:2": 58}
    found = {finding.code: finding for finding in cohort.findings}
    assert found["incomplete-sets"].ids == tuple(table["id"][[1, 2, 4]])
    assert "other-classes" not in found
    assert "'age'" in found["matching-variables"].message


def test_the_sets_of_a_control_who_serves_twice_share_a_fold():
    table = TABLE.copy()
    own = table.columns.drop("pair")
    table.loc[4, own] = table.loc[1, own]
    cohort = cohort_of(table, matched="pair")
    assert len(set(cohort.groups[:6])) == 1
    assert len(cohort.outcome.within) == 60
    assert not cohort.outcome.has_replicates
    assert cohort_of(pd.concat([TABLE] * 2), matched="pair", group="id").outcome.has_replicates


def test_the_audit_looks_within_sets():
    is_case = TABLE["status"] == "case"
    noise = np.random.default_rng(0).random(len(TABLE))
    table = TABLE.assign(reached=TABLE["age"] + ~is_case * (1 + noise))
    assert not inspect(table, "status", group="pair").stops
    assert "nearly every matched set" in inspect(table, "status", matched="pair").stops[0].message
    (stop,) = inspect(TABLE.assign(plate=1 + is_case), "status", matched="pair").stops
    assert stop.code == "batch-effect"
    assert not inspect(TABLE.assign(plate=np.arange(180) // 30), "status", matched="pair").stops
    assert "seems-matched" in findings(cohort_of(TABLE, group="pair"))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"matched": "par"}, "pair"),
        ({}, {"matched": "id"}, "different value in every row"),
        ({}, {"matched": "status"}, "is the outcome"),
        ({"pair": "a"}, {}, "same value in every row"),
        ({"pair": np.arange(180) // 60}, {}, "3 sets with both"),
        ({"status": np.arange(180) % 3}, {}, "needs two classes"),
        ({"status": np.linspace(0, 1, 180)}, {}, "is continuous"),
        ({}, {"time": "m0"}, "two classes"),
        ({}, {"batch": "m0"}, "needs no --batch"),
        ({}, {"sensitivity": 0.9}, "absolute risks"),
        ({}, {"points": True}, "absolute risks"),
        ({}, {"resample": "smote"}, "break up matched sets"),
        ({}, {"method": "exhaustive"}, "cannot condition"),
    ],
)
def test_what_cannot_be_matched_is_refused_with_its_cause(columns, options, message):
    with pytest.raises(InputError, match=message):
        discover(TABLE.assign(**columns), "status", **QUICK | options)


def test_a_dropped_plate_leaves_out_the_rows_that_it_parts_from_their_set():
    def plated(table):
        is_case = table["status"] == "case"
        on_first = np.random.default_rng(0).random(len(table)) < np.where(is_case, 0.75, 0.25)
        markers = table.filter(regex="^m").add(8 * on_first, axis=0)
        return table.assign(**markers, plate=np.where(on_first, "A", "B"))

    def n_compared(table):
        return (table.groupby(["pair", "plate"])["status"].transform("nunique") == 2).sum()

    own = plated(TABLE)
    new = plated(NEW.assign(pair="new " + NEW["pair"]))
    table = pd.concat([own.assign(part="a"), new.assign(part="b")], ignore_index=True)
    study = discover(table, "status", **QUICK, method="forward", drop="plate", holdout="part=b")
    assert len(study.heldout) == study.results.data.n_samples == n_compared(own)
    assert study.results.holdout.data.n_samples == n_compared(new)
    assert "with the same 'plate'" in findings(study.results)["incomplete-sets"]


def test_the_methods_do_not_put_a_matching_variable_in_the_model(tmp_path):
    study = discover(TABLE, "status", **QUICK, method="forward", keep=["age", "m7"])
    text = (study.save(tmp_path / "out") / "methods.txt").read_text()
    assert "Every model included m7, unpenalised. The matching adjusted for age," in text
