"""The calculator of a point score, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from support import clinic, diluted, timed_table

from markersift import discover
from markersift.report.render import page as page_module


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page()


def with_titres():
    table = clinic(n=200)
    steps = np.random.default_rng(0).integers(0, 4, 200) + 2 * (table["status"] == "case")
    return table.assign(ANA=[f"1:{40 * 2**step}" for step in steps])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (with_titres, {"method": "forward"}),
        (lambda: diluted(p=3, dilution=0.3, effect=1).round(), {"ratios": True}),
        (
            lambda: diluted(p=3, dilution=0.1, effect=1).round(),
            {"preprocess": "log", "method": "forward"},
        ),
        (
            lambda: timed_table(p=3).round(1).rename(columns={"died": "status"}),
            {"time": "days", "method": "forward"},
        ),
    ],
    ids=["titres", "ratios", "logged", "survival"],
)
def test_the_calculator_equals_predict(page, tmp_path, monkeypatch, table, options):
    monkeypatch.setattr(page_module, "images", lambda chart, formats: {"svg": b""})
    study = discover(table(), "status", points=True, repeats=1, folds=3, **options)
    model = study.model
    new = table().head(8).astype(object)
    new.loc[0, model.assays[-1]] = None
    first = model.predictor.items[0]
    new.loc[1, model.assays[:2]] = [first.cuts[0] * 20, 20] if model.ratios else first.cuts[0]
    totals = model.predict(new)["points"]
    expected = model.predict(new)["risk" if "time" in options else "p_case"]
    (tmp_path / "report.html").write_text(study._report.html, "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    for k, row in new.iterrows():
        for name in model.assays:
            field = page.locator("#calculator").get_by_label(name, exact=True)
            if name == "grade":
                field.select_option(label="not known" if pd.isna(row[name]) else row[name])
            else:
                field.fill("" if pd.isna(row[name]) else str(row[name]))
        risk = float(page.locator("output[name=risk]").last.get_attribute("data-exact"))
        assert risk == pytest.approx(expected[k], abs=1e-12, nan_ok=True)
        total = page.locator("output[name=points]").text_content()
        assert total == ("\N{EN DASH}" if pd.isna(totals[k]) else str(totals[k]))
