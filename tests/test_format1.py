"""Files of format 1, which every later version must open whole. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from markersift import load_model, load_results, redraw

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
