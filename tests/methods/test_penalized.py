import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from support import oracle, shifted, training_of

from markersift import PenalizedLogisticCV
from markersift.methods.penalized.method import Penalized

GLMNET_CASES = {
    "lasso": ("two", 80, {}),
    "narrow": ("two", 8, {}),
    "elastic": ("two", 80, {"penalty": "elastic-net", "l1_ratio": 0.3}),
    "ridge": ("two", 8, {"penalty": "elastic-net", "l1_ratio": 0.0}),
    "weighted": ("two", 80, {"penalty_weights": [0, 2, 0.5, np.inf] + [1] * 76}),
    "multinomial": ("three", 80, {}),
}


@pytest.mark.parametrize("case", GLMNET_CASES)
def test_path_and_cross_validation_agree_with_glmnet(case):
    outcome, p, options = GLMNET_CASES[case]
    cohort = oracle("cohort")
    cv = oracle("glmnet_cv").query("case == @case")
    folds = PredefinedSplit(cohort["fold"])
    fitted = PenalizedLogisticCV(cv=folds, n_lambdas=15, tol=1e-9, **options)
    fitted.fit(cohort.iloc[:, 3 : 3 + p], cohort[outcome])

    ours = np.dstack([fitted.intercept_path_, fitted.coef_path_])
    expected = np.zeros_like(ours)
    terms = oracle("glmnet_paths").query("case == @case")
    expected[terms["step"], terms["equation"], terms["term"]] = terms["value"]
    first = 1 if case == "ridge" else 0  # glmnet solves its first ridge step at infinity
    assert fitted.lambdas_ == pytest.approx(cv["lambda"], rel=1e-6)
    assert ours[first:] == pytest.approx(expected[first:], abs=3e-4, rel=1e-4)
    assert fitted.cv_deviance_ == pytest.approx(cv["deviance"], rel=1e-4)
    assert fitted.lambda_ == pytest.approx(cv["lambda"][cv["deviance"].idxmin()], rel=1e-6)
    assert np.count_nonzero(fitted.coef_) > 1


def test_a_vanishing_penalty_agrees_with_statsmodels():
    x, y = shifted(0, 200, p=5)
    fitted = PenalizedLogisticCV(lambdas=[0.1, 1e-3, 1e-8], tol=1e-3, cv=2).fit(x, y)
    expected = sm.Logit(y, sm.add_constant(x)).fit(disp=0).params
    ours = np.append(fitted.intercept_path_[-1], fitted.coef_path_[-1])
    assert ours == pytest.approx(expected, abs=1e-5)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(24, 90),
    p=st.sampled_from([3, 20, 400]),
    n_classes=st.integers(2, 4),
    l1_ratio=st.sampled_from([1.0, 0.4]),
    shared=st.sampled_from([0.0, 2.0]),
)
def test_optimality_holds_for_every_column(seed, n, p, n_classes, l1_ratio, shared):
    x, y = shifted(seed, n, p, n_classes)
    x = np.exp((x + shared * x[:, -1:]) / 3)
    fitted = PenalizedLogisticCV("elastic-net", 2, 30, l1_ratio=l1_ratio, lambda_min_ratio=0.01)
    fitted.fit(x, y)
    z = (x - x.mean(0)) / x.std(0)
    targets = np.eye(n_classes)[y][:, int(n_classes == 2) :]
    for penalty, coef, intercept in zip(
        fitted.lambdas_, fitted.coef_path_, fitted.intercept_path_, strict=True
    ):
        scores = x @ coef.T + intercept
        b = coef * x.std(0)
        residuals = targets - (expit(scores) if n_classes == 2 else softmax(scores, axis=1))
        gradient = residuals.T @ z / n - penalty * (1 - l1_ratio) * b
        l1 = penalty * l1_ratio
        violation = np.where(b == 0, abs(gradient) - l1, abs(gradient - l1 * np.sign(b)))
        assert max(violation.max(), abs(residuals.mean(0)).max()) < 1.1e-5
    assert b.any()


def standard_gradient(x, y, coef, intercept):
    return (y - expit(x @ coef + intercept)) @ ((x - x.mean(0)) / x.std(0)) / len(y)


