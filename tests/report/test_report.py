"""What the report says, and what it keeps to itself."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from support import clinic, curved_clinic, frame, shifted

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
    assert not re.search(r"\bm\d\d?\b", visible)
    assert not {"nomogram", "distributions"} & set(report.charts)


def evaluated(term, table):
    """The values of a term as the report prints it, read as Python."""
    if level := re.fullmatch(r"\[(.+) = (.+)\]", term):
        return (table[level[1]].astype(str) == level[2]) * 1.0
    signs = {"\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "\N{SUPERSCRIPT THREE}": "**3"}
    functions = {"ln": np.log, "clip": np.clip, "max": np.maximum, "Intercept": 1}
    return eval(term.translate(str.maketrans(signs)), functions, dict(table))


@pytest.mark.parametrize("table", [clinic, curved_clinic])
def test_the_printed_equations_give_the_models_risks(table):
    study = discover(table(), "status", method="forward", repeats=1, folds=2)
    new = table(1).dropna()
    terms = study.tables["equation"].set_index("Term")["Coefficient"]
    log_odds = sum(coefficient * evaluated(term, new) for term, coefficient in terms.items())
    assert expit(log_odds).tolist() == pytest.approx(study.model.predict(new)["p_case"].tolist())
    assert ("shapes" in study.figure_names) == (table is curved_clinic)

    (own,) = (term for term in terms.index if "CRP" in term)
    fill = study.tables["gaps"].loc[lambda rows: rows["Equation"] == f"{own}, if missing"]
    filled = sum(row.Coefficient * evaluated(row.Term, new) for row in fill.itertuples())
    log_odds += terms[own] * (filled - evaluated(own, new))
    without = study.model.predict(new.assign(CRP=None))["p_case"]
    assert expit(log_odds).tolist() == pytest.approx(without.tolist())


def test_the_nomogram_read_by_eye_gives_the_models_risks(study):
    (plot,) = Report(study.results).charts["nomogram"].plots
    rulers = dict(zip(plot.categories, plot.series, strict=True))

    # Each patient has values that stand on the rulers.
    rng = np.random.default_rng(0)
    new = {}
    totals = np.zeros(10)
    for name in study.model.marker_names:
        ticks = rng.integers(len(rulers[name].names), size=10)
        new[name] = [rulers[name].names[tick].replace(",", "") for tick in ticks]
        totals += rulers[name].y[ticks]
    total = rulers["Total points"]
    places = np.interp(totals, np.array(total.names, float), total.y)
    scale = rulers["Risk of case"]
    read = expit(np.polyval(np.polyfit(scale.y, logit(np.array(scale.names, float)), 1), places))
    expected = study.model.predict(pd.DataFrame(new))["p_case"].to_numpy()
    assert read == pytest.approx(expected, abs=1e-6)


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
