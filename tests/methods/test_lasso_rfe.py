"""Lasso-RFE, the reference learners, and the resampling and calibration that they use."""

import json
from itertools import pairwise

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from markersift.methods.options import MethodOptions
from scipy.special import expit, softmax
from scipy.stats import kruskal, mannwhitneyu
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC
from support import cohort_of, findings, frame, shifted

from markersift import InputError, LassoRFEClassifier, PenalizedLogisticCV, discover, load_model
from markersift.execution.threads import Threads
from markersift.methods.base import Training
from markersift.methods.common import learners
from markersift.methods.lasso_rfe.elimination import CrossValidatedRuns
from markersift.methods.registry import METHODS
from markersift.stats.calibration import fit_recalibration, recalibrate
from markersift.stats.rank_tests import rank_test
from markersift.stats.splits import half_samples
from markersift.validation.nested import Plan, cross_validate
from markersift.validation.procedure import Procedure

SEED = np.random.SeedSequence(0)


def training_of(x, y, **more):
    return Training.of(cohort_of(frame(x, y, **more)), np.arange(len(y)), SEED)


@given(st.integers(0, 10**6), st.sampled_from([7, 30, 97, 130]), st.sampled_from([0, 6]))
def test_wilcoxon_agrees_with_scipy(seed, n, digits):
    x, y = shifted(seed, n, p=4)
    x = x.round(digits).astype(np.float32)
    expected = []
    for column in x.T.astype(float):
        exact = n < 99 and len(set(column)) == n
        test = mannwhitneyu(
            column[y == 1], column[y == 0], method="exact" if exact else "asymptotic"
        )
        expected.append(test.pvalue if np.ptp(column) else 1.0)
    assert rank_test(x.T.copy(), y) == pytest.approx(expected, rel=1e-9)


def test_rank_tests_by_hand_and_for_more_classes():
    x = np.array([[1, 2, 3, 4, 5, 6], [1] * 6], np.float32)
    assert rank_test(x, np.repeat([0, 1], 3)) == pytest.approx([0.1, 1])
    x, y = shifted(0, 45, p=3, n_classes=3)
    expected = kruskal(*(x.round()[y == k] for k in range(3))).pvalue
    assert rank_test(x.round().T.astype(np.float32, order="C"), y) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("how", "counts"),
    [("over", [45, 45]), ("under", [15, 15]), ("smote", [45, 45]), ("both", None)],
)
def test_resamplers_even_the_classes_and_keep_copies_in_one_group(how, counts):
    x, y = shifted(1)[0], (np.arange(60) % 4 == 0) * 1
    sample = training_of(x, y).resampled(how)
    values = sample.design.markers.values[:, sample.design.rows].T
    assert np.array_equal(sample.y, y[sample.groups])
    if how == "both":
        assert len(sample.y) == 60
        assert 20 < sample.y.sum() < 40
        assert len(set(sample.groups[sample.y == 0])) < sum(sample.y == 0)
    else:
        assert np.bincount(sample.y).tolist() == counts
    if how != "smote":
        assert np.array_equal(values, x[sample.groups])


@pytest.mark.parametrize("n_cases", [3, 15])
def test_smote_lies_between_near_neighbours_and_keeps_categories(n_cases):
    x, y = shifted(2)[0], (np.arange(60) < 15) * 1
    cohort = cohort_of(frame(x, y, grade=list("abc") * 20))
    sample = Training.of(cohort, np.arange(15 - n_cases, 60), SEED).resampled("smote")
    values, new = sample.design.markers.values[:, sample.design.rows].T, slice(45 + n_cases, None)
    first, second = values[sample.groups[new]], values[sample.partner[new]]
    share = ((values[new] - first) / np.where(second == first, np.nan, second - first))[:, :8]
    assert np.all((share > 0) & (share < 1) & (abs(share - share[:, :1]) < 1e-9))
    assert np.array_equal(values[new, 8], first[:, 8])
    cases = sample.original.design.x[:, :n_cases].T
    nearest = NearestNeighbors(n_neighbors=min(5, n_cases - 1)).fit(cases).kneighbors()[1]
    assert (nearest[sample.groups[new]] == sample.partner[new, None]).any(axis=1).all()


def test_half_samples_take_half_of_each_classes_groups():
    groups = np.repeat(np.arange(13), 3)
    y = (groups < 5) * 1
    halves = half_samples(y, groups, 30, np.random.default_rng(0))
    assert set(halves @ y) == {9}
    assert set(halves @ (1 - y)) == {12}
    assert np.array_equal(halves, halves[:, groups * 3])
    assert len(np.unique(halves, axis=0)) > 20


def test_recalibration_is_platts_fit_and_the_prior_correction():
    rng = np.random.default_rng(3)
    z = rng.normal(size=4000) * 2
    y = (rng.random(4000) < expit(z - 1.5)) * 1
    balanced = softmax(np.column_stack([0 * z, z]), axis=1)[None]
    slope, shift = fit_recalibration(y, balanced)
    assert (slope[0], shift[0, 1]) == pytest.approx((1, -1.5), abs=0.1)
    assert recalibrate(balanced, slope, shift)[0, :, 1].mean() == pytest.approx(y.mean())
    softened = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((1 - y).sum() + 2))
    platt = sm.GLM(softened, sm.add_constant(z), sm.families.Binomial()).fit().params[1]
    assert fit_recalibration(y, balanced)[0] == pytest.approx(platt)
    assert fit_recalibration(1 - y, balanced)[0] > 0


