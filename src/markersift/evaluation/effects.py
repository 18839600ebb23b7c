"""The effect of each marker in an equation that was fitted to all rows."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats, Ints
from markersift.model.panel import Panel
from markersift.model.predictors.base import Equation
from markersift.results.estimates import MOST_EFFECTS, Effect, Estimate
from markersift.stats.rounding import shareable_moments

_MOST_REFITTED = 30  # columns; profile intervals cost the fourth power of their number


def effects_of(
    cohort: Cohort,
    panel: Panel,
    equation: Equation,
    logarithms: Mapping[str, float],
    refit: Callable[[Floats], Floats],
) -> Iterator[Effect]:
    """Yield the largest effects of an equation's linear columns, on the scale of its score.

    ``refit`` gives the coefficients of some columns (rows, columns) with their limits (columns, 3).
    """
    markers = cohort.markers
    x = panel.encoding.apply(markers.values, cohort.rows)
    own = x[:, equation.columns]
    refits = np.full((len(equation.columns), 3), np.nan)
    if 0 < len(equation.columns) <= _MOST_REFITTED:
        refits = refit(np.column_stack([own, panel.predictor.curved_part(x, equation)]))
    sizes = abs(equation.coef) * own.std(axis=0)
    for k in np.sort(np.argsort(-sizes, kind="stable")[:MOST_EFFECTS]):
        column = equation.columns[k]
        j = panel.encoding.marker[column]
        level, reference = panel.encoding.contrast(column, markers)
        step = 1.0 if level is not None else _step(markers.values[j], cohort.outcome.blocks)
        estimate, low, high = np.clip(refits[k] * step, -1e300, 1e300)
        yield Effect(
            marker=markers.names[j],
            level=level,
            reference=reference,
            coefficient=equation.coef[k],
            step=step,
            log_offset=logarithms.get(markers.names[j]),
            refit=None if np.isnan(low) else Estimate(estimate=estimate, low=low, high=high),
        )


def _step(values: Floats, blocks: Ints | None) -> float:
    """Return the rise that an odds ratio is for: 1 for a marker such as 0/1, and else one SD.

    The values may have been centred within their blocks, so each block is looked at alone.
    """
    known = ~np.isnan(values)
    blocks = np.zeros(known.sum(), np.int64) if blocks is None else blocks[known]
    lowest = np.full(blocks.max(initial=0) + 1, np.inf)
    np.minimum.at(lowest, blocks, values[known])
    rises = np.unique((values[known] - lowest[blocks]).round(9))
    return 1.0 if rises.tolist() == [0, 1] else shareable_moments(values)[1]
