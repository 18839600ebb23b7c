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
    if not (for_new_patients or markers.has_gaps):
        return encoding
    wanted = np.isnan(encoding.level) & (markers.incomplete[encoding.marker] | for_new_patients)
    n_columns = len(wanted)
    if not wanted.any() or not 1 < n_columns <= MOST_COLUMNS:
        return encoding
    distances = replace(encoding, slopes=None).apply(markers.values, rows) - encoding.typical
    products = distances.T @ distances
    slopes = np.zeros((n_columns, n_columns))
    for column in np.flatnonzero(wanted).tolist():
        lacking = distances[np.isnan(markers.values[encoding.marker[column], rows])]
        slopes[column] = _slopes(products - lacking.T @ lacking, column, len(rows) - len(lacking))
    return replace(encoding, slopes=slopes if slopes.any() else None)


def _slopes(products: Floats, target: int, n_rows: int) -> Floats:
    """Return one column's ridge regression on the others, or zeros unless it beats predicting 0.

    ``products`` are the sums of products over the rows that have the target. The regression goes
    through the origin, where every marker is at its median. It is judged by generalised
    cross-validation, with a degree of freedom for each other column.
    """
    slopes = np.zeros(len(products))
    squares = products.diagonal()
    others = np.flatnonzero((squares > 0) & (np.arange(len(squares)) != target))
    if n_rows < _FEWEST_ROWS + len(others):
        return slopes
    among_others = products[others[:, None], others]
    with_target = products[others, target]
    coef = np.linalg.solve(among_others + np.diag(_RIDGE / n_rows * squares[others]), with_target)
    residual_squares = squares[target] - 2 * coef @ with_target + coef @ among_others @ coef
    if residual_squares / (1 - len(others) / n_rows) ** 2 < (1 - _LEAST_GAIN) * squares[target]:
        slopes[others] = coef
    return slopes