@pytest.mark.parametrize(
    ("penalty", "slope"),
    [
        ("scad", lambda b, lam: np.minimum(lam, np.maximum(3.7 * lam - b, 0) / 2.7)),
        ("mcp", lambda b, lam: np.maximum(lam - b / 3, 0)),
    ],
)
@pytest.mark.parametrize("p", [10, 200])
def test_concave_paths_are_stationary(penalty, slope, p):
    x, y = shifted(5, 120, p)
    fitted = PenalizedLogisticCV(penalty, 3, 40).fit(x, y)
    path = zip(fitted.lambdas_, fitted.coef_path_[:, 0], fitted.intercept_path_, strict=True)
    for lam, coef, intercept in path:
        gradient = standard_gradient(x, y, coef, intercept)
        b = coef * x.std(0)
        threshold = slope(abs(b), lam)
        violation = np.where(
            b == 0, abs(gradient) - threshold, abs(gradient - threshold * np.sign(b))
        )
        assert violation.max() < 3e-5
    assert np.any((b != 0) & (threshold == 0))  # some coefficients are past all shrinkage


@pytest.mark.parametrize("p", [8, 300])
def test_ridge_agrees_with_scikit_learn(p):
    x, y = shifted(6, 50, p, n_classes=3)
    fitted = PenalizedLogisticCV("ridge", 3, lambdas=[1.0, 0.1], tol=1e-8).fit(x, y)
    z = (x - x.mean(0)) / x.std(0)
    expected = LogisticRegression(C=1 / (50 * 0.1), tol=1e-12, solver="newton-cg").fit(z, y)
    assert fitted.coef_path_[1] * x.std(0) == pytest.approx(expected.coef_, abs=1e-5)


def test_adaptive_lasso_is_the_lasso_weighted_by_ridge():
    x, y = shifted(7, 80, p=20)
    ridge = LogisticRegression(C=1 / 20, tol=1e-12, solver="newton-cg").fit(
        (x - x.mean(0)) / x.std(0), y
    )
    expected = PenalizedLogisticCV(penalty_weights=1 / abs(ridge.coef_[0]), tol=1e-8).fit(x, y)
    fitted = PenalizedLogisticCV("adaptive-lasso", tol=1e-8).fit(x, y)
    assert fitted.coef_path_ == pytest.approx(expected.coef_path_, abs=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_path_converges_where_classes_are_almost_separated(n_classes):
    x, y = shifted(2, 60, p=200, n_classes=n_classes, shift=0)
    best = np.argsort(-f_classif(x, y)[0])[:10]
    fitted = PenalizedLogisticCV().fit(x[:, best], y)  # a ConvergenceWarning would be an error
    assert len(fitted.lambdas_) == 100


def test_a_constant_stays_out():
    x, y = shifted(1, 80, p=4, shift=1.5)
    fitted = PenalizedLogisticCV().fit(np.column_stack([x, np.full(80, 0.1)]), y)
    assert fitted.coef_[0, 0] > 0
    assert not fitted.coef_path_[:, :, 4].any()


@pytest.mark.parametrize("cap", [1, 3, 10])
def test_the_path_ends_at_the_cap(cap):
    x, y = shifted(2, 80, p=300)
    full, capped = (PenalizedLogisticCV(max_size=size).fit(x, y) for size in (None, cap))
    steps = len(capped.lambdas_)
    sizes = np.count_nonzero(full.coef_path_[:, 0], axis=1)
    assert sizes[:steps].max() <= cap < sizes[steps]


def test_a_step_past_the_cap_is_walked_again():
    x, y = shifted(3, 60, p=1, shift=2)
    x = np.hstack([x, x])
    for label in (0, 1):  # the same values in another order, and a little weaker
        x[y == label, 1] = np.roll(x[y == label, 0], 7) - 0.02 * label
    training = training_of(x, y)
    assert len(Penalized(max_size=1).path(training).lambdas) == 1
    assert Penalized(max_size=1).propose(training).sizes.max() == 1


def test_groups_stay_whole_in_the_estimators_own_folds():
    x, y = shifted(4, 30, p=200, shift=0)
    x = np.repeat(x, 4, axis=0)
    y = np.repeat(y, 4)
    groups = np.repeat(np.arange(30), 4)
    assert PenalizedLogisticCV().fit(x, y).cv_deviance_.min() < 0.3
    assert PenalizedLogisticCV().fit(x, y, groups).cv_deviance_.min() > 1.0
