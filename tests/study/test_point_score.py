"""A study with --points: the card, added up by hand from the page, is the model that is saved."""

import html
import json
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from support import clinic, diluted, frame, measured_table, shifted, timed_table

from markersift import InputError, discover, load_model, pick, validate
from markersift.report.render import page
from markersift.report.render.png import png_bytes
from markersift.study.run import run_study
from markersift.study.running import Running
from markersift.study.settings import Settings
from markersift.validation import nested

QUICK = {"points": True, "repeats": 1, "folds": 3, "jobs": 1}
GRADES = ["neg", "trace", "1+", "2+", "3+"]
COMPARISONS = {
    "<": Fraction.__lt__,
    "\N{LESS-THAN OR EQUAL TO}": Fraction.__le__,
    "\N{GREATER-THAN OR EQUAL TO}": Fraction.__ge__,
}
MINUS = "\N{MINUS SIGN}"


def laboratory(seed=0, n=400):
    """A table with every way to write a marker, all of which tell the outcome, and with gaps."""
    rng = np.random.default_rng(seed)
    crp, excess, titre, protein, stage = z = rng.normal(size=(5, n))
    smoker = rng.integers(0, 2, n)
    kind = rng.choice(["ductal", "lobular", "<b>mixed"], n, p=[0.5, 0.3, 0.2])
    log_odds = z.sum(axis=0) - 2 * excess + 2 * smoker + 2 * (kind == "lobular") - 1.6
    crp = np.exp(1.5 + crp).round(1)
    table = pd.DataFrame(
        {
            "CRP": np.where(crp < 2, rng.choice(["<2", "<LOD"], n), crp.astype(str)),
            "base excess": (3 * excess - 1).round(1),
            "ANA": [f"1:{40 * 2 ** int(k)}" for k in np.clip(titre + 2.5, 0, 5)],
            "protein": np.array(GRADES)[np.clip(protein + 2.5, 0, 4).astype(int)],
            "stage": np.clip(stage + 3, 1, 4).astype(int),
            "smoker": smoker,
            "kind": kind,
        }
    )
    table = table.astype(object).mask(rng.random(table.shape) < 0.04)
    return table.assign(status=np.where(rng.logistic(size=n) < log_odds, "case", "control"))


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    blank = {"svg": b"", "png": png_bytes(np.zeros((1, 1, 4), np.uint8), 300)}
    monkeypatch.setattr(page, "images", lambda chart, formats: blank)


@pytest.fixture(scope="module")
def scored():
    return discover(laboratory(), "status", method="forward", prevalence=0.1, **QUICK)


def table_on_page(study, title):
    body = re.search(rf">{title}</.*?<tbody>(.*?)</tbody>", study._report.html, re.S)[1]
    rows = (re.findall(r"<td[^>]*>(.*?)</td>", row) for row in re.findall(r"<tr>.*", body))
    return [[html.unescape(cell) for cell in row] for row in rows]


def number(text):
    """A result as a person orders it, in exact arithmetic, by the rules below the card."""
    text = str(text).replace(MINUS, "-")
    if text in GRADES:
        return Fraction(GRADES.index(text))
    if text.startswith("<"):
        return Fraction(-(10**9)) if text == "<LOD" else Fraction(text[1:]) / 2
    return Fraction(text.removeprefix("1:"))


def fits(line, marker, patient):
    """Whether a line of the card describes a patient."""
    parts = [patient[name] for name in re.split(f" / | {MINUS} | against ", marker)]
    if any(map(pd.isna, parts)) or (" / " in marker and max(parts) <= 0):
        return line.startswith("No value")
    if " / " in marker and min(parts) <= 0:
        return line == f"Only {marker.split(' / ')[np.argmin(parts)]} is not detected"
    if line.startswith(("No value", "Only")):
        return False
    if " against " in marker:
        return "<=>"[1 + int(np.sign(parts[0] - parts[1]))] in line.split()
    if not re.match(r"\S \S|\d", line):
        return line == parts[0]
    value = number(parts[0])
    if len(parts) == 2:
        value = value / number(parts[1]) if " / " in marker else value - number(parts[1])
    if line[0].isdigit():
        ends = line.split(" to ")
        return number(ends[0]) <= value <= number(ends[-1])
    conditions = map(str.split, line.split(" and "))
    return all(COMPARISONS[sign](value, number(limit)) for sign, limit in conditions)


