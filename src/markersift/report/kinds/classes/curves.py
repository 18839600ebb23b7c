"""The ROC, calibration, precision-recall and decision curves."""

import numpy as np

from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.report.kinds.calibration import band_series
from markersift.report.kinds.classes.names import class_name, performance_of
from markersift.report.kinds.shared import covariates_benefit, decision_caption, decision_plot
from markersift.results.classes import DECISION_THRESHOLDS, GRID, Roc
from markersift.results.common import Evaluation
from markersift.results.study import Results


def performance_charts(results: Evaluation) -> list[Chart]:
    """Return the four charts, with a curve for the positive class or else for each class."""

    def chart(*, name: str, title: str, caption: str, plot: Plot) -> Chart:
        if not results.data.positive:
            caption += " Each class is set against all others."
        return Chart(name=name, title=title, caption=caption, plots=[plot], narrow=True)

    rocs = {
        _curve_label(results, label): performance.roc
        for label, performance in performance_of(results).classes.items()
    }
    roc_caption = "Sensitivity against the false positive rate, over all thresholds."
    if isinstance(results, Results):
        roc_caption += " The curve is the mean over the outer folds."
    if all(roc.low is not None for roc in rocs.values()):
        roc_caption += " The shaded area is the pointwise 95% confidence band."
    return [
        chart(
            name="roc",
            title="ROC curve",
            caption=roc_caption,
            plot=roc_plot(rocs),
        ),
        chart(
            name="calibration",
            title="Calibration plot",
            caption=_calibration_caption(results),
            plot=_calibration_plot(results),
        ),
        chart(
            name="precision-recall",
            title="Precision-recall curve",
            caption="The positive predictive value against the sensitivity, over all thresholds.",
            plot=_precision_recall_plot(results),
        ),
        chart(
            name="decision-curve",
            title="Decision curve",
            caption=f"{decision_caption(results)} Net benefit is at this cohort's prevalence.",
            plot=_decision_plot(results),
        ),
    ]


def roc_plot(curves: dict[str, Roc]) -> Plot:
    """Return a plot of ROC curves, given by their labels, each starting at the origin."""
    series = []
    for label, roc in curves.items():
        x = np.append(0, roc.false_positive_rate)
        y = np.append(0, roc.sensitivity)
        low = None if roc.low is None else np.append(0, roc.low)
        high = None if roc.high is None else np.append(0, roc.high)
        series.append(Series(label=label, x=x, y=y, low=low, high=high))
    series.append(_diagonal("Chance"))
    return _unit_square("1 \N{MINUS SIGN} specificity", "Sensitivity", series)


def prevalence(results: Evaluation, label: str) -> float:
    """Return the share of the cohort's rows that are in a class."""
    return results.data.classes[label] / results.data.n_samples


def _curve_label(results: Evaluation, label: str) -> str:
    return "The model" if results.data.positive else class_name(results, label)


def _unit_square(x_label: str, y_label: str, series: list[Series]) -> Plot:
    limits = (-0.02, 1.02)
    x_axis = Axis(label=x_label, limits=limits)
    y_axis = Axis(label=y_label, limits=limits)
    return Plot(x=x_axis, y=y_axis, series=series)


def _diagonal(label: str) -> Series:
    return Series(label=label, style="reference", x=np.array([0.0, 1.0]), y=np.array([0.0, 1.0]))


def _calibration_caption(results: Evaluation) -> str:
    shown = []
    if _has_smooth_curves(results):
        shown.append("as a restricted cubic spline with its pointwise 95% confidence band")
    if results.data.positive or not shown:
        shown.append("in groups of equal size")
    return (
        f"The observed proportion against the predicted risk, {', and '.join(shown)}. The diagonal "
        "is perfect calibration."
    )


def _has_smooth_curves(results: Evaluation) -> bool:
    return all(one.calibration.curve for one in performance_of(results).classes.values())


def _calibration_plot(results: Evaluation) -> Plot:
    is_smooth = _has_smooth_curves(results)
    series = []
    for label, performance in performance_of(results).classes.items():
        line = performance.calibration
        name = _curve_label(results, label)
        if not is_smooth or line.curve is None:
            series.append(Series(label=name, style="linked", x=line.predicted, y=line.observed))
        elif results.data.positive:
            groups = Series(
                label="Groups", style="points", x=line.predicted, y=line.observed, colour="black"
            )
            series += [band_series("Smooth curve", line.curve), groups]
        else:
            series.append(band_series(name, line.curve))
    return _unit_square("Predicted risk", "Observed proportion", [*series, _diagonal("Ideal")])


def _precision_recall_plot(results: Evaluation) -> Plot:
    series = [
        Series(label=_curve_label(results, label), x=GRID, y=performance.precision)
        for label, performance in performance_of(results).classes.items()
    ]
    if results.data.positive:
        chance = np.full(len(GRID), prevalence(results, results.data.positive))
        series.append(Series(label="Chance", style="reference", x=GRID, y=chance))
    return _unit_square("Sensitivity (recall)", "Positive predictive value", series)


def _decision_plot(results: Evaluation) -> Plot:
    """Return each class's net benefit by threshold."""
    classes = performance_of(results).classes
    series = []
    for label, performance in classes.items():
        curve = performance.by_threshold
        series.append(
            Series(
                label=_curve_label(results, label),
                x=curve.threshold[DECISION_THRESHOLDS],
                y=curve.net_benefit[DECISION_THRESHOLDS],
            )
        )
    series += covariates_benefit(results, series[0].x)
    max_prevalence = max(prevalence(results, label) for label in classes)
    return decision_plot(series, series[0].x, max_prevalence, treat_all=bool(results.data.positive))
