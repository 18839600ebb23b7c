"""Many subsets of the same rows, such as those that bootstrap draws leave out."""

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints


class Subsets:
    """Masks (subsets, rows), kept in one bit for each row."""

    def __init__(self, masks: Bools) -> None:
        self._n_rows = masks.shape[1]
        self._bits = np.packbits(np.ascontiguousarray(masks), axis=1)
        self._sizes = self.counts(np.ones(self._n_rows, bool))

    def masks(self) -> Bools:
        """Return the masks."""
        return np.unpackbits(self._bits, axis=1, count=self._n_rows).view(bool)

    def counts(self, rows: Bools) -> Ints:
        """Return how many of the marked rows each subset has."""
        return np.bitwise_count(self._bits & np.packbits(rows)).sum(axis=1, dtype=np.int64)

    def means(self, values: Floats) -> Floats:
        """Return the mean of the rows' values in each subset."""
        # Unlike a matrix product, this makes no copy of the masks as floats.
        return np.asarray(np.einsum("sr,r->s", self.masks(), values) / self._sizes)
