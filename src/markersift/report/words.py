"""The result in plain words, for the terminal and the top of the page."""

import textwrap

from markersift.errors import counted
from markersift.report.audit import WIDTH, in_full, listed
from markersift.study.results import Results
from markersift.validation.performance import Estimate


def span(value: Estimate, style: str = ".2f") -> str:
    return f"{value.low:{style}} to {value.high:{style}}"


def with_span(value: Estimate, style: str = ".2f") -> str:
    return f"{value.estimate:{style}} ({span(value, style)})"


def marker_list(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "no markers") + more


def cohort_line(results: Results) -> str:
    data = results.data
    size = counted(data.n_patients, "patient")
    if data.n_patients < data.n_samples:
        size = f"{counted(data.n_samples, 'row')} in {counted(data.n_patients, 'group')}"
    classes = ", ".join(f"{label}: {count:,}" for label, count in data.classes.items())
    return f"{size} ({classes}) and {counted(data.n_markers, 'candidate marker')}."


def headline(results: Results) -> str:
    if results.verdict != "signal":
        return "No signal was shown"
    size = len(results.panel.markers)
    target = results.data.positive or results.data.outcome
    return f"A panel of {counted(size, 'marker')} predicts '{target}' better than chance"


def meaning(results: Results) -> str:
    auc = results.performance.auc
    kind = "AUC" if results.data.positive else "mean AUC over pairs of classes"
    estimate = (
        f"On patients that the search had not seen, the {kind} was {auc.estimate:.2f} (95% "
        f"interval {span(auc)}), where 0.5 is chance and 1 is perfect."
    )
    if results.verdict == "signal":
        return estimate
    return (
        f"{estimate} The interval does not lie above chance, so this cohort gives no grounds to "
        f"trust a panel. It does not rule out an AUC as high as {auc.high:.2f}."
    )


def apparent(results: Results) -> str:
    auc = results.performance.auc.apparent
    return (
        f"On the patients that it was fitted to, the search's pick scores {auc:.2f}. That apparent "
        "AUC includes what the search learned by heart: do not quote it alone."
    )


def rates_are(results: Results) -> str:
    return (
        f"for '{results.data.positive}'" if results.data.positive else "averaged over the classes"
    )


def permutation(results: Results) -> str | None:
    test = results.performance.permutation
    if test is None:
        return None
    return (
        f"Permutation test: p = {test.p:.3g}, from {counted(len(test.shuffled_aucs), 'rerun')} of "
        "the whole study on shuffled labels."
    )


def cost(results: Results) -> str:
    return "" if results.panel.cost is None else f" It costs {results.panel.cost:.12g}."


def operating_point(results: Results) -> str | None:
    if (point := results.operating_point) is None:
        return None
    if point.required is None:
        return "The threshold makes the sum of sensitivity and specificity largest (Youden)."
    reached = getattr(results.performance, point.rule)
    return (
        f"Each fold set its threshold for a {point.rule} of {point.required:.1%}, and on its "
        f"held-out patients reached {with_span(reached, '.1%')}."
    )


def population(results: Results) -> str | None:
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
    shown = "add" if added.auc_gain.low > 0 else "were not shown to add anything"
    return (
        f"The markers {shown} to {marker_list(added.covariates, 8)}, which alone give an AUC of "
        f"{results.methods['covariates'].auc.estimate:.2f}: the paired difference is "
        f"{with_span(added.auc_gain, '+.3f')}."
    )


def decoys(results: Results) -> str:
    found = results.decoys
    if found.false_discovery_proportion is None or found.false_discovery_proportion >= 1:
        return "No marker was shown to beat shuffled decoys."
    return (
        f"Against shuffled decoys, {counted(len(found.selected), 'marker')} stood out "
        f"({marker_list(found.selected, 10)}), of which an estimated "
        f"{found.false_discovery_proportion:.0%} are false. That estimate is never below one of "
        "them."
    )


def summary(results: Results) -> str:
    panel, performance, point = results.panel, results.performance, results.operating_point
    paragraphs: list[str | None] = [f"{headline(results)}. {meaning(results)}", ""]
    if results.verdict == "signal":
        paragraphs += [
            f"Panel ({panel.method}): {marker_list(panel.markers, 15)}.{cost(results)}",
            f"Sensitivity {with_span(performance.sensitivity, '.0%')} and specificity "
            f"{with_span(performance.specificity, '.0%')}, {rates_are(results)}.",
            operating_point(results) if point and point.required else None,
            population(results),
        ]
    paragraphs.append(added_value(results))
    paragraphs += [apparent(results), permutation(results), f"Cohort: {cohort_line(results)}"]
    if results.left_out:
        paragraphs.append(
            f"Compared: {', '.join(results.methods)}. The report says why other methods were left "
            "out."
        )
    lines = [
        textwrap.fill(text, WIDTH, break_on_hyphens=False)
        for text in paragraphs
        if text is not None
    ]
    return "\n".join(lines + listed("To note:", map(in_full, results.findings)))
