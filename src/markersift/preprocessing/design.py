"""The training rows of one fit: encoded, imputed and standardised, from those rows alone."""

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.columns import standardise
from markersift.kernels.simd import LANES, vectors
from markersift.preprocessing.encoding import Encoding
from markersift.stats.columns import quantiles, submatrix


def _reference_and_other_levels(codes: Floats) -> tuple[int, Ints]:
    """Return the most common level, and the other levels that occur, in increasing order."""
    levels, counts = np.unique(codes[~np.isnan(codes)].astype(np.int64), return_counts=True)
    if not len(levels):
        return 0, levels
    commonest = counts.argmax()
    return levels[commonest], np.delete(levels, commonest)


def _new_matrix(n_columns: int, n_rows: int) -> Singles:
    """Return a matrix (columns, rows) for the kernels, padded to whole SIMD vectors of rows."""
    n_vectors = -(-n_rows // LANES)  # rounded up
    return vectors(n_columns, n_vectors).reshape(n_columns, n_vectors * LANES)


def padded(columns: Floats | Singles) -> Singles:
    """Return a copy of a matrix (columns, rows), aligned and padded as the kernels need."""
    matrix = _new_matrix(*columns.shape)
    matrix[:, : columns.shape[1]] = columns
    return matrix


def distinct(indices: Ints) -> Ints:
    """Return the distinct indices, rising. For a few, this is quicker than ``np.unique``."""
    return np.array(sorted(set(indices.tolist())), np.int64)


class Design:
    """The standardised matrix that kernels take, and the way back to the markers' own units.

    A numeric marker has one column. A categorical one has an indicator for each level in the
    training rows but the most common, which is the reference.

    Attributes
    ----------
    markers : the markers of the whole cohort.
    rows : the cohort's rows that are the training rows.
    x : (columns, padded rows) in single precision. Only the first ``len(rows)`` rows are data.
    mean, sd : (columns,), before standardising. A constant column has an ``sd`` of 0.
    marker : (columns,), the marker that each column belongs to.
    level : (columns,), the level that each column indicates, or NaN for a numeric marker.
    starts : (markers + 1,). Marker j has the columns from ``starts[j]`` up to ``starts[j + 1]``.
    """

    def __init__(self, markers: Markers, rows: Ints) -> None:
        self.markers = markers
        self.rows = rows
        values = markers.values

        self._reference = np.full(self.n_markers, np.nan)
        n_columns = np.ones(self.n_markers, np.int64)
        indicated_levels = {}
        for j in markers.levels:
            self._reference[j], indicated_levels[j] = _reference_and_other_levels(values[j, rows])
            n_columns[j] = len(indicated_levels[j])
        self.starts: Ints = np.append(0, np.cumsum(n_columns))
        self.marker: Ints = np.repeat(np.arange(self.n_markers), n_columns)
        self.level: Floats = np.full(len(self.marker), np.nan)
        for j, levels in indicated_levels.items():
            self.level[self.starts[j] : self.starts[j + 1]] = levels

        fill = np.zeros(len(self.marker))
        incomplete = markers.incomplete[self.marker]
        if incomplete.any():
            fill[incomplete] = self.encoding(np.flatnonzero(incomplete)).fill
        self.x: Singles = _new_matrix(len(self.marker), len(rows))
        self.mean, self.sd = standardise(
            values, rows, marker=self.marker, level=self.level, fill=fill, out=self.x
        )

    @property
    def n_markers(self) -> int:
        """The number of markers."""
        return len(self.markers.values)

    def columns_of(self, markers: Ints) -> Ints:
        """Return all the columns of these markers, in increasing order."""
        if not self.markers.levels:  # then each marker is the column of the same index
            return distinct(markers)
        wanted = np.zeros(self.n_markers, bool)
        wanted[markers] = True
        return np.flatnonzero(wanted[self.marker])

    def encoding(self, columns: Ints, *, for_new_patients: bool = True) -> Encoding:
        """Return what makes these columns from the markers, with the training rows' medians.

        A new patient may lack any marker. For the cohort's own rows, only a marker with missing
        values needs its median, and leaving out the others saves time.
        """
        marker = self.marker[columns]
        medians = np.zeros(len(columns))
        needs_median = self.markers.incomplete[marker] | for_new_patients
        if needs_median.any():
            training_values = submatrix(self.markers.values, marker[needs_median], self.rows)
            medians[needs_median] = quantiles(training_values, 0.5)[0]
        reference = self._reference[marker]
        fill = np.where(np.isnan(reference), medians, reference)
        return Encoding(marker=marker, level=self.level[columns], fill=fill)

    def take(self, columns: Ints) -> Singles:
        """Return a copy of some columns of ``x``, aligned and padded as the kernels need."""
        return padded(self.x[columns])

    def in_own_units(self, columns: Ints, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Turn coefficients (..., columns) and intercepts for ``x`` into ones for the encoding.

        A constant column gets the coefficient 0.
        """
        sd = self.sd[columns]
        coef = coef / np.where(sd > 0, sd, np.inf)
        return coef, intercept - coef @ self.mean[columns]
