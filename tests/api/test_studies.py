"""Whole studies through ``discover``: what they find, and how they explain it."""

import numpy as np
import pandas as pd
from support import clinic, frame, interaction

from markersift import discover, pick
from markersift.methods.registry import METHODS


def test_auto_finds_planted_markers_and_explains_itself(tmp_path):
    x = np.random.default_rng(0).normal(size=(200, 300))
    y = np.arange(200) % 2
    x[:, :4] += y[:, None]
    table = frame(x, y)
    study = discover(table, "status", repeats=1, folds=3)
    results = study.results
    assert {"m0", "m1", "m2", "m3"} <= set(results.panel.markers)
    assert len(results.panel.markers) <= 6
    assert {"exhaustive", "lasso", "graph", "lasso-rfe", "ridge", "single"} < set(results.methods)
    assert {*results.methods, *results.left_out} >= set(METHODS) - {"covariates"}
    assert [len(results.methods[name].markers) for name in ("single", "ridge")] == [1, 300]
    (chosen,) = (one for one in results.contenders if one.chosen)
    typical = [
        one for one in results.contenders if abs(one.size - results.selection.mean_size) <= 2
    ]
    assert chosen.score == max(one.score for one in typical)
    assert results.front[3].auc.estimate > results.front[0].auc.estimate + 0.1
    assert pick(study, table, 2).marker_names == results.front[1].markers
    page = (study.save(tmp_path / "s") / "report.html").read_text()
    assert results.left_out["bayes-net"] in page
    assert '"rows"' not in study.model.to_json()


def test_auto_saves_an_equation_for_an_interaction():
    results = discover(frame(*interaction(0)), "status", repeats=1, folds=3).results
    assert (results.panel.method, results.panel.markers) == ("forward", ["m0", "m1"])
    assert results.performance.auc.estimate >= 0.75


def test_a_covariate_is_kept_with_a_method_that_stores_rows():
    table = pd.concat([clinic(), clinic(1).assign(patient=lambda t: t["patient"] + "b")])
    model = discover(table, "status", method="knn", keep="platelets", repeats=1).model
    assert (model.predictor.kind, "platelets" in model.marker_names) == ("knn", True)
