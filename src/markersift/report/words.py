"""The result in plain words, for the terminal and the top of the page."""

import textwrap

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.report.audit import WIDTH, bullets, in_full
from markersift.report.parts import class_name, target
from markersift.study.external.run import ValidationResults
from markersift.study.results import Evaluation, Results
from markersift.validation.intervals import Estimate

_GRAVEST = (
    *(
        "own-cohort",
        "possible-overlap",
        "unknown-category",
        "confounded-batch",
        "sample-totals",
        "near-outcome",
        "separation",
    ),
    *("outside-range", "informative-missingness", "censoring", "no-prediction", "suspect-code"),
    *("operating-point", "stores-rows", "few-events", "marker-shift", "small-cohort"),
    *("unmatched-ids", "duplicate-rows", "positive-class"),
)


def span(value: Estimate, style: str = ".2f") -> str:
    return f"{value.low:{style}} to {value.high:{style}}"


def with_span(value: Estimate, style: str = ".2f") -> str:
    return f"{value.estimate:{style}} ({span(value, style)})"


def marker_list(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "no markers") + more


def listed(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def class_counts(results: Evaluation) -> list[str]:
    counts = results.data.classes.items()
    return [f"{class_name(results, label)}: {count:,}" for label, count in counts]


def cohort_line(results: Evaluation) -> str:
    data = results.data
    size = counted(data.n_patients, "patient")
    if data.n_patients < data.n_samples:
        size = f"{counted(data.n_samples, 'row')} in {counted(data.n_patients, 'group')}"
    classes = ", ".join(class_counts(results))
    markers = (
        f" and {counted(data.n_markers, 'candidate marker')}"
        if isinstance(results, Results)
        else ""
    )
    return f"{size} ({classes}){markers}."


def headline(results: Evaluation) -> str:
    size = counted(len(results.panel.markers), "marker")
    predicts = f"{target(results)} better than chance"
    if isinstance(results, ValidationResults):
        if results.own_cohort:
            return "This is the model's own cohort, and so no validation"
        if results.verdict == "signal":
            return f"In this cohort, the panel of {size} predicts {predicts}"
        return "No signal was shown in this cohort"
    if results.verdict != "signal":
        return "No signal was shown"
    if (
        isinstance(results, Results)
        and results.added_value
        and set(results.panel.markers) <= set(results.added_value.covariates)
    ):
        return f"The covariates predict {predicts}, and no marker was added"
    return f"A panel of {size} predicts {predicts}"


def meaning(results: Evaluation) -> str:
    auc = results.performance.auc
    kind = "AUC" if results.data.positive else "mean AUC over pairs of classes"
    where = "On patients that the search had not seen" if isinstance(results, Results) else "Here"
    text = (
        f"{where}, the {kind} was {auc.estimate:.2f} (95% interval {span(auc)}), where 0.5 is "
        "chance and 1 is perfect."
    )
    if isinstance(results, ValidationResults):
        text += " In the model's own study it was {:.2f} ({:.2f} to {:.2f}).".format(
            *results.development.auc
        )
        text += (
            " It was picked after that was seen, so that figure is a little too good."
            * results.picked
        )
        if auc.high < 0.5:
            return f"{text} That is worse than chance: check that the labels mean what they did."
    if auc.low > 0.5:
        return text
    return (
        f"{text} The interval does not lie above chance, so this cohort gives no grounds to "
        f"trust a panel. It does not rule out an AUC as high as {auc.high:.2f}."
    )


def apparent(results: Results) -> str:
    auc = results.performance.auc
    return (
        f"On the patients that it was fitted to, the search's pick scores {auc.apparent:.2f}, "
        f"against {auc.estimate:.2f} held out. That apparent AUC includes what the search learned "
        "by heart: do not quote it alone."
    )


def to_watch(results: Evaluation) -> list[Finding]:
    """The findings that bear on the result, the gravest first."""
    grave = (finding for finding in results.findings if finding.code in _GRAVEST)
    return sorted(grave, key=lambda finding: _GRAVEST.index(finding.code))


def missing(results: ValidationResults) -> str:
    shares = sorted(results.missing.items(), key=lambda one: -one[1])
    gaps = [
        f"{name} {share:.0%}" if share >= 0.01 else f"{name} under 1%"
        for name, share in shares
        if share
    ]
    if not gaps:
        return "Every marker of the panel was measured in every patient."
    rest = ". The other markers are complete" if len(gaps) < len(shares) else ""
    return f"Missing in this cohort: {marker_list(gaps, 12)}{rest}."


def calibration(results: Evaluation) -> str | None:
    own = (
        results.performance.classes.get(results.data.positive or "")
        if results.data.positive
        else None
    )
    if own is None or own.calibration.slope is None:
        return None
    return (
        f"The calibration slope was {own.calibration.slope:.2f} (1 is ideal), and the intercept "
        f"{own.calibration.intercept:.2f} (0 is ideal)."
    )


def comparison(results: ValidationResults) -> str | None:
    if (rival := results.comparison) is None:
        return None
    gap = rival.difference
    how = (
        "better than"
        if gap.low > 0
        else "worse than"
        if gap.high < 0
        else "not shown to differ from"
    )
    return f"The model is {how} '{rival.name}': the difference in AUC is {with_span(gap, '+.3f')}."


def rates_are(results: Evaluation) -> str:
    return f"for {target(results)}" if results.data.positive else "averaged over the classes"


def permutation(results: Evaluation) -> str | None:
    test = results.performance.permutation
    if test is None:
        return None
    return (
        f"Permutation test: p = {test.p:.3g}, from {counted(len(test.shuffled_aucs), 'rerun')} of "
        "the whole study on shuffled labels."
    )


def cost(results: Evaluation) -> str:
    return "" if results.panel.cost is None else f" It costs {results.panel.cost:.12g}."


def operating_point(results: Evaluation) -> str | None:
    if (point := results.operating_point) is None:
        return None
    if point.rule == "saved":
        return "The threshold is the one that was saved with the model."
    if point.required is None:
        return "The threshold makes the sum of sensitivity and specificity largest (Youden)."
    reached = getattr(results.performance, point.rule)
    return (
        f"Each fold set its threshold for a {point.rule} of {point.required:.1%}, and on its "
        f"held-out patients reached {with_span(reached, '.1%')}."
    )


def population(results: Evaluation) -> str | None:
    values = results.operating_point and results.operating_point.in_population
    if not (values and values.positive and values.negative):
        return None
    return (
        f"At a prevalence of {100 * values.prevalence:.3g}%, a positive call is right in "
        f"{with_span(values.positive, '.1%')}, and a negative one in "
        f"{with_span(values.negative, '.1%')}."
    )


def added_value(results: Results) -> str | None:
    if (added := results.added_value) is None:
        return None
    if not added.auc_gain.high - added.auc_gain.low:
        return f"No fold found a marker worth adding to {marker_list(added.covariates, 8)}."
    shown = "add" if added.auc_gain.low > 0 else "were not shown to add anything"
    return (
        f"The markers {shown} to {marker_list(added.covariates, 8)}, which alone give an AUC of "
        f"{results.methods['covariates'].auc.estimate:.2f}: the paired difference is "
        f"{with_span(added.auc_gain, '+.3f')}."
    )


def decoys(results: Results) -> str:
    found, text = results.decoys, "No marker beat every one of the shuffled decoys."
    if found.above_all:
        text = (
            f"{counted(len(found.above_all), 'marker')} beat every one of the shuffled decoys "
            f"({marker_list(found.above_all, 10)}); on pure noise, about one does."
        )
    if (share := found.false_discovery_proportion) is not None and share <= 0.5:
        text += (
            f" Of the {len(found.selected):,} with the best scores, an estimated {share:.0%} are "
            "false discoveries. That estimate is rough, and never below one of them."
        )
    return text


def summary(results: Results | ValidationResults) -> str:
    performance, point = results.performance, results.operating_point
    paragraphs: list[str | None] = [f"{headline(results)}. {meaning(results)}", ""]
    if isinstance(results, ValidationResults):
        paragraphs[:0] = [missing(results), ""]
    if results.verdict == "signal":
        paragraphs += [
            f"Panel ({results.panel.method}): "
            f"{marker_list(results.panel.markers, 15)}.{cost(results)}",
            f"Sensitivity {with_span(performance.sensitivity, '.0%')} and specificity "
            f"{with_span(performance.specificity, '.0%')}, {rates_are(results)}.",
            operating_point(results) if point and point.required else None,
            population(results),
        ]
    if isinstance(results, ValidationResults):
        paragraphs += [calibration(results), comparison(results)]
    else:
        paragraphs += [added_value(results), apparent(results), permutation(results)]
        if results.left_out:
            paragraphs.append(
                f"Compared: {', '.join(results.methods)}. The report says why others were left out."
            )
    paragraphs.append(f"Cohort: {cohort_line(results)}")
    lines = [
        textwrap.fill(text, WIDTH, break_on_hyphens=False)
        for text in paragraphs
        if text is not None
    ]
    return "\n".join(lines + bullets("To note:", map(in_full, results.findings)))
