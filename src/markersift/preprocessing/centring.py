"""Removing from the training rows what sets their sites, batches or matched sets apart.

A marker that is centred within each block cannot name the block, so no method gains by choosing
it for that. For least squares this is the same as an intercept for each block. Only training rows
are centred: a model takes a new patient's values as they are, whatever the site.
"""

from dataclasses import replace

import numpy as np

from markersift.cohort.types import Cohort, Markers
from markersift.core.arrays import Floats, Ints
from markersift.kernels.columns import standardise_within
from markersift.outcomes.base import Outcome
from markersift.preprocessing.design import Design
from markersift.stats.within_blocks import centred_within

_MARKERS_AT_ONCE = 1000


def with_centred_rows(cohort: Cohort, rows: Ints) -> Markers:
    """Return the markers, with the numeric ones of these rows centred within their blocks.

    Those of matched sets stay as they are. A set has too few rows for its mean to stand for a
    laboratory's, so gaps are filled from the values as measured, and only the design is centred.
    """
    markers = cohort.markers
    if cohort.outcome.blocks is None or cohort.outcome.kind == "matched":
        return markers
    blocks = cohort.outcome.blocks[rows]
    values = markers.values.copy()
    for first in range(0, len(values), _MARKERS_AT_ONCE):
        part = values[first : first + _MARKERS_AT_ONCE]
        part[:, rows] = centred_within(part.take(rows, axis=1), blocks)
    categorical = list(markers.levels)
    values[categorical] = markers.values[categorical]
    return replace(markers, values=values)


def centred_scores(scores: Floats, blocks: Ints | None) -> Floats:
    """Return scores (settings, rows, n_scores) whose loss does not reward naming the block."""
    if blocks is None:
        return scores
    rows_last = scores.swapaxes(1, 2)
    centred = centred_within(rows_last.reshape(-1, len(blocks)), blocks)
    return np.ascontiguousarray(centred.reshape(rows_last.shape).swapaxes(1, 2))


def centre_design(design: Design, outcome: Outcome) -> None:
    """Centre within blocks, in place, the columns that ``with_centred_rows`` has left."""
    if outcome.blocks is None:
        return
    columns = np.flatnonzero(~np.isnan(design.level) | (outcome.kind == "matched"))
    if len(columns):
        design.sd[columns] *= standardise_within(design.x, columns, outcome.blocks)
