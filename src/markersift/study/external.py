"""One external validation from start to end: a saved model on a new cohort."""

from dataclasses import dataclass

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.schema import FORMAT
from markersift.evaluation.description import MOST_DESCRIBED, marker_summaries
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import AnalyticIntervals
from markersift.evaluation.measures import measures_of
from markersift.evaluation.shift import CovariateShift
from markersift.evaluation.sites import by_site
from markersift.evaluation.verdict import verdict as verdict_of
from markersift.model.new_cohort import new_cohort
from markersift.model.predictions import population_prevalence
from markersift.model.saved import Model
from markersift.options.table import ExternalOptions
from markersift.results.common import Reading, versions
from markersift.results.estimates import ConcordanceEstimate
from markersift.results.external import ModelResult, ValidationResults
from markersift.study.reading import file_name
from markersift.tables.read import Source, read_table
from markersift.tables.table import Table
from markersift.validation.recalibration import recalibrated


@dataclass(frozen=True)
class Validated:
    """A validation as it ends: what is saved, and what only its owner may see."""

    results: ValidationResults
    model: Model | None  # recalibrated, if that was asked for
    cohort: Cohort
    held_out: HeldOut
    columns: list[str]  # all of the table's


def run_validation(
    model: Model, source: Source, samples: Source | None, options: ExternalOptions
) -> Validated:
    """Apply the model to a cohort whose outcomes are known, and measure how it does."""
    whole = read_table(
        source, model.columns or [options.outcome or model.outcome], options, samples, model.exports
    )
    return validate_table(model, whole, file_name(source), options)


def validate_table(
    model: Model,
    whole: Table,
    file: str | None,
    options: ExternalOptions,
    within: tuple[str, ...] = (),
) -> Validated:
    """Validate the model on a table that has been read from the file of this name, if any."""
    prevalence = population_prevalence(model, options)
    new = new_cohort(model, whole, options, within)
    cohort = new.cohort
    predicted = ~new.applied.refused
    held_out = HeldOut(
        folds=np.zeros((1, len(cohort.outcome)), np.int64),
        response=new.applied.prediction.response[None, predicted],
        labels=new.applied.prediction.labels[None, predicted],
    )
    intervals = AnalyticIntervals(cohort.outcome, cohort.groups)
    measures = measures_of(cohort, intervals)
    concordance = ConcordanceEstimate.of(
        intervals.concordance(held_out.ranking), model.apparent_concordance
    )
    shift = CovariateShift(model, new.applied, new.overlap)
    # The model's own patients can say nothing that its study did not.
    verdict = (shift.own_cohort and model.verdict) or verdict_of(concordance)

    updated = None
    updating = None
    if options.recalibrate:
        if problem := measures.why_not_recalibrate(concordance, own_cohort=shift.own_cohort):
            raise whole.error(problem)
        updated, updating = recalibrated(model, cohort)
        updated = updated.model_copy(update={"verdict": verdict})
    comparison = None
    if options.compare is not None:
        comparison = measures.comparison(options.compare, new, held_out, options)

    performance = measures.performance(held_out, concordance)
    sites = by_site(cohort, held_out)
    results = ValidationResults(
        format=FORMAT,
        verdict=verdict,
        data=measures.data(file, whole.sha256),
        conditions=list(options.where),
        exports=list(whole.exports),
        reading=Reading(missing_codes=tuple(dict.fromkeys([*model.missing, *options.missing]))),
        baseline=marker_summaries(cohort, range(min(len(model.markers), MOST_DESCRIBED))),
        panel=measures.panel_summary(model.panel(), model.method, None, effects=False).model_copy(
            update={"markers": model.assays, "normalisers": model.normalisers}
        ),
        model=model.for_report(),
        development=model.development,
        picked=model.chosen_after_validation,
        recalibrated=bool(model.recalibrated),
        transforms=list(dict.fromkeys(step.kind for step in model.steps if step.changes_values)),
        own_cohort=shift.own_cohort,
        missing=shift.missing,
        shifts=shift.shifts,
        performance=performance,
        operating_point=measures.operating_point(held_out, None, prevalence, saved=True),
        subgroups=measures.subgroups(held_out),
        compared_within=cohort.compared_within,
        sites=sites.sites,
        site_summary=sites.summary,
        comparison=comparison,
        updating=updating,
        methods={model.method: ModelResult(concordance=concordance, markers=model.assays)},
        findings=[
            *shift.findings(),
            *cohort.findings,
            *sites.findings,
            *measures.validation_findings(),
            *measures.performance_findings(performance),
        ],
        settings=options.model_dump(mode="json"),
        versions=versions(),
    )
    return Validated(results, updated, cohort, held_out, whole.names)
