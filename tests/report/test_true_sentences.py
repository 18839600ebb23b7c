"""The report says only what holds for the study at hand."""

import pytest

from markersift import discover, validate
from markersift.report.manuscript.outline import Text
from markersift.report.manuscript.results_text import PERFORMANCE, results_text
from markersift.report.render.page import Report


def manuscript(results):
    """The paragraphs, and the legends of the tables and figures."""
    items = Report(results).outline
    return " ".join(one.text if isinstance(one, Text) else one.exhibit.caption for one in items)


def checklist(results):
    return {row[0]: row[-1] for row in Report(results).outline[-1].exhibit.rows}


@pytest.mark.parametrize("kind", ["two classes", "survival"])
def test_a_point_score_is_not_described_as_the_panel_that_it_was_rounded_from(study_of, kind):
    results = study_of(kind, points=True).results
    methods = Report(results)._methods
    text = manuscript(results)
    assert "in the point score, a missing value scored as" in methods.statements["missing"]
    assert text.index("recalibrated") < text.index("converted to an integer point score")
    assert "loss by rounding" in results_text(results)[PERFORMANCE]
    assert "loss by rounding" not in methods.paragraph
    for untrue in ("one standard deviation of a", "groups are of equal size", "this page"):
        assert untrue not in text
    items = checklist(results)
    assert all("point score" in items[number] for number in ("11", "12b", "12c"))
    assert items["22"].startswith("See Table 2 and Table 3.")


def test_the_card_names_the_codes_that_predict_takes_for_no_value(study_of):
    card = Report(study_of("two classes", points=True).results).tables["points-card"]
    assert "Take '0' in 'albumin' as no value." in card.caption


def test_the_printed_card_is_beside_its_risks_within_one_sheet(study_of, show):
    with show(study_of("two classes", points=True).results, width=658) as page:  # A4 less margins
        page.emulate_media(media="print")
        section = page.locator("#the-point-score")
        assert section.bounding_box()["height"] < 986
        card, risks, _ = (table.bounding_box() for table in section.locator("table").all())
        assert card["x"] + card["width"] < risks["x"]


def test_the_validation_of_a_point_score_says_so_and_shows_the_card(study_of, table_of):
    study = study_of("two classes", points=True)
    results = validate(study.model, table_of("two classes", 1), recalibrate=True).results
    report = Report(results)
    assert "the point score of" in report.html
    assert "does not hold for the recalibrated model" in report.html
    assert report.tables["validated-card"].rows == Report(study.results).tables["points-card"].rows
    assert "an integer point score" in manuscript(results)
    assert "selected marker is optimistic" not in manuscript(results)


def test_with_competing_events_the_model_is_not_called_cox_s(table_of):
    table = table_of("survival")
    table.loc[table.index % 6 == 5, "y"] = 2
    quick = {"method": "forward", "repeats": 1, "folds": 2, "stability_runs": 10}
    text = manuscript(discover(table, "y", time="days", competing="2", **quick).results)
    assert "Cox" not in text
    assert "Score (log subdistribution hazard ratio)" in text


@pytest.mark.parametrize("kind", ["two classes", "survival"])
def test_without_a_signal_no_curve_is_called_useful(study_of, kind):
    text = manuscript(study_of(kind, effect=0, n=90).results)
    assert "is useful" not in text
    assert "predictive values" not in text
    assert "is useful" in manuscript(study_of(kind).results)


def test_three_classes_have_their_calibration_in_the_results(study_of):
    text = results_text(study_of("three classes").results)[PERFORMANCE]
    assert "The calibration slope was" in text


def test_the_manuscript_s_checklist_cites_its_tables_and_no_file(study_of, kind):
    items = checklist(study_of(kind).results)
    assert items["20b"].startswith("See Table 1.")
    assert "tables/" not in str(items)
