"""The sentences on classes, thresholds and rates, for the page, the terminal and a paper."""

from markersift.report.formatting import marker_list, percent, with_ci, with_limits, with_span
from markersift.report.kinds.base import Sentences
from markersift.report.kinds.calibration import miscalibration
from markersift.report.kinds.classes.names import class_name, performance_of, target
from markersift.report.references import Citations
from markersift.results.classes import Calibration, OperatingPoint, PredictiveValues
from markersift.results.common import Evaluation
from markersift.results.study import Results

_VOTING_METHODS = ("exhaustive", "logistic")
_TOLERATED_INTERCEPT = 0.2  # on the scale of log odds


def sentences(results: Evaluation) -> Sentences:
    """Return the sentences that are particular to an outcome of classes."""
    performance = performance_of(results)
    return Sentences(
        tiles_note=f"Sensitivity and specificity are {_scope_of_rates(results)}.",
        headline_figures=_headline_figures(results),
        calibration=_calibration(results),
        decision_rule=_decision_rule(results),
        outcome_statement=_outcome_statement(results),
        output_statement=_output_statement(results),
        performance_statement=f"AUC {with_span(performance.concordance)}, sensitivity "
        f"{with_span(performance.sensitivity)}, specificity {with_span(performance.specificity)}",
        results_statement=_results_statement(results),
        miscalibration=_miscalibration(results),
    )


def measures_statement(results: Evaluation, cite: Citations) -> str:
    """Return the sentence of the methods paragraph on how performance was assessed."""
    averaged = ""
    if not results.data.positive:
        averaged = f", averaged over pairs of classes{cite('pairs')}"
    proportions = "sensitivity and specificity"
    if results.operating_point is not None and results.verdict == "signal":
        proportions = "sensitivity, specificity and the predictive values"
    text = (
        f"We assessed discrimination by the ROC curve and the area under it (AUC){averaged}; "
        f"classification by {proportions}; overall accuracy by the Brier score; calibration by its "
        "slope, its intercept and a calibration plot; and clinical utility by decision curve "
        f"analysis{cite('decision')}."
    )
    if any(one.roc.low is not None for one in performance_of(results).classes.values()):
        text += (
            " The smooth calibration curve is a restricted cubic spline, and confidence bands are "
            "pointwise."
        )
    return text


def threshold_rule(results: Evaluation, point: OperatingPoint) -> str:
    """Say how the threshold was set and, if a rate was required, what was reached."""
    if point.rule == "saved":
        return "The threshold is the one that was saved with the model."
    if point.required is None:
        return "The threshold maximises Youden's index, sensitivity + specificity \N{MINUS SIGN} 1."
    reached = getattr(performance_of(results), point.rule)
    return (
        f"Each fold set its threshold for a {point.rule} of {point.required:.1%}, and on its "
        f"test patients reached {with_span(reached, '.1%')}."
    )


def _scope_of_rates(results: Evaluation) -> str:
    """Say which class the sensitivity and the specificity refer to."""
    return f"for {target(results)}" if results.data.positive else "averaged over the classes"


def _headline_figures(results: Evaluation) -> list[str]:
    performance = performance_of(results)
    paragraphs = [
        f"Sensitivity was {with_ci(performance.sensitivity, '.0%')} and specificity "
        f"{with_ci(performance.specificity, '.0%')}, {_scope_of_rates(results)}."
    ]
    point = results.operating_point
    if point is None:
        return paragraphs
    if point.required:
        paragraphs.append(threshold_rule(results, point))
    values = point.in_population
    if values and values.positive and values.negative:
        paragraphs.append(
            f"At a prevalence of {100 * values.prevalence:.3g}%, {_predictive(values)}."
        )
    return paragraphs


def _predictive(values: PredictiveValues) -> str:
    """Return a clause on those of the two predictive values that are defined."""
    clauses = [
        f"the {name} predictive value was {with_ci(value, '.1%')}"
        for name, value in (("positive", values.positive), ("negative", values.negative))
        if value is not None
    ]
    return " and ".join(clauses)


def _results_statement(results: Evaluation) -> str:
    """Return the rates, the predictive values and the Brier score."""
    performance = performance_of(results)
    text = " ".join(_headline_figures(results))
    if results.operating_point is not None and results.verdict == "signal":
        values = results.operating_point.in_cohort
        text += (
            f" At this cohort's prevalence of {percent(values.prevalence)}, {_predictive(values)}."
        )
    return (
        f"{text} The Brier score was {with_ci(performance.brier, '.3f')}, against "
        f"{performance.brier_without_markers:.3f} without markers."
    )


