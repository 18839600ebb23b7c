"""Files of format 1, which every later version must open whole. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from markersift import InputError, discover, load_model, load_results, pick, redraw
from markersift.core.schema import FORMAT
from markersift.methods.common.refit import Recipe, Refits
from markersift.methods.sparse_ridge.method import SparseRidge

FOLDER = Path(__file__).parent / "format1"


def assert_holds(new, old):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


@pytest.mark.parametrize(
    "kind", ["logistic", "pairwise-vote", "svm", "knn", "networks", "trees", "arrays", "counts"]
)
def test_a_model_predicts_what_it_did(kind):
    file = FOLDER / f"{kind}.json"
    model = load_model(file)
    assert_holds(json.loads(model.to_json()), json.loads(file.read_bytes()))
    expected = pd.read_csv(FOLDER / "predictions.csv").query("model == @kind")
    made = model.predict(FOLDER / "patients.csv")
    assert made["p_case"].tolist() == pytest.approx(expected["p_case"].tolist(), abs=1e-9)
    assert made["predicted"].tolist() == expected["predicted"].tolist()


@pytest.mark.parametrize("kind", ["study", "validation"])
def test_results_open_and_can_be_drawn(kind, tmp_path):
    file = Path(shutil.copy(FOLDER / f"{kind}-results.json", tmp_path / "results.json"))
    saved = json.loads(file.read_bytes())
    assert_holds(json.loads(load_results(file).to_json()), saved)
    assert f"{saved['performance']['auc']['estimate']:.2f}" in redraw(tmp_path).read_text("utf-8")


@pytest.fixture
def released(tmp_path):
    """A study of a log-transformed table, with an option of a method that did not run."""
    return Path(shutil.copytree(FOLDER / "whole-study", tmp_path / "released"))


def read(path):
    return json.loads(path.read_bytes())


def assert_close(new, old):
    """As ``assert_holds``, up to rounding. Versions and the format may differ."""
    if isinstance(old, dict):
        for key in old.keys() - {"markersift", "versions", "format"}:
            assert_close(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_close(*pair)
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=1e-4, abs=1e-6)
    else:
        assert new == old


def test_a_study_is_redrawn_with_its_own_methods_text(released):
    """The wording is today's, but the steps are those that the release ran, and none of today's."""
    written = (released / "methods.txt").read_text("utf-8")
    redraw(released, force=True)
    redrawn = (released / "methods.txt").read_text("utf-8")
    for fact in (
        "We analysed 50 patients (30 'control' and 20 'case')",
        "transformed to log2(1 + x)",
        "replaced by the training median or most common category",
        "elastic-net selection followed by ridge logistic regression",
        "at most 3 markers",
        "the least inner log-loss",
        "by oversampling",
        "(2 folds, 1 repeat)",
        "1,000 out-of-bag bootstrap draws",
        "markersift 0.1.0",
    ):
        assert fact in written
        assert fact in redrawn
    assert not any(step in redrawn for step in ("winsorised", "score method", "spline"))
    odds_ratios = (released / "tables" / "logistic-odds-ratios.csv").read_text("utf-8")
    assert '"Adjusted, 95% from"' in odds_ratios


def test_a_study_repeats_from_its_settings(released, tmp_path):
    """Without today's transform, each method finds the panels and the AUCs that it found."""
    again = discover(settings=released / "settings.toml", transform="none").save(tmp_path / "again")
    old = read(released / "results.json")
    assert old["settings"].pop("genome") == "all"
    old["settings"]["positive"] = old["data"]["positive"]
    new = read(again / "results.json")
    assert_close(new["settings"], old["settings"])
    assert_close(new["data"], old["data"])
    for name, method in old["methods"].items():
        for now, then in zip(new["methods"][name]["front"], method["front"], strict=True):
            assert now["markers"] == then["markers"]
            assert_close(now["auc"]["estimate"], then["auc"]["estimate"])
    assert "genome" not in (again / "settings.toml").read_text()
    assert discover(settings=released / "settings.toml").verdict == old["verdict"]
    with pytest.raises(InputError, match="--genome is for"):
        discover(settings=released / "settings.toml", genome="weights")


def test_pick_gives_the_model_that_the_release_gave(released):
    model = pick(released, released / "cohort.csv", 2)
    now = json.loads(model.to_json())
    then = read(released / "picked.json")
    for marker, before in zip(now["markers"], then["markers"], strict=True):
        marker.pop("slopes", None)  # which only fill gaps
        if marker.pop("centiles", None):
            assert marker["usual"] == pytest.approx(before["usual"], rel=0.3)
            marker["usual"] = before["usual"]  # which was made from the extremes
    without_those = json.loads(type(model).model_validate(now).to_json())
    assert without_those["format"] == 1
    assert_close(without_those, then)


def test_pick_keeps_to_the_studys_own_front_after_the_search_has_changed(released, monkeypatch):
    def weakest_first(self, training):
        return Refits(training, [Recipe(np.array(one)) for one in ([2], [2, 3], [1, 2, 3])])

    monkeypatch.setattr(SparseRidge, "propose", weakest_first)
    front = load_results(released).methods["sparse-ridge"].front
    assert len(front) == 2
    for point in front:
        model = pick(released, released / "cohort.csv", len(point.markers), method="sparse-ridge")
        assert model.marker_names == point.markers
        assert (model.method, model.chosen_after_validation) == ("sparse-ridge-logistic", True)
        assert model.development.apparent_auc > 0.7

    # Under the study's own release, other markers can only mean that something else has changed.
    monkeypatch.setattr("markersift.study.pick.__version__", "0.1.0")
    with pytest.raises(InputError, match="another panel than the study did"):
        pick(released, released / "cohort.csv", 2, method="sparse-ridge")


@pytest.mark.parametrize(
    ("name", "load"), [("model.json", load_model), ("results.json", load_results)]
)
def test_a_newer_format_asks_for_an_upgrade_and_a_damaged_file_does_not(released, name, load):
    saved = read(released / name)
    (released / name).write_text(json.dumps({**saved, "format": FORMAT + 1, "unheard_of": 1}))
    with pytest.raises(InputError, match="Upgrade markersift") as raised:
        load(released)
    assert "damaged" not in str(raised.value).replace(str(released), "")
    for key in saved.keys() - {"chosen_after_validation", "recalibrated"}:
        without = {other: value for other, value in saved.items() if other != key}
        for damaged in (without, {**without, key: [[7]]}):
            (released / name).write_text(json.dumps(damaged))
            with pytest.raises(InputError, match=": damaged, or not a"):
                load(released)
