"""The effects of an equation's markers, as a forest plot and as a table."""

import re
from collections.abc import Sequence

import numpy as np

from markersift.core.exhibits import Axis, Plot, Row, Series, Table
from markersift.model.predictors.linear import Linear
from markersift.report.formatting import MINUS, significant
from markersift.report.kinds.shared import is_point_score
from markersift.report.parts import interval_cell
from markersift.results.display_names import NO_LABELS, DisplayNames
from markersift.results.estimates import MOST_EFFECTS, Effect, Estimate
from markersift.results.study import Results
from markersift.stats.odds import odds_ratio

_PLOTTED_RATIOS = (1e-5, 1e5)  # those beyond are drawn at its ends
CONTRASTS = (
    "Each effect is adjusted for the other markers. It is for the stated change, which is one "
    "standard deviation of a continuous marker or of its logarithm. A binary marker's higher code "
    "is set against its lower."
)
AFTER_SELECTION = (
    "It follows selection in the same patients, so it overstates the effects, and its confidence "
    "intervals are descriptive."
)


class RatioEffect(Effect):
    """An effect on the scale of ratios."""

    @property
    def in_model(self) -> float:
        """The model's hazard ratio or odds ratio."""
        return float(odds_ratio(np.array(self.coefficient), self.step))

    @classmethod
    def of(cls, effect: Effect) -> "RatioEffect":
        """Return the ratio of an effect on the log hazard or the log odds."""
        refit = None
        if effect.refit is not None:
            logarithms = np.array([effect.refit.estimate, effect.refit.low, effect.refit.high])
            estimate, low, high = odds_ratio(logarithms, 1)
            refit = Estimate(estimate=estimate, low=low, high=high)
        return cls(**dict(effect) | {"refit": refit})


def contrasts(results: Results) -> str:
    """Return the start of a forest plot's legend, on what each effect compares."""
    if is_point_score(results):
        return (
            "Each effect is adjusted for the other markers. It is that of a line of the score "
            "card, against the first line of its marker."
        )
    return CONTRASTS


def contrast(effect: Effect, labels: DisplayNames = NO_LABELS) -> str:
    """Return the change in the marker that an effect refers to."""
    marker = effect.marker
    if effect.level is not None:
        reference = labels.value(marker, effect.reference or "")
        return f"{labels.value(marker, effect.level)} vs {reference}"
    if effect.log_offset is not None:
        times = f"\N{MULTIPLICATION SIGN}{np.exp(effect.step):.3g} (1 SD of the log)"
        return f"{times}, after adding {effect.log_offset:g}" if effect.log_offset else times
    codes = labels.values.get(marker, {})
    if effect.step == 1 and len(codes) == 2:
        low, high = sorted(codes, key=float)
        return f"{codes[high]} vs {codes[low]}"
    unit = f" {labels.units[marker]}" if marker in labels.units else ""
    return f"+1{unit}" if effect.step == 1 else f"+{significant(effect.step)}{unit} (1 SD)"


def _row_name(effect: Effect, labels: DisplayNames) -> str:
    """Return a marker with its contrast, without the remarks that the caption makes."""
    change = re.sub(r" \(1 SD.*", "", contrast(effect, labels))
    name = labels.name(effect.marker)
    return name if change == "+1" else f"{name}: {change}"


def _note(effect: Effect) -> str:
    """Return the refitted effect with its limits, to stand beside a forest plot."""
    if effect.refit is None:
        return ""
    refit = effect.refit
    estimate, low, high = map(_three_digits, (refit.estimate, refit.low, refit.high))
    return f"{estimate} ({low} to {high})".replace("-", MINUS)


def _three_digits(value: float) -> str:
    return (
        f"{value:.2f}" if 0.1 <= abs(value) < 10 else significant(value, 3 if abs(value) > 1 else 2)
    )


def unlisted_effects(results: Results) -> str:
    """Return sentences, each after a space, on the markers whose effects are not listed."""
    text = ""
    predictor = results.model and results.model.predictor
    if isinstance(predictor, Linear) and predictor.terms:
        text += " A marker in a spline or a product has no single effect, and is not listed."
    if len(results.panel.markers) > MOST_EFFECTS:
        text += f" Only the {MOST_EFFECTS} largest of an equation are listed."
    return text


def effects_table(
    effects: Sequence[Effect],
    *,
    name: str,
    title: str,
    caption: str,
    labels: DisplayNames = NO_LABELS,
) -> Table:
    """Return a row for each effect of one equation, in the model and refitted."""
    rows: list[Row] = [
        [
            labels.name(effect.marker),
            contrast(effect, labels),
            effect.in_model,
            interval_cell(effect.refit),
        ]
        for effect in effects
    ]
    columns = ["Marker", "For", "In the model", "Refit"]
    return Table.with_intervals(
        name=name, title=title, caption=caption, columns=columns, rows=rows, folded=True
    )


def forest_plot(
    title: str, effects: Sequence[Effect], axis: Axis, labels: DisplayNames = NO_LABELS
) -> Plot:
    """Return the effects in one equation: refitted and, if they differ, as modelled.

    On a log axis they are ratios, and otherwise differences.
    """
    are_ratios = axis.scale == "log"
    plotted = _PLOTTED_RATIOS if are_ratios else (-np.inf, np.inf)
    ends = np.array([-0.5, len(effects) - 0.5])
    series = [Series(label="", style="reference", x=ends, y=np.full(2, float(are_ratios)))]
    in_model = np.clip([effect.in_model for effect in effects], *plotted)

    refits = {row: effect.refit for row, effect in enumerate(effects) if effect.refit}
    same_as_refit = False
    if refits:
        values = np.array([[refit.estimate, refit.low, refit.high] for refit in refits.values()])
        estimates, low, high = np.clip(values.T, *plotted)
        series.append(
            Series(
                label="Refit, with 95% CI",
                style="points",
                x=np.array(list(refits), float),
                y=estimates,
                low=low,
                high=high,
            )
        )
        same_as_refit = len(refits) == len(effects) and np.allclose(in_model, estimates)
    if not same_as_refit:
        rows = np.arange(len(effects), dtype=float)
        series.append(Series(label="In the model", style="points", x=rows, y=in_model))
    return Plot(
        title=title,
        y=axis,
        categories=[_row_name(effect, labels) for effect in effects],
        series=series,
        notes=["Refit (95% CI)", *map(_note, effects)] if refits else [],
    )
