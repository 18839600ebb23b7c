"""One external validation from start to end."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.special import ndtr

from markersift.cohort.outcome.classes import FEWEST_PATIENTS
from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats
from markersift.core.errors import InputError, quoted, suggestion
from markersift.core.findings import Finding
from markersift.core.schema import Record
from markersift.model.apply import apply_model
from markersift.model.saved import Development, Model, load_model
from markersift.stats.roc import Z_95
from markersift.study import description
from markersift.study.external import shift
from markersift.study.external.cohort import NewCohort, new_cohort
from markersift.study.external.settings import ValidationSettings
from markersift.study.external.updating import Updating, recalibrated
from markersift.study.reading import data_of
from markersift.study.results import Evaluation, PanelSummary, shown_model, versions
from markersift.tables.missing import Missing
from markersift.tables.numbers import read_numbers, require_numbers
from markersift.tables.read import Source, read_table
from markersift.validation.intervals import Estimate, Frozen
from markersift.validation.nested import HeldOut
from markersift.validation.operating import operating_point
from markersift.validation.performance import AucEstimate, measure
from markersift.validation.subgroups import by_subgroup


class Comparison(Record):
    """On the rows that have both. A difference above 0 speaks for the model."""

    name: str
    n_samples: int
    auc: Estimate
    difference: Estimate
    p: float | None


class ModelResult(Record):
    auc: AucEstimate
    markers: list[str]


class ValidationResults(Evaluation):
    kind: Literal["validation"] = "validation"
    development: Development
    picked: bool  # from a front, after its study's validation
    recalibrated: bool  # before it came here
    transforms: list[str]  # of counts, log and quantile
    own_cohort: bool  # these rows are the study's, so nothing here is a validation
    missing: dict[str, float]  # the share of each panel marker
    shifts: list[shift.Shift]
    comparison: Comparison | None
    updating: Updating | None
    methods: dict[str, ModelResult]


@dataclass(frozen=True)
class Validated:
    results: ValidationResults
    model: Model | None  # recalibrated, if that was asked for
    cohort: Cohort
    held_out: HeldOut


def run_validation(
    model: Model, source: Source, samples: Source | None, settings: ValidationSettings
) -> Validated:
    if settings.prevalence and len(model.classes) > 2:
        raise InputError("--prevalence needs a model of two classes. Leave it out.")
    whole = read_table(
        source, model.columns or [settings.outcome or model.outcome], settings, samples
    )
    new = new_cohort(model, whole, settings)
    cohort, rows, made = new.cohort, ~new.applied.refused, new.applied.prediction
    y = cohort.outcome.codes
    held_out = HeldOut(
        np.zeros((1, len(y)), np.int64), made.probabilities[None, rows], made.labels[None, rows]
    )
    frozen = Frozen(y, cohort.groups, 1, np.random.default_rng(0))
    auc = AucEstimate(**dict(frozen.auc(held_out)), apparent=model.development.apparent_auc)
    missing, shifts = (
        shift.missing_shares(model, new.applied.values),
        list(shift.shifts(model, new.applied.values)),
    )
    own_cohort = shift.is_own_cohort(model, new.applied)
    verdict = model.verdict if own_cohort else "signal" if auc.low > 0.5 else "not_shown"

    updated, updating = None, None
    if settings.recalibrate:
        if frozen.patients.min() < FEWEST_PATIENTS or own_cohort:
            raise whole.error(
                f"--recalibrate needs new patients, at least {FEWEST_PATIENTS} of each class. "
                "Leave it out."
            )
        if auc.estimate <= 0.5:
            raise whole.error(
                f"the model's AUC here is {auc.estimate:.2f}, which no recalibration mends. Check "
                "that the labels mean what they meant in the study, or leave out --recalibrate."
            )
        updated, updating = recalibrated(model, cohort)
        updated = updated.model_copy(update={"verdict": verdict})
    described = range(min(len(model.markers), description.MOST_DESCRIBED))
    results = ValidationResults(
        format=1,
        verdict=verdict,
        data=data_of(cohort, source, whole.sha256),
        baseline=list(description.summaries(cohort.markers, described, y)),
        panel=PanelSummary(
            method=model.method,
            markers=model.marker_names,
            cost=None,
            threshold=getattr(model.predictor, "threshold", None),
            odds_ratios=[],
        ),
        model=shown_model(model),
        development=model.development,
        picked=model.chosen_after_validation,
        recalibrated=bool(model.recalibrated),
        transforms=_transforms(model),
        own_cohort=own_cohort,
        missing=missing,
        shifts=shifts,
        performance=measure(cohort.outcome.classes, held_out, frozen, auc, []),
        operating_point=operating_point(
            held_out, frozen, None, settings.prevalence or model.prevalence
        ),
        subgroups=list(by_subgroup(cohort.subgroups, held_out, frozen)),
        comparison=None
        if settings.compare is None
        else _compare(model, new, settings, held_out, frozen),
        updating=updating,
        methods={model.method: ModelResult(auc=auc, markers=model.marker_names)},
        findings=[
            *(
                [Finding(code="own-cohort", message=_OWN_COHORT)]
                if own_cohort
                else shift.overlap(model, shifts, len(rows))
            ),
            *shift.findings_of(missing, shifts),
            *cohort.findings,
            *_few(cohort, frozen),
        ],
        settings=settings.model_dump(mode="json"),
        versions=versions(),
    )
    return Validated(results, updated, cohort, held_out)


_OWN_COHORT = "The model has learned from these patients, so every figure here is too good."


def _transforms(model: Model) -> list[str]:
    if (arrays := model.arrays) is None:
        return []
    steps = {
        "counts": arrays.counts,
        "log": arrays.log and not arrays.counts,
        "quantile": arrays.reference is not None,
    }
    return [name for name, done in steps.items() if done]


def _few(cohort: Cohort, frozen: Frozen) -> list[Finding]:
    fewest = frozen.patients.min()
    message = (
        f"Class '{cohort.outcome.classes[frozen.patients.argmin()]}' has only {fewest} patients. A "
        "precise validation takes about 100 of each."
    )
    return [
        Finding(code="few-events", message=message, remedy="Add patients of that class.")
    ] * int(fewest < 100)


def _rival(model: Model, new: NewCohort, settings: ValidationSettings, name: str) -> Floats:
    """Its score for each row and class; NaN where it has none."""
    table = new.table
    if (place := table.look_up(name)) is not None:
        if len(model.classes) > 2:
            raise table.error(
                "one column of scores can be compared only with a model of two classes."
            )
        numbers = read_numbers(table, place, Missing(table, settings.missing).of(place))
        require_numbers(table, place, numbers, "--compare needs scores that rise with the risk.")
        return np.column_stack([-numbers.values, numbers.values])
    if not Path(name).exists():
        raise table.error(
            f"--compare '{name}' is neither a column nor a file. {suggestion(name, table.names)}"
        )
    other = load_model(name)
    if set(other.classes) != set(model.classes):
        raise InputError(
            f"{name}: has the classes {quoted(other.classes)}, and the model "
            f"{quoted(model.classes)}. --compare needs the same."
        )
    applied = apply_model(other, table, settings)
    if shift.is_own_cohort(other, applied):
        raise InputError(
            f"{name}: was fitted to these patients, so it would look too good. Give --compare a "
            "model of other patients."
        )
    risks = applied.prediction.probabilities[:, list(map(other.classes.index, model.classes))]
    return np.where(applied.refused[:, None], np.nan, risks)


def _compare(
    model: Model, new: NewCohort, settings: ValidationSettings, held_out: HeldOut, frozen: Frozen
) -> Comparison:
    name = settings.compare or ""
    scores = _rival(model, new, settings, name)[~new.applied.refused]
    rows = ~np.isnan(scores.sum(axis=1))
    if np.bincount(frozen.y[rows], minlength=len(model.classes)).min() < 2:
        raise new.table.error(
            f"--compare '{name}' has a value for fewer than 2 patients of a class."
        )
    both, folds = frozen.among(rows), held_out.folds[:, rows]
    ours, theirs = (
        HeldOut(folds, one[None, rows], folds) for one in (held_out.probabilities[0], scores)
    )
    gap = both.auc_difference(ours, theirs)
    error = (gap.high - gap.estimate) / Z_95
    p = 2 * ndtr(-abs(gap.estimate) / error) if error > 1e-12 else None if gap.estimate else 1.0
    return Comparison(name=name, n_samples=rows.sum(), auc=both.auc(theirs), difference=gap, p=p)
