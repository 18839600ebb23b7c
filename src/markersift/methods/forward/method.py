"""Forward selection, followed by a ridge refit of every size."""

from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.methods.base import Training
from markersift.methods.common.refit import Refits, max_added_markers
from markersift.methods.spec import Method, Traits


@dataclass(frozen=True)
class Forward(Method):
    """Forward selection within the budget: by gain and, given prices, also by gain per cost."""

    max_size: int

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(choose_by="rule", default_family=True)

    def propose(self, training: Training) -> Refits:
        """Return a ridge fit for each size and, within a size, for each order of selection."""
        n_steps = max_added_markers(training, self.max_size)
        orders = [forward_order(training, n_steps, per_cost=False)]
        if training.constraints.prices is not None:
            orders.append(forward_order(training, n_steps, per_cost=True))
        sets = [order[:size] for size in range(1, n_steps + 1) for order in orders]
        return Refits(training, sets)


class _LeastSquares:
    """The least-squares fit of the null residuals to a growing set of markers, by Gram-Schmidt."""

    def __init__(self, training: Training) -> None:
        self._design = training.design
        self._n_rows = training.n_rows
        self._n_contrasts = training.outcome.n_contrasts
        self._x = self._design.x[:, : self._n_rows]
        self._residuals = training.outcome.residuals()  # (equations, rows)
        self._basis = np.zeros((0, self._n_rows))  # orthonormal, and spans the model's columns
        # Each column's residual sum of squares on the model's columns. Standardised, it is n.
        self._column_rss = np.where(self._design.sd > 0, float(self._n_rows), 0.0)

    def add(self, markers: Ints) -> None:
        """Add these markers' columns to the model, except for those that it already spans."""
        for column in self._design.columns_of(markers):
            values = self._x[column]
            orthogonal = values - self._basis.T @ (self._basis @ values)
            norm = np.linalg.norm(orthogonal)
            if norm > 1e-3:
                self._basis = np.vstack([self._basis, orthogonal / norm])
                direction = self._basis[-1]
                self._residuals = self._residuals - np.outer(self._residuals @ direction, direction)
                self._column_rss -= (self._x @ direction.astype(np.float32)) ** 2

    def score_tests(self) -> tuple[Floats, Floats]:
        """Return the chi-square for adding each marker, and the number of columns that it adds.

        A column's chi-square is the fall in the residual sum of squares, over the residual
        variance. A marker's is the sum over its columns that are not collinear with the model.
        """
        design = self._design
        usable = self._column_rss > 1e-3 * self._n_rows
        cross_products = self._x @ self._residuals.T.astype(np.float32)
        explained = (cross_products**2).sum(axis=1) / np.maximum(self._column_rss, 1e-9)
        rss = max((self._residuals**2).sum(), 1e-12)
        precision = self._n_rows * self._n_contrasts / rss
        chi_square = np.bincount(design.marker, usable * explained * precision, design.n_markers)
        n_columns = np.bincount(design.marker, usable, design.n_markers)
        return np.asarray(chi_square, np.float64), np.asarray(n_columns, np.float64)


def forward_order(training: Training, count: int, *, per_cost: bool) -> Ints:
    """Return up to ``count`` markers, in the order in which they are added to the covariates.

    Each step adds the affordable marker with the largest gain, which is its chi-square less the
    2 for each degree of freedom that chance may give, as in the AIC. If ``per_cost``, the gain is
    divided by what the marker adds to the panel's cost.
    """
    constraints = training.constraints
    prices = constraints.prices
    model = _LeastSquares(training)
    selected = constraints.covariates
    newest = constraints.covariates
    for _ in range(count):
        model.add(newest)
        chi_square, n_columns = model.score_tests()
        penalty = 2 * n_columns * training.outcome.n_contrasts
        # The floor keeps markers that do not beat the penalty in the order of their chi-squares.
        gain = np.maximum(chi_square - penalty, 1e-3 * chi_square)
        if per_cost and prices is not None:
            # The share of the mean price keeps a marker that costs nothing from always winning.
            gain /= prices.extra(selected) + 0.05 * prices.price.mean() + 1e-12
        gain[selected] = -1
        gain = np.where(constraints.affordable(selected) & (n_columns > 0), gain, -1)
        if gain.max() < 0:
            break
        newest = np.array([gain.argmax()], np.int64)
        selected = np.append(selected, newest)
    return selected[len(constraints.covariates) :]
