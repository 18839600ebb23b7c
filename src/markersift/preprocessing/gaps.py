"""Filling a missing value from the panel's other markers, by linear regression."""

from dataclasses import replace

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints
from markersift.preprocessing.encoding import Encoding

MOST_COLUMNS = 40  # of a panel whose gaps are filled by regression
_LEAST_GAIN = 0.05  # the share of the median's squared error that a regression must save
_RIDGE = 2.0  # patients
_FEWEST_ROWS = 10


def with_regression_fill(
    encoding: Encoding, markers: Markers, rows: Ints, *, for_new_patients: bool = False
) -> Encoding:
    """Return the encoding with the slopes that fill its numeric columns' gaps, from these rows.

    A new patient may lack any marker. For the cohort's own rows, only a marker with missing values
    needs its slopes.
    """
    wanted = np.isnan(encoding.level) & (markers.incomplete[encoding.marker] | for_new_patients)
    n_columns = len(wanted)
    if not wanted.any() or not 1 < n_columns <= MOST_COLUMNS:
        return encoding
    distances = replace(encoding, slopes=None).apply(markers.values, rows) - encoding.typical
    slopes = np.zeros((n_columns, n_columns))
    for column in np.flatnonzero(wanted):
        measured = distances[~np.isnan(markers.values[encoding.marker[column], rows])]
        others = np.arange(n_columns) != column
        slopes[column, others] = _slopes(measured[:, others], measured[:, column])
    return replace(encoding, slopes=slopes if slopes.any() else None)


def _slopes(x: Floats, target: Floats) -> Floats:
    """Return the ridge regression through the origin, or zeros unless it beats predicting 0.

    It is judged by its leave-one-out errors. The origin is where every marker is at its median.
    """
    if len(target) < _FEWEST_ROWS:
        return np.zeros(x.shape[1])
    scale = np.sqrt((x * x).mean(axis=0))
    scale[scale == 0] = np.inf
    scaled = x / scale
    projection = np.linalg.inv(scaled.T @ scaled + _RIDGE * np.eye(len(scale))) @ scaled.T
    coef = projection @ target
    leverage = np.einsum("rc,cr->r", scaled, projection)
    errors = (target - scaled @ coef) / (1 - leverage)
    if errors @ errors >= (1 - _LEAST_GAIN) * (target @ target):
        return np.zeros(x.shape[1])
    return coef / scale
