"""The recommendation, and what the user can ask of it: covariates, costs and an operating point."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from markersift.methods.options import MethodOptions
from markersift.validation.recommend import InnerFolds, standings
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from support import clinic, cohort_of, findings, frame, interaction, shifted

from markersift import InputError, delong_test, discover, pick
from markersift.execution.threads import SERIAL
from markersift.methods.base import Training
from markersift.methods.common.refit import PRECISION, Refits
from markersift.methods.constraints import Constraints
from markersift.methods.forward.method import forward_order
from markersift.methods.registry import METHODS
from markersift.stats.fold_auc import auc_and_influence
from markersift.stats.roc import class_auc, required_threshold

SEED = np.random.SeedSequence(0)


def training_of(x, y, kept=()):
    cohort = cohort_of(frame(x, y))
    return Training.of(
        cohort, np.arange(len(y)), SEED, SERIAL, Constraints(np.array(kept, np.int64))
    )


def two(scores):
    return np.stack([expit(-scores), expit(scores)], axis=-1)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_refit_is_ridge(n_classes):
    x, y = shifted(0, 90, 5, n_classes)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    expected = LogisticRegression(C=1 / PRECISION, tol=1e-10).fit(z[:, [0, 4]], y)
    risks = Refits(training_of(x, y), [np.array([0, 4])]).probabilities(np.arange(90))[0]
    assert risks == pytest.approx(expected.predict_proba(z[:, [0, 4]]), abs=1e-4)


def test_forward_selection_is_that_of_least_squares():
    x, y = shifted(1, 80, 12)
    x[:, 3] += x[:, 0]
    chosen = []
    for _ in range(5):
        left = [j for j in range(12) if j not in chosen]
        chosen.append(
            min(left, key=lambda j: sm.OLS(y, sm.add_constant(x[:, [*chosen, j]])).fit().ssr)
        )
    assert forward_order(training_of(x, y), 5, per_cost=False).tolist() == chosen


def test_the_rules_standard_error_is_delongs():
    x, y = shifted(0, 80)
    scores = x[:, [0, 7]].T.round(1)
    aucs, influence = auc_and_influence(y, np.zeros(80, int), two(scores))
    assert aucs == pytest.approx([roc_auc_score(y, one) for one in scores])
    error = np.sqrt(((influence[0] - influence[1]) ** 2).sum() * 40 / 39)
    assert (aucs[0] - aucs[1]) / error == pytest.approx(delong_test(y, *scores).z)


@given(st.integers(0, 999), st.integers(2, 4))
def test_only_rows_of_one_fold_are_compared(seed, n_classes):
    rng, y = np.random.default_rng(seed), np.arange(12 * n_classes) % n_classes
    fold, risks = (
        np.arange(len(y)) // n_classes % 3,
        rng.dirichlet([1] * n_classes, len(y)).round(1),
    )
    expected = np.mean([class_auc(y[fold == k], risks[fold == k]) for k in range(3)])
    assert auc_and_influence(y, fold, risks[None])[0] == pytest.approx([expected])


def test_a_lucky_rival_does_not_win_but_a_clear_one_and_a_smaller_equal_do():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    default, inner = y + rng.normal(size=100), InnerFolds(y, np.arange(100) // 20, None)
    rivals = [y + rng.normal(size=100) for _ in range(30)]

    def winner(*others, size=10):
        sizes = np.array([10] + [size] * len(others))
        risks = two(np.array([default, *others]))
        return standings(inner, risks, sizes, sizes * 1.0, np.arange(len(sizes)) == 0, 0)

    lucky = winner(*rivals)
    assert (lucky.winner, lucky.auc.argmax() > 0) == (0, True)
    assert winner(3 * y + rng.normal(size=100)).winner == 1
    assert winner(default + rng.normal(size=100) / 50, size=3).winner == 1


def test_auto_finds_planted_markers_and_explains_itself(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(200, 300)), np.arange(200) % 2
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
    assert chosen.score == max(one.score for one in results.contenders)
    assert results.front[3].auc.estimate > results.front[0].auc.estimate + 0.1
    assert pick(study, table, 2).marker_names == results.front[1].markers
    page = (study.save(tmp_path / "s") / "report.html").read_text()
    assert results.left_out["bayes-net"] in page
    assert '"rows"' not in study.model.to_json()


def test_auto_takes_the_network_for_an_interaction():
    results = discover(frame(*interaction(0)), "status", repeats=1, folds=3).results
    assert (results.panel.method, results.panel.markers) == ("bayes-net", ["m0", "m1"])
    assert results.performance.auc.estimate >= 0.75


@pytest.mark.parametrize("method", ["exhaustive", "lasso", "sparse-ridge"])
def test_the_saved_model_is_neither_overconfident_nor_timid(method):
    slopes = []
    for seed in range(9):
        x, y = shifted(seed, 2100, 60, shift=1.0)
        options = {
            "method": method,
            "repeats": 1,
            "folds": 2,
            "subsets": 2000,
            "stability_runs": 10,
        }
        model = discover(frame(x[:100], y[:100]), "status", **options).model
        z = logit(model.predict(frame(x[100:], y[100:]))["p_1"])
        slopes.append(sm.Logit(y[100:], sm.add_constant(z.to_numpy())).fit(disp=0).params[1])
    assert 0.75 < np.median(slopes) < 1.33


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", METHODS)
def test_every_panel_of_every_method_has_the_covariates(name, n_classes):
    x, y = shifted(0, 60, 70, n_classes, shift=1.5)
    cohort = cohort_of(frame(x, y, sex=np.array(["f", "m", "x"])[np.arange(60) // 7 % 3]))
    options = MethodOptions(keep=["m30", "sex"], max_size=5, subsets=300, generations=3, rfe_runs=5)
    training = Training.of(cohort, np.arange(60), SEED, SERIAL, Constraints(np.array([30, 70])))
    proposal = METHODS[name](options, cohort).propose(training)
    panels = [set(proposal.panel(k).markers) for k in np.flatnonzero(proposal.sizes)]
    assert all({30, 70} <= panel and len(panel) <= 5 for panel in panels)
    assert (max(map(len, panels)) > 2) == (name != "covariates")


@pytest.mark.parametrize(
    "name", ["lasso", "ridge", "graph", "sparse-ridge", "stability", "covariates"]
)
def test_covariates_are_not_penalised(name):
    """Their likelihood equations hold exactly, as a penalised marker's do not."""
    x, y = shifted(0, 60, 70)
    training = training_of(x, y, kept=[0])
    proposal = METHODS[name](MethodOptions(keep=["m0"]), cohort_of(frame(x, y))).propose(training)
    setting = int(np.argmax(proposal.sizes >= min(3, proposal.sizes.max())))
    residuals = y - proposal.probabilities(np.arange(60))[setting, :, 1]
    assert abs(residuals @ x[:, 0]) < 0.02
    assert abs(residuals @ x[:, 69]) > 0.2


