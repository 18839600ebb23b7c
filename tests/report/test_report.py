"""What the report says, and what it keeps to itself."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from support import clinic, frame, shifted

from markersift import discover, validate
from markersift.report.render.page import Report


def planted(seed):
    """Return an odd number of each class, so that every median is some patient's value."""
    x, y = shifted(seed, 62, 5, shift=1.5)
    table = frame((1000 * (x + 5)).round(4), y, patient=[f"ZQX{seed}{i:03d}" for i in range(62)])
    table["bed"] = np.arange(62) % 2
    table.loc[7, "m0"] = 987654.3211
    table.loc[9, "m1"] = np.nan
    return table


def test_no_patients_name_or_value_is_in_what_gets_shared(tmp_path):
    table = planted(0)
    new = planted(1)
    study = discover(table, "status", repeats=1, subgroup="m0")
    folders = (
        study.save(tmp_path / "a"),
        validate(study.model, new, recalibrate=True).save(tmp_path / "b"),
    )
    values = pd.concat([table, new]).filter(like="m").stack().dropna()
    secrets = {"ZQX", *(f"{value:.4f}"[:-2] for value in values)}
    for folder in folders:
        for name in ("report.html", "results.json", "model.json"):
            text = re.sub(r"base64,[^\"]*", "", (folder / name).read_text("utf-8"))
            assert [one for one in secrets if re.search(rf"(?<![\d.]){re.escape(one)}", text)] == []
    assert "ZQX" in (folders[0] / "heldout.csv").read_text()


def test_a_model_that_stores_rows_stays_out_of_the_page():
    study = discover(planted(0), "status", repeats=1, method="knn")
    # The model holds standardised rows, so those are the digits that a leak would show.
    stored = [repr(value)[:10] for value in study.model.predictor.rows[0].tolist()]
    assert stored
    assert all(value in study.model.to_json() for value in stored)
    page = Report(study.results).html
    shared = study.results.to_json() + page
    assert [value for value in stored if value in shared] == []
    assert study.results.model is None
    assert 'id="calculator"' not in page


def test_without_a_signal_no_panel_is_presented():
    study = discover(frame(*shifted(0, 60, 30, shift=0)), "status", repeats=1, method="exhaustive")
    report = Report(study.results)
    assert "<h1>No signal was shown</h1>" in report.html
    assert f"as high as {study.results.performance.auc.high:.2f}" in report.html
    visible = re.sub(
        r"<details.*?</details>\s*</section>|base64,[^\"]*", "", report.html, flags=re.S
    )
    assert not re.search(r"\bm\d+\b", visible)
    assert not {"nomogram", "distributions"} & set(report.charts)


def test_the_equation_gives_the_models_risks(study):
    new = clinic(1).dropna()
    terms = study.tables["equation"].set_index("Term")["Coefficient"]
    columns = {f"[grade = {level}]": new["grade"] == level for level in set(new["grade"])}
    x = new.assign(Intercept=1, **columns)[terms.index].astype(float)
    assert expit(x @ terms).tolist() == pytest.approx(study.model.predict(new)["p_case"].tolist())


def test_the_nomogram_read_by_eye_gives_the_models_risks(study):
    (plot,) = Report(study.results).charts["nomogram"].plots
    rulers = dict(zip(plot.categories, plot.series, strict=True))

    def place(name, value):
        ruler = rulers[name]
        if isinstance(value, str):
            return ruler.y[ruler.names.index(value)]
        return np.polyval(
            np.polyfit([float(n.replace(",", "")) for n in ruler.names], ruler.y, 1), value
        )

    new = clinic(1).dropna().head(10)
    scale = rulers["Risk of case"]
    line = np.polyfit(scale.y, logit(np.array(scale.names, float)), 1)
    totals = [sum(place(m, row[m]) for m in study.model.marker_names) for _, row in new.iterrows()]
    read = expit(np.polyval(line, place("Total points", np.array(totals))))
    assert read == pytest.approx(study.model.predict(new)["p_case"].to_numpy(), abs=1e-6)


def test_the_patients_are_counted_and_described():
    table = clinic().assign(smoker=np.arange(60) % 3 // 2)
    table.loc[[0, 1], "status"] = None
    study = discover(table, "status", repeats=1, method="ridge", subgroup="smoker")
    flow = dict(study.tables["flow"].to_numpy())
    assert (flow["Read"], flow["Left out: no outcome"], flow["Analysed"]) == (60, 2, 58)
    cases = table[table["status"] == "case"]
    baseline = study.tables["baseline"].set_index("Marker")
    shown = baseline[f"case (n = {len(cases)})"]
    assert shown["smoker: 1"] == f"{cases['smoker'].sum()} ({cases['smoker'].mean():.0%})"
    assert float(shown["albumin"].split()[0]) == pytest.approx(cases["albumin"].median(), abs=0.3)
    assert baseline["Missing"]["albumin"] == 2
    assert study.tables["odds-ratios"].set_index("Marker")["For"]["smoker"] == "+1"
