"""The names and sentences of a time to an event."""

from math import log

from markersift.cohort.rare import listed_levels
from markersift.report.formatting import percent, with_ci, with_limits, with_span
from markersift.report.kinds.base import Group, Sentences, Terms
from markersift.report.kinds.calibration import miscalibration
from markersift.report.kinds.follow_up import (
    duration,
    estimator,
    has_competing,
    horizon,
    performance_of,
    time_unit,
)
from markersift.report.kinds.shared import is_point_score
from markersift.report.references import Citations
from markersift.results.common import Evaluation
from markersift.results.study import Results

_STRATA = {"no event": "No event", "event": "Event", "all": "All"}
_MEANINGS = {"event": "the event", "competing event": "a competing event", "censored": "censoring"}
_TOLERATED_LOG_RATIO = 0.1  # of the observed to the expected risk


def terms(results: Evaluation) -> Terms:
    """Return the names of the outcome, of the patients with and without the event, and of C."""
    strata = results.data.classes.items()
    names = _STRATA | ({"no event": "Censored or competing"} if has_competing(results) else {})
    return Terms(
        statistic="C-index",
        statistic_with_article="a C-index",
        headline_statistic="C-index",
        target=f"the time to '{results.labels.name(results.data.outcome)}'",
        group_noun="status",
        groups=[Group(label, names[label], n_rows) for label, n_rows in strata],
        squared_error="Brier score",
        glossary_template="glossary-survival.html",
    )


def sentences(results: Evaluation) -> Sentences:
    """Return the sentences that are particular to a time to an event."""
    performance = performance_of(results)
    outcome = results.labels.name(results.data.outcome)
    figures = []
    if performance.uno is not None:
        figures.append(f"Uno's C {with_span(performance.uno)}")
    if (at := performance.at_horizon) is not None:
        if at.auc is not None:
            figures.append(f"AUC {with_span(at.auc)}")
        figures.append(f"Brier score {with_span(at.brier, '.3f')}")
    by_horizon = f"by {horizon(results)}: {', '.join(figures)}"
    statement = f"Harrell's C {with_span(performance.concordance)}"
    model = "Fine and Gray's regression" if has_competing(results) else "a Cox regression"
    score = "a score"
    groups = "so that the groups are of equal size"
    if is_point_score(results):
        score = "the total of points"
        groups = "and the groups differ in size because totals are tied"
    return Sentences(
        tiles_note=_follow_up(results),
        headline_figures=[
            *([f"B{by_horizon[1:]}."] if figures else []),
            _labels(results) + _follow_up(results),
        ],
        calibration=_calibration(results),
        decision_rule="A patient's risk group is low, intermediate or high. The thresholds are the "
        "tertiles of the scores in the study.",
        outcome_statement=f"The outcome was the time to the event in '{outcome}'. "
        f"{_labels(results)}The prediction horizon was {horizon(results)}{_in_unit(results)}. "
        "Censored patients counted for as long as they were followed.",
        output_statement=f"The model is {model}, with Efron's method for tied times. Its output is "
        f"{score}, the risk of the event by {horizon(results)}, and a low, intermediate or high "
        "risk group. The thresholds are the tertiles of the scores in the training patients, "
        f"{groups}.",
        performance_statement=f"{statement}; {by_horizon}" if figures else statement,
        results_statement=_results_statement(results),
        miscalibration=_miscalibration(results),
    )


def _labels(results: Evaluation) -> str:
    """Return the sentence on which labels stood for which status, followed by a space."""
    labels = performance_of(results).follow_up.labels
    clauses = [
        f"{listed_levels(own)} for {meaning}"
        for status, meaning in _MEANINGS.items()
        if (own := [label for label in labels if labels[label] == status])
    ]
    return f"The labels were {'; '.join(clauses)}. " if clauses else ""


