"""--holdout: its rows decide nothing, and validate the final model as ``validate`` would."""

import re

import numpy as np
import pandas as pd
import pytest
from support import OTHER_KINDS, clinic, findings

from markersift import InputError, discover, inspect, pick, validate
from markersift.report.manuscript.results_text import HOLDOUT, results_text
from markersift.results.files import load_results

QUICK = {"method": "forward", "repeats": 1, "folds": 2, "jobs": 1, "stability_runs": 10}
KINDS = {"classes": (clinic, {"outcome": "status"}), **OTHER_KINDS}


def cohorts(kind="classes"):
    make, options = KINDS[kind]
    return make(0, 150).assign(part=["early", "middle", "late"] * 50), options


def held_out_study(table, **options):
    return discover(table, **{"outcome": "status", "holdout": "part=late", **QUICK, **options})


@pytest.mark.parametrize("kind", KINDS)
def test_the_held_out_rows_decide_nothing(kind, tmp_path):
    table, options = cohorts(kind)
    late = table["part"] == "late"
    if kind == "classes":
        table["CRP"] = table["CRP"].astype(str).mask(table["CRP"] < 1.5, "<LOD")
    changed = table.copy()
    rng = np.random.default_rng(1)
    for name in table.columns.difference(["part", "patient", "id"]):
        changed.loc[late, name] = rng.permutation(table.loc[late, name])
        if table[name].dtype == float:
            changed.loc[late, name] *= 1.1
    if kind == "classes":
        changed.loc[2, "CRP"] = "0.01"
    studies = [held_out_study(one, **options) for one in (table, changed)]
    without = discover(table[~late].drop(columns="part"), **options, **QUICK)
    folder = studies[0].save(tmp_path / "study")
    for other in (studies[1], without):
        assert other.model.to_json().encode() == (folder / "model.json").read_bytes()
        assert other.model.fingerprints == studies[0].model.fingerprints
        assert other.results.performance.model_dump_json() == (
            studies[0].results.performance.model_dump_json()
        )

    first, second = (one.results.holdout.performance for one in studies)
    assert first.concordance.estimate > second.concordance.estimate + 0.05
    apart = validate(without.model, table[late])
    assert first.model_dump_json() == apart.results.performance.model_dump_json()

    figure = f"{first.concordance.estimate:.2f}"
    page = (folder / "report.html").read_text("utf-8")
    for text in (page, " ".join(repr(studies[0]).split())):
        assert re.search(f"In the held-out cohort of 50 patients.{{0,80}} was {figure}", text)
    assert f"was {figure} (" in results_text(load_results(folder))[HOLDOUT]
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert {"performance", "holdout-performance"} <= set(studies[0].tables)
    assert len(pd.read_csv(folder / "private" / "holdout.csv")) == 50
    assert load_results(folder).to_json() == studies[0].results.to_json()
    an_id = studies[0].holdout.heldout["id"][10]
    assert an_id not in page + (folder / "results.json").read_text("utf-8")


@pytest.mark.parametrize("group", [None, "patient"])
def test_a_patient_on_both_sides_is_left_out_of_the_validation(group):
    table, _ = cohorts()
    again = table[table["part"] == "early"][:12].assign(part="late", CRP=lambda t: t["CRP"] + 0.3)
    study = held_out_study(pd.concat([table, again], ignore_index=True), group=group)
    assert study.results.data.n_samples == 100
    assert study.results.holdout.data.n_samples == 50
    assert study.results.holdout.data.left_out == {"A patient that the model has learned from": 12}
    assert "Held-out cohort: Left out 12 rows" in repr(study)


def _one_class(table):
    return table.assign(status=table["status"].mask(table["part"] == "late", "case"))


def _cell(column, text):
    return lambda table: table.assign(
        **{column: table[column].astype(object).mask(table.index == 2, text)}
    )


def _same_patients(table):
    return pd.concat([table.assign(part="early"), table.assign(part="late")], ignore_index=True)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"holdout": "port=late"}, r"no column 'port' \(--holdout\)"),
        (None, {"holdout": "part=last"}, r"no row has 'last' in 'part' \(--holdout\)"),
        (None, {"holdout": "part"}, "--holdout 'part' has no value"),
        (None, {"holdout": "status=case"}, "is the outcome"),
        (None, {"holdout": "patient=P1003"}, "a different value in every row"),
        (None, {"where": "part!=late"}, "no row that --where leaves meets"),
        (lambda table: table.assign(part="late"), {}, "has one value in every row"),
        (_one_class, {}, r"held out by --holdout\): has 0 patients of class 'control'"),
        (_cell("status", "unsure"), {}, "'status' has 'unsure'"),
        (_cell("platelets", "clotted"), {}, "column 'platelets'.*clotted"),
        (_same_patients, {}, "Hold out whole patients"),
    ],
)
def test_refusals_come_before_the_search(change, options, message):
    table, _ = cohorts()
    stages = []
    with pytest.raises(InputError, match=message):
        held_out_study(
            change(table) if change else table,
            progress=lambda stage, share: stages.append(stage),
            **options,
        )
    assert stages == ["Reading"]


def test_a_horizon_past_the_held_out_follow_up_is_refused():
    table, options = cohorts("survival")
    table.loc[table["part"] == "late", "days"] //= 100
    with pytest.raises(InputError, match=r"held out by --holdout.*past the end of the follow-up"):
        held_out_study(table, **options)


def test_a_panel_that_was_not_measured_there_costs_only_the_validation():
    table, _ = cohorts()
    table.loc[table["part"] == "late", ["CRP", "albumin", "grade", "platelets"]] = np.nan
    study = held_out_study(table)
    assert study.holdout is None
    assert "holdout-failed" in findings(study.results)


def test_where_merge_settings_inspect_and_pick(tmp_path, run):
    table, _ = cohorts()
    table.loc[[0, 3, 6], "status"] = "relapse"
    table.to_csv(tmp_path / "cohort.csv", index=False)
    options = {"where": "part=early,late", "merge": {"case": ["case", "relapse"]}}
    study = held_out_study(tmp_path / "cohort.csv", **options)
    assert study.results.data.left_out == {
        "Not eligible": 50,
        "Held out to validate the final model": 50,
    }
    settings = study.save(tmp_path / "study") / "settings.toml"
    again = discover(settings=settings, jobs=1)
    assert again.results.holdout.to_json() == study.results.holdout.to_json()
    assert "Held out 50 rows" in repr(inspect(settings=settings))
    assert pick(tmp_path / "study", tmp_path / "cohort.csv", 1, jobs=1).development.n_samples == 50
    assert run("report", tmp_path / "study")[0] == 0
    assert (tmp_path / "study" / "private" / "holdout.csv").exists()


def test_a_dividing_site_is_still_checked_for_confounding():
    table, _ = cohorts()
    site = np.where(table["part"] == "late", "C", np.where(table["status"] == "case", "A", "B"))
    with pytest.raises(InputError, match="'site' looks like a site or a batch"):
        held_out_study(table.drop(columns="part").assign(site=site), holdout="site=C")


def test_the_later_years_are_held_out_and_the_year_is_no_marker():
    table = cohorts()[0].drop(columns="part").assign(year=2000 + np.arange(150) % 15)
    results = held_out_study(table, holdout="year>=2010").results
    assert (results.data.n_markers, results.holdout.data.n_samples) == (4, 50)


def test_one_whole_site_may_be_held_out_of_a_study_by_site():
    results = held_out_study(cohorts()[0], site="part").results
    assert [site.name for site in results.sites] == ["early", "middle"]
    assert results.holdout.data.n_samples == 50
