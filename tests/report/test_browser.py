"""The report in a real browser."""

from base64 import b64decode
from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support import OTHER_KINDS, clinic, curved_clinic, diluted, frame, shifted

from markersift import discover, validate

NAMES = ["</script><b>x", "$a_b$", "Л/М", "肌酐"]  # noqa: RUF001 (Cyrillic on purpose)


@contextmanager
def opened(browser, file, width=1100):
    """Yield the page, which must ask for nothing else and log nothing."""
    page = browser.new_page(viewport={"width": width, "height": 800})
    trouble = []
    page.on("request", lambda asked: trouble.append(asked.url))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.goto(file.as_uri())
    yield page
    page.close()
    assert [one for one in trouble if not str(one).startswith("data:")] == [file.as_uri()]


def page_of(study, folder):
    """Write only the page: the figures' files take longer than the test."""
    file = folder / "report.html"
    file.write_text(study._report.html, "utf-8")
    return file


def enter(page, model, row):
    for k, marker in enumerate(model.markers, start=1):
        field = page.locator(f"#marker-{k}")
        value = row[marker.name]
        if marker.kind == "numeric":
            field.fill("" if pd.isna(value) else repr(float(value)))
        else:
            field.select_option(label="not known" if pd.isna(value) else value)


def risks(page):
    outputs = page.locator("output[name=risk]").all()
    return [float(output.get_attribute("data-exact")) for output in outputs]


def three_classes():
    x, y = shifted(0, 75, 5, n_classes=3, shift=2)
    return frame(x, np.array(["a", "b", "c"])[y])


def intensities():
    x, y = shifted(0, 60, 12, shift=2)
    return frame(2 ** (x + 8), np.array(["control", "case"])[y])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (clinic, {"method": "ridge"}),
        (clinic, {"method": "exhaustive", "n_best": 3}),
        (clinic, {"method": "bayes-net"}),
        (clinic, {"method": "bp-net"}),
        (clinic, {"method": "adaboost"}),
        (three_classes, {"method": "lasso"}),
        (three_classes, {"method": "exhaustive"}),
        (three_classes, {"method": "bayes-net"}),
        (curved_clinic, {"method": "forward"}),
        (intensities, {"method": "lasso", "preprocess": "log"}),
    ],
    ids=lambda one: getattr(one, "__name__", None) or one["method"],
)
def test_the_calculator_equals_predict(browser, tmp_path, run, table, options):
    study = discover(table(), "status", repeats=1, folds=3, **options)
    new = table().head(7)
    if table is curved_clinic:
        assert len(study.model.predictor.terms) == 5
        assert any(getattr(marker, "slopes", None) for marker in study.model.markers)
        new = new.astype({"subtype": str})
        new.loc[1, "CRP"] = -5
        new.loc[2, ["age", "dose"]] = [120, 150]
        new.loc[3, "CRP"] = None
    if len(study.model.markers) > 1:
        new.loc[0, study.model.marker_names[0]] = None
    study.model.save(tmp_path / "model.json")
    new.to_csv(tmp_path / "new.csv", index=False)
    run("predict", tmp_path / "model.json", tmp_path / "new.csv", "--out", tmp_path / "risks.csv")
    expected = pd.read_csv(tmp_path / "risks.csv")
    with opened(browser, page_of(study, tmp_path)) as page:
        for k, row in new.iterrows():
            enter(page, study.model, row)
            wanted = [expected[f"p_{label}"][k] for label in study.model.classes]
            assert risks(page) == pytest.approx(wanted, abs=1e-6)
            assert page.locator("output[name=called]").inner_text() == expected["predicted"][k]


@pytest.mark.parametrize("form", ["ratio", "difference", "order"])
def test_the_calculator_makes_the_ratios_as_predict_does(browser, tmp_path, form):
    table = diluted(p=5, effect=1).assign(age=np.arange(150) * 7 % 41 + 30)
    options = {
        "logged": form == "difference",
        "method": "top-scoring-pairs" if form == "order" else None,
    }
    if form == "difference":
        table.iloc[:, :5] = np.log2(table.iloc[:, :5])
    study = discover(table, "status", ratios=True, keep="age", repeats=1, folds=3, **options)
    model = study.model
    assert {ratio.form for ratio in model.ratios.values()} == {form}
    new = table.head(7).copy()
    new.loc[[0, 2], "m0"] = 0
    new.loc[[1, 2], "m1"] = 0
    new.loc[3, "m0"] = None
    new.loc[4, "m1"] *= 100
    expected = model.predict(new, same_units=True)["p_case"]
    assert expected.notna().sum() >= 5
    with opened(browser, page_of(study, tmp_path)) as page:
        for k, row in new.iterrows():
            for name in model.assays:
                text = "" if pd.isna(row[name]) else repr(float(row[name]))
                page.get_by_label(name, exact=True).fill(text)
            assert risks(page)[1] == pytest.approx(expected[k], abs=1e-9, nan_ok=True)


