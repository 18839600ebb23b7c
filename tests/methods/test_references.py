"""The reference learners."""

import json

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from support import (
    frame,
    shifted,
)

from markersift import (
    InputError,
    discover,
    load_model,
)
from markersift.methods.common import learners


def test_saved_learners_score_as_scikit_learns_do():
    (x, y), new = shifted(6, 90, n_classes=3), shifted(7)[0]
    z, new_z = ((rows - x.mean(0)) / x.std(0) for rows in (x, new))
    forest = RandomForestClassifier(100, random_state=1).fit(z, y).predict_proba(new_z)
    assert learners.random_forest(x, y, 1).class_scores(new) == pytest.approx(forest)
    boosted = AdaBoostClassifier(random_state=1).fit(z, y).decision_function(new_z)
    assert 1.5 * learners.adaboost(x, y, 1).class_scores(new) - 0.5 == pytest.approx(boosted)
    neighbours = KNeighborsClassifier().fit(z, y).predict_proba(new_z)
    assert learners.knn(x, y, 1).class_scores(new) == pytest.approx(neighbours)
    margins = [SVC(gamma=1 / 8, tol=1e-9).fit(z, y == k).decision_function(new_z) for k in range(3)]
    ours = learners.svm(x, y, 1).class_scores(new)
    assert ours == pytest.approx(np.transpose(margins), abs=2e-4)  # it stops at a breach of 1e-4


def test_boosting_a_marker_that_tells_nothing_gives_equal_scores():
    x, y = np.array([[0.0], [0], [1], [1]]), np.array([0, 1, 0, 1])
    assert learners.adaboost(x, y, 0).class_scores(x) == pytest.approx(0.5)


def test_two_opposite_points_give_the_known_svm():
    machine = learners.svm(np.array([[0.0], [2.0]]), np.array([0, 1]), 0)
    assert machine.coef[1] == pytest.approx([-1, 1])  # min(C, 1 / (1 - K12))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("adaboost", lambda predictor: predictor["left"].__setitem__(1, 0)),
        ("knn", lambda predictor: predictor["labels"].pop()),
        ("svm", lambda predictor: predictor["rows"].pop()),
    ],
)
def test_a_damaged_learner_is_refused(tmp_path, name, damage):
    study = discover(frame(*shifted(9, shift=2)), "status", method=name, repeats=1, folds=2)
    saved = json.loads(study.model.to_json())
    damage(saved["predictor"])
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path)
