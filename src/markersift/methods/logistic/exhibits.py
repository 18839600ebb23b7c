"""The table of univariate and adjusted odds ratios."""

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Cell, Interval, Table
from markersift.methods.base import Training
from markersift.methods.logistic.class_pairs import ClassPair, PairwiseData
from markersift.stats.odds import odds_ratio

_MOST_LISTED = 60


def odds_ratio_table(training: Training, p_values: Floats, panel: Ints) -> Table:
    """Return the odds ratio of each marker alone and, for the panel's, adjusted for the rest."""
    markers = training.design.markers
    listed = _listed_markers(p_values, panel)
    data = PairwiseData(training, listed)
    rows: list[list[Cell | Interval]] = []
    for pair in data.pairs:
        negative, positive = pair.classes
        title = f"{training.classes[positive]} vs {training.classes[negative]}"
        adjusted = _adjusted_estimates(pair, data.indices_of(panel))
        for marker in listed.tolist():
            indices = data.indices_of(marker)
            univariate = pair.fit(indices).estimates(pair.weights)
            for index, alone in zip(indices, univariate, strict=True):
                contrast, step = _contrast(training, data, index)
                ratios = [_interval(alone, step), _interval(adjusted[index], step)]
                rows.append([title, markers.names[marker], contrast, p_values[marker], *ratios])
    return Table.with_intervals(
        name="odds-ratios",
        title="Univariate and adjusted odds ratios",
        caption="For a rise of one standard deviation, with 95% CIs. Markers with p < "
        "0.05 on their own enter the model, as far as its size limit allows. The adjusted "
        "figures follow that selection on the same patients, so they overstate the effects and "
        "their intervals are too narrow.",
        columns=["Classes", "Marker", "For", "p", "Alone", "Adjusted"],
        rows=rows,
    )


def _listed_markers(p_values: Floats, panel: Ints) -> Ints:
    """Return the markers with the least p-values, and then the rest of the panel."""
    listed = np.argsort(p_values, kind="stable")[: max(_MOST_LISTED, len(panel))]
    if len(p_values) > _MOST_LISTED:
        listed = listed[p_values[listed] < 1]
    return np.append(listed, np.setdiff1d(panel, listed))


def _adjusted_estimates(pair: ClassPair, in_panel: Ints) -> Floats:
    """Return the joint fit's coefficients and limits (columns, 3), NaN outside the panel."""
    estimates = np.full((pair.x.shape[1], 3), np.nan)
    if len(in_panel):
        estimates[in_panel] = pair.fit(in_panel).estimates(pair.weights)
    return estimates


def _contrast(training: Training, data: PairwiseData, index: int) -> tuple[str, float]:
    """Return what a column's odds ratio compares, in words and as a rise of the column."""
    level, reference = data.encoding.contrast(index, training.design.markers)
    if level is not None:
        return f"{level} vs {reference}", 1.0
    sd = training.design.sd[data.columns[index]]
    return f"+{sd:.3g}", sd


def _interval(estimates: Floats, step: float) -> Interval:
    """Return the odds ratio and its limits, from a coefficient and its limits."""
    return Interval(*(None if np.isnan(ratio) else ratio for ratio in odds_ratio(estimates, step)))
