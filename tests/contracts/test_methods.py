"""What every method owes to every kind of outcome that it can model."""

import json
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from support import built_methods, cohort_of, frame, shifted
from threadpoolctl import threadpool_limits

from markersift import load_model
from markersift.cohort.types import Cohort
from markersift.methods.base import Training
from markersift.methods.constraints import Constraints, Parts
from markersift.methods.registry import METHODS
from markersift.model.build import saved_model
from markersift.model.saved import Development
from markersift.options.table import ReadOptions
from markersift.outcomes.base import OutcomeKind, Requirement
from markersift.preprocessing.pipeline import Pipeline
from markersift.preprocessing.steps.genes import Genes
from markersift.preprocessing.steps.quality import Quality
from markersift.preprocessing.steps.quantile import Quantile
from markersift.preprocessing.steps.transform import Transform
from markersift.validation.nested import Plan, cross_validate
from markersift.validation.procedure import Procedure
from markersift.validation.splitters import RepeatedStratified

SEED = np.random.SeedSequence(0)
TWO_FOLDS = RepeatedStratified(2)
QUICK = {"subsets": 500, "generations": 5, "stability_runs": 10, "rfe_runs": 10}
# Each outcome's kind, and the number of classes that it is made from.
OUTCOMES = {
    "two-classes": ("classes", 2),
    "three-classes": ("classes", 3),
    "survival": ("survival", 2),
    "continuous": ("continuous", 2),
    "matched": ("matched", 2),
}
PAIRS = [
    (outcome, name)
    for outcome, (kind, _) in OUTCOMES.items()
    for name, spec in METHODS.items()
    if kind in spec.kinds
]
OF_SINGLE_MARKERS = [name for name, spec in METHODS.items() if not spec.on_ratios]
each_pair = pytest.mark.parametrize(("outcome", "name"), PAIRS)


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """As in a study."""
    with threadpool_limits(1):
        yield


def test_every_kind_of_outcome_is_covered():
    assert {kind for kind, _ in OUTCOMES.values()} == set(get_args(OutcomeKind))


def read(table, outcome, **options):
    """The cohort of a table whose classes in ``status`` shift the kind of outcome that is asked."""
    kind = OUTCOMES[outcome][0]
    rng = np.random.default_rng(2)
    value = table["status"] + rng.normal(size=len(table)) / 2
    if kind == "survival":
        events = rng.random(len(table)) < 0.7
        table = table.assign(status=events, time=np.exp(-value).round(1))
        options["time"] = "time"
    if kind == "matched":  # the k-th case with the k-th control, each with all of its rows
        patients = table.get("subject", table.index.to_series())
        table = table.assign(pair=patients.groupby(table["status"]).rank(method="dense"))
        options["matched"] = "pair"
    return cohort_of(table.assign(status=value) if kind == "continuous" else table, **options)


