"""A numeric marker as the axis of a chart of the model: its name, and round values of it."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from markersift.core.arrays import Floats
from markersift.model.markers import NumericMarker
from markersift.model.saved import Model
from markersift.results.common import Evaluation
from markersift.results.display_names import NO_LABELS, DisplayNames
from markersift.tables.scales import UNITS

ROUND_STEPS = (1, 2, 5, 10)
_WIDE_RATIO = 5  # of the highest value to the lowest, from which a logged marker's ticks multiply
_MOST_TICKS = 8


def measured_name(model: Model, marker: NumericMarker, labels: DisplayNames = NO_LABELS) -> str:
    """Return a marker's name within the steps that came before its limits and its logarithm."""
    name = (
        labels.name(marker.name) if marker.unit == UNITS["titre"] else labels.with_unit(marker.name)
    )
    measuring = {step.kind for step in model.measuring_steps}
    for step in model.derivation(marker.name).steps:
        if step.kind in measuring:
            name = step.term(name)
    return name


def is_logged(model: Model, marker: NumericMarker) -> bool:
    """Return whether the equation takes a marker's logarithm."""
    return any(marker.name in step.logarithms() for step in model.steps)


def tick_values(results: Evaluation, model: Model, marker: NumericMarker) -> Floats:
    """Return round values of a marker that cover the middle of the study's patients."""
    summary = next((row for row in results.baseline if row.name == marker.name), None)
    percentiles: list[float] = []
    if summary is not None:
        if summary.counts:
            return np.array(list(summary.counts), float)
        for of_class in summary.percentiles:
            percentiles += of_class or []
    low = min(percentiles, default=0)
    high = max(percentiles, default=0)
    if low == high and marker.mean is not None and marker.sd is not None:
        low = min(low, marker.mean - marker.sd)
        high = max(high, marker.mean + marker.sd)
    if is_logged(model, marker) and high > _WIDE_RATIO * max(low, 0):
        values = _multiplying(low if low > 0 else high / 100, high)
        values = values if low > 0 else np.append(0.0, values)
    else:
        whole_numbers = all(value % 1 == 0 for value in percentiles)
        locator = MaxNLocator(6, steps=ROUND_STEPS, integer=whole_numbers)
        values = np.asarray(locator.tick_values(low, high), float).round(12)
    # Values beyond one of the equation's limits all have one place. The innermost stands for them.
    places = model.term_values(marker.name, values)
    first = np.count_nonzero(places == places[0]) - 1
    last = len(places) - np.count_nonzero(places == places[-1])
    return values[first : last + 1] if first < last else values


def _multiplying(low: float, high: float) -> Floats:
    """Return values such as 1, 2, 5, 10 from below ``low`` to above ``high``, thinned if many."""
    decades = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    for digits in ((1, 2, 5), (1, 3), (1,)):
        values = np.array([float(f"{digit}e{decade}") for decade in decades for digit in digits])
        first = max(np.searchsorted(values, low, side="right") - 1, 0)
        values = values[first : np.searchsorted(values, high) + 1]
        if len(values) <= _MOST_TICKS:
            break
    return values
