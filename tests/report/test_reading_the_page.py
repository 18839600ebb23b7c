"""The page as a clinician, a referee and a user of a keyboard meet it, for each kind of outcome."""

import re

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from support import frame, matched_table, shifted

from markersift import InputError, discover, validate
from markersift.methods.registry import METHODS

PRIVATE_WORDS = r"by heart|call is worth|timid|too good|95% interval|face value|false alarm"


def fill(page, **values):
    for name, value in values.items():
        field = page.locator("#calculator").get_by_label(name, exact=True)
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=str(value))
        else:
            field.fill(str(value))


def prediction(page):
    return float(page.locator("output[name=risk]").last.get_attribute("data-exact"))


def predicted(model, patient):
    """What the calculator's last result is by ``predict``; NaN if that refuses the values."""
    try:
        made = model.predict(pd.DataFrame([patient]).astype(str))
    except InputError:
        return np.nan
    column = f"p_{model.classes[-1]}" if model.classes else "risk" if model.time else "predicted"
    return made[column][0]


def patient_of(model):
    patient = {"CRP": 4.2, "albumin": 37, "weight": 80, "smoker": 1, "grade": "high"}
    return {name: patient[name] for name in model.marker_names}


def checklist(page):
    page.get_by_text("TRIPOD+AI checklist", exact=True).click()
    rows = page.get_by_label("Table: TRIPOD+AI checklist").locator("tbody tr").all_inner_texts()
    return {row.split("\t")[0]: row.split("\t")[2:] for row in rows}


@pytest.mark.parametrize("source", ["study_of", "validation_of"])
def test_the_slider_opens_with_the_headline_and_says_why_it_leaves_it(show, request, source):
    with show(request.getfixturevalue(source)("two classes").results) as page:
        headline = page.locator("header .tile strong").all_inner_texts()[1:]
        rates = page.locator("#slider output[name=sensitivity], #slider output[name=specificity]")
        assert rates.all_inner_texts() == headline
        page.get_by_role("slider", name="Risk threshold").press("End")
        assert rates.all_inner_texts() == ["0%", "100%"]
        note = page.locator("#slider .note").inner_text()
        assert all(figure in note for figure in (*headline, "because"))
        page.get_by_role("button", name="Reset").press("Enter")
        assert rates.all_inner_texts() == headline


def test_past_two_classes_the_slider_opens_with_each_class_s_reported_rates(show, study_of):
    results = study_of("three classes").results
    with show(results) as page:
        for name, own in results.performance.classes.items():
            page.get_by_label("Class").first.select_option(name)
            shown = page.locator("#slider output[name=sensitivity]").inner_text()
            assert shown == f"{own.sensitivity.estimate:.0%}"
        assert "mean over the classes" in page.locator("#slider .note").inner_text()


def test_after_going_back_the_result_is_that_of_the_values_shown(show, study_of, kind, tmp_path):
    study = study_of(kind)
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    with show(study.results) as page:
        fill(page, **patient_of(study.model))
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        page.wait_for_timeout(100)  # for the browser to restore whatever it does
        fields = page.locator("#calculator").locator("input, select")
        shown = fields.evaluate_all(
            "all => all.map(one => one.value && (one.selectedOptions?.[0].text ?? one.value))"
        )
        before = page.locator("#calculator output, #calculator .note").all_inner_texts()
        expected = predicted(study.model, dict(zip(study.model.marker_names, shown, strict=True)))
        assert prediction(page) == pytest.approx(expected, abs=1e-6, nan_ok=True)
        fields.first.dispatch_event("input")
        assert page.locator("#calculator output, #calculator .note").all_inner_texts() == before


def test_miscalibration_is_on_the_first_screen(show, validation_of, kind):
    results = validation_of(kind, shift=-2).results
    with show(results) as page:
        direction = "of 'none' are too low|too high" if kind == "three classes" else "are too high"
        assert re.search(direction, page.locator("h1").inner_text())
        caution = page.locator("aside").get_by_text("miscalibrated")
        assert caution.bounding_box()["y"] < 760
        if kind == "two classes":
            held_out = validation_of(kind, shift=-2).heldout
            mean = held_out["p_case"].mean()
            observed = (held_out["y"] == "case").mean()
            figures = f"risk was {mean:.0%}, and the observed proportion {observed:.0%}"
            assert figures in page.locator("header").inner_text()


def test_a_calibrated_model_is_not_called_miscalibrated(study_of, table_of, kind):
    model = validate(study_of(kind).model, table_of(kind, 2, 1000), recalibrate=True).model
    assert "miscalibrated" not in str(validate(model, table_of(kind, 3, 200)))