def assert_adds_up(study, patients, risk="p_case", label="predicted"):
    card = table_on_page(study, "Score card")
    risks = {int(row[0]): row for row in table_on_page(study, "From points to risk")}
    markers = list(dict.fromkeys(marker for marker, _, _ in card))
    predictions = study.model.predict(patients)
    for k, patient in patients.iterrows():
        lines = [(one, line, int(points)) for one, line, points in card if fits(line, one, patient)]
        assert [marker for marker, _, _ in lines] == markers
        if 2 * sum(line.startswith("No value") for _, line, _ in lines) > len(markers):
            assert pd.isna(predictions["points"][k])
            continue
        total = sum(points for _, _, points in lines)
        assert total == predictions["points"][k]
        percent = 100 * predictions[risk][k]
        assert float(risks[total][1].lstrip("<> ")) == pytest.approx(percent, abs=0.1)
        assert risks[total][-1] == predictions[label][k]
    assert predictions["points"].nunique() > 1


def at_the_cuts(model, patients):
    """The first patient, with each numeric marker at each of its cuts and just below."""
    changes = [
        {marker.name: value}
        for marker, item in zip(model.markers, model.predictor.items, strict=True)
        for cut in item.cuts
        for value in (cut, round(cut - 1e-6, 9))
        if item.scale == "number"
    ]
    assert changes
    first = patients.dropna().iloc[0].to_dict()
    return pd.concat([patients, pd.DataFrame(first | one for one in changes)], ignore_index=True)


def test_adding_up_the_card_gives_the_points_and_the_risk_of_predict(scored):
    scales = [item.scale for item in scored.model.predictor.items]
    assert scales == ["number", "number", "titre", "grade", "count", "binary", "category"]
    patients = laboratory(1, 150)
    patients.iloc[3, :4] = None
    assert_adds_up(scored, at_the_cuts(scored.model, patients))


def test_the_card_of_a_time_to_an_event_adds_up():
    table = timed_table(n=250, p=4, competing=True)
    table.loc[::9, "m0"] = np.nan
    options = {"time": "days", "competing": "2", "positive": "1", "keep": "m0", "method": "forward"}
    study = discover(table, "died", **options, **QUICK)
    assert_adds_up(study, at_the_cuts(study.model, table[:60]), "risk", "risk_group")
    assert set(study.results.panel.proportional_hazards.terms) == set(study.model.marker_names)
    assert "covariates alone is not rounded" in study._report.html


def test_cuts_are_in_the_units_of_the_table_after_the_log_step():
    x, y = shifted(0, 120, 4, shift=1.5)
    table = frame((2 ** (x + 8)).round(), np.array(["control", "case"])[y])
    study = discover(table, "status", preprocess="log", method="forward", **QUICK)
    assert all(item.logged and min(item.cuts) > 30 for item in study.model.predictor.items)
    assert_adds_up(study, at_the_cuts(study.model, table[:40]))


@pytest.mark.parametrize("form", ["ratio", "difference", "order"])
def test_the_card_of_ratios_adds_up(form):
    table = diluted(n=200, p=4, dilution=0.3, effect=1).round()  # so that many lie at a cut
    table.loc[:3, "m0"] = 0
    table.loc[3:6, "m1"] = 0
    if form == "difference":
        table.iloc[:, :4] = np.log2(1 + table.iloc[:, :4]).round(1)
    method = "top-scoring-pairs" if form == "order" else None
    options = {"ratios": True, "logged": form == "difference", "method": method}
    study = discover(table, "status", **options, **QUICK)
    assert {ratio.form for ratio in study.model.ratios.values()} == {form}
    assert_adds_up(study, table)


def test_the_card_says_what_a_word_counts_as_in_a_ratio():
    table = diluted(p=2, dilution=0.3, effect=1).round()
    table["m0"] = table["m0"].astype(object).mask(table["m0"] < 10, "<LOD")
    study = discover(table, "status", ratios=True, **QUICK)
    stand_in = float(
        re.search(r"m0 below its range counts as (\d+(\.\d+)?)", study._report.html)[1]
    )
    patients = pd.DataFrame({"m0": ["<LOD"] * 20 + [stand_in] * 20, "m1": [*range(4, 24)] * 2})
    points = study.model.predict(patients, same_units=True)["points"].tolist()
    assert points[:20] == points[20:]
    assert len(set(points)) > 1


