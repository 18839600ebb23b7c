"""A list of linear fits to the design matrix, as a proposal."""

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.methods.base import Description, Training, Tuning
from markersift.model.panel import Panel
from markersift.model.predictors.base import linear_scores
from markersift.model.predictors.linear import Linear


class LinearFits:
    """A proposal in which setting k is the k-th fit. Settings beyond the last fit repeat it.

    All settings are scored by one matrix product, and a panel is only made on request.

    Parameters
    ----------
    columns : the design's columns that any of the fits may use, in increasing order.
    coef : (fits, equations, columns), for the standardised columns.
    intercept : (fits, equations), likewise.

    Attributes
    ----------
    coef, intercept : the same fits in the markers' own units.
    sizes : (settings,), the number of markers with a non-zero coefficient.
    """

    choice: int | None = None

    def __init__(
        self, training: Training, columns: Ints, coef: Floats, intercept: Floats, n_settings: int
    ) -> None:
        design = training.design
        self._training = training
        self._columns = columns
        self._marker = design.marker[columns]
        self._fit_index = np.minimum(np.arange(n_settings), len(coef) - 1)
        self.coef, self.intercept = design.in_own_units(columns, coef, intercept)
        if self.intercept.shape[1] > 1:  # only their differences matter
            self.intercept -= self.intercept.mean(axis=1, keepdims=True)
        self._active = (coef != 0).any(axis=1)  # (fits, columns)
        self.sizes: Ints = self._count_active_markers()[self._fit_index]

    def _count_active_markers(self) -> Ints:
        """Return each fit's number of markers. A categorical marker's columns count as one."""
        first_columns = np.flatnonzero(np.diff(self._marker, prepend=-1))
        active = self._active
        if len(first_columns) < len(self._marker):
            active = np.logical_or.reduceat(active, first_columns, axis=1)
        return active.sum(axis=1)

    def markers(self, setting: int) -> Ints:
        """Return the markers that have a non-zero coefficient at this setting."""
        active = self._active[self._fit_index[setting]]
        return np.unique(self._marker[active])

    def scores(self, rows: Ints) -> Floats:
        """Return every setting's linear predictor (settings, rows, equations)."""
        design = self._training.design
        encoding = design.encoding(self._columns, for_new_patients=False)
        x = encoding.apply(design.markers.values, rows)
        return linear_scores(x, self.coef, self.intercept)[self._fit_index]

    def panel(self, setting: int) -> Panel:
        """Return a setting's panel, with the threshold that best separates the training rows."""
        design = self._training.design
        fit = self._fit_index[setting]
        active = self._active[fit]

        # A panel has all the columns of its markers, also the levels whose coefficient is zero.
        columns = design.columns_of(self._marker[active])
        coef = np.zeros((self.coef.shape[1], len(columns)))
        coef[:, np.searchsorted(columns, self._columns[active])] = self.coef[fit][:, active]
        predictor = Linear(intercept=self.intercept[fit], coef=coef)
        return self._training.thresholded(design.encoding(columns), predictor)

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return nothing to show."""
        return Description()