def test_the_exhaustive_search_with_a_covariate_equals_enumeration():
    x, y = shifted(2, 70, 7)
    x[:, 3] += 2 * x[:, 0]
    method = METHODS["exhaustive"](
        MethodOptions(subset_size=2, keep=["m3"]), cohort_of(frame(x, y))
    )
    pairs = [[a, b, 3] for a in range(7) for b in range(a) if 3 not in (a, b)]
    best = max(
        pairs,
        key=lambda s: roc_auc_score(y, sm.Logit(y, sm.add_constant(x[:, s])).fit(disp=0).predict()),
    )
    assert method.propose(training_of(x, y, [3])).markers(1).tolist() == sorted(best)


def test_added_value_tells_new_information_from_a_proxy():
    rng = np.random.default_rng(0)
    age, new = rng.normal(size=(2, 300))
    y = (rng.logistic(size=300) < 1.5 * age + 2 * new) * 1
    table = frame(age[:, None] + rng.normal(size=(300, 3)) / 2, y, Age=age)
    options = {"keep": "age", "repeats": 2, "method": "sparse-ridge"}
    proxy, real = (discover(one, "status", **options) for one in (table, table.assign(new=new)))
    assert proxy.results.added_value.auc_gain.low < 0 < real.results.added_value.auc_gain.low
    assert "were not shown to add anything to Age" in " ".join(str(proxy).split())
    alone = real.results.methods["covariates"]
    gain = real.results.performance.auc.estimate - alone.auc.estimate
    assert (alone.markers, real.results.added_value.auc_gain.estimate) == (
        ["Age"],
        pytest.approx(gain),
    )
    assert discover(table, "status", keep="age", repeats=1, folds=2).model.marker_names == ["Age"]


def test_a_curve_in_a_covariate_is_not_put_down_to_the_markers():
    rng = np.random.default_rng(0)
    age = rng.normal(size=300)
    table = frame(rng.normal(size=(300, 3)), rng.logistic(size=300) < 1.5 * age**2 - 1.5, age=age)
    results = discover(table, "status", keep="age", method="bayes-net", repeats=1, folds=3).results
    assert results.performance.auc.estimate > 0.7
    assert results.added_value.auc_gain.low <= 0


