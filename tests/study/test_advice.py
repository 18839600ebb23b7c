"""What the first screen says of a given panel, of a better method and of the limit on the size."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import clinic, findings, frame, shifted

from markersift import discover, pick


def first_screen(study):
    return study._report.html.partition("</header>")[0]


def test_a_given_panel_is_fitted_whole_and_its_condition_is_stated():
    table = frame(*shifted(0, 80, 30))
    names = [f"m{j}" for j in range(12)]
    study = discover(table, "status", panel=[name.upper() for name in names], keep="m20", repeats=2)
    assert study.model.marker_names == [*names, "m20"]
    assert set(study.results.selection.frequency.values()) == {1}
    assert study.results.added_value.covariates == ["m20"]
    assert "only if they were not chosen on these patients" in first_screen(study)
    assert pick(study, table, 13).predict(table).equals(study.model.predict(table))


def test_a_clearly_better_method_is_named_but_the_equation_is_saved():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    study = discover(frame(x, (x.prod(axis=1) > 0) * 1), "status", repeats=1, folds=3)
    assert study.model.predictor.kind == "logistic"
    assert "run the study with --method bayes-net" in first_screen(study)


def test_a_costly_limit_is_named_with_what_a_larger_panel_gives():
    x, y = shifted(0, 402, 12, shift=0)
    study = discover(frame(x + 0.5 * y[:, None], y), "status", max_size=2, repeats=1, folds=3)
    larger = study.results.methods["larger-panel"].auc.estimate
    assert f"6 markers gave {larger:.2f}" in first_screen(study)
    assert "--max-size 6" in first_screen(study)


def test_an_ordinary_study_gets_no_such_advice(study):
    assert not {"given-panel", "better-method", "size-limit"} & set(findings(study.results))


def test_added_value_and_a_markers_own_auc_are_among_those_in_whom_it_was_measured():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    known = 2 * y + rng.normal(size=400)
    table = frame(known[:, None] + rng.normal(size=(400, 2)) / 2, y, known=known)
    table.loc[200:, "known"] = np.nan
    study = discover(table, "status", method="forward", keep="known", repeats=2)
    added = study.results.added_value
    own = roc_auc_score(y[:200], known[:200])
    assert added.n_samples == 200
    assert added.auc_alone.estimate == pytest.approx(own, abs=0.02)
    assert added.auc_gain.low < 0 < added.auc_gain.high
    over_all = (
        study.results.performance.auc.estimate - study.results.methods["covariates"].auc.estimate
    )
    assert over_all > 0.05
    assert "In the 200 rows with the covariates measured" in first_screen(study)
    assert study.results.baseline[2].auc.estimate == pytest.approx(own)
    assert study.tables["baseline"].set_index("Marker").loc["known", "Measured"] == 200


def test_a_markers_own_auc_is_not_turned_round(study):
    table = clinic().dropna(subset="albumin")
    expected = roc_auc_score(table["status"] == "case", table["albumin"])
    assert study.results.baseline[1].auc.estimate == pytest.approx(expected)
    assert expected < 0.5