def _in_unit(results: Evaluation) -> str:
    """Return where the unit of a time is to be found, after a comma, unless it is known."""
    column = results.labels.name(performance_of(results).follow_up.time)
    return "" if time_unit(results) else f", in the unit of '{column}'"


def _results_statement(results: Evaluation) -> str:
    """Return the follow-up, and the measures at the horizon."""
    performance = performance_of(results)
    text = _follow_up(results)
    if performance.uno is not None:
        text += f" Uno's C up to the horizon was {with_ci(performance.uno)}."
    if (at := performance.at_horizon) is not None:
        if at.auc is not None:
            text += f" The time-dependent AUC was {with_ci(at.auc)}."
        text += (
            f" The Brier score was {with_ci(at.brier, '.3f')}, against "
            f"{at.brier_without_markers:.3f} without markers."
        )
    return text


def _follow_up(results: Evaluation) -> str:
    """Return the numbers of events, the length of the follow-up and the risk by the horizon."""
    performance = performance_of(results)
    follow_up = performance.follow_up
    text = f"There were {follow_up.n_events:,} events"
    if follow_up.n_competing:
        text += f" and {follow_up.n_competing:,} competing events"
    if follow_up.median is not None:
        text += f", in a median follow-up of {duration(results, follow_up.median)}"
    text += f"{_in_unit(results)}."
    if performance.at_horizon is not None:
        text += (
            f" By {horizon(results)}, when {follow_up.n_at_risk_at_horizon:,} were still at risk, "
            f"the observed risk was {with_ci(performance.at_horizon.observed_risk, '.1%')}."
        )
    return text


def _calibration(results: Evaluation) -> str | None:
    at = performance_of(results).at_horizon
    if at is None:
        return None
    ratio = at.calibration.observed_to_expected
    text = (
        f"By {horizon(results)}, the mean predicted risk was {percent(at.mean_risk)}, and the "
        f"observed risk {percent(at.observed_risk.estimate)}. The ratio of observed to expected "
        f"risk was {with_limits(ratio.estimate, ratio.limits)}"
    )
    if (slope := at.calibration.slope) is not None:
        text += f" and the calibration slope {with_limits(slope.estimate, slope.limits)}"
    return f"{text}, where 1 is ideal."


def _miscalibration(results: Evaluation) -> str | None:
    at = performance_of(results).at_horizon
    if at is None:
        return None
    ratio = at.calibration.observed_to_expected
    slope = at.calibration.slope
    return miscalibration(
        "risks",
        excess=log(ratio.estimate),
        excess_limits=ratio.limits and (log(ratio.limits[0]), log(ratio.limits[1])),
        tolerated=_TOLERATED_LOG_RATIO,
        slope=None if slope is None else slope.estimate,
        slope_limits=None if slope is None else slope.limits,
    )


def measures_statement(results: Evaluation, cite: Citations) -> str:
    """Return the sentences of the methods paragraph on how performance was assessed."""
    text = (
        f"We assessed discrimination by Harrell's C-index{cite('harrell')}, by Uno's "
        f"C{cite('uno')} and, at {horizon(results)}, by the cumulative/dynamic AUC; overall "
        "accuracy by the Brier score; calibration by the ratio of observed to expected risk, the "
        "calibration slope and a calibration plot with a restricted cubic spline and its "
        f"confidence band; and clinical utility by decision curve analysis{cite('decision')}. "
        "Uno's C, the AUC and the Brier score were weighted by the inverse probability of "
        f"censoring, and observed risks are {estimator(results)} estimates."
    )
    if has_competing(results):
        text += (
            f" Competing events were modelled by the subdistribution hazard{cite('fine-gray')}, "
            "and their patients counted as never having the event."
        )
    check = performance_of(results).proportional_hazards
    if isinstance(results, Results):
        check = results.panel.proportional_hazards
    if check is not None:
        text += f" Proportional hazards were checked by a score test against time{cite('zph')}."
    return text
