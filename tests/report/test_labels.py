"""Display names and units from ``--labels``."""

import re
import shutil

import pytest
from support import diluted

from markersift import InputError, discover, load_results, pick, validate
from markersift.api.labels import label_rows, with_labels
from markersift.report.render.page import Report

LABELS = """column,value,label,unit
CRP,,C-reactive protein,mg/L
ALBUMIN,,Serum protein,g/L
weight,,Body mass,kg
smoker,,Tobacco,
smoker,0,Never,
smoker,1.0,Ever,
grade,,Differentiation,
grade,high,Poor,
y,,Progression,
"""
OF_KIND = {
    "two classes": "y,case,Relapse,\ncontrol,,Remission,",
    "three classes": "y,severe,Relapse,",
    "survival": "days,,Follow-up,days",
    "continuous": "",
}


def labelled(results, tmp_path, text):
    (tmp_path / "labels.csv").write_text(text, "utf-8")
    return with_labels(results, label_rows(tmp_path / "labels.csv"))


@pytest.mark.parametrize("source", ["study_of", "validation_of"])
def test_no_part_of_the_report_keeps_a_columns_own_name(request, source, kind, show, tmp_path):
    plain = request.getfixturevalue(source)(kind).results
    text = LABELS if source == "study_of" else LABELS.replace("weight,,Body mass,kg\n", "")
    results = labelled(plain, tmp_path, text + OF_KIND[kind])
    assert results.finding("unknown-label") is None
    results = results.model_copy(update={"findings": [], "settings": {}})  # which name columns
    report = Report(results)
    own_names = r"\b(CRP|albumin|smoker|grade|case|severe)\b|'y'"
    for chart in report.charts.values():
        assert not re.search(own_names, chart.model_dump_json()), chart.name
    assert not re.search(own_names, str([item for item in report.outline if hasattr(item, "text")]))
    with show(results) as page:
        # These two tell which column a label stands for.
        mapping = page.locator("#calculator small, [aria-label^='Table: Units and coding']")
        mapping.evaluate_all("all => all.forEach(one => one.remove())")
        text = page.locator("main").text_content()
    assert not re.search(own_names, text)
    assert "C-reactive protein (mg/L)" in text
    assert ("by 365 days" in text) == (kind == "survival")


def test_the_calculator_shows_labels_and_gives_the_same_risk(study_of, show, table_of, tmp_path):
    study = study_of("two classes")
    patient = table_of("two classes").head(1).assign(smoker=1, grade="high", CRP=3, albumin=38)
    with show(labelled(study.results, tmp_path, LABELS + OF_KIND["two classes"])) as page:
        page.get_by_role("combobox", name="Tobacco").select_option("Ever")
        page.get_by_role("combobox", name="Differentiation").select_option("Poor")
        page.get_by_role("textbox", name="Serum protein g/L").fill("38")
        field = page.get_by_role("textbox", name="C-reactive protein mg/L")
        field.fill("3 mg/l")
        risk = page.get_by_label("Risk of Relapse")
        expected = study.model.predict(patient)["p_case"][0]
        assert float(risk.get_attribute("data-exact")) == pytest.approx(expected)
        field.fill("3 mg/dL")
        assert risk.get_attribute("data-exact") == "NaN"


def test_a_study_keeps_its_labels_names_the_unknown_and_needs_the_file_no_more(table_of, tmp_path):
    table = table_of("two classes")
    file = tmp_path / "labels.csv"
    file.write_text(f"{LABELS}albumen,,Egg white,\ngrade,worst,Anaplastic,")
    study = discover(table, "y", labels=file, method="forward", repeats=1, folds=2)
    message = study.results.finding("unknown-label").message
    assert all(name in message for name in ("'albumen'", "mean 'albumin'?", "'grade = worst'"))
    assert "C-reactive protein" in str(study)
    assert "CRP" in study.model.marker_names
    (tmp_path / "results.json").write_text(study.results.to_json(), "utf-8")
    assert load_results(tmp_path).labels == study.results.labels
    validation = validate(study.model, table_of("two classes", 1), labels=file)
    assert validation.results.labels.units["CRP"] == "mg/L"
    assert "weight" not in validation.results.finding("unknown-label").message
    file.unlink()
    assert len(pick(study, table, 1).markers) == 1