def _calibrations(results: Evaluation) -> dict[str, Calibration]:
    return {label: one.calibration for label, one in performance_of(results).classes.items()}


def _calibration(results: Evaluation) -> str | None:
    """Return the mean predicted risks against the observed proportions, the intercept and slope."""
    # Random folds have the cohort's own prevalence, so there the two always agree.
    may_differ = not isinstance(results, Results) or bool(results.sites)
    means = {
        label: (
            percent(one.mean_risk),
            percent(results.data.classes[label] / results.data.n_samples),
        )
        for label, one in _calibrations(results).items()
        if one.mean_risk is not None and may_differ
    }
    positive = results.data.positive
    if not positive:
        return _calibration_of_each_class(results, means)
    line = _calibrations(results)[positive]
    text = ""
    if means:
        predicted, observed = means[positive]
        text = f"The mean predicted risk was {predicted}, and the observed proportion {observed}. "
    text += f"The calibration intercept was {with_limits(line.intercept, line.intercept_limits)}"
    if line.slope is None:
        return f"{text}, where 0 is ideal."
    slope = with_limits(line.slope, line.slope_limits)
    return f"{text} and the calibration slope {slope}, where 0 and 1 are ideal."


def _calibration_of_each_class(
    results: Evaluation, means: dict[str, tuple[str, str]]
) -> str | None:
    """Return the classes' calibration slopes, after any mean risks and observed proportions."""
    pieces = []
    if means:
        each = [
            f"{predicted} against {observed} for '{class_name(results, label)}'"
            for label, (predicted, observed) in means.items()
        ]
        pieces.append(
            f"The mean predicted risk and the observed proportion were {marker_list(each, 6)}."
        )
    slopes = [
        f"{with_limits(line.slope, line.slope_limits)} for '{class_name(results, label)}'"
        for label, line in _calibrations(results).items()
        if line.slope is not None
    ]
    if slopes:
        pieces.append(f"The calibration slope was {marker_list(slopes, 6)}, where 1 is ideal.")
    return " ".join(pieces) or None


def _miscalibration(results: Evaluation) -> str | None:
    """Return what is wrong with the risks of the class whose calibration is worst, if anything."""
    worst_first = sorted(_calibrations(results).items(), key=lambda one: -abs(one[1].intercept))
    for label, line in worst_first:
        clause = miscalibration(
            "risks" if results.data.positive else f"risks of '{class_name(results, label)}'",
            excess=line.intercept,
            excess_limits=line.intercept_limits,
            tolerated=_TOLERATED_INTERCEPT,
            slope=line.slope,
            slope_limits=line.slope_limits,
        )
        if clause is not None:
            return clause
    return None


def _decision_rule(results: Evaluation) -> str | None:
    if results.panel.threshold is None:
        return None
    return (
        f"A patient is classified as {target(results)} at a predicted risk above "
        f"{results.panel.threshold:.3g}."
    )


def _outcome_statement(results: Evaluation) -> str:
    data = results.data
    text = f"The outcome was '{results.labels.name(data.outcome)}'"
    if data.positive:
        positive = results.labels.value(data.outcome, data.positive)
        return f"{text}, with '{positive}' as the positive class."
    return f"{text}, with {len(data.classes)} classes."


def _output_statement(results: Evaluation) -> str:
    """Say what the model gives for a patient, and how that becomes a class."""
    point = results.operating_point
    threshold = results.panel.threshold
    if point is None or threshold is None:
        best = "the highest probability"
        if results.panel.method in _VOTING_METHODS:
            best = "the most votes of the pairwise models"
        return (
            "The model's output is the probability of each class, and a patient is assigned to the "
            f"class with {best}."
        )
    text = f"The model's output is the probability of {target(results)}."
    if point.rule == "saved":
        return f"{text} Its threshold of {threshold:.3g} had been set before this validation."
    aim = "to maximise Youden's index, which weighs sensitivity and specificity equally"
    if point.rule != "youden":
        aim = f"for a {point.rule} of {point.required}"
    text += f" The classification threshold was set within each training set, {aim}."
    if results.verdict == "signal":
        text += f" That of the final model is {threshold:.3g}."
    return text
