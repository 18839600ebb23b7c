"""The training rows of one fit: encoded, imputed and standardised, from those rows alone."""

import numpy as np

from markersift.arrays import Floats, Ints, Singles
from markersift.cohort.types import Markers
from markersift.kernels.columns import standardise
from markersift.kernels.simd import LANES, vectors
from markersift.preprocessing.encoding import Encoding


def _medians(values: Floats) -> Floats:
    """Of each row, ignoring NaN; 0 where all are NaN."""
    ordered = np.sort(values, axis=1)
    count, each = (~np.isnan(values)).sum(axis=1), np.arange(len(values))
    return np.nan_to_num((ordered[each, (count - 1) // 2] + ordered[each, count // 2]) / 2)


def levels_by_frequency(codes: Floats) -> Ints:
    """The levels that occur: the most common, which is the reference, then the rest in order."""
    levels, counts = np.unique(codes[~np.isnan(codes)].astype(np.int64), return_counts=True)
    reference = np.argsort(-counts, kind="stable")[:1]
    return np.append(levels[reference], np.delete(levels, reference))


class Design:
    """The standardised matrix that kernels take, and the way back to the markers' own units."""

    def __init__(self, markers: Markers, rows: Ints) -> None:
        self.markers, self.rows = markers, rows
        values = markers.values
        indicators = {j: levels_by_frequency(values[j, rows])[1:] for j in markers.levels}
        widths = np.ones(len(values), np.int64)
        widths[list(indicators)] = [len(levels) for levels in indicators.values()]
        self.starts: Ints = np.append(0, np.cumsum(widths))  # where each marker's columns begin
        self.marker: Ints = np.repeat(np.arange(len(values)), widths)
        self.level: Floats = np.full(len(self.marker), np.nan)
        for j, levels in indicators.items():
            self.level[self.starts[j] : self.starts[j + 1]] = levels

        fill = np.zeros(len(self.marker))
        incomplete = markers.incomplete[self.marker]
        fill[incomplete] = self.encoding(np.flatnonzero(incomplete)).fill
        n_vectors = -(-len(rows) // LANES)
        self.x: Singles = vectors(len(fill), n_vectors).reshape(len(fill), n_vectors * LANES)
        self.mean, self.spread = standardise(values, rows, self.marker, self.level, fill, self.x)

    def columns_of(self, markers: Ints) -> Ints:
        """All the columns of these markers, rising."""
        wanted = np.zeros(len(self.starts) - 1, bool)
        wanted[markers] = True
        return np.flatnonzero(wanted[self.marker])

    def encoding(self, columns: Ints) -> Encoding:
        marker = self.marker[columns]
        fill = _medians(self.markers.values[marker[:, None], self.rows])
        return Encoding(marker, self.level[columns], fill)

    def in_own_units(self, columns: Ints, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Turn coefficients (..., columns) and intercepts for ``x`` into ones for the encoding."""
        spread = self.spread[columns]
        coef = coef / np.where(spread > 0, spread, np.inf)
        return coef, intercept - coef @ self.mean[columns]