@pytest.mark.parametrize("source", ["study_of", "validation_of"])
def test_the_methods_say_what_is_known_and_every_step(show, request, source, kind):
    results = request.getfixturevalue(source)(kind).results
    assert results.data.n_patients == results.data.n_samples - 1
    with show(results) as page:
        text = page.locator("main").inner_text()
        assert not re.search(rf"(from|of the) {results.data.n_patients} patients", text)
        assert f"We analysed {results.data.n_samples} records" in text
        assert "identical in every marker" in text
        assert "We treated '0' in 'albumin' as missing" in text
        assert not re.search(PRIVATE_WORDS, page.locator("main").text_content())

        items = checklist(page)
        assert "calibration plot" in items["12e"][1]
        assert re.search("Not applicable|not corrected for", items["13"][1])
        assert "ecalibrated" not in items["13"][1]
        assert f"{results.data.n_samples} records" in items["21"][1]
        if source == "study_of":
            assert all(word in items["12c"][1] for word in ("refit", "tuned", "nested", "authors"))
            assert "output is" in items["15"][1]
            assert "tuned and fitted on 134 on average" in items["21"][1]
        if kind == "two classes" and source == "study_of":
            assert f"{results.panel.threshold:.3g}" in items["15"][1]


def test_declared_patients_are_stated_as_a_fact(table_of):
    table = table_of("continuous").head(120).assign(who=np.arange(120) // 2)
    study = discover(table, "y", group="who", panel="CRP", repeats=1, folds=2)
    assert "120 samples from 60 patients" in study._report._methods.paragraph


def test_the_calculator_reads_what_predict_reads(show, study_of, kind):
    study = study_of(kind)
    patient = patient_of(study.model)
    spellings = [("CRP", "<2"), ("albumin", "0")]
    if kind == "two classes":
        typed = "\u22642|< 2.5|<=2|>20|less than 2|<2 (LOD)|<LOD|bdl|>ULOQ|not detected|NA|not done"
        typed += "|-|4.2 mg/L|1e1|+3|\u22121|1 000|.5|high|two|1.2.3|<|3-4"
        spellings += [("CRP", text) for text in typed.split("|")]
    with show(study.results) as page:
        for name, text in spellings:
            fill(page, **patient | {name: text})
            expected = predicted(study.model, patient | {name: text})
            assert prediction(page) == pytest.approx(expected, abs=1e-6, nan_ok=True), text
            if text in ("<2", "0"):
                assert np.isfinite(expected)
                note = "<2 counts as 1." if text == "<2" else "Imputed: albumin."
                assert note in page.locator("#calculator .note").inner_text()
        smoker = page.get_by_role("combobox", name="smoker")
        assert smoker.locator("option").all_inner_texts() == ["not known", "0", "1"]


def test_the_calculator_reads_titres_and_grades_as_predict_does(show):
    rng = np.random.default_rng(0)
    steps = rng.integers(5, size=(2, 120))
    table = pd.DataFrame(
        {
            "ANA": np.array(["neg", "1:40", "1:80", "1:160", "1:320"])[steps[0]],
            "protein": np.array(["neg", "trace", "+", "++", "+++"])[steps[1]],
            "y": steps.sum(axis=0) + rng.normal(size=120),
        }
    )
    study = discover(table, "y", panel=["ANA", "protein"], independent=True, repeats=1, folds=2)
    titres = ["1:160", "160", "<1:40", ">1:320", "1/80", "negative", "NR", "much"]
    grades = ["2+", "+++", "nil", "\u00b1", "moderate", "pos (1+)", "0", "+"]
    with show(study.results) as page:
        for titre, grade in zip(titres, grades, strict=True):
            fill(page, ANA=titre, protein=grade)
            expected = predicted(study.model, {"ANA": titre, "protein": grade})
            assert np.isnan(expected) == (titre == "much")
            assert prediction(page) == pytest.approx(expected, abs=1e-6, nan_ok=True), titre


def test_the_keyboard_reaches_every_control_and_shows_where_it_is(show, study_of):
    with show(study_of("three classes").results) as page:
        controls = "a, input, select, button, summary"
        wanted = page.locator(controls).evaluate_all(
            "all => all.filter(one => one.checkVisibility()).map((one, k) => one.dataset.k = k)"
        )
        reached = set()
        for _ in range(len(wanted) + page.locator("[tabindex='0']:visible").count()):
            page.keyboard.press("Tab")
            k, style, width = page.evaluate(
                """() => {
                  const { outlineStyle, outlineWidth } = getComputedStyle(document.activeElement);
                  return [document.activeElement.dataset.k, outlineStyle, parseFloat(outlineWidth)];
                }"""
            )
            assert style == "solid"
            assert width >= 2
            reached.add(k)
        assert reached >= set(map(str, wanted))
        lines = page.locator("a").evaluate_all(
            "all => all.map(one => getComputedStyle(one).textDecorationLine)"
        )
        assert set(lines) == {"underline"}
        page.get_by_role("link", name="Using the model").press("Enter")
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.id") == "marker-1"


@pytest.mark.parametrize(
    ("source", "kind"),
    [("study_of", "three classes"), ("study_of", "survival"), ("validation_of", "continuous")],
)
def test_axe_finds_no_serious_fault(show, request, source, kind):
    assert serious_faults(show, request.getfixturevalue(source)(kind).results) == []


def test_axe_finds_none_in_a_point_score_of_two_classes_or_in_matched_sets(show, study_of):
    matched = discover(matched_table(), "status", matched="pair", method="forward", repeats=1)
    assert serious_faults(show, study_of("two classes", points=True).results) == []
    assert serious_faults(show, matched.results) == []


def serious_faults(show, results):
    with show(results, width=360) as page:
        page.locator("details").evaluate_all("all => all.forEach(one => { one.open = true; })")
        found = Axe().run(page).response["violations"]
    return [one["id"] for one in found if one["impact"] in ("serious", "critical")]


def test_a_phone_and_a_sheet_of_paper_hold_the_page(show, study_of, kind):
    with show(study_of(kind).results, width=360) as page:
        page.locator("details").evaluate_all("all => all.forEach(one => { one.open = true; })")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.set_viewport_size({"width": 658, "height": 800})  # A4, less its margins
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") == 658
        assert page.get_by_label("Table: Coefficients of the model").is_visible()
        assert not page.locator("#calculator").is_visible()


def test_a_wide_study_is_told_a_sample_size_that_it_could_reach(show):
    table = frame(*shifted(0, 40, 3000, shift=2.5))
    study = discover(table, "status", method="forward", repeats=1, folds=2, stability_runs=10)
    with show(study.results) as page:
        line = page.locator("aside").get_by_text("Riley").inner_text()
        (needed,) = re.findall(r"ask for ([\d,]+) patients for a model of this panel's size", line)
        assert 10 < int(needed.replace(",", "")) < 1000
        assert "To limit overfitting" in line
        assert max(int(one.replace(",", "")) for one in re.findall(r"\d[\d,]*", line)) == 3000


def test_no_marker_is_never_counted_as_zero_markers(show, study_of, kind):
    results = study_of(kind).results
    update = {
        "decoys": results.decoys.model_copy(update={"above_all": [], "selected": []}),
        "panel": results.panel.model_copy(update={"markers": []}),
        "added_value": None,
    }
    with show(results.model_copy(update=update)) as page:
        text = page.locator("main").text_content()
        assert not re.search(r"(?<![\d.])0 markers|Of the 0", text)
        assert "No marker was selected more often than the best decoy" in text
        assert "none entered the final model" in page.locator("h1").inner_text()
        assert page.locator("#calculator").count() == 0


def test_without_a_signal_nothing_invites_use(show, study_of, kind):
    study = study_of(kind, effect=0, n=90)
    assert study.verdict == "not_shown"
    with show(study.results) as page:
        assert page.locator(".tool, .formula, .markers, header .tile").count() == 0
        invitations = r"To save|markersift (pick|predict)|is classified as|final model (is \d|had)"
        assert not re.search(invitations, page.locator("main").text_content())
    offered = {"equation", "predictive-values", "cut-offs", "net-benefit"}
    assert not offered & set(study.tables)
    in_manuscript = [item.exhibit.name for item in study._report.outline if hasattr(item, "number")]
    assert not {"odds-ratios", "hazard-ratios", "effects"} & set(in_manuscript)


def test_every_cited_method_is_in_the_references(show, study_of):
    results = study_of("two classes").results
    every = dict.fromkeys(METHODS, results.methods["forward"])
    with show(results.model_copy(update={"methods": every})) as page:
        text = " ".join(page.locator("#for-the-manuscript .text p").all_inner_texts())
        works = page.locator(".references li").all_inner_texts()
    assert not re.search(r"et al\.|, (19|20)\d\d\)", text)
    marks = list(dict.fromkeys(map(int, re.findall(r"\[(\d+)\]", text))))
    assert sorted(marks) == list(range(1, len(works) + 1))
    for phrase, author in (("logistic panels", "Motrenko"), ("neighbour panels", "Novoselova")):
        assert works[int(re.search(rf"{phrase} \[(\d+)\]", text)[1]) - 1].startswith(author)
