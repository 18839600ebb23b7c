from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from support import oracle

from markersift.kernels.cox import partial_likelihood
from markersift.kernels.solvers import PathSolver
from markersift.outcomes.matched import Matched
from markersift.preprocessing.design import padded
from markersift.stats.cox import ConditionalFit
from markersift.stats.matched_sets import MatchedSets

every_design = pytest.mark.parametrize("design", ["pairs", "controls", "several"])


def from_r(design):
    cohort = oracle("matched_cohorts").query("design == @design")
    outcome = Matched(
        name="case",
        classes=("0", "1"),
        codes=cohort["case"].to_numpy(),
        blocks=cohort["set"].to_numpy(),
        set_column="set",
    )
    x = cohort[["a", "b", "c"]].to_numpy(float)
    return x, outcome, oracle("clogit").query("design == @design")


@every_design
def test_the_fit_and_its_concordance_agree_with_clogit(design):
    x, outcome, expected = from_r(design)
    fit = ConditionalFit(x, outcome.codes == 1, outcome.blocks)
    assert fit.coef == pytest.approx(expected["coef"], abs=1e-6)
    assert fit.errors() == pytest.approx(expected["error"], abs=1e-6)
    scores = (x @ fit.coef)[:, None]
    assert -len(x) * outcome.loss(scores[None])[0] == pytest.approx(expected["loglik"].iloc[0])
    assert outcome.concordance(scores) == pytest.approx(expected["concordance"].iloc[0])


@every_design
def test_the_unpenalised_end_of_a_path_agrees_with_clogit_by_efrons_method(design):
    x, outcome, expected = from_r(design)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    solver = PathSolver(padded(z.T), outcome.likelihood(), np.ones(len(x)), np.ones(3), tol=1e-9)
    path = solver.path(lambdas=np.array([1e-9]), l1_ratio=1.0, marker=np.arange(3), max_size=3)
    assert path.coef[0, 0] / x.std(axis=0) == pytest.approx(expected["efron"], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_recursion_agrees_with_a_list_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    n = 8
    is_case = rng.permutation(n) < rng.integers(0, n + 1)
    x = rng.normal(size=(2, n))
    scores = rng.normal(size=n) * 10.0 ** rng.integers(0, 3)
    sets = MatchedSets(np.zeros(n, int), is_case).risk_sets
    loss, expected, _, information = partial_likelihood(x, is_case * 1.0, sets, scores)
    subsets = np.array([np.isin(range(n), one) for one in combinations(range(n), is_case.sum())])
    total = np.logaddexp.reduce(subsets @ scores)
    chances = np.exp(subsets @ scores - total)
    sums = subsets @ x.T - chances @ subsets @ x.T
    assert loss == pytest.approx(total - scores[is_case].sum())
    assert expected == pytest.approx(chances @ subsets, abs=1e-10)
    assert information == pytest.approx(sums.T @ (chances[:, None] * sums), abs=1e-9)


def test_what_a_set_shares_has_no_effect_and_robust_errors_agree_with_statsmodels():
    x, outcome, expected = from_r("pairs")
    sets = outcome.within.codes
    fit = ConditionalFit(
        np.column_stack([x + 1e4 * sets[:, None], sets**2]), outcome.codes == 1, sets
    )
    assert fit.used.tolist() == [True, True, True, False]
    assert fit.coef[:3] == pytest.approx(expected["coef"], abs=1e-6)
    cases, controls = outcome.within.pairs
    on_differences = sm.GLM(np.ones(len(cases)), x[cases] - x[controls], sm.families.Binomial())
    assert fit.errors(sets)[:3] == pytest.approx(on_differences.fit(cov_type="HC0").bse, rel=1e-5)


@every_design
def test_the_standard_errors_are_those_of_random_scores(design):
    x, outcome, _ = from_r(design)
    scores = np.random.default_rng(0).normal(size=(4000, len(x), 1))
    found, influence = outcome.concordance_influence(scores, np.zeros(len(x), int))
    assert outcome.within.usual_error(0.5, 100) == pytest.approx(found.std(), rel=0.04)
    by_set = influence @ np.eye(outcome.blocks.max() + 1)[outcome.blocks]
    assert np.sqrt((by_set**2).sum(axis=1).mean()) == pytest.approx(found.std(), rel=0.12)


def test_a_subset_has_the_concordance_of_its_own_pairs():
    x, outcome, _ = from_r("several")
    subsets = np.random.default_rng(0).random((5, len(x))) < 0.6
    each = [outcome.take(rows).concordance(x[rows, :1]) for rows in subsets]
    assert outcome.concordance(x[:, :1], subsets) == pytest.approx(each)
