import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from statsmodels.stats.proportion import proportion_confint
from support import oracle

from markersift import delong_interval, delong_test
from markersift.stats import calibration, roc
from markersift.stats.firth import FirthFit
from markersift.stats.pairwise import coupled_probabilities, vote_winner
from markersift.stats.stability import stability_index

seeds = st.integers(0, 10**6)


def tied_scores(seed, n=40):
    rng = np.random.default_rng(seed)
    positive = rng.permutation(np.arange(n) < n // 3)
    return positive, np.round(rng.random(n) * 0.8 + 0.15 * positive, 1), rng


@given(seeds)
def test_weighted_auc_agrees_with_scikit_learn(seed):
    positive, scores, rng = tied_scores(seed)
    weights = rng.random((2, 40))
    expected = [roc_auc_score(positive, scores, sample_weight=w) for w in weights]
    assert roc.auc(positive, scores, weights) == pytest.approx(expected)
    assert roc.auc(positive, -scores) == pytest.approx(1 - roc_auc_score(positive, scores))


def test_auc_over_pairs_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    y, probabilities = rng.integers(4, size=90), rng.dirichlet(np.ones(4), 90)
    expected = roc_auc_score(y, probabilities, multi_class="ovo")
    assert roc.class_auc(y, probabilities) == pytest.approx(expected)


def test_auc_of_one_class_is_undefined():
    assert np.isnan(roc.auc(np.ones(3, bool), np.arange(3.0)))


@given(seeds)
def test_threshold_follows_the_rule(seed):
    positive, risks, _ = tied_scores(seed, 12)
    distinct = np.unique(risks)

    def key(cut):
        tpr, fpr = (risks[positive] > cut).mean(), (risks[~positive] > cut).mean()
        return round(fpr - tpr, 12), round((1 - tpr) ** 2 + fpr**2, 12), abs(cut - 0.5)

    assert roc.best_threshold(positive, risks) == min((distinct[1:] + distinct[:-1]) / 2, key=key)
    assert roc.best_threshold(positive, np.full(12, 0.2)) == 0.5


def test_roc_heights_agree_with_scikit_learn():
    positive, scores, _ = tied_scores(1)
    fpr, tpr, _ = roc_curve(positive, scores)
    grid = np.linspace(0.013, 0.987, 20)
    assert roc.sensitivity_at(positive, scores, grid) == pytest.approx(np.interp(grid, fpr, tpr))


def test_score_intervals():
    assert roc.wilson_interval(9 / 11, 11) == pytest.approx(
        proportion_confint(9, 11, method="wilson")
    )
    low, high = roc.auc_score_interval(1.0, 20, 20)
    hanley = (
        low * (1 - low) + 19 * (low / (2 - low) - low**2) + 19 * (2 * low**2 / (1 + low) - low**2)
    )
    assert (1 - low) / np.sqrt(hanley / 400) == pytest.approx(1.96, abs=1e-3)
    assert high == 1


@pytest.mark.parametrize("expected", list(oracle("proc").itertuples()))
def test_delong_agrees_with_proc(expected):
    cohort = oracle("cohort")
    first, second = (cohort[f"x{expected.column + k}"].round(expected.digits) for k in (0, 1))
    interval = delong_interval(cohort["two"], first, logit_scale=False)
    assert interval == pytest.approx((expected.auc, expected.low, expected.high, expected.variance))
    test = delong_test(cohort["two"], first, second)
    assert (test.z, test.p) == pytest.approx((expected.z, expected.p))
    assert delong_test(cohort["two"], second, first).z == pytest.approx(-expected.z)


def test_delong_by_hand_and_without_variance():
    y, scores = [1, 1, 1, 0, 0, 0, 0], [0.9, 0.8, 0.4, 0.7, 0.4, 0.2, 0.1]
    interval = delong_interval(y, scores)
    assert (interval.auc, interval.variance) == pytest.approx((0.875, 0.021991), abs=1e-6)
    margin = 1.959964 * np.sqrt(0.021991) / (0.875 * 0.125)
    assert interval.low == pytest.approx(expit(logit(0.875) - margin), abs=1e-4)
    assert delong_test(y, scores, scores).p == 1
    assert np.isnan(delong_interval(y, y).low)
    assert np.isnan(delong_test(y, y, np.zeros(7)).p)


@pytest.mark.parametrize("case", ["overlapping", "separated", "small"])
def test_firth_and_its_profile_intervals_agree_with_logistf(case):
    cohort, expected = oracle("cohort"), oracle("logistf").query("case == @case")
    cohort = cohort[:14] if case == "small" else cohort
    y = cohort["two"] == 1
    if case == "separated":
        cohort["x1"] = 1.0 * (y & (cohort["x1"] < 3))
    fit = FirthFit(cohort.iloc[:, 3 : 2 + len(expected)].to_numpy(), y.to_numpy())
    assert [fit.intercept, *fit.coef] == pytest.approx(expected["coef"], rel=1e-5)
    assert fit.intervals() == pytest.approx(expected[["low", "high"]].to_numpy()[1:], rel=1e-4)


def test_firth_adds_a_half_to_each_cell_and_drops_copies():
    y = np.arange(10) < 5
    fit = FirthFit(np.column_stack([y, 3.0 * y, np.full(10, 0.1)]), y)
    assert fit.coef == pytest.approx([np.log(121), 0, 0])
    assert np.isfinite(fit.intervals()).tolist() == [[True, True], [False, False], [False, False]]


def test_firth_finds_the_higher_peak_for_a_skewed_marker():
    y = np.arange(60) % 2
    x = np.exp(1.5 * (np.random.default_rng(3).normal(size=(60, 3))[:, :1] + 2 * y[:, None]))
    design = sm.add_constant(x)

    def minus_penalised(w):
        s = expit(design @ w)
        information = np.linalg.slogdet(design.T * (s * (1 - s)) @ design)[1]
        return np.logaddexp(0, (1 - 2 * y) * (design @ w)).sum() - information / 2

    best = min(minimize(minus_penalised, [-1, b], method="Nelder-Mead").fun for b in (0, 0.1, 1))
    fit = FirthFit(x, y == 1)
    assert minus_penalised([fit.intercept, *fit.coef]) == pytest.approx(best, abs=1e-4)


def test_calibration_agrees_with_statsmodels():
    rng = np.random.default_rng(2)
    z = rng.normal(size=300)
    y = rng.random(300) < expit(0.4 + 0.7 * z)
    slope = sm.Logit(y, sm.add_constant(z)).fit(disp=0).params[1]
    offset = sm.GLM(y, np.ones(300), sm.families.Binomial(), offset=z).fit().params[0]
    assert calibration.calibration_line(y, expit(z))[:2] == pytest.approx((slope, offset))
    assert calibration.calibration_line(y, expit(2 * z))[0] == pytest.approx(slope / 2)
    assert calibration.calibration_line(z > 0, expit(z))[0] is None
    errors = calibration.squared_errors(y * 1, np.column_stack([expit(-z), expit(z)]))
    assert errors.mean() == pytest.approx(brier_score_loss(y, expit(z)))


@given(seeds, st.integers(2, 6))
def test_coupling_recovers_consistent_probabilities(seed, n_classes):
    truth = np.random.default_rng(seed).dirichlet(np.full(n_classes, 2), 3)
    pairwise = truth[:, :, None] / (truth[:, :, None] + truth[:, None, :])
    assert coupled_probabilities(pairwise) == pytest.approx(truth)


def test_coupling_of_inconsistent_pairs():
    pairwise = np.array([[[0, 0.9, 0.4], [0.1, 0, 0.7], [0.6, 0.3, 0]]])
    assert coupled_probabilities(pairwise)[0] == pytest.approx([0.4572, 0.2021, 0.3406], abs=1e-4)


@pytest.mark.parametrize(
    ("votes", "winner"),
    [
        ([[0, 0, 0, 1], [1, 0, 1, 1], [1, 0, 0, 0], [0, 0, 1, 0]], 1),  # the paper's example
        ([[0, 0, 1, 1], [1, 0, 1, 0], [0, 0, 0, 1], [0, 1, 0, 0]], 1),  # a tie: head to head
        ([[0, 1, 0, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 0, 0, 0]], 2),  # a circle: by probability
    ],
)
def test_vote(votes, winner):
    assert vote_winner(np.array([votes], float), np.array([[0.2, 0.1, 0.3, 0.4]])) == [winner]


def test_stability_index():
    assert stability_index(np.array([3, 2, 1, 0]) / 3, 3) == pytest.approx(1 / 3)
    assert stability_index(np.ones(4), 3) is None
