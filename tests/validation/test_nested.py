"""That the estimate is honest."""

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from support import built_methods, clinic, cohort_from, findings, frame, shifted

from markersift import discover
from markersift.methods.base import Training
from markersift.validation.nested import Plan, cross_validate
from markersift.validation.procedure import Procedure
from markersift.validation.splitters import RepeatedStratified

SEED = np.random.SeedSequence(0)


def test_every_fit_at_every_level_sees_whole_patients(monkeypatch):
    x, y = shifted(0, n=36)
    cohort = cohort_from(np.repeat(x, 2, axis=0), np.repeat(y, 2), groups=np.arange(72) // 2)
    seen = []
    make = Training.of

    def record(cohort, rows, *rest):
        seen.append(rows)
        return make(cohort, rows, *rest)

    monkeypatch.setattr(Training, "of", record)
    procedure = Procedure(methods=built_methods(cohort, ["lasso"]))
    plan = Plan(procedure=procedure, splitter=RepeatedStratified(n_folds=3, n_repeats=2))
    cross_validate(plan, cohort, plan.folds(cohort, SEED), SEED)
    assert len(seen) == 6 * (1 + 5)
    assert all(set(np.bincount(cohort.groups[rows])) == {0, 2} for rows in seen)


def test_noise_is_not_called_a_signal():
    """benchmarks/planted.py runs such cohorts with all of auto."""
    aucs, verdicts = [], []
    for seed in range(20):
        table = frame(*shifted(seed, n=100, p=2000, shift=0))
        study = discover(
            table,
            "status",
            repeats=1,
            method=["sparse-ridge", "exhaustive"],
            subsets=1000,
            stability_runs=10,
        )
        aucs.append(study.results.performance.auc)
        verdicts.append(study.verdict)
    assert 0.45 <= np.mean([auc.estimate for auc in aucs]) <= 0.55
    assert verdicts.count("signal") <= 2
    assert np.mean([auc.apparent for auc in aucs]) > 0.6


def test_the_interval_covers_the_saved_models_true_auc():
    covered, widths = [], []
    for seed in range(40):
        table = frame(*shifted(seed, n=80, p=20, shift=0.9))
        study = discover(table, "status", repeats=2, method="sparse-ridge", stability_runs=10)
        coef = dict(zip(study.model.marker_names, study.model.predictor.coef[0], strict=True))
        gap = 0.9 * (coef.get("m0", 0) + coef.get("m19", 0))
        truth = ndtr(gap / np.sqrt(2 * sum(b**2 for b in coef.values())))
        auc = study.results.performance.auc
        covered.append(auc.low <= truth <= auc.high)
        widths.append(auc.high - auc.low)
    assert sum(covered) >= 36
    assert np.mean(widths) < 0.42


def test_repeated_patients_do_not_make_noise_look_like_signal():
    x, y = shifted(0, n=24, p=30, shift=0)
    noise = np.random.default_rng(0).normal(size=(120, 30)) / 20
    table = frame(np.repeat(x, 5, axis=0) + noise, np.repeat(y, 5), subject=np.arange(120) // 5)
    options = {"repeats": 2, "method": "lasso"}
    assert discover(table, "status", group="subject", **options).verdict == "not_shown"
    assert discover(table, "status", drop="subject", **options).verdict == "not_shown"
    assert (
        discover(table, "status", drop="subject", independent=True, **options).verdict == "signal"
    )


def test_rows_oversampled_beforehand_share_a_fold():
    x, y = shifted(1, n=60, p=40, shift=0)
    rows = np.append(np.flatnonzero(y == 0), np.tile(np.flatnonzero(y == 1)[:6], 5))
    study = discover(frame(x[rows], y[rows]), "status", repeats=2, method="lasso")
    assert "duplicate-rows" in findings(study.results)
    assert study.results.data.n_patients == 36
    assert study.verdict == "not_shown"


def test_every_figure_follows_from_the_held_out_table(study):
    table, performance = study.heldout, study.results.performance
    case, called = table["status"] == "case", table["predicted"] == "case"
    folds = table.groupby(["repeat", "fold"]).indices.values()
    aucs = [roc_auc_score(case[rows], table["p_case"][rows]) for rows in folds]
    assert len(aucs) == 10
    assert performance.auc.estimate == pytest.approx(np.mean(aucs))
    assert performance.sensitivity.estimate == pytest.approx(recall_score(case, called))
    assert performance.specificity.estimate == pytest.approx(recall_score(~case, ~called))
    assert performance.brier.estimate == pytest.approx(brier_score_loss(case, table["p_case"]))
    fitted = study.model.predict(clinic())["p_case"]
    assert performance.auc.apparent == pytest.approx(roc_auc_score(case[:60], fitted))


def test_the_seed_decides_the_result_and_the_number_of_threads_does_not(study):
    on_one_thread = discover(clinic(), "status", repeats=2, comparison_repeats=2, jobs=1)
    assert on_one_thread.results.to_json() == study.results.to_json()
    assert not discover(clinic(), "status", repeats=2, seed=1).heldout.equals(study.heldout)


def test_a_method_alone_gets_the_figures_that_it_has_inside_auto(study):
    alone = discover(clinic(), "status", repeats=2, method="lasso").results
    assert alone.performance.auc == study.results.methods["lasso"].auc


def test_permutation_test():
    options = {"repeats": 1, "permutations": 19, "method": "lasso"}
    test = discover(clinic(), "status", **options).results.performance.permutation
    assert test.p == 1 / 20
    assert test.shuffled_aucs.mean() == pytest.approx(0.5, abs=0.06)
    noise = discover(frame(*shifted(0, shift=0)), "status", **options).results.performance
    assert (
        noise.permutation.p == (1 + sum(noise.permutation.shuffled_aucs >= noise.auc.estimate)) / 20
    )
    assert noise.permutation.p > 0.05


def test_perfect_separation_keeps_finite_odds_and_an_interval_with_width():
    results = discover(
        frame(*shifted(0, n=24, shift=9)), "status", repeats=1, allow=["m0", "m7"]
    ).results
    assert results.performance.auc.estimate == 1
    assert 0.5 < results.performance.auc.low < 0.95
    assert all(
        0 < ratio.refit.low < ratio.refit.high < np.inf for ratio in results.panel.odds_ratios
    )
    assert results.panel.markers[0] in findings(results)["separation"]


def test_a_procedure_that_can_learn_nothing_scores_one_half():
    table = frame(np.eye(23, 1), np.arange(23) < 6)  # the marker varies in one row
    study = discover(table, "status", repeats=1, folds=10, method="lasso")
    assert study.results.performance.auc.estimate == 0.5
    assert "6 folds instead of 10" in findings(study.results)["fewer-folds"]