def test_a_paper_run_is_a_cross_validated_lasso():
    x, y = shifted(4, 60, p=90)
    runs = CrossValidatedRuns(training_of(x, y), 3, np.random.default_rng(0))
    latest, selected = runs(np.arange(90)), []
    for fold, deviance, step in zip(runs._folds, latest.deviance, latest.chosen, strict=True):
        splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(10)]
        lasso = PenalizedLogisticCV(cv=splits).fit(x, y)
        assert deviance == pytest.approx(lasso.cv_deviance_, rel=1e-4)
        assert latest.lambdas[step] == pytest.approx(lasso.lambda_)
        selected.append(lasso.get_support())
    assert latest.frequency == pytest.approx(np.mean(selected, axis=0))
    assert latest.frequency.any()


@pytest.mark.parametrize("options", [{}, {"protocol": "paper", "n_runs": 3}, {"resample": "smote"}])
def test_sets_are_nested_and_end_with_the_planted_markers(options):
    x, y = shifted(5, 90, p=300, shift=1.8)
    fitted = LassoRFEClassifier(8, 3, **options).fit(x, y)
    assert set(fitted.sets_[0]) <= set(np.flatnonzero(fitted.p_values_ < 0.05))
    assert all(set(smaller) < set(larger) for larger, smaller in pairwise(fitted.sets_))
    assert fitted.sets_[-2].tolist() == [0, 299]
    assert fitted.get_support().sum() == fitted.cv_auc_.argmax() + 1


def test_without_a_marker_through_the_filter_everyone_gets_the_prevalence():
    x, y = np.tile(np.arange(8.0), 3)[:, None], np.arange(24) < 8
    assert LassoRFEClassifier().fit(x, y).predict_proba(x)[:, 1] == pytest.approx(1 / 3)


def test_saved_learners_score_as_scikit_learns_do():
    (x, y), new = shifted(6, 90, n_classes=3), shifted(7)[0]
    z, new_z = ((rows - x.mean(0)) / x.std(0) for rows in (x, new))
    forest = RandomForestClassifier(100, random_state=1).fit(z, y).predict_proba(new_z)
    assert learners.random_forest(x, y, 1).raw_scores(new) == pytest.approx(forest)
    boosted = AdaBoostClassifier(random_state=1).fit(z, y).decision_function(new_z)
    assert 1.5 * learners.adaboost(x, y, 1).raw_scores(new) - 0.5 == pytest.approx(boosted)
    neighbours = KNeighborsClassifier().fit(z, y).predict_proba(new_z)
    assert learners.knn(x, y, 1).raw_scores(new) == pytest.approx(neighbours)
    margins = [SVC(gamma=1 / 8).fit(z, y == k).decision_function(new_z) for k in range(3)]
    assert learners.svm(x, y, 1).raw_scores(new) == pytest.approx(np.transpose(margins))


def test_boosting_a_marker_that_tells_nothing_gives_equal_scores():
    x, y = np.array([[0.0], [0], [1], [1]]), np.array([0, 1, 0, 1])
    assert learners.adaboost(x, y, 0).raw_scores(x) == pytest.approx(0.5)


def test_two_opposite_points_give_the_known_svm():
    machine = learners.svm(np.array([[0.0], [2.0]]), np.array([0, 1]), 0)
    assert machine.coef[1] == pytest.approx([-1, 1])  # min(C, 1 / (1 - K12))


@pytest.mark.parametrize("resample", ["none", "over", "under", "both", "smote"])
def test_on_imbalanced_noise_risks_stay_at_the_prevalence(resample):
    """benchmarks/resampling.py runs more cohorts, and every method."""
    names, aucs, risks = ("graph", "ridge", "mcp", "lasso-rfe", "knn"), [], []
    for seed in range(8):
        y = (np.arange(80) < 20) * 1
        cohort = cohort_of(frame(shifted(seed, 80, p=60)[0], y))
        methods = {name: METHODS[name](MethodOptions(graph_screen=20), cohort) for name in names}
        plan = Plan(Procedure(methods, resample, inner_folds=3), 3, 1, Threads(2))
        nested = cross_validate(plan, cohort, plan.folds(cohort, SEED), SEED).methods
        aucs.append([nested[name].mean_fold_auc(y) for name in names])
        risks.append([nested[name].probabilities[..., 1].mean() for name in names])
    assert 0.45 < np.mean(aucs) < 0.55
    assert np.mean(risks, axis=0) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ["graph", "scad", "ridge", "lasso-rfe", "adaboost", "knn"])
def test_each_method_is_validated_saved_and_applied(tmp_path, name, n_classes):
    x, y = shifted(8, 75, p=30, n_classes=n_classes, shift=2)
    x[3, 0] = np.nan
    table = frame(x, y, grade=np.array(list("abcd"))[y + np.arange(75) % 2])
    study = discover(table, "status", method=name, repeats=1, folds=2, resample="over")
    folder = study.save(tmp_path / "study") if n_classes == 3 else tmp_path
    study.model.save(folder / "model.json")
    assert study.verdict == "signal"
    assert load_model(folder).predict(table).equals(study.model.predict(table))
    assert ("stores-rows" in findings(study.results)) == (name in ("lasso-rfe", "knn"))
    assert (len(study.model.markers) == 31) == (name == "ridge")
    assert '"rows"' not in study.results.panel.to_json()


def test_in_company_no_method_saves_patient_rows_and_a_reference_does_not_win():
    table = frame(*shifted(9, shift=2))
    study = discover(table, "status", method=["lasso-rfe", "ridge"], repeats=1, max_size=3)
    assert list(study.results.methods) == ["ridge", "lasso-rfe", "lasso-rfe-logistic"]
    assert (study.model.method, study.model.predictor.kind) == ("lasso-rfe-logistic", "logistic")
    assert all(len(method.markers) <= 3 for method in study.results.methods.values())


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