def test_report_draws_with_other_labels_and_leaves_the_results(run, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    (tmp_path / "labels.csv").write_text("Variable;Label;Units\ncrp;C-reactive protein;mg/L\nx;X;")
    status, out, _ = run("report", folder, "--labels", tmp_path / "labels.csv")
    assert (status, "'x', which this report does not show" in out) == (0, True)
    assert "C-reactive protein" in (folder / "figures" / "odds-ratios.svg").read_text("utf-8")
    assert (folder / "results.json").read_bytes() == (saved / "results.json").read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "CRP,Protein\nalbumin,Other",
        "CRP;Protein\nalbumin;Other",
        "column,name\nCRP,Protein\nalbumin,Other",
        "id,Full name\nCRP,Protein\nalbumin,Other",
        "label,feature\nProtein,CRP\nOther,albumin",
        "marker,name,unit\nCRP,Protein,-\nalbumin,Other,n/a",
        "variable,description,label\nCRP,At entry,Protein\nalbumin,In serum,Other",
    ],
)
def test_a_file_is_read_as_users_write_it(study_of, tmp_path, text):
    results = labelled(study_of("two classes").results, tmp_path, text)
    assert results.labels.names == {"CRP": "Protein", "albumin": "Other"}
    assert (results.labels.units, results.finding("unknown-label")) == ({}, None)


def test_a_first_line_that_only_looks_like_a_header_is_kept(tmp_path):
    (tmp_path / "labels.csv").write_text("protein,Total protein\nCRP,C-reactive protein")
    assert [row.column for row in label_rows(tmp_path / "labels.csv")] == ["protein", "CRP"]


def test_two_columns_can_label_a_value_and_one_that_is_no_category_is_named(study_of, tmp_path):
    text = "name,label\nsmoker=1,Ever\ny = case,Relapse\nCRP=3,Raised"
    results = labelled(study_of("two classes").results, tmp_path, text)
    assert results.labels.values == {"smoker": {"1": "Ever"}, "y": {"case": "Relapse"}}
    assert "'CRP = 3'" in results.finding("unknown-label").message


def test_two_things_never_share_a_name(study_of, tmp_path):
    text = "column,value,label\nCRP,,Protein\nalbumin,,Protein\ny,case,control"
    results = labelled(study_of("two classes").results, tmp_path, text)
    assert results.labels.names == {"CRP": "Protein [CRP]", "albumin": "Protein [albumin]"}
    assert results.labels.values == {"y": {"case": "control [case]"}}
    assert "'Protein'" in results.finding("unknown-label").message


def test_a_ratio_is_named_by_the_labels_of_its_parts(tmp_path):
    study = discover(diluted(p=3, effect=1), "status", ratios=True, max_size=2, repeats=1, folds=2)
    results = labelled(study.results, tmp_path, "column,label\nm0,Urea\nm1,Creatinine")
    assert re.fullmatch(r"ln\((Urea|Creatinine)/\w+\)", Report(results).tables["ratios"].rows[0][0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("CRP,Protein,mg\nalbumin,Other,g", "needs a header with 'column' and 'label'"),
        ("column,titel,unit\nCRP,Protein,mg", "needs a header with 'column' and 'label'"),
        ("column,label\nCRP,One\nCRP,Another", "'CRP' is on line 2 and line 3"),
        ("CRP,One\nCRP,Another", "'CRP' is on line 1 and line 2"),
        ("column,label\nCRP,One\n,Another", "line 3 names no column"),
    ],
)
def test_a_file_that_cannot_be_used_stops_the_study_before_it_starts(tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        discover(tmp_path / "absent.csv", "y", labels=tmp_path / "labels.csv")