def test_the_calculator_takes_the_probes_of_a_model_of_genes(browser, tmp_path):
    x, y = shifted(0, 60, 12, shift=2)
    probes = [f"{200 + j}_at" for j in range(12)]
    gene_of = {probe: f"GENE{j // 2}" for j, probe in enumerate(probes)}
    annotation = tmp_path / "platform.txt"
    lines = ["ID\tGene symbol", *(f"{probe}\t{gene}" for probe, gene in gene_of.items())]
    annotation.write_text("\n".join(lines) + "\n")
    table = pd.DataFrame(2 ** (x + 8), columns=probes)
    table["status"] = np.array(["control", "case"])[y]
    options = {"method": "lasso", "preprocess": "log", "annotation": annotation}
    study = discover(table, "status", repeats=1, folds=3, **options)
    model = study.model
    assert [step.kind for step in model.steps] == ["log", "genes", "transform"]
    assert {"200_at", "211_at"} <= set(model.columns)

    new = table.head(7).copy()
    new.loc[0, "200_at"] = np.nan
    expected = model.predict(new)
    with opened(browser, page_of(study, tmp_path)) as page:
        labels = page.locator("#calculator label").all_inner_texts()
        assert labels == [f"{gene_of[probe]} {probe}" for probe in model.columns]
        for k, row in new[model.columns].rename(columns=gene_of).iterrows():
            enter(page, model, row)
            wanted = [expected[f"p_{label}"][k] for label in model.classes]
            assert risks(page) == pytest.approx(wanted, abs=1e-6)
            assert page.locator("output[name=called]").inner_text() == expected["predicted"][k]


def test_the_calculator_gives_no_risk_for_input_that_it_cannot_trust(browser, study, saved):
    numeric = 1 + [marker.kind for marker in study.model.markers].index("numeric")
    with opened(browser, saved / "report.html") as page:
        note = page.locator("#calculator .note")
        field = page.locator(f"#marker-{numeric}")
        assert np.isnan(risks(page)).all()
        enter(page, study.model, clinic().iloc[0])
        field.fill("12.5")
        expected = risks(page)
        field.fill("12,5")
        assert risks(page) == expected
        for text in ("high", "1,250"):
            field.fill(text)
            assert np.isnan(risks(page)).all()
            assert "Not a number" in note.inner_text()
        field.fill("99999")
        assert "check the unit" in note.inner_text()


def test_the_slider_shows_the_held_out_rates(browser, study, saved):
    case = study.heldout["status"] == "case"
    risk = study.heldout["p_case"]
    with opened(browser, saved / "report.html") as page:

        def shown(name):
            return float(page.locator(f"#slider output[name={name}]").inner_text()[:-1]) / 100

        page.locator("#slider input[name=prevalence]").fill("10")
        for cut in (0.2, 0.5, 0.7):
            page.locator("#slider input[type=range]").fill(f"{200 * cut:.0f}")
            found = (risk[case] >= cut).mean()
            cleared = (risk[~case] < cut).mean()
            right = 0.1 * found / (0.1 * found + 0.9 * (1 - cleared))
            figures = [
                shown(name) for name in ("threshold", "sensitivity", "specificity", "positive")
            ]
            assert figures == pytest.approx([cut, found, cleared, right], abs=0.0051)


def test_names_show_as_typed_in_the_page_and_its_figures(browser, tmp_path):
    table = clinic().set_axis(["patient", "status", *NAMES], axis=1)
    table["status"] = table["status"].replace("case", "<i>ill</i> & 'x\"")
    study = discover(table, "status", repeats=1, method="exhaustive", min_subset_size=4)
    with opened(browser, page_of(study, tmp_path)) as page:
        assert page.locator(".markers li").all_inner_texts() == NAMES
        assert page.locator("#calculator label").all_inner_texts() == NAMES
        assert page.locator("b, h1 i").count() == 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for title in ("Nomogram", "Each marker by class", "Markers selected most often"):
            source = page.get_by_alt_text(title).get_attribute("src")
            figure = ElementTree.fromstring(b64decode(source.partition(",")[2]))
            assert set(NAMES) < {text.text for text in figure.findall(".//{*}text")}


def test_a_phone_needs_no_sideways_scrolling_and_paper_gets_the_folded_tables(
    browser, study, saved, tmp_path
):
    for file in (saved / "report.html", page_of(validate(study.model, clinic(1)), tmp_path)):
        with opened(browser, file, width=360) as page:
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            checklist = page.get_by_text("Ethical approval")
            assert not checklist.is_visible()
            page.emulate_media(media="print")
            page.evaluate("dispatchEvent(new Event('beforeprint'))")
            assert checklist.is_visible()
            assert not page.locator("#slider").is_visible()


def test_the_report_works_inside_a_notebook(browser, study, tmp_path):
    file = tmp_path / "notebook.html"
    file.write_text(f'<meta charset="utf-8">{study._repr_html_()}', "utf-8")
    with opened(browser, file) as page:
        inside = page.frame_locator("iframe")
        assert "predicts 'case'" in inside.locator("h1").inner_text()
        assert inside.locator("#slider output[name=sensitivity]").inner_text().endswith("%")


@pytest.mark.parametrize(("kind", "column"), [("survival", "risk"), ("continuous", "predicted")])
def test_the_calculator_of_another_outcome_equals_predict(browser, tmp_path, kind, column):
    make, named = OTHER_KINDS[kind]
    study = discover(make(), **named, method="forward", repeats=1, folds=3)
    new = make(1, 4)
    new.loc[0, "m0"] = None
    expected = study.model.predict(new)
    with opened(browser, page_of(study, tmp_path)) as page:
        for k, row in new.iterrows():
            enter(page, study.model, row)
            assert risks(page) == pytest.approx([expected[column][k]], abs=1e-6)
            beside = page.locator("output[name=called]").inner_text()
            if kind == "survival":
                assert beside == expected["risk_group"][k]
            else:
                limits = list(map(float, beside.split(" to ")))
                assert limits == pytest.approx(expected.loc[k, ["low", "high"]].tolist(), abs=0.06)
