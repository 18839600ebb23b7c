"""A study's fits and held-out predictions, gathered into its results and its model."""

from dataclasses import dataclass

import numpy as np

from markersift.core.findings import Finding
from markersift.core.schema import FORMAT
from markersift.evaluation.base import Measures
from markersift.evaluation.description import MOST_DESCRIBED, marker_summaries
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import DRAWS, BootstrapIntervals
from markersift.evaluation.measures import measures_of
from markersift.evaluation.selection_stability import over_folds
from markersift.evaluation.sites import by_site
from markersift.evaluation.substitutes import replacements
from markersift.evaluation.verdict import verdict as verdict_of
from markersift.methods.base import Description
from markersift.methods.forward.spec import FORWARD
from markersift.methods.spec import NARROW
from markersift.model.panel import Panel
from markersift.model.saved import Model, Verdict
from markersift.preprocessing.resample import resampling_findings
from markersift.results.common import Reading, versions
from markersift.results.study import Decoys, ProcedureSummary, Results
from markersift.study import advice, points
from markersift.study.comparison import MethodComparison
from markersift.study.constraints import budget_findings
from markersift.study.reading import side_file_digests
from markersift.study.refusals import refusals
from markersift.study.settings import Settings
from markersift.study.setup import Stage, StudySetup
from markersift.study.tables import table_results
from markersift.tables.labels import match_label
from markersift.validation.nested import Nested
from markersift.validation.procedure import Fitted
from markersift.validation.selection_rule import size_penalty


@dataclass(frozen=True)
class Evidence:
    """All that a study has fitted and predicted."""

    fitted: Fitted  # to all rows
    descriptions: dict[str, Description]  # of those fits
    decoys: Decoys
    nested: Nested
    permuted: list[float]  # the estimates on shuffled outcomes
    without_tables: dict[int, HeldOut]  # by the index of the table that the search lacked


def gather(study: StudySetup, evidence: Evidence) -> tuple[Results, Model]:
    """Measure the held-out predictions, and return the results and the model to save."""
    settings = study.settings
    fitted = evidence.fitted
    cohort = fitted.prepared.cohort
    constraints = study.procedure.constraints
    held_out = evidence.nested.whole
    rng = np.random.default_rng(study.seed(Stage.BOOTSTRAP))
    intervals = BootstrapIntervals(cohort.outcome, cohort.groups, len(held_out.folds), rng)
    measures = measures_of(cohort, intervals)
    terms, equation = fitted.panel.in_own_terms(fitted.prepared)
    comparison = MethodComparison(fitted, evidence.descriptions, evidence.nested, intervals)

    concordance = comparison.concordance(held_out, fitted.panel)
    verdict = verdict_of(concordance)
    model = study.model(
        fitted, fitted.panel, method=fitted.winner, verdict=verdict, estimate=concordance
    )
    in_equation = terms.cohort
    if study.procedure.points:
        in_equation, equation = points.in_bands(model, in_equation, equation)
    of_terms = measures if in_equation is cohort else measures_of(in_equation, intervals)
    rounding = points.rounding(fitted, evidence.nested, intervals)
    uses_rule = study.procedure.use_selection_rule
    methods = {name: comparison.method(name) for name in fitted.methods}
    differences = comparison.differences(against_whole=uses_rule)
    front = comparison.front()
    findings = advice.given_panel(methods)
    if uses_rule:
        findings += advice.better_method(methods, differences, concordance)
        lost = 0.0 if rounding is None else max(rounding.concordance_loss.estimate, 0)
        findings += advice.size_limit(methods, front, constraints.max_size, lost)
    findings += points.rounding_findings(rounding)
    findings += _findings(study, evidence, of_terms, equation, concordance.estimate)
    refused, found = refusals(model, terms, held_out, intervals)
    findings += found
    sites = by_site(cohort, held_out)
    findings += sites.findings
    described = _markers_to_describe(fitted, settings, verdict)
    baseline = marker_summaries(fitted.prepared.measured_cohort, described)
    if model.ratios:
        baseline += marker_summaries(
            terms.measured_cohort, terms.measured.indices(model.ratios).tolist()
        )
    assays = cohort.markers.names_of(fitted.panel.markers)
    data = measures.data(study.input.file, study.input.sha256)
    results = Results(
        format=FORMAT,
        verdict=verdict,
        data=data,
        conditions=list(settings.table.where),
        reading=Reading(
            missing_codes=settings.table.missing,
            dropped=settings.table.drop,
            categorical=settings.table.categorical,
        ),
        baseline=baseline,
        model=model.for_report(),
        subgroups=measures.subgroups(held_out),
        compared_within=cohort.compared_within,
        exports=list(cohort.exports),
        sites=sites.sites,
        site_summary=sites.summary,
        panel=of_terms.panel_summary(
            equation,
            fitted.winner,
            constraints.cost(fitted.panel.markers),
            logarithms=fitted.prepared.logarithms(),
        ).model_copy(update={"markers": assays, "normalisers": model.normalisers}),
        refusals=refused,
        performance=measures.performance(held_out, concordance, evidence.permuted),
        operating_point=measures.operating_point(
            held_out, constraints.requirement, settings.panel.prevalence
        ),
        procedure=_summary(study, fitted.winner),
        added_value=comparison.added_value(),
        rounding=rounding,
        front=front,
        contenders=comparison.contenders(),
        methods=methods,
        left_out=study.left_out,
        differences=differences,
        selection=over_folds(cohort.markers, held_out),
        decoys=evidence.decoys,
        replacements={} if rounding else replacements(fitted.training, fitted.panel),
        preprocessing=list(study.input.preprocessed.exhibits),
        tables=table_results(study, fitted, held_out, evidence.without_tables, intervals),
        findings=findings,
        settings=settings.flat() | {"method": settings.methods, "positive": data.positive},
        versions=versions(),
    )
    return results, model


