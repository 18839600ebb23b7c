"""The distribution of each of the panel's markers, in each outcome group."""

import numpy as np

from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.report.kinds import terms_of
from markersift.results.common import Evaluation, MarkerSummary
from markersift.results.study import Results
from markersift.tables.scales import UNITS

_MAX_PLOTS = 12
_RESCALING = frozenset({"counts", "log", "quantile"})  # steps


def distribution_charts(results: Evaluation) -> list[Chart]:
    """Return one chart with a plot for each marker of the panel, or none if none is described."""
    model = results.model
    names = model.marker_names if model and model.ratios else results.panel.markers
    markers = [
        marker
        for marker in results.baseline
        if marker.name in names and (any(marker.percentiles) or marker.counts)
    ]
    if not markers:
        return []
    terms = terms_of(results)
    groups = [group.name for group in terms.groups]
    shown = markers[:_MAX_PLOTS]
    captions = []
    if not all(marker.counts for marker in shown):
        captions.append(
            "A box spans the quartiles, with the median marked, and its whiskers the 10th to the "
            "90th centile."
        )
    if any(marker.counts for marker in shown):
        captions.append("A bar shows the proportion of each value.")
    if len(markers) > _MAX_PLOTS:
        captions.append(f"The first {_MAX_PLOTS} markers are shown.")
    plots = [
        (_stacked_bars if marker.counts else _box_plots)(results, marker, groups)
        for marker in shown
    ]
    title = f"Each marker by {terms.group_noun}"
    return [Chart(name="distributions", title=title, caption=" ".join(captions), plots=plots)]


def name_with_unit(results: Evaluation, marker: MarkerSummary) -> str:
    """Return a marker's name, with the unit of its summaries in brackets if that is known."""
    labels = results.labels
    if marker.unit == UNITS["titre"]:
        return f"{labels.name(marker.name)} ({marker.unit})"
    if _is_normalised(results, marker.name):
        return labels.name(marker.name)
    return labels.with_unit(marker.name, marker.unit)


def _is_normalised(results: Evaluation, name: str) -> bool:
    """Return whether preprocessing may have taken a marker's summaries out of the table's unit."""
    if results.model is None:
        return isinstance(results, Results) and not _RESCALING.isdisjoint(results.procedure.steps)
    steps = [step for step in results.model.measuring_steps if step.kind in _RESCALING]
    if name in results.panel.markers and not results.model.whole_sample:
        return any(name in step.columns for step in steps)
    return bool(steps)


def _box_plots(results: Evaluation, marker: MarkerSummary, groups: list[str]) -> Plot:
    boxes = []
    for row, percentiles in enumerate(marker.percentiles):
        values = np.array(percentiles or [], float)
        boxes.append(Series(label="", style="box", x=np.array([float(row)]), y=values))
    return Plot(title=name_with_unit(results, marker), categories=groups, series=boxes)


def _stacked_bars(results: Evaluation, marker: MarkerSummary, groups: list[str]) -> Plot:
    counts = np.array(list(marker.counts.values()), float)  # (levels, groups)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    ends = shares.cumsum(axis=0)
    rows = np.arange(len(groups), dtype=float)
    bars = []
    for level, share, end in zip(marker.counts, shares, ends, strict=True):
        names = [results.labels.value(marker.name, level)] * len(groups)
        bars.append(Series(label="", style="stack", x=rows, y=end, low=end - share, names=names))
    return Plot(
        title=results.labels.name(marker.name),
        y=Axis(limits=(0, 1)),
        categories=groups,
        series=bars,
    )
