"""Which tables and charts a study has, and in what order."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from markersift.exhibits import Axis, Cell, Chart, Exhibit, Plot, Series, Table
from markersift.report import methods, words
from markersift.report.belief import belief
from markersift.report.front import front, recommendation
from markersift.report.parts import Section, limits, roc_plot, unit_square
from markersift.study.results import MOST_ODDS_RATIOS, OddsRatio, Results

_MOST_FORESTS = 6
_ODDS = (1e-5, 1e5)  # as far as a plot goes


def sections(results: Results) -> list[Section]:
    performance = Section(
        "Performance on new patients",
        f"Every figure here comes from {results.selection.n_folds} outer folds. In each, the whole "
        "search was run again without the patients that it was then tested on.",
        [
            _measures(results),
            _curves(results),
            *_classes(results),
            _confusion(results),
            *_operating_point(results),
            *(methods.cut_off_table(results) if len(results.methods) == 1 else ()),
        ],
    )
    return [
        *(
            [_panel(results), performance]
            if results.verdict == "signal"
            else [performance, _panel(results)]
        ),
        *_added_value(results),
        *front(results),
        belief(results),
        *recommendation(results),
        *methods.comparison(results),
        *methods.insides(results),
        *([Section("The arrays", "", results.preprocessing)] if results.preprocessing else []),
    ]


def _term(ratio: OddsRatio) -> str:
    return ratio.marker if ratio.level is None else f"{ratio.marker}: {ratio.level}"


def _pair(ratio: OddsRatio) -> str:
    return f"{ratio.positive} vs {ratio.negative}"


def _panel(results: Results) -> Section:
    panel, ratios = results.panel, results.panel.odds_ratios
    lead = f"Measure: {words.marker_list(panel.markers, 40)}.{words.cost(results)}"
    if panel.threshold is not None:
        lead += (
            f" A patient is called '{results.data.positive}' at a risk above {panel.threshold:.3g}."
        )
    table = Table(
        name="odds-ratios",
        title="Odds ratios",
        caption="Each is adjusted for the others in its equation; of several panels for one pair "
        "of classes, the best is shown. The refit is Firth's logistic regression on these markers, "
        "without any shrinkage, with 95% profile intervals. It follows selection on the same "
        "patients, so it overstates the effects and is no test of them."
        + (
            f" Only the {MOST_ODDS_RATIOS} largest of an equation are listed."
            if len(panel.markers) > MOST_ODDS_RATIOS
            else ""
        ),
        columns=["Classes", "Marker", "For", "In the model", "Refit", "95% from", "to"],
        rows=[
            [
                _pair(ratio),
                ratio.marker,
                f"+{ratio.step:.3g} (1 SD)"
                if ratio.level is None
                else f"{ratio.level} vs {ratio.reference}",
                ratio.odds_ratio,
                *limits(ratio.refit),
            ]
            for ratio in ratios
        ],
    )
    exhibits: list[Exhibit] = [*_forest(ratios), table] if ratios else []
    if results.verdict == "signal":
        return Section("The panel", lead, exhibits)
    warning = "A search always ends with some panel, also on pure noise. This one is not a finding."
    return Section("What the search picked", f"{warning} {lead}", exhibits, folded=True)


def _forest(ratios: list[OddsRatio]) -> Iterator[Chart]:
    plots = []
    for title, group in groupby(ratios, _pair):
        terms = list(group)
        place, ends = np.arange(len(terms), dtype=float), np.array([-0.5, len(terms) - 0.5])
        series = [Series(label="", style="reference", x=ends, y=np.ones(2))]
        refits = [(k, *limits(term.refit)) for k, term in enumerate(terms) if term.refit]
        if refits:
            at, (y, low, high) = (
                np.array(refits, float)[:, 0],
                np.clip(np.array(refits, float).T[1:], *_ODDS),
            )
            series.append(
                Series(label="Refit, 95% interval", style="points", x=at, y=y, low=low, high=high)
            )
        in_model = np.clip([term.odds_ratio for term in terms], *_ODDS)
        if len(refits) < len(terms) or not np.allclose(in_model, series[-1].y):
            series.append(Series(label="In the model", style="points", x=place, y=in_model))
        axis = Axis(label="Odds ratio for 1 SD, or against the reference", scale="log")
        plots.append(Plot(title=title, y=axis, categories=list(map(_term, terms)), series=series))
    if len(plots) <= _MOST_FORESTS:
        caption = (
            "Right of the line, a higher value speaks for the first class named. "
            "The plot ends at 100,000 either way."
        )
        yield Chart(name="odds-ratios", title="Effect of each marker", caption=caption, plots=plots)


def _measures(results: Results) -> Table:
    performance, whose = results.performance, words.rates_are(results)
    rows: list[list[Cell]] = [
        ["AUC", *limits(performance.auc), "0.5 is chance, and 1 is perfect"],
        ["Apparent AUC", performance.auc.apparent, None, None, "On the training rows: too good"],
        ["Sensitivity", *limits(performance.sensitivity), f"Share found, {whose}"],
        ["Specificity", *limits(performance.specificity), "Share of the others cleared"],
        [
            "Brier score",
            *limits(performance.brier),
            f"0 is perfect; without markers, {performance.brier_without_markers:.3f}",
        ],
    ]
    if results.data.positive:
        calibration = performance.classes[results.data.positive].calibration
        slope = "Below 1 risks are too extreme, above 1 too timid"
        if calibration.slope is None:
            slope = "Undefined: the risks separate the classes, or are all equal"
        rows += [
            ["Calibration slope", calibration.slope, None, None, slope],
            [
                "Calibration intercept",
                calibration.intercept,
                None,
                None,
                "Above 0 risks are too low",
            ],
        ]
    if performance.permutation is not None:
        reruns = f"From {len(performance.permutation.shuffled_aucs):,} studies on shuffled labels"
        rows.append(["Permutation p", performance.permutation.p, None, None, reruns])
    return Table(
        name="performance",
        title="Measures",
        caption="The intervals resample patients, and are wide on purpose: narrower formulas miss "
        "the truth too often after a search.",
        columns=["Measure", "Estimate", "95% from", "to", "How to read it"],
        rows=rows,
    )


def _curves(results: Results) -> Chart:
    classes = results.performance.classes
    calibration = [
        Series(label=label, style="linked", x=own.calibration.predicted, y=own.calibration.observed)
        for label, own in classes.items()
    ]

    return Chart(
        name="roc-and-calibration",
        title="Discrimination and calibration",
        caption="The ROC curve is the mean over the outer folds. The calibration curve sorts "
        "held-out predictions into bins of equal size; on the diagonal, risks can be taken at face "
        "value." + ("" if results.data.positive else " Each class is set against all others."),
        plots=[
            roc_plot("ROC curve", {label: own.roc for label, own in classes.items()}),
            unit_square("Calibration", "Predicted risk", "Observed share", "Ideal", calibration),
        ],
    )


def _classes(results: Results) -> Iterator[Table]:
    if results.data.positive is None:
        yield Table(
            name="classes",
            title="Each class against the others",
            caption="With 95% intervals. A separated class has no calibration slope.",
            columns=[
                "Class",
                "Sensitivity",
                "from",
                "to",
                "Specificity",
                "from",
                "to",
                "Calibration slope",
            ],
            rows=[
                [label, *limits(own.sensitivity), *limits(own.specificity), own.calibration.slope]
                for label, own in results.performance.classes.items()
            ],
        )


def _confusion(results: Results) -> Table:
    labels, performance = list(results.data.classes), results.performance
    caption = "Held-out rows, as the mean over the repeats."
    if results.data.positive is None and performance.not_likeliest:
        caption += (
            f" For {performance.not_likeliest:.1%} the vote differed from the likeliest class."
        )
    return Table(
        name="confusion",
        title="True and predicted classes",
        caption=caption,
        columns=["True class", *(f"Called {label}" for label in labels)],
        rows=[[label, *row] for label, row in zip(labels, performance.confusion, strict=True)],
        decimals=1,
    )


def _operating_point(results: Results) -> Iterator[Table]:
    if (point := results.operating_point) is None:
        return
    rows: list[list[Cell]] = []
    for where, values in (
        ("This cohort", point.in_cohort),
        ("The population", point.in_population),
    ):
        if values is not None:
            rows.append(
                [where, values.prevalence, *limits(values.positive), *limits(values.negative)]
            )
    yield Table(
        name="predictive-values",
        title="What a call is worth",
        caption=f"{words.operating_point(results)} The predictive values are the shares of "
        "positive and of negative calls that are right. They change with the prevalence"
        + (", which --prevalence states." if point.in_population is None else "."),
        columns=["In", "Prevalence", "Positive", "95% from", "to", "Negative", "95% from", "to"],
        rows=rows,
    )


def _added_value(results: Results) -> Iterator[Section]:
    if (added := results.added_value) is None:
        return
    table = Table(
        name="added-value",
        title="With and without the markers",
        caption="The differences are paired: both models are scored on the same held-out patients.",
        columns=["Figure", "Estimate", "95% from", "to"],
        rows=[
            ["AUC of the covariates alone", *limits(results.methods["covariates"].auc)],
            ["AUC of the whole procedure", *limits(results.performance.auc)],
            ["Rise in AUC", *limits(added.auc_gain)],
            ["Fall in Brier score", *limits(added.brier_gain)],
        ],
    )
    yield Section("What the markers add", words.added_value(results) or "", [table])