@pytest.mark.parametrize("method", ["sparse-ridge", "logistic"])
def test_a_required_sensitivity_holds_for_a_yes_or_no_test_and_for_no_panel(method):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    test = rng.random(200) < (0.1 + 0.65 * y if method == "sparse-ridge" else 0.5)
    table = pd.DataFrame({"status": y, "test": test * 1, "noise": np.arange(200) // 2 % 7 / 3})
    study = discover(table, "status", method=method, sensitivity=0.9, max_size=1, repeats=1)
    assert (study.model.predict(table)["predicted"][y == 1] == "1").mean() >= 0.9
    assert study.results.performance.sensitivity.estimate >= 0.9


@pytest.mark.parametrize("required", [0.8, 0.95])
def test_the_threshold_keeps_its_promise_for_new_patients(required):
    rng, cases = np.random.default_rng(0), np.arange(80) < 40
    draws = rng.random((2000, 80))  # a new patient's risk is uniform too
    below = [required_threshold(cases, risks, required, None) for risks in draws]
    above = [required_threshold(cases, risks, None, required) for risks in draws]
    assert required <= 1 - np.mean(below) + 0.002 < required + 0.03
    assert required <= np.mean(above) + 0.002 < required + 0.03


def test_the_operating_point_and_the_populations_figures():
    table = frame(*shifted(0, 300, 6))
    options = {"method": "sparse-ridge", "repeats": 2}
    study = discover(table, "status", sensitivity=0.95, prevalence=0.02, **options)
    reached, point = study.results.performance, study.results.operating_point
    assert reached.sensitivity.estimate == pytest.approx(0.95, abs=0.025)
    specific = discover(table, "status", specificity=0.95, **options).results.performance
    assert specific.specificity.estimate == pytest.approx(0.95, abs=0.025)
    called = study.heldout[study.heldout["predicted"] == "1"]
    assert point.in_cohort.positive.estimate == pytest.approx((called["status"] == "1").mean())
    found, false = 0.02 * reached.sensitivity.estimate, 0.98 * (1 - reached.specificity.estimate)
    value = point.in_population.positive
    assert value.low < value.estimate == pytest.approx(found / (found + false))
    risks = study.model.predict(table)
    assert logit(risks["population_risk"]).tolist() == pytest.approx(
        (logit(risks["p_1"]) + logit(0.02)).tolist()
    )
    even = study.model.predict(table, prevalence=0.5)
    assert even["population_risk"].tolist() == pytest.approx(even["p_1"].tolist())
    few = discover(clinic(), "status", sensitivity=0.99, **options).results
    assert "needs 99 patients" in findings(few)["operating-point"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "albumen"}, "Did you mean 'albumin'"),
        ({"keep": "patient"}, "constant, dropped or left out"),
        ({"keep": ["CRP", "grade"], "max_size": 2}, "leaves no room"),
        ({"keep": ["CRP", "grade", "albumin", "platelets"]}, "names every marker"),
        ({"keep": ["CRP", "twice"]}, "'twice' follows from the other covariates"),
        ({"sensitivity": 90}, "--sensitivity cannot be 90"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "cannot promise both"),
        ({"prevalence": 0.1, "outcome": "grade"}, "--prevalence needs two classes"),
        ({"budget": 10}, "--budget needs the markers' prices"),
        ({"method": "covariates"}, "Name them in --keep"),
    ],
)
def test_impossible_demands_are_explained(options, message):
    table = clinic().assign(twice=lambda t: 2 * t["CRP"]) if "follows" in message else clinic()
    with pytest.raises(InputError, match=message):
        discover(table, **{"outcome": "status", **options})


def test_a_covariate_is_kept_with_a_method_that_stores_rows():
    table = pd.concat([clinic(), clinic(1).assign(patient=lambda t: t["patient"] + "b")])
    model = discover(table, "status", method="knn", keep="platelets", repeats=1).model
    assert (model.predictor.kind, "platelets" in model.marker_names) == ("knn", True)


def test_thinning_stays_within_the_training_rows_and_spares_a_rare_class():
    y, rows = (np.arange(6000) % 100 == 0).astype(int), np.arange(1000, 6000)
    cohort = cohort_of(frame(shifted(0, 6000, 3)[0], y))
    some = Training.of(cohort, rows, SEED).thinned(2000)
    assert np.bincount(some.y).tolist() == [1980, 50]
    assert set(some.design.rows) < set(rows)
    assert np.array_equal(some.y, y[some.design.rows])