def test_a_missing_value_scores_as_the_median_or_the_most_common_category(scored):
    patient = {"kind": "ductal"}
    for name, values in laboratory().drop(columns=["kind", "status"]).items():
        ordered = sorted(values.dropna(), key=number)
        patient[name] = ordered[len(ordered) // 2]
    patients = pd.DataFrame([patient, *(patient | {name: None} for name in patient)])
    assert scored.model.predict(patients)["points"].nunique() == 1


def test_the_headline_is_of_point_scores_and_the_loss_is_against_the_study_without_them(scored):
    plain = discover(laboratory(), "status", method="forward", **QUICK | {"points": False})
    rounding = scored.results.rounding
    headline = scored.results.performance.auc
    assert plain.results.rounding is None
    assert "points" not in plain.model.predict(laboratory())
    assert rounding.auc_unrounded.estimate == plain.results.performance.auc.estimate
    loss = rounding.auc_loss
    assert loss.estimate == pytest.approx(rounding.auc_unrounded.estimate - headline.estimate)
    assert loss.low < loss.estimate < loss.high
    assert scored.heldout.groupby("fold")["p_case"].nunique().max() < 40
    assert f"loss by rounding was {loss.estimate:.3f}" in scored._report.html
    own = validate(scored.model, laboratory())
    assert own.results.performance.auc.estimate == pytest.approx(headline.apparent, abs=0.002)
    with pytest.raises(InputError, match="not a point score"):
        plain.model.card()


def test_the_odds_ratios_are_those_of_the_card(scored):
    points = scored.model.card().set_index(["marker", "value"])["points"]
    ratios = scored.results.panel.odds_ratios
    assert {ratio.marker for ratio in ratios} == set(scored.model.marker_names)
    for ratio in ratios:
        rise = points[ratio.marker, ratio.level] - points[ratio.marker, ratio.reference]
        assert ratio.odds_ratio == pytest.approx(np.exp(scored.model.link.slope * rise))


def test_recalibration_keeps_the_card_and_changes_the_risks(scored):
    new = laboratory(2)
    new = new[(new["status"] == "control") | (np.arange(len(new)) % 3 == 0)]
    model = validate(scored.model, new, recalibrate=True).model
    assert model.card().equals(scored.model.card())
    risks = model.risk_table().set_index("points")["p_case"]
    predictions = model.predict(new).dropna()
    assert predictions["p_case"].tolist() == risks[predictions["points"]].tolist()
    assert risks.mean() < scored.model.risk_table()["p_case"].mean() - 0.05


def test_a_picked_model_is_the_point_score_of_that_size(scored):
    model = pick(scored, laboratory(), 2)
    (point,) = (point for point in scored.results.front if len(point.markers) == 2)
    assert model.card()["marker"].unique().tolist() == point.markers
    assert model.development.auc[0] == point.auc.estimate


def test_the_card_has_the_users_labels(tmp_path):
    (tmp_path / "labels.csv").write_text("column,label,unit\nCRP,C-reactive protein,mg/L\n")
    study = discover(clinic(n=150), "status", labels=tmp_path / "labels.csv", **QUICK)
    assert "C-reactive protein (mg/L)" in str(table_on_page(study, "Score card"))


def test_without_a_signal_there_is_no_card():
    study = discover(frame(*shifted(0, 120, 10, shift=0)), "status", method="forward", **QUICK)
    assert study.verdict == "not_shown"
    assert not [name for name in study.tables if "points" in name]
    assert not re.search('Score card|Total points|id="calculator"', study._report.html)


def test_an_interaction_that_no_card_can_hold_is_named_as_a_large_loss():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    y = rng.logistic(size=400) < x[:, 0] + x[:, 1] + 3 * x[:, 0] * x[:, 1]
    study = discover(frame(x, 1 * y), "status", method="forward", **QUICK)
    assert study.results.rounding.auc_loss.low > 0.03
    assert study.results.finding("rounding-loss")
    assert "Rounding to points costs much" in study._report.html.partition("</header>")[0]


def test_a_panel_without_any_cut_is_a_score_of_zero():
    table = frame(np.eye(40)[:, :6].reshape(40, 2, 3).sum(axis=2), np.arange(40) % 2)
    study = discover(table, "status", method="forward", independent=True, **QUICK)
    assert study.verdict == "not_shown"
    assert set(study.model.predict(table)["points"]) == {0}
    assert "earned no points" in study._report.html


def test_the_command_and_its_settings_file_give_whole_points(run, tmp_path):
    clinic().to_csv(tmp_path / "cohort.csv", index=False)
    settings = 'data = "cohort.csv"\noutcome = "status"\npoints = true\nmethod = "forward"\n'
    (tmp_path / "settings.toml").write_text(settings + "repeats = 1\nfolds = 3\n")
    model = discover(settings=tmp_path / "settings.toml", jobs=2).model
    assert (
        model.to_json() == discover(clinic(), "status", method="forward", **QUICK).model.to_json()
    )
    model.save(tmp_path / "model.json")
    new = clinic(1).dropna()[:5].reset_index(drop=True)
    new.loc[0, model.marker_names] = None
    new.to_csv(tmp_path / "new.csv", index=False)
    out = tmp_path / "risks.csv"
    _, printed, _ = run("predict", tmp_path / "model.json", tmp_path / "new.csv", "--out", out)
    assert "No prediction for 1 row" in printed
    written = pd.read_csv(out, dtype=str, keep_default_na=False)["points"].tolist()
    assert written == ["", *(f"{points:d}" for points in model.predict(new[1:])["points"])]
    clinic(2, 120).to_csv(tmp_path / "other.csv", index=False)
    arguments = (tmp_path / "model.json", tmp_path / "other.csv", "--out", tmp_path / "check")
    printed = run("validate", *arguments, "--recalibrate")[1]
    assert f"{load_model(tmp_path / 'check').risk_table()['p_case'].iloc[1]:.3f}" in printed
    assert "No value" in printed


def test_a_study_resumes_from_its_checkpoints_with_the_unrounded_panels(tmp_path, monkeypatch):
    given = {"outcome": "status", "method": "forward", "points": True, "repeats": 1, "folds": 3}
    arguments = (clinic(), None, Settings.checked(given), Running(checkpoints=tmp_path))
    first = run_study(*arguments)
    monkeypatch.setattr(nested, "_run_fold", None)
    assert run_study(*arguments).results.to_json() == first.results.to_json()
    assert first.results.rounding.auc_loss.estimate != 0


def test_each_size_is_on_the_front_once_although_cards_drop_markers():
    results = discover(
        frame(*shifted(0, 80, 200, shift=1.5)), "status", method="forward", **QUICK
    ).results
    sizes = [len(point.markers) for point in results.front]
    assert sizes == sorted(set(sizes))
    assert len(sizes) < 10


def test_a_score_of_categories_alone_is_not_written_in_format_1():
    model = discover(clinic(), "status", panel="grade", **QUICK).model
    assert json.loads(model.to_json())["format"] == 2


@pytest.mark.parametrize(
    ("item", "change"),
    [
        (0, {"cuts": [5, 2], "points": [0, 1, 2]}),
        (0, {"cuts": [5], "points": [0, 1, 2]}),
        (0, {"cuts": [5], "points": [0, 1.5]}),
        (0, {"cuts": [], "points": [0, 1], "scale": "category"}),
        (2, {"cuts": [-40], "points": [0, 1]}),
        (6, {"points": [0, 1]}),
    ],
)
def test_a_damaged_card_is_refused(scored, tmp_path, item, change):
    content = json.loads(scored.model.to_json())
    content["predictor"]["items"][item] |= change
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model.json")


def wide():
    x, y = shifted(0, 40, 120)
    return frame(2 ** (x + 8), y)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (lambda: measured_table().rename(columns={"y": "status"}), {}, "is continuous"),
        (lambda: frame(*shifted(0, n_classes=3)), {}, "needs two classes, not"),
        (lambda: wide().round(), {"counts": True}, "counts are scaled"),
        (wide, {"expression": True}, "normalises each whole sample"),
        (lambda: wide().assign(plate=["a", "b"] * 20), {"batch": "plate"}, "--batch corrects"),
        (wide, {"max_size": 30}, "at most 20 markers"),
        (wide, {"method": "ridge"}, "could have 120"),
    ],
)
def test_what_no_card_can_serve_is_refused_before_any_fit(table, options, message, monkeypatch):
    monkeypatch.delattr("markersift.validation.procedure.Procedure.fit")
    with pytest.raises(InputError, match=f"--points.*{message}"):
        discover(table(), "status", **options, **QUICK)
