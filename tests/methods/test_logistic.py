"""Logistic regression after a univariate screen."""

import numpy as np
import pytest
import statsmodels.api as sm
from support import clinic, cohort_of, frame, shifted, training_of

from markersift import discover
from markersift.methods.base import Training, Tuning
from markersift.methods.logistic.method import ScreenedLogistic
from markersift.methods.logistic.screen import univariate_screen
from markersift.stats.logistic import LogisticFit

SEED = np.random.SeedSequence(0)


def test_the_screen_tests_a_categorys_levels_together():
    table = clinic().dropna()
    y, cohort = (table["status"] == "case") * 1, cohort_of(table)
    rows = Training.of(cohort, cohort.rows, SEED)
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


def test_the_screen_counts_each_patient_once():
    x, y = shifted(6, 30)
    patient = np.arange(240) // 8
    once = univariate_screen(training_of(x, y), "wald")
    often = univariate_screen(training_of(x[patient], y[patient], groups=patient), "wald")
    assert often == pytest.approx(once)


def test_the_table_of_odds_ratios_agrees_with_statsmodels():
    x, y = shifted(5, 200, p=4)
    results = discover(
        frame(x, y), "status", method="logistic", repeats=1, transform="none"
    ).results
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


def test_if_nothing_passes_the_screen_the_model_is_the_prevalence():
    table = frame(np.tile(np.arange(8.0), 3)[:, None], np.arange(24) < 8)
    study = discover(table, "status", method="logistic", repeats=1)
    assert study.model.predict(table)["p_True"].to_numpy() == pytest.approx(1 / 3)


def test_the_table_compares_each_level_of_a_category_with_its_reference():
    table = clinic(n=200).dropna()
    cohort = cohort_of(table)
    proposal = ScreenedLogistic(4).propose(Training.of(cohort, cohort.rows, SEED))
    (exhibit,) = proposal.describe(proposal.choice, Tuning(np.zeros(4), None)).exhibits
    ratios = {row[2]: row[4] for row in exhibit.rows if row[1] == "grade"}
    risks = (table["status"] == "case").groupby(table["grade"]).mean()
    odds = risks / (1 - risks)
    assert len(ratios) == 2
    for contrast, ratio in ratios.items():
        level, reference = contrast.split(" vs ")
        assert ratio == pytest.approx(odds[level] / odds[reference], rel=1e-5)
