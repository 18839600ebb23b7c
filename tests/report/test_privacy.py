"""No file that may be shared has a patient's text, a rare category or an extreme value."""

import json
import re
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markersift import discover, validate
from markersift.model.markers import usual_range
from markersift.report.render.page import Report
from markersift.stats.rounding import round_summary, shareable_moments

MARK = "ZQX"


def marked(seed, n):
    """A table in which all private text has the mark, and its columns' extreme values."""
    rng = np.random.default_rng(seed)
    case = rng.permutation(np.arange(n) < max(6, n // 4))
    table = pd.DataFrame(
        {
            "mrn": [f"{MARK}{seed}x{k}" for k in range(n)],
            "status": np.where(case, "case", "control"),
            "normal": rng.normal(50 + 8 * case, 6).round(4),
            "skewed": rng.lognormal(2 + case, 1).round(4).astype(object),
            "sparse": 0.0,
            "group": rng.choice(["a", "b"], n).astype(object),
            "remarks": rng.choice(["", "seen", "fasting"], n).astype(object),
        }
    )
    rows = rng.choice(n, 8, replace=False)
    wild = rng.uniform(200, 900, 3).round(4)
    table.loc[rows[0], ["normal", "sparse"]] = wild[:2]
    table.loc[rows[1], "skewed"] = wild[2] * 10
    extremes = [*wild[:2], wild[2] * 10, table["normal"].min(), table["skewed"].min()]
    table.loc[rows[2:4], "group"] = [f"{MARK} tribe", f"{MARK.lower()}  Tribe"]
    table.loc[rows[4], "remarks"] = f"{MARK} sister of the mayor"
    table.loc[rows[5], "skewed"] = "<LOD"
    extra = table.iloc[:1].assign(mrn=f"{MARK}-0", status=f"{MARK} moved abroad")
    return pd.concat([table, extra], ignore_index=True), np.array(extremes)


def numbers_in(text):
    return np.array(re.findall(r"(?<![\w.])\d+\.\d+(?![\w.])", text), float)


def assert_clean(output, extremes, model=None):
    texts = [output.results.to_json(), "" if model is None else model.to_json()]
    report = Report(output.results)
    texts += [str(table.rows) for table in report.tables.values()]
    texts += [chart.model_dump_json() for chart in report.charts.values()]
    text = "\n".join(texts)
    assert MARK.casefold() not in text.casefold()
    assert not np.isclose(numbers_in(text)[:, None], extremes, rtol=2e-6, atol=0).any()


@pytest.mark.parametrize("seed", range(6))
def test_marked_text_and_extreme_values_reach_no_shared_record(seed):
    n = (24, 70)[seed % 2]
    table, extremes = marked(seed, n)
    options = [
        {"classes": ["case", "control"], "subgroup": ["group", "skewed"]},
        {"merge": {"control": "*", "case": "case"}, "panel": "*r*", "transform": "none"},
        {"classes": ["case", "control"], "method": ["logistic", "exhaustive"], "keep": "group"},
    ][seed // 2]
    study = discover(table, "status", repeats=1, **options)
    assert_clean(study, extremes, study.model)
    new, new_extremes = marked(seed + 100, n)
    new["status"] = new["status"].replace(f"{MARK} moved abroad", f"{MARK} MOVED abroad")
    assert_clean(validate(study.model, new, same_units=True), [*extremes, *new_extremes])


def test_the_files_are_as_clean_as_the_records(tmp_path):
    table, extremes = marked(0, 60)
    study = discover(table, "status", classes=["case", "control"], panel="*r*", repeats=1)
    files = [path for path in study.save(tmp_path / "study").rglob("*") if path.is_file()]
    texts = {path.name: path.read_bytes() for path in files if path.suffix != ".png"}
    with ZipFile(tmp_path / "study" / "manuscript.docx") as manuscript:
        texts["manuscript.docx"] = manuscript.read("word/document.xml")
    with_mark = {name for name, text in texts.items() if f"{MARK}0x".encode() in text}
    assert with_mark == {"heldout.csv", "findings.csv"}
    saved = json.loads((tmp_path / "study" / "model.json").read_text())
    (sparse,) = (marker for marker in saved["markers"] if marker["name"] == "sparse")
    assert sparse["mean"] * 60 != pytest.approx(extremes[1], rel=1e-3)


@given(st.integers(0, 1000), st.floats(1.01, 50))
def test_the_usual_range_does_not_depend_on_the_extremes(seed, factor):
    values = np.random.default_rng(seed).lognormal(size=30)
    moved = values * factor ** ((values == values.max()) * 1.0 - (values == values.min()))
    assert usual_range(moved) == usual_range(values)


@given(st.floats(1e-6, 1e6), st.floats(1e-6, 1e9), st.sampled_from([-1, 1]))
def test_a_rounded_summary_keeps_two_digits(value, scale, sign):
    assert round_summary(sign * value, scale) == pytest.approx(sign * value, rel=0.0501)


def test_the_moments_of_many_values_are_exact():
    values = np.random.default_rng(0).normal(size=20)
    assert shareable_moments(values) == (values.mean(), values.std())


def test_the_moments_do_not_give_a_lone_extreme_away():
    values = np.append(np.random.default_rng(0).normal(5, 1, 159), 8731.46)
    assert shareable_moments(values) == (60, 690)
    assert shareable_moments(np.where(values > 100, 8745, values)) == (60, 690)