def _summary(study: StudySetup, winner: str) -> ProcedureSummary:
    settings = study.settings
    return ProcedureSummary(
        steps=study.procedure.pipeline.names(),
        marker_patterns=list(settings.table.markers),
        requested_methods=settings.methods,
        resampling=study.procedure.resampling,
        max_size=settings.panel.max_size,
        budget=settings.panel.budget,
        inner_folds=study.procedure.inner.n_folds,
        size_penalty=size_penalty(study.cohort.outcome),
        size_rule="weighted-mean",
        gap_filling="regression",
        concordance_interval="score",
        sized_by_rule=study.procedure.entries[winner].choose_by == "rule",
        may_curve=FORWARD in study.procedure.methods
        and study.n_markers <= NARROW
        and study.cohort.outcome.kind != "matched",
        side_files=side_file_digests(settings),
        repeats=study.splitter.n_repeats,
        permutations=settings.validation.permutations,
        bootstrap_draws=DRAWS,
        seed=settings.validation.seed,
        holdout=settings.validation.holdout,
    )


def _markers_to_describe(fitted: Fitted, settings: Settings, verdict: Verdict) -> list[int]:
    """Return all of a narrow table or, of a wide one, the covariates and a panel that holds up."""
    names = fitted.prepared.cohort.markers.names
    if len(names) <= MOST_DESCRIBED:
        return list(range(len(names)))
    table = settings.table
    found = [match_label(name, names) for name in (*table.keep, *table.covariates, *table.subgroup)]
    if verdict == "signal":
        found += fitted.panel.markers[:MOST_DESCRIBED].tolist()
    return [j for j in dict.fromkeys(found) if j is not None]


def _findings(
    study: StudySetup, evidence: Evidence, measures: Measures, equation: Panel, concordance: float
) -> list[Finding]:
    procedure = study.procedure
    fitted = evidence.fitted
    cohort = fitted.prepared.cohort
    findings = [
        *cohort.findings,
        *procedure.pipeline.findings(fitted.prepared),
        *budget_findings(procedure.constraints, cohort),
        *measures.requirement_findings(procedure.constraints.requirement),
    ]
    if fitted.panel.predictor.stores_rows:
        message = (
            f"A model of the method {fitted.winner} holds patients' marker values. The report has "
            "none of them."
        )
        findings.append(Finding(code="stores-rows", message=message))
    findings += resampling_findings(procedure.resampling, len(procedure.methods))
    findings += study.splitter.findings(cohort, evidence.nested.whole.folds)
    # A band of a point score that holds one class alone is no sign that its marker separates them.
    findings += [
        finding
        for finding in measures.development_findings(equation, concordance)
        if not (procedure.points and finding.code == "separation")
    ]
    # What a method says of itself matters if the user asked for it, or if its panel is the result.
    heard = {*procedure.challengers, fitted.winner}
    for name, description in evidence.descriptions.items():
        if name in heard:
            findings += description.findings
    return findings
