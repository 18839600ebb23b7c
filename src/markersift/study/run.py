"""One study from start to end: fit to all rows, validate, and gather the results."""

from dataclasses import dataclass, replace
from functools import partial

from threadpoolctl import threadpool_limits

from markersift.cohort.types import Cohort
from markersift.core.errors import InputError
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.selection_stability import against_decoys
from markersift.execution.base import Executor
from markersift.methods.base import Description
from markersift.model.saved import Model
from markersift.results.study import Results
from markersift.study.compared import cross_validate_and_compare
from markersift.study.external import Validated
from markersift.study.gather import Evidence, gather
from markersift.study.holdout import checked_holdout
from markersift.study.running import Progress, Running
from markersift.study.settings import Settings
from markersift.study.setup import Stage, StudySetup, set_up
from markersift.study.tables import without_each_table
from markersift.study.timing import ShareDone, StudyCosts, TimeEstimate
from markersift.tables.read import Source
from markersift.validation.nested import Plan, permuted_concordances
from markersift.validation.procedure import Fitted, Procedure
from markersift.validation.tuning import NO_SETTING


@dataclass(frozen=True)
class Finished:
    """A study as it ends: what is saved, and what only its owner may see."""

    results: Results
    model: Model
    settings: Settings
    cohort: Cohort
    held_out: HeldOut
    holdout: Validated | None  # the validation on the rows of --holdout
    columns: list[str]  # all of the table's


def run_study(
    source: Source, samples: Source | None, settings: Settings, running: Running
) -> Finished:
    """Run a whole study."""
    # The executor has the cores, and BLAS must not compete for them.
    with running.executor() as executor, threadpool_limits(1):
        running.progress("Reading", None)
        study = set_up(source, samples, settings)
        split = study.input.split
        holdout = None if split is None else checked_holdout(study, split)
        running.require_feasible(study, executor.workers)
        evidence = _fit_and_validate(study, running.resuming(executor, study), running.progress)
        results, model = gather(study, evidence)
        validated = None
        if holdout is not None:
            results, validated = holdout.validate(model, results)
    held_out = evidence.nested.whole
    columns = study.input.columns
    return Finished(results, model, study.settings, study.cohort, held_out, validated, columns)


def time_of_study(
    source: Source, samples: Source | None, settings: Settings, running: Running, workers: int
) -> TimeEstimate:
    """Make every check that ``run_study`` makes before it fits, and return the estimated time."""
    study = set_up(source, samples, settings)
    if study.input.split is not None:
        checked_holdout(study, study.input.split)
    return running.require_feasible(study, workers)


def _fit_and_validate(study: StudySetup, executor: Executor, progress: Progress) -> Evidence:
    settings = study.settings
    n_permutations = settings.validation.permutations
    advance = ShareDone(StudyCosts(study), partial(progress, "Validating")).advance
    plan = Plan(
        procedure=study.procedure, splitter=study.splitter, executor=executor, advance=advance
    )
    folds = plan.folds(study.cohort, study.seed(Stage.SPLITS))

    progress("Fitting", None)
    fitted = study.fit_to_all(executor)
    _require_an_affordable_panel(study.procedure, fitted)
    plan = replace(plan, limits=_front_limits(study.procedure, fitted))

    progress("Validating", 0.0)
    n_compared = settings.validation.comparison_repeats
    nested = cross_validate_and_compare(
        plan, study.cohort, folds, study.seed(Stage.FOLDS), n_compared
    )
    without = without_each_table(study, plan, folds)
    seeds = [study.seed(Stage.PERMUTATIONS, k) for k in range(n_permutations)]
    permuted = list(permuted_concordances(plan, study.cohort, seeds))

    progress("Measuring", None)
    sizes = [len(markers) for markers in nested.unrounded.panels]
    fitted = replace(fitted, selection=fitted.selection.like(nested.winners, sizes))
    decoys = against_decoys(fitted.training, fitted.panel, settings.search.stability_runs)
    return Evidence(fitted, _describe(study.procedure, fitted), decoys, nested, permuted, without)


def _require_an_affordable_panel(procedure: Procedure, fitted: Fitted) -> None:
    found_any = any(fitted.methods[name].sizes.any() for name in procedure.selectable)
    if found_any and not fitted.selection.candidates:
        raise InputError(
            f"--budget {procedure.constraints.budget:g} fits none of the panels of "
            f"{procedure.selectable[0]}. Raise it, or leave out --method: auto searches within a "
            "budget."
        )


def _front_limits(procedure: Procedure, fitted: Fitted) -> dict[str | None, list[float]]:
    """Return the limits of the front across all methods, under None, and of each method's own."""
    limits: dict[str | None, list[float]] = {None: fitted.selection.limits()}
    for name, tuned in fitted.methods.items():
        if name not in procedure.comparison_only:
            limits[name] = tuned.limits()
    return limits


def _describe(procedure: Procedure, fitted: Fitted) -> dict[str, Description]:
    """Return what each method has to show, at the winning setting or else at its own.

    One that nobody asked for shows no charts, which take longer to draw than it takes to run.
    """
    descriptions = {}
    for name, tuned in fitted.methods.items():
        setting = fitted.selection.choice.setting if name == fitted.winner else tuned.setting
        if setting == NO_SETTING:
            setting = 0
        description = tuned.proposal.describe(setting, tuned.tuning)
        descriptions[name] = description.shown(charts=name not in procedure.unasked)
    return descriptions