@cache
def messy_table(outcome):
    """Wide enough to be screened, with gaps, categories and two rows for each patient."""
    x, y = shifted(0, 36, 60, OUTCOMES[outcome][1], 1.5)
    rng = np.random.default_rng(1)
    x = np.repeat(x, 2, axis=0) + rng.normal(size=(72, 60)) / 3
    y = np.repeat(y, 2)
    x[rng.random(x.shape) < 0.1] = np.nan
    grade = np.array(list("abcde"))[y + rng.integers(2, size=72)]
    return frame(x, y, grade=grade, subject=np.arange(72) // 2)


def messy_cohort(outcome):
    return read(messy_table(outcome), outcome, group="subject")


def procedure_of(cohort, names, covariate=None, requirement=None, logged=True, **more):
    """The procedure of these methods. The model of the covariates alone needs one."""
    if covariate is None and names == ["covariates"]:
        covariate = 0
    covariates = np.array([] if covariate is None else [covariate], np.int64)
    parts = None
    if any(name in METHODS and METHODS[name].on_ratios for name in names):
        others = [*covariates, *cohort.markers.levels]
        parts = Parts(np.setdiff1d(np.arange(len(cohort.markers.names)), others), logged)
    constraints = Constraints(
        covariates=covariates,
        max_size=10 * cohort.outcome.n_contrasts,
        requirement=requirement,
        parts=parts,
    )
    keep = cohort.markers.names_of(covariates)
    methods = built_methods(cohort, names, constraints, keep=keep, **QUICK)
    return Procedure(methods=methods, inner=TWO_FOLDS, constraints=constraints, **more)


def assert_no_leak(cohort, procedure, rounding=0.0):
    """Corrupt one fold's outcomes, and the values of half of its rows. Watch the other half."""
    plan = Plan(procedure=procedure, splitter=TWO_FOLDS)
    folds = plan.folds(cohort, SEED)
    held_out = np.flatnonzero(folds[0] == 0)
    watched = held_out[::2]
    others = held_out[1::2]
    # Each held-out row gets the outcome of a row of another stratum.
    strata = cohort.outcome.strata
    donors = cohort.rows
    donors[held_out] = [np.argmax(strata == (k + 1) % (strata.max() + 1)) for k in strata[held_out]]
    values = cohort.markers.values.copy()
    values[:-1, others] = 1e3 - 50 * np.nan_to_num(values[:-1, others])
    values[::7, others] = np.nan
    values[-1, others] = 0
    corrupted = replace(
        cohort, outcome=cohort.outcome.take(donors), markers=replace(cohort.markers, values=values)
    )
    before = cross_validate(plan, cohort, folds, SEED)
    after = cross_validate(plan, corrupted, folds, SEED)
    entries = [[nested.whole, *nested.methods.values()] for nested in (before, after)]
    for clean, changed in zip(*entries, strict=True):
        assert abs(clean.response[0, watched] - changed.response[0, watched]).max() <= rounding
        assert np.array_equal(clean.labels[0, watched], changed.labels[0, watched])
        # The other fold trains on the changed rows, so the change does show, if there is a panel.
        trained = [one.response[0, folds[0] == 1] for one in (clean, changed)]
        assert not np.allclose(*trained) or not len(clean.panels[1])


@each_pair
def test_held_out_rows_never_change_a_prediction(outcome, name):
    cohort = messy_cohort(outcome)
    # BLAS rounds a network's output in the last bit by the row's place in the batch.
    assert_no_leak(cohort, procedure_of(cohort, [name]), rounding=1e-15)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_nor_do_they_through_the_choice_among_methods(outcome):
    cohort = messy_cohort(outcome)
    assert_no_leak(cohort, procedure_of(cohort, ["auto"], use_selection_rule=True))


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_nor_through_the_logs_the_limits_and_the_curves(outcome):
    table = messy_table(outcome).drop(columns=[f"m{j}" for j in range(3, 55)])
    table = pd.concat([table, table.assign(subject=table["subject"] + 100, m0=table["m0"] + 0.1)])
    table["m1"] = np.exp(table["m1"])
    table["m2"] += 4 * table["status"] * np.sign(table["m2"])
    cohort = read(table, outcome, group="subject")
    options = {"pipeline": Pipeline((Transform([]),)), "use_selection_rule": True}
    assert_no_leak(cohort, procedure_of(cohort, ["auto"], **options), rounding=1e-15)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_nor_through_the_limits_of_ratios_and_their_stand_ins_for_zero(outcome):
    table = messy_table(outcome).copy()
    amounts = [f"m{j}" for j in range(60)]
    table[amounts] = np.exp(table[amounts]).mask(table[amounts] < -1.2, 0)
    cohort = read(table, outcome, group="subject")
    assert_no_leak(cohort, procedure_of(cohort, ["log-ratios"], 1, logged=False), rounding=1e-15)


def test_nor_through_smote_and_the_array_steps():
    cohort = messy_cohort("two-classes")
    probes = list(cohort.markers.names[:60])
    genes = Genes(probes, tuple(f"g{k}" for k in range(30)), np.arange(60) // 2, ["grade"])
    pipeline = Pipeline((Quality(probes), Quantile(probes), genes))
    names = [name for name in OF_SINGLE_MARKERS if name != "covariates"]
    named = pipeline.fit(cohort, cohort.rows).cohort
    options = {"pipeline": pipeline, "resample": "smote", "use_selection_rule": True}
    assert_no_leak(cohort, procedure_of(named, names, **options))


def test_nor_through_a_covariate_and_a_required_sensitivity():
    cohort = messy_cohort("two-classes")
    options = {"resample": "both", "use_selection_rule": True}
    procedure = procedure_of(
        cohort, OF_SINGLE_MARKERS, 0, Requirement("sensitivity", 0.8), **options
    )
    assert_no_leak(cohort, procedure)


@cache
def noise(outcome, seed):
    return read(frame(*shifted(seed, 120, 300, OUTCOMES[outcome][1], 0)), outcome)


def concordance_on_noise(outcome, name, select=lambda cohort: cohort):
    """The mean estimate over three cohorts. Its standard error is about 0.035."""
    estimates = []
    for seed in range(3):
        cohort = select(noise(outcome, seed))
        plan = Plan(procedure=procedure_of(cohort, [name]), splitter=TWO_FOLDS)
        nested = cross_validate(plan, cohort, plan.folds(cohort, SEED), SEED)
        estimates.append(nested.whole.ranking.concordance(cohort.outcome))
    return np.mean(estimates)


@each_pair
def test_noise_scores_as_chance(outcome, name):
    assert concordance_on_noise(outcome, name) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_selecting_on_all_rows_would_fail_that_check(outcome):
    def select(cohort):
        strength = abs(cohort.markers.values @ cohort.outcome.residuals().T).max(axis=1)
        return Cohort(cohort.markers.take(np.sort(np.argsort(-strength)[:10])), cohort.outcome)

    assert concordance_on_noise(outcome, "ridge", select) > 0.65


@each_pair
def test_a_saved_model_predicts_what_the_fitted_panel_did(outcome, name, tmp_path):
    cohort = messy_cohort(outcome)
    procedure = procedure_of(cohort, [name])
    fitted = procedure.fit(cohort, cohort.rows, SEED)
    model = saved_model(
        fitted.prepared,
        fitted.panel,
        method=name,
        verdict="signal",
        development=Development(n_samples=72, concordance=(0.7, 0.6, 0.8), apparent_concordance=1),
        reading=ReadOptions(),
        prevalence=None,
    )
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path)
    assert loaded.to_json() == model.to_json()
    table = messy_table(outcome)
    pd.testing.assert_frame_equal(loaded.predict(table), model.predict(table), check_exact=True)

    # The saved stand-in for a gap is rounded, so the rows to compare with the fit have none.
    complete = replace(cohort.markers, values=np.nan_to_num(cohort.markers.values))
    expected = cohort.outcome.prediction_columns(fitted.panel.predict(complete.values, cohort.rows))
    predicted = loaded.predict(table.fillna(0))
    for column, values in expected.items():
        assert predicted[column].tolist() == pytest.approx(values.tolist(), abs=1e-12)

    stores_rows = "rows" in json.loads(model.to_json())["predictor"]
    assert model.predictor.stores_rows == stores_rows
    assert procedure.methods[name].traits.stores_rows == stores_rows
    assert model.for_report() is None or not stores_rows


@each_pair
def test_a_proposal_scores_the_panels_that_it_hands_over(outcome, name):
    cohort = messy_cohort(outcome)
    procedure = procedure_of(cohort, [name])
    method = procedure.methods[name]
    training = Training.of(cohort, np.arange(54), SEED, constraints=procedure.constraints)
    proposal = method.propose(training)
    test = np.arange(54, 72)
    responses = cohort.outcome.identity_link().response(proposal.scores(test))
    max_size = (
        61 if method.traits.reference or name == "given-panel" else procedure.constraints.max_size
    )
    for setting in np.linspace(0, len(proposal.sizes) - 1, 8).astype(int):
        panel = proposal.panel(setting)
        expected = panel.predict(cohort.markers.values, test).response
        # Beside the score, other kinds have a baseline or an interval that only a panel learns.
        shared = slice(None if cohort.outcome.kind == "classes" else 1)
        assert responses[setting][:, shared] == pytest.approx(expected[:, shared])
        assert len(panel.markers) <= proposal.sizes[setting] <= max_size
