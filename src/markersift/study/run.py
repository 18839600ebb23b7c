"""One study from start to end: fit to all rows, validate, and gather the results."""

import platform
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from os import PathLike
from pathlib import PurePath

import numpy as np
from threadpoolctl import threadpool_limits

from markersift._version import __version__
from markersift.cohort.build import build_cohort
from markersift.cohort.read import Source, read_table
from markersift.cohort.repeats import without_repeats
from markersift.cohort.types import Cohort
from markersift.exhibits import Finding
from markersift.methods.registry import METHODS
from markersift.model.panel import Panel
from markersift.model.saved import Verdict
from markersift.parallel import child_seed
from markersift.stats.roc import class_auc
from markersift.stats.stability import stability_index
from markersift.study import final
from markersift.study.expression import Arrays, findings_of_fit, set_up_arrays
from markersift.study.results import Data, Finished, MethodResult, PanelSummary, Results, Selection
from markersift.study.settings import Settings
from markersift.validation.nested import HeldOut, Plan, cross_validate, shuffled_auc
from markersift.validation.performance import AucEstimate, Bootstrap, measure
from markersift.validation.procedure import Procedure

# Called with the name of the stage and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]

_FINAL, _SPLITS, _FOLDS, _DRAWS, _SHUFFLES = range(5)  # keys of the seeds
_PACKAGES = ("numpy", "scipy", "numba", "pandas", "scikit-learn")


def run_study(source: Source, settings: Settings, jobs: int, progress: Progress) -> Finished:
    names = settings.methods
    progress("Reading", None)
    data, arrays = _read(source, settings)
    repeats_done, n_repeats = 0.0, settings.repeats * (1 + settings.permutations)

    def advance(share: float) -> None:
        nonlocal repeats_done
        repeats_done += share
        progress("Validating", min(1.0, repeats_done / n_repeats))

    # Methods refer to markers by the names that they have after the array steps.
    procedure = Procedure({}, settings.resample, arrays.steps)
    named = procedure.prepare(arrays.cohort, np.arange(data.n_samples)).cohort
    methods = {name: METHODS[name](settings, named) for name in names}
    data = data.model_copy(update={"n_markers": len(named.markers.names)})
    plan = Plan(
        replace(procedure, methods=methods), settings.folds, settings.repeats, jobs, advance
    )
    with threadpool_limits(1):  # the pool has the cores, and BLAS must not compete for them
        return _run(plan, data, arrays, settings, progress)


def _read(source: Source, settings: Settings) -> tuple[Data, Arrays]:
    table = read_table(
        source, [settings.outcome], encoding=settings.encoding, decimal=settings.decimal
    )
    if "repeats" in settings.steps:
        table = without_repeats(table, settings)
    arrays = set_up_arrays(table, build_cohort(table, settings), settings)
    cohort, y = arrays.cohort, arrays.cohort.outcome.codes
    data = Data(
        file=PurePath(source).name if isinstance(source, str | PathLike) else None,
        sha256=table.sha256,
        outcome=cohort.outcome.name,
        n_samples=len(y),
        n_patients=len(y if cohort.groups is None else np.unique(cohort.groups)),
        n_markers=len(cohort.markers.names),
        classes=dict(zip(cohort.outcome.classes, np.bincount(y).tolist(), strict=True)),
        positive=cohort.outcome.positive,
    )
    return data, arrays


def _run(
    plan: Plan, data: Data, arrays: Arrays, settings: Settings, progress: Progress
) -> Finished:
    seed, rows = np.random.SeedSequence(settings.seed), np.arange(data.n_samples)
    cohort = arrays.cohort
    folds = plan.folds(cohort, child_seed(seed, _SPLITS))
    progress("Fitting (the first run also compiles, once)", None)
    fitted = plan.procedure.fit(cohort, rows, child_seed(seed, _FINAL), plan.jobs)
    described = {
        name: tuned.proposal.describe(tuned.setting, tuned.tuning)
        for name, tuned in fitted.methods.items()
    }
    progress("Validating", 0.0)
    nested = cross_validate(plan, cohort, folds, child_seed(seed, _FOLDS))
    shuffled = [
        shuffled_auc(plan, cohort, child_seed(seed, _SHUFFLES, k))
        for k in range(settings.permutations)
    ]

    progress("Measuring", None)
    columns, cohort = cohort.markers.names, fitted.prepared.cohort
    bootstrap = Bootstrap(cohort, len(folds), np.random.default_rng(child_seed(seed, _DRAWS)))

    def auc(held_out: HeldOut, panel: Panel) -> AucEstimate:
        risks = panel.predict(cohort.markers.values, rows).probabilities
        apparent = float(class_auc(cohort.outcome.codes, risks))
        return AucEstimate(**dict(bootstrap.auc(held_out)), apparent=apparent)

    performance = measure(
        cohort, nested.whole, bootstrap, auc(nested.whole, fitted.panel), shuffled
    )
    verdict: Verdict = "signal" if performance.auc.low > 0.5 else "not_shown"
    model = final.portable_model(fitted, columns, arrays.steps, verdict, list(settings.missing))
    results = Results(
        format=1,
        verdict=verdict,
        data=data,
        panel=PanelSummary(
            method=fitted.winner,
            markers=model.marker_names,
            threshold=getattr(model.predictor, "threshold", None),
            odds_ratios=list(final.odds_ratios(cohort, fitted.panel)),
        ),
        performance=performance,
        methods={
            name: MethodResult(
                auc=auc(nested.methods[name], tuned.panel),
                markers=[cohort.markers.names[j] for j in tuned.panel.markers],
                chosen=nested.winners.count(name) / len(nested.winners),
                facts=described[name].facts,
                exhibits=described[name].exhibits,
            )
            for name, tuned in fitted.methods.items()
        },
        selection=_selection(cohort, nested.whole),
        preprocessing=list(arrays.exhibits),
        findings=[
            *cohort.findings,
            *findings_of_fit(fitted.prepared),
            *final.about_the_method(plan.procedure, fitted.winner),
            *_fewer_folds(int(folds.max(axis=1).min()) + 1, settings.folds),
            *final.separation(cohort, fitted.panel),
            *(finding for description in described.values() for finding in description.findings),
        ],
        settings=settings.model_dump(mode="json") | {"max_size": settings.cap(len(data.classes))},
        versions={
            "markersift": __version__,
            "python": platform.python_version(),
            **{package: version(package) for package in _PACKAGES},
        },
    )
    return Finished(results, model, cohort, nested.whole)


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
