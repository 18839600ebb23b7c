"""Saving another point of a Pareto front as the model."""

import json

import pytest
from support import clinic, frame, shifted

from markersift import InputError, discover, load_model, pick
from markersift.methods.registry import METHODS


@pytest.mark.parametrize("name", [name for name in METHODS if name != "covariates"])
def test_every_method_has_a_front_whose_points_can_be_saved(tmp_path, name):
    n_rows = 90 if name == "top-scoring-pairs" else 45  # a vote says less than a value
    table = frame(*shifted(0, n_rows, p=5, n_classes=3, shift=2))
    panel = ["m0", "m1"] if name == "given-panel" else None
    ratios = METHODS[name].on_ratios
    study = discover(table, "status", method=name, panel=panel, ratios=ratios, repeats=1, folds=2)
    front = study.results.methods[name].front
    pick(study, table, len(front[0].markers)).save(tmp_path / "model.json")
    smallest = load_model(tmp_path)
    same = pick(study, table, len(study.model.assays))
    assert sorted(smallest.assays) == front[0].markers
    assert smallest.chosen_after_validation
    assert not study.model.chosen_after_validation
    assert same.predict(table).equals(study.model.predict(table))
    assert study.verdict == "signal"


def test_pick_from_the_command_line(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic().to_csv("cohort.csv", index=False)
    options = (
        "--method pareto-knn --method bp-net --genome weights-with-mask --generations 5 --repeats 1"
    )
    assert run("discover", "cohort.csv", "--outcome=status", "--out=s", *options.split())[0] == 0
    header = (tmp_path / "s/tables/front-pareto-knn.csv").read_text().splitlines()[0]
    assert header.startswith(
        'Size,Markers,Search error,Weights,Cross-validated AUC,"Cross-validated AUC, 95% from"'
    )
    assert all(
        (tmp_path / f"s/figures/{n}.png").exists() for n in ("methods-roc", "pareto-knn-evolution")
    )

    def picking(*arguments, data="cohort.csv"):
        return run("pick", "s", data, "--out=m.json", *arguments)

    assert "holds patients' values" in picking("--size=1", "--method=pareto-knn")[2]
    assert "whose sizes are 1, 2 and 4" in picking("--size=3", "--method=bp-net")[2]
    clinic(1).to_csv("other.csv", index=False)
    assert "is not the data of this study" in picking("--size=1", data="other.csv")[2]
    assert picking("--size=1", "--method=pareto-knn-logistic")[0] == 0
    assert json.loads((tmp_path / "m.json").read_text())["predictor"]["kind"] == "logistic"
    assert "m.json: exists" in picking("--size=1")[2]
    (tmp_path / "m.json").write_text('{"mine": 1}')
    assert "something other than a model" in picking("--size=1", "--force")[2]


def test_an_unknown_method_is_refused(study):
    with pytest.raises(InputError, match="Did you mean 'lasso'"):
        pick(study, clinic(), 1, method="laso")


def test_a_side_file_that_has_changed_is_named(tmp_path):
    costs = tmp_path / "costs.csv"
    costs.write_text("marker,price\nCRP,2\n*,5\n")
    study = discover(clinic(), "status", method="forward", costs=costs, repeats=1, folds=2)
    assert pick(study, clinic(), cost=2).marker_names == ["CRP"]
    costs.write_text("marker,price\nCRP,2\n*,6\n")
    with pytest.raises(InputError, match=r"costs.csv \(--costs\) has changed"):
        pick(study, clinic(), cost=2)
