"""The training rows of one fit: encoded, imputed and standardised, from those rows alone."""

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints, Singles
from markersift.kernels.columns import standardise
from markersift.kernels.simd import LANES, vectors
from markersift.preprocessing.encoding import Encoding
from markersift.stats.columns import quantiles


def _levels_by_frequency(codes: Floats) -> Ints:
    """The levels that occur: the most common, which is the reference, then the rest in order."""
    levels, counts = np.unique(codes[~np.isnan(codes)].astype(np.int64), return_counts=True)
    reference = np.argsort(-counts, kind="stable")[:1]
    return np.append(levels[reference], np.delete(levels, reference))


class Design:
    """The standardised matrix that kernels take, and the way back to the markers' own units."""

    def __init__(self, markers: Markers, rows: Ints) -> None:
        self.markers, self.rows = markers, rows
        values = markers.values
        seen = {j: _levels_by_frequency(values[j, rows]) for j in markers.levels}
        indicators = {j: levels[1:] for j, levels in seen.items()}
        self._reference = np.full(len(values), np.nan)
        self._reference[list(seen)] = [levels[0] if len(levels) else 0 for levels in seen.values()]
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
        self.mean, self.sd = standardise(values, rows, self.marker, self.level, fill, self.x)

    def columns_of(self, markers: Ints) -> Ints:
        """All the columns of these markers, rising."""
        if not self.markers.levels:
            return np.unique(markers).astype(np.int64)
        wanted = np.zeros(len(self.starts) - 1, bool)
        wanted[markers] = True
        return np.flatnonzero(wanted[self.marker])

    def encoding(self, columns: Ints, *, for_new_patients: bool = True) -> Encoding:
        """For the cohort's own rows, only a marker with gaps needs its median."""
        marker, fill = self.marker[columns], np.zeros(len(columns))
        if (needed := self.markers.incomplete[marker] | for_new_patients).any():
            fill[needed] = quantiles(self.markers.values[marker[needed, None], self.rows], 0.5)[0]
        reference = self._reference[marker]
        return Encoding(marker, self.level[columns], np.where(np.isnan(reference), fill, reference))

    def take(self, columns: Ints) -> Singles:
        """Some columns of ``x``, laid out as it is."""
        some = vectors(len(columns), self.x.shape[1] // LANES).reshape(
            len(columns), self.x.shape[1]
        )
        some[:] = self.x[columns]
        return some

    def in_own_units(self, columns: Ints, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Turn coefficients (..., columns) and intercepts for ``x`` into ones for the encoding."""
        spread = self.sd[columns]
        coef = coef / np.where(spread > 0, spread, np.inf)
        return coef, intercept - coef @ self.mean[columns]
