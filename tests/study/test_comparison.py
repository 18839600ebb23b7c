"""Methods side by side, their fronts, and saving a point of one."""

import json

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from support import clinic, frame, shifted

from markersift import InputError, discover, load_model, pick
from markersift.methods.registry import METHODS


def test_cut_offs_follow_from_the_held_out_table():
    study = discover(clinic(), "status", method="logistic", repeats=2)
    cuts = study.results.methods["logistic"].cut_offs
    assert [cut.cut for cut in cuts] == [0.3, 0.4, 0.5, 0.6, 0.7]
    for cut in cuts:
        counts = (
            confusion_matrix(study.heldout["status"] == "case", study.heldout["p_case"] >= cut.cut)
            / 2
        )
        assert [
            cut.true_negatives,
            cut.false_positives,
            cut.false_negatives,
            cut.true_positives,
        ] == list(counts.flat)
        assert (cut.sensitivity, cut.accuracy) == pytest.approx(
            (counts[1, 1] / 24, counts.trace() / 60)
        )


def test_a_paired_difference_is_narrower_than_its_parts(study):
    (difference,) = (one for one in study.results.differences if one.second == "exhaustive")
    first, second = study.results.performance.auc, study.results.methods["exhaustive"].auc
    assert difference.estimate == pytest.approx(first.estimate - second.estimate)
    assert difference.low < 0 < difference.high
    assert difference.high - difference.low < np.hypot(
        first.high - first.low, second.high - second.low
    )


def test_a_points_auc_is_that_of_a_search_for_that_size(study):
    for point in study.results.methods["exhaustive"].front:
        options = {"subset_size": point.limit, "repeats": 2, "method": "exhaustive"}
        if point.limit == 1:
            assert (
                point.auc.estimate
                == discover(clinic(), "status", **options).results.performance.auc.estimate
            )
        assert len(point.markers) == point.limit
    assert len(study.results.methods["exhaustive"].front) == 4


@pytest.mark.parametrize("name", [name for name in METHODS if name != "covariates"])
def test_every_method_has_a_front_whose_points_can_be_saved(tmp_path, name):
    table = frame(*shifted(0, 45, p=5, n_classes=3, shift=2))
    study = discover(table, "status", method=name, repeats=1, folds=2)
    front = study.results.methods[name].front
    pick(study, table, len(front[0].markers)).save(tmp_path / "model.json")
    smallest, same = load_model(tmp_path), pick(study, table, len(study.model.markers))
    assert (smallest.marker_names, smallest.chosen_after_validation) == (front[0].markers, True)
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
        'Size,Markers,Search error,Weights,Held-out AUC,"Held-out AUC, 95% from"'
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
