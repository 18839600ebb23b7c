"""The screened logistic regression and the two networks."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
from support import clinic, cohort_of, findings, frame, interaction, shifted

from markersift import BackpropNetClassifier, BayesianNetClassifier, discover
from markersift.methods.base import Training
from markersift.methods.logistic.method import univariate_screen
from markersift.methods.networks import training
from markersift.model.predictors.networks import forward, jacobian
from markersift.stats.logistic import LogisticFit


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
    assert net.effective == pytest.approx((spectrum / (spectrum + net.penalty)).sum(), rel=1e-3)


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


@pytest.mark.parametrize("form", ["evidence", "least-squares"])
def test_effective_parameters_lie_between_0_and_the_rows_and_weights(form):
    fitted = BayesianNetClassifier(form=form).fit(*shifted(3, n=40, p=24))
    assert fitted.weights_.shape[1] == 131
    assert 0 < fitted.effective_parameters_ <= 40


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


def test_the_screen_tests_a_categorys_levels_together():
    table = clinic().dropna()
    y, cohort = (table["status"] == "case") * 1, cohort_of(table)
    rows = Training.of(cohort, np.arange(len(table)), np.random.SeedSequence(0))
    blocks = [
        table["CRP"],
        table["albumin"],
        table["platelets"],
        table["grade"].str.get_dummies().iloc[:, 1:],
    ]
    fits = [sm.Logit(y, sm.add_constant(block)).fit(disp=0) for block in blocks]
    wald = [fit.wald_test(np.eye(len(fit.params))[1:], scalar=True).pvalue for fit in fits]
    assert univariate_screen(rows, "likelihood-ratio") == pytest.approx(
        [f.llr_pvalue for f in fits], rel=1e-5
    )
    assert univariate_screen(rows, "wald") == pytest.approx(wald, rel=1e-5)


def test_the_table_of_odds_ratios_agrees_with_statsmodels():
    x, y = shifted(5, 200, p=4)
    results = discover(frame(x, y), "status", method="logistic", repeats=1).results
    rows = {row[1]: row[4:] for row in results.methods["logistic"].exhibits[0].rows}

    def ratios(columns):
        fit = sm.Logit(y, sm.add_constant(x[:, columns] / x[:, columns].std(0))).fit(disp=0)
        return np.exp(np.column_stack([fit.params, fit.conf_int()]))[1:]

    assert results.panel.markers == ["m0", "m3"]
    assert rows["m3"] == pytest.approx([*ratios([3])[0], *ratios([0, 3])[1]])
    assert rows["m1"] == pytest.approx([*ratios([1])[0], None, None, None])


def test_a_separated_fit_is_firths():
    y = np.arange(10) < 5
    fit = LogisticFit(y[:, None] * 1.0, y)
    assert fit.equation()[0] == pytest.approx([np.log(121)])
    assert np.isfinite(fit.estimates(np.ones(10))).all()
    assert fit.wald_p == fit.likelihood_ratio_p < 0.001


def test_the_screen_counts_each_patient_once():
    x, y = shifted(6, 30)
    copies = frame(np.repeat(x, 8, axis=0), np.repeat(y, 8), subject=np.arange(240) // 8)
    cohorts = cohort_of(frame(x, y)), cohort_of(copies, group="subject")
    once, often = (
        univariate_screen(
            Training.of(one, np.arange(len(one.ids)), np.random.SeedSequence(0)), "wald"
        )
        for one in cohorts
    )
    assert often == pytest.approx(once)


def test_a_category_of_many_levels_does_not_crowd_out_a_real_marker():
    x, y = shifted(0, 120, p=1, shift=0.75)
    noise = np.random.default_rng(0).choice(list("abcdefghijklmno"), (4, 120))
    table = frame(x, y, **{f"c{k}": levels for k, levels in enumerate(noise)})
    results = discover(table, "status", method="bp-net", repeats=1, folds=2).results
    assert results.methods["bp-net"].front[0].markers == ["m0"]


def test_if_nothing_passes_the_screen_the_model_is_the_prevalence():
    table = frame(np.tile(np.arange(8.0), 3)[:, None], np.arange(24) < 8)
    study = discover(table, "status", method="logistic", repeats=1)
    assert study.model.predict(table)["p_True"].to_numpy() == pytest.approx(1 / 3)
