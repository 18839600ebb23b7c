"""The backpropagation network and the Bayesian-regularised one."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
from support import built_methods, cohort_from, findings, frame, interaction, shifted

from markersift import BackpropNetClassifier, BayesianNetClassifier, discover
from markersift.methods.effort import Workload
from markersift.methods.networks import training
from markersift.methods.networks.method import Network
from markersift.model.predictors.networks import forward, jacobian


def problem(seed=0, n=70, p=4):
    x, y = shifted(seed, n, p)
    return np.vstack([((x - x.mean(0)) / x.std(0)).T, np.ones(n)]), y.astype(float)


def plain_output(weights, x, units):
    hidden, output = weights[: -units - 1].reshape(units, -1), weights[-units - 1 :]
    return np.tanh(x.T @ hidden.T) @ output[:-1] + output[-1]


def test_the_jacobian_matches_finite_differences():
    (x, _), weights = problem(), np.random.default_rng(0).normal(size=19)
    output, activity = forward(weights, x, 3)
    assert output == pytest.approx(plain_output(weights, x, 3))
    expected = approx_fprime(weights, plain_output, 1e-7, x, 3)
    assert pytest.approx(expected, abs=1e-5) == jacobian(weights, x, activity).T


def test_backpropagation_descends_the_finite_difference_gradient():
    (x, y), weights = problem(), np.random.default_rng(0).normal(size=19)
    expected = weights.copy()
    for _ in range(3):
        expected -= 0.1 * approx_fprime(
            expected, lambda w: np.mean((plain_output(w, x, 3) - y) ** 2), 1e-7
        )
    assert training.backpropagation(x, y, weights, 3, 0.1, 3).weights == pytest.approx(
        expected, abs=1e-5
    )
    assert abs(expected - weights).max() > 0.1


def test_a_linear_least_squares_net_is_ridge_at_the_evidences_penalty():
    x, y = problem(1)
    net = training.least_squares(x, y, np.zeros(5), 0)
    weights = 2 * net.weights - [0, 0, 0, 0, 1]  # back from the score to targets of +-1
    assert weights == pytest.approx(
        Ridge(net.penalty, fit_intercept=False).fit(x.T, 2 * y - 1).coef_, abs=1e-6
    )
    flat = dict.fromkeys(("alpha_1", "alpha_2", "lambda_1", "lambda_2"), 0)
    evidence = BayesianRidge(tol=1e-12, fit_intercept=False, **flat).fit(x.T, 2 * y - 1)
    assert net.penalty == pytest.approx(evidence.lambda_ / evidence.alpha_, rel=1e-3)
    spectrum = np.linalg.eigvalsh(x @ x.T)
    assert net.effective_parameters == pytest.approx(
        (spectrum / (spectrum + net.penalty)).sum(), rel=1e-3
    )


def test_a_linear_evidence_net_is_moderated_ridge_logistic_regression():
    x, y = problem(2)
    fitted = BayesianNetClassifier(0, n_starts=1).fit(x[:-1].T, y)
    (alpha,), (weights,) = fitted.penalty_, fitted.weights_
    ridge = LogisticRegression(C=1 / alpha, tol=1e-10).fit(x[:-1].T, y)
    assert weights == pytest.approx([*ridge.coef_[0], *ridge.intercept_], abs=2e-3)
    assert alpha == pytest.approx(
        fitted.effective_parameters_ / (weights[:-1] ** 2).sum(), rel=0.011
    )
    risks = expit(weights @ x)
    covariance = np.linalg.inv(x * (risks * (1 - risks)) @ x.T + np.diag([alpha] * 4 + [0.01]))
    moderated = expit(weights @ x / np.sqrt(1 + np.pi * np.diag(x.T @ covariance @ x) / 8))
    assert fitted.predict_proba(x[:-1].T)[:, 1] == pytest.approx(moderated)


def test_effective_parameters_lie_between_0_and_the_rows_and_weights():
    fitted = BayesianNetClassifier().fit(*shifted(3, n=40, p=24))
    assert fitted.weights_.shape[1] == 131
    assert 0 < fitted.effective_parameters_ <= 40


@pytest.mark.parametrize(("n", "p", "n_weights"), [(40, 24, 131), (150, 4, 25)])
def test_least_squares_counts_the_parameters_that_the_data_determine(n, p, n_weights):
    x, y = problem(3, n, p)
    fitted = BayesianNetClassifier(form="least-squares").fit(x[:-1].T, y)
    assert fitted.weights_.shape == (1, n_weights)
    units = (n_weights - 1) // (p + 2)
    weights = fitted.weights_[0].copy()
    weights[-units - 1 :] *= 2  # back from the score to targets of +-1
    weights[-1] -= 1
    derivatives = approx_fprime(weights, plain_output, 1e-7, x, units)
    spectrum = np.linalg.svd(derivatives, compute_uv=False) ** 2
    expected = (spectrum / (spectrum + fitted.penalty_[0])).sum()
    assert fitted.effective_parameters_ == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("estimator", [BackpropNetClassifier, BayesianNetClassifier])
def test_a_cap_keeps_markers_that_matter_only_together(estimator):
    x, y = interaction(0, p=12)
    assert estimator(4, max_size=2).fit(x, y).get_support(indices=True).tolist() == [0, 1]
    assert not estimator(univariate_screen=True).fit(x, y).get_support()[:2].all()


@pytest.mark.parametrize("signal", [True, False])
def test_an_interaction_is_found_by_knn_and_the_net_alone_and_noise_by_none(signal):
    """benchmarks/clinical.py runs the default repeats, on more cohorts."""
    names, aucs = ["pareto-knn", "logistic", "bayes-net"], []
    for seed in range(1 if signal else 8):
        table = frame(*(interaction(seed) if signal else shifted(seed, 100, p=6, shift=0)))
        methods = discover(table, "status", method=names, repeats=1, folds=3).results.methods
        aucs.append([methods[name].auc.estimate for name in names])
    knn, logistic, net = np.mean(aucs, axis=0)
    assert 0.44 < logistic < 0.56
    assert min(knn, net) >= 0.75 if signal else 0.44 < min(knn, net) <= max(knn, net) < 0.56


def test_a_wide_table_is_screened_for_a_net_and_says_so():
    results = discover(
        frame(*shifted(4, p=300)), "status", method="bayes-net", repeats=1, folds=2
    ).results
    assert "covered 20 of 300 markers" in findings(results)["screened"]
    assert 0 < results.methods["bayes-net"].facts["effective_parameters"] < 49


def test_a_category_of_many_levels_does_not_crowd_out_a_real_marker():
    x, y = shifted(0, 120, p=1, shift=0.75)
    noise = np.random.default_rng(0).choice(list("abcdefghijklmno"), (4, 120))
    table = frame(x, y, **{f"c{k}": levels for k, levels in enumerate(noise)})
    results = discover(table, "status", method="bp-net", repeats=1, folds=2).results
    assert results.methods["bp-net"].front[0].markers == ["m0"]


@pytest.mark.parametrize(
    ("options", "form"), [({}, "evidence"), ({"net_form": "least-squares"}, "least-squares")]
)
def test_the_form_reaches_the_bayesian_net_alone_as_a_study_option(options, form):
    methods = built_methods(cohort_from(*shifted(0)), ["bayes-net", "bp-net"], **options)
    assert methods["bayes-net"].form == form
    assert methods["bp-net"].form == "backpropagation"


@pytest.mark.parametrize("form", ["backpropagation", "least-squares", "evidence"])
def test_the_effort_grows_with_the_rows_units_and_classes(form):
    usual = Network(form, max_size=10).effort(Workload(1000, 20, 20)).seconds
    lasso = built_methods(cohort_from(*shifted(0)), ["lasso"])["lasso"]
    assert usual > 10 * lasso.effort(Workload(1000, 20, 20)).seconds
    assert Network(form, max_size=10).effort(Workload(10_000, 20, 20)).seconds > 5 * usual
    assert Network(form, max_size=10, units=20).effort(Workload(1000, 20, 20)).seconds > 3 * usual
    assert Network(form, max_size=10).effort(Workload(1000, 20, 20, 3)).seconds > 2.5 * usual
