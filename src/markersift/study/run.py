"""One study from start to end: fit to all rows, validate, and gather the results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from markersift.cohort.types import Cohort
from markersift.core.errors import InputError
from markersift.core.findings import Finding
from markersift.execution.base import Executor
from markersift.execution.checkpoints import Checkpointed
from markersift.execution.seeds import child_seed
from markersift.methods.auto import roster
from markersift.methods.base import Description
from markersift.methods.registry import AUTO
from markersift.model.saved import Verdict
from markersift.stats.stability import stability_index
from markersift.study import belief, demands, description, final
from markersift.study.adequacy import too_small
from markersift.study.expression import Arrays, findings_of_fit
from markersift.study.methods import Summaries
from markersift.study.reading import read_cohort
from markersift.study.results import (
    Data,
    Finished,
    PanelSummary,
    Results,
    Selection,
    shown_model,
    versions,
)
from markersift.study.running import Progress, Running
from markersift.study.settings import Settings
from markersift.tables.labels import match_label
from markersift.tables.read import Source
from markersift.validation.comparison import differences
from markersift.validation.intervals import Bootstrap
from markersift.validation.nested import HeldOut, Plan, cross_validate, shuffled_aucs
from markersift.validation.operating import operating_point
from markersift.validation.performance import measure
from markersift.validation.procedure import Fitted, Procedure
from markersift.validation.subgroups import by_subgroup
from markersift.validation.tuning import NONE

_FINAL, _SPLITS, _FOLDS, _DRAWS, _SHUFFLES = range(5)  # keys of the seeds


@dataclass(frozen=True)
class SetUp:
    data: Data
    arrays: Arrays
    procedure: Procedure
    left_out: dict[str, str]


def run_study(
    source: Source, samples: Source | None, settings: Settings, running: Running
) -> Finished:
    progress = running.progress
    repeats_done, n_repeats = 0.0, settings.repeats * (1 + settings.permutations)

    def advance(share: float) -> None:
        nonlocal repeats_done
        repeats_done += share
        progress("Validating", min(1.0, repeats_done / n_repeats))

    # The pool has the cores, and BLAS must not compete for them.
    with running.executor() as executor, threadpool_limits(1):
        progress("Reading", None)
        study = set_up(source, samples, settings)
        if running.checkpoints is not None:
            inputs = study.arrays.cohort, study.procedure, settings.model_dump_json(), versions()
            executor = Checkpointed(executor, running.checkpoints, inputs)
        running.require_feasible(study.procedure, study.data, settings, executor.workers)
        plan = Plan(study.procedure, settings.folds, settings.repeats, executor, advance)
        return _run(plan, study, settings, progress)


def set_up(source: Source, samples: Source | None, settings: Settings) -> SetUp:
    names = settings.methods
    data, arrays, columns = read_cohort(source, samples, settings)
    # Methods refer to markers by the names that they have after the array steps.
    procedure = Procedure({}, settings.resample, arrays.steps, recommends=AUTO in names)
    named = procedure.prepare(arrays.cohort, np.arange(data.n_samples)).cohort
    asked = demands.demands_of(settings, named, columns, arrays.steps)
    chosen = roster(names, settings, named)
    return SetUp(
        data.model_copy(update={"n_markers": len(named.markers.names)}),
        arrays,
        replace(procedure, methods=chosen.methods, demands=asked, thinned=chosen.thinned),
        chosen.left_out,
    )


def fit_to_all(
    procedure: Procedure, cohort: Cohort, settings: Settings, executor: Executor
) -> Fitted:
    seed = child_seed(np.random.SeedSequence(settings.seed), _FINAL)
    return procedure.fit(cohort, np.arange(len(cohort.ids)), seed, executor)


def _describe(fitted: Fitted) -> Iterator[tuple[str, Description]]:
    for name, tuned in fitted.methods.items():
        setting = fitted.contest.choice.setting if name == fitted.winner else tuned.setting
        yield name, tuned.proposal.describe(0 if setting == NONE else setting, tuned.tuning)


def _run(plan: Plan, study: SetUp, settings: Settings, progress: Progress) -> Finished:
    seed, procedure = np.random.SeedSequence(settings.seed), plan.procedure
    cohort = study.arrays.cohort
    folds = plan.folds(cohort, child_seed(seed, _SPLITS))
    progress("Fitting", None)
    fitted = fit_to_all(procedure, cohort, settings, plan.executor)
    rivals = [fitted.methods[name] for name in procedure.selectable]
    if not fitted.contest.candidates and any(rival.sizes.any() for rival in rivals):
        raise InputError(
            f"--budget {settings.budget:g} fits none of the panels of {procedure.selectable[0]}. "
            "Raise it, or leave out --method: auto searches within a budget."
        )
    seeking = [name for name, traits in procedure.entries.items() if not traits.yardstick]
    limits = {None: fitted.contest.limits()} | {
        name: fitted.methods[name].limits() for name in seeking
    }
    plan, described = replace(plan, limits=limits), dict(_describe(fitted))
    decoys = belief.against_decoys(fitted.training, fitted.panel, settings.stability_runs)
    progress("Validating", 0.0)
    nested = cross_validate(plan, cohort, folds, child_seed(seed, _FOLDS))
    shuffles = [child_seed(seed, _SHUFFLES, k) for k in range(settings.permutations)]
    shuffled = list(shuffled_aucs(plan, cohort, shuffles))

    progress("Measuring", None)
    cohort = fitted.prepared.cohort
    y = cohort.outcome.codes
    bootstrap = Bootstrap(
        y, cohort.groups, len(folds), np.random.default_rng(child_seed(seed, _DRAWS))
    )
    summaries = Summaries(fitted, described, nested, bootstrap)
    auc = summaries.auc(nested.whole, fitted.panel)
    verdict: Verdict = "signal" if auc.low > 0.5 else "not_shown"
    model = final.portable_model(
        fitted, fitted.winner, fitted.panel, study.arrays, verdict, settings, auc
    )
    # What a method says of itself matters if the user asked for it, or if its panel is the result.
    heard = {*settings.methods, fitted.winner, *(["graph"] if settings.graph else [])}
    results = Results(
        format=1,
        verdict=verdict,
        data=study.data,
        baseline=list(
            description.summaries(cohort.markers, _described(fitted, settings, verdict), y)
        ),
        model=shown_model(model),
        subgroups=list(by_subgroup(cohort.subgroups, nested.whole, bootstrap)),
        panel=PanelSummary(
            method=fitted.winner,
            markers=model.marker_names,
            cost=summaries.cost(fitted.panel),
            threshold=getattr(model.predictor, "threshold", None),
            odds_ratios=list(final.odds_ratios(cohort, fitted.panel)),
        ),
        performance=measure(cohort.outcome.classes, nested.whole, bootstrap, auc, shuffled),
        operating_point=operating_point(
            nested.whole, bootstrap, procedure.demands, settings.prevalence
        ),
        added_value=summaries.added_value(),
        front=summaries.front(),
        contenders=summaries.contenders(),
        methods={
            name: summaries.method(name, reference=traits.reference)
            for name, traits in procedure.entries.items()
        },
        left_out=study.left_out,
        differences=list(differences(nested, bootstrap, against_whole=procedure.recommends)),
        selection=_selection(cohort, nested.whole),
        decoys=decoys,
        replacements=dict(belief.replacements(fitted.training, fitted.panel)),
        preprocessing=list(study.arrays.exhibits),
        findings=[
            *cohort.findings,
            *findings_of_fit(fitted.prepared),
            *demands.findings_of(procedure.demands, cohort),
            *final.about_the_method(procedure, fitted.winner),
            *_fewer_folds(int(folds.max(axis=1).min()) + 1, settings.folds),
            *too_small(cohort, auc.estimate, len(fitted.panel.encoding.marker)),
            *final.separation(cohort, fitted.panel),
            *(one for name, own in described.items() if name in heard for one in own.findings),
        ],
        settings=settings.model_dump(mode="json") | {"method": settings.methods},
        versions=versions(),
    )
    return Finished(results, model, cohort, nested.whole)


def _described(fitted: Fitted, settings: Settings, verdict: Verdict) -> list[int]:
    """All of a narrow table. Of a wide one, the covariates, and a panel that holds up."""
    names = fitted.prepared.cohort.markers.names
    if len(names) <= description.MOST_DESCRIBED:
        return list(range(len(names)))
    named = (
        match_label(name, names)
        for name in (*settings.keep, *settings.covariates, *settings.subgroup)
    )
    panel = (
        fitted.panel.markers[: description.MOST_DESCRIBED].tolist() if verdict == "signal" else []
    )
    return [j for j in dict.fromkeys([*named, *panel]) if j is not None]


def _fewer_folds(used: int, wanted: int) -> list[Finding]:
    message = f"Used {used} folds instead of {wanted}, so that every fold holds every class."
    return [Finding(code="fewer-folds", message=message)] if used < wanted else []


def _selection(cohort: Cohort, held_out: HeldOut) -> Selection:
    names, n_folds = cohort.markers.names, len(held_out.panels)
    frequency = np.bincount(np.concatenate(held_out.panels), minlength=len(names)) / n_folds
    order = np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]
    return Selection(
        n_folds=n_folds,
        frequency={names[j]: frequency[j] for j in order},
        mean_size=frequency.sum(),
        stability=stability_index(frequency, n_folds),
    )
