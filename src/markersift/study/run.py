"""One study from start to end: fit to all rows, validate, and gather the results."""

import platform
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_limits

from markersift._version import __version__
from markersift.cohort.read import Source
from markersift.cohort.types import Cohort
from markersift.findings import Finding
from markersift.methods.registry import METHODS
from markersift.model.saved import Verdict
from markersift.parallel import child_seed
from markersift.stats.stability import stability_index
from markersift.study import final
from markersift.study.adequacy import too_small
from markersift.study.expression import Arrays, findings_of_fit
from markersift.study.methods import auc_of, method_result
from markersift.study.reading import read_cohort
from markersift.study.results import Data, Finished, PanelSummary, Results, Selection
from markersift.study.settings import Settings
from markersift.validation.comparison import differences
from markersift.validation.nested import HeldOut, Plan, cross_validate, shuffled_auc
from markersift.validation.performance import Bootstrap, measure
from markersift.validation.procedure import Fitted, Procedure

# Called with the name of the stage and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]

_FINAL, _SPLITS, _FOLDS, _DRAWS, _SHUFFLES = range(5)  # keys of the seeds
_PACKAGES = ("numpy", "scipy", "numba", "pandas", "scikit-learn")


def run_study(
    source: Source, samples: Source | None, settings: Settings, jobs: int, progress: Progress
) -> Finished:
    repeats_done, n_repeats = 0.0, settings.repeats * (1 + settings.permutations)

    def advance(share: float) -> None:
        nonlocal repeats_done
        repeats_done += share
        progress("Validating", min(1.0, repeats_done / n_repeats))

    progress("Reading", None)
    with threadpool_limits(1):  # the pool has the cores, and BLAS must not compete for them
        data, arrays, procedure = set_up(source, samples, settings)
        plan = Plan(procedure, settings.folds, settings.repeats, jobs, advance)
        return _run(plan, data, arrays, settings, progress)


def set_up(
    source: Source, samples: Source | None, settings: Settings
) -> tuple[Data, Arrays, Procedure]:
    names = settings.methods
    data, arrays = read_cohort(source, samples, settings)
    # Methods refer to markers by the names that they have after the array steps.
    procedure = Procedure({}, settings.resample, arrays.steps)
    named = procedure.prepare(arrays.cohort, np.arange(data.n_samples)).cohort
    procedure = replace(procedure, methods={name: METHODS[name](settings, named) for name in names})
    return data.model_copy(update={"n_markers": len(named.markers.names)}), arrays, procedure


def fit_to_all(procedure: Procedure, cohort: Cohort, settings: Settings, jobs: int) -> Fitted:
    seed = child_seed(np.random.SeedSequence(settings.seed), _FINAL)
    return procedure.fit(cohort, np.arange(len(cohort.ids)), seed, jobs)


def _run(
    plan: Plan, data: Data, arrays: Arrays, settings: Settings, progress: Progress
) -> Finished:
    seed = np.random.SeedSequence(settings.seed)
    cohort = arrays.cohort
    folds = plan.folds(cohort, child_seed(seed, _SPLITS))
    progress("Fitting (the first run also compiles, once)", None)
    fitted = fit_to_all(plan.procedure, cohort, settings, plan.jobs)
    plan = replace(
        plan, limits={name: tuned.limits(data.n_markers) for name, tuned in fitted.methods.items()}
    )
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
    cohort = fitted.prepared.cohort
    bootstrap = Bootstrap(cohort, len(folds), np.random.default_rng(child_seed(seed, _DRAWS)))

    auc = auc_of(cohort, nested.whole, fitted.panel, bootstrap)
    performance = measure(cohort, nested.whole, bootstrap, auc, shuffled)
    verdict: Verdict = "signal" if performance.auc.low > 0.5 else "not_shown"
    model = final.portable_model(fitted, fitted.winner, fitted.panel, arrays, verdict, settings)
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
            name: method_result(name, tuned, described[name], cohort, nested, bootstrap)
            for name, tuned in fitted.methods.items()
        },
        differences=list(differences(nested.methods, bootstrap)),
        selection=_selection(cohort, nested.whole),
        preprocessing=list(arrays.exhibits),
        findings=[
            *cohort.findings,
            *findings_of_fit(fitted.prepared),
            *final.about_the_method(plan.procedure, fitted.winner),
            *_fewer_folds(int(folds.max(axis=1).min()) + 1, settings.folds),
            *too_small(cohort, auc.estimate, len(fitted.panel.encoding.marker)),
            *final.separation(cohort, fitted.panel),
            *(finding for description in described.values() for finding in description.findings),
        ],
        settings=settings.model_dump(mode="json") | {"method": settings.methods},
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
