"""The point score of one training set."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from support import clinic, curved_clinic, diluted, frame, shifted, sited_table, timed_table

from markersift.study.settings import Settings
from markersift.study.setup import set_up

SEED = np.random.SeedSequence(0)


def study_of(table, outcome="status", **options):
    given = {"outcome": outcome, "points": True, "method": "forward", **options}
    return set_up(table, None, Settings.checked(given))


def fitted_to_all(table, outcome="status", **options):
    study = study_of(table, outcome, **options)
    return study.procedure.fit(study.cohort, study.cohort.rows, SEED)


def sited():
    table, options = sited_table("classes", p=4)
    return study_of(table, site="site", **options)


@pytest.mark.parametrize(
    "make",
    [
        lambda: study_of(clinic(n=150), keep="grade", sensitivity=0.9),
        lambda: study_of(timed_table(), "died", time="days"),
        lambda: study_of(diluted(p=4, effect=1), ratios=True, method="auto"),
        sited,
    ],
    ids=["classes", "survival", "ratios", "sites"],
)
def test_held_out_rows_change_no_cut_point_or_risk(make):
    study = make()
    cohort = study.cohort
    train = cohort.rows[cohort.rows % 3 > 0]
    test = cohort.rows[cohort.rows % 3 == 0]
    rng = np.random.default_rng(0)

    def card(changed):
        values = cohort.markers.values.copy()
        numeric = np.delete(np.arange(len(values)), list(cohort.markers.levels))
        values[np.ix_(numeric, changed)] *= rng.uniform(2, 9, (len(numeric), len(changed)))
        values[:, changed[::4]] = np.nan
        order = cohort.rows.copy()
        order[changed] = rng.permutation(changed)
        outcome = replace(cohort.outcome.take(order), blocks=cohort.outcome.blocks)
        other = replace(cohort, markers=replace(cohort.markers, values=values), outcome=outcome)
        panel = study.procedure.fit(other, train, SEED).panel
        assert panel.predictor.items
        parts = (panel.predictor.to_json(), panel.link.to_json())
        return *parts, panel.markers.tolist(), panel.encoding.fill.tolist()

    original = card(test[:0])
    assert card(test) == original
    assert card(train[::3])[0] != original[0]


def test_the_risks_are_the_logistic_regression_on_the_total_with_a_shrunk_slope():
    fitted = fitted_to_all(frame(*shifted(0, 1500, 4)))
    cohort = fitted.prepared.cohort
    card = fitted.panel
    totals = card.predictor.scores(card.encoding.apply(cohort.markers.values, cohort.rows))
    oracle = sm.Logit(cohort.outcome.codes, sm.add_constant(totals)).fit(disp=0)
    risks = fitted.predict(card, cohort.rows).response[:, 1]
    assert 0.95 * oracle.params[1] < card.link.slope < oracle.params[1]
    assert risks.mean() == pytest.approx(cohort.outcome.codes.mean())


def test_the_hazard_of_a_point_is_that_of_a_cox_regression_on_the_total():
    fitted = fitted_to_all(timed_table(n=1500, p=3), "died", time="days")
    cohort = fitted.prepared.cohort
    card = fitted.panel
    totals = card.predictor.scores(card.encoding.apply(cohort.markers.values, cohort.rows))
    outcome = cohort.outcome
    oracle = sm.PHReg(outcome.time, totals, outcome.event, ties="efron").fit()
    assert 0.95 * oracle.params[0] < card.link.slope < oracle.params[0]
    hazard = oracle.baseline_cumulative_hazard_function[0](outcome.horizon)
    expected = -np.expm1(-hazard * np.exp(totals @ oracle.params))
    assert fitted.predict(card, cohort.rows).response[:, 1] == pytest.approx(expected, abs=0.02)


def test_the_risks_of_a_lucky_panel_stay_near_the_prevalence():
    x, y = shifted(3, 80, 300, shift=0)
    fitted = fitted_to_all(frame(x, y))
    assert fitted.apparent_concordance(fitted.panel) > 0.75
    assert np.ptp(fitted.predict(fitted.panel, np.arange(80)).response[:, 1]) < 0.5


def test_a_large_cohort_shows_a_threshold_in_the_units_of_a_logged_marker():
    rng = np.random.default_rng(0)
    x = rng.lognormal(2, 1, (3000, 2)).round(1)
    fitted = fitted_to_all(frame(x, 1 * (rng.logistic(size=3000) < 3 * (x[:, 0] >= 10) - 1.5)))
    item = fitted.panel.predictor.items[0]
    assert fitted.training.design.markers.values[0].max() < 10
    assert item.cuts[np.diff(item.points).argmax()] == 10


def test_a_curve_becomes_a_u_and_codes_stay_categories():
    fitted = fitted_to_all(curved_clinic())
    names = fitted.prepared.cohort.markers.names_of(fitted.panel.markers)
    items = dict(zip(names, fitted.panel.predictor.items, strict=True))
    assert min(items["age"].points[0], items["age"].points[-1]) > 0
    assert items["subtype"].scale == "category"


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_a_required_rate_is_met_although_totals_tie(measure):
    fitted = fitted_to_all(clinic(n=200), **{measure: 0.95})
    y = fitted.prepared.cohort.outcome.codes
    labels = fitted.predict(fitted.panel, np.arange(200)).labels
    wanted = int(measure == "sensitivity")
    assert np.mean(labels[y == wanted] == wanted) >= 0.95
    assert len(set(labels)) == 2


def test_a_marker_that_only_names_the_site_earns_no_points():
    table, options = sited_table("classes", sizes=(300, 300, 300), p=4)
    fitted = fitted_to_all(table, site="site", panel=["m0", "m1", "m2"], method="auto", **options)
    assert fitted.prepared.cohort.markers.names_of(fitted.panel.markers) == ["m0", "m1"]


@pytest.mark.parametrize("method", ["adaboost", "knn"])
def test_a_model_without_an_equation_gives_a_card_of_its_markers(method):
    fitted = fitted_to_all(frame(*shifted(0, 80, 3, shift=2)), method=method)
    assert not fitted.panel.predictor.stores_rows
    assert {0, 2} <= set(fitted.panel.markers) <= set(fitted.unrounded_panel.markers)
    assert fitted.apparent_concordance(fitted.panel) > 0.9
