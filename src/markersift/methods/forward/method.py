"""The default search: forward selection under a ridge penalty, and a ridge fit of every size."""

from dataclasses import dataclass

import numpy as np

from markersift.methods.base import Training
from markersift.methods.common.refit import Recipe, Refits, max_added_markers
from markersift.methods.common.shapes import Shape
from markersift.methods.effort import Effort, Workload
from markersift.methods.forward.curves import find_shapes, nonlinear_part
from markersift.methods.forward.order import ForwardSelection, Order
from markersift.methods.spec import NARROW, Method, Traits

LEAST_PRECISION = 3.0  # of the refit's prior
_PRECISION_PER_PATIENT = 0.1  # of the selection's penalty
_LINEAR = "forward"  # the key of its linear order and its precision, in the training set's cache


@dataclass(frozen=True)
class Forward(Method):
    """Forward selection within the budget.

    For each size it has a linear equation; on a narrow table, also one with the splines, products
    and categories that it finds; and given prices, also the markers that gain most for their cost.
    """

    max_size: int

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(choose_by="rule", default=True)

    def propose(self, training: Training) -> Refits:
        """Return a ridge fit for each size and, within a size, for each order of selection."""
        n_steps = max_added_markers(training, self.max_size)
        selection = ForwardSelection(training)
        linear = selection.order(n_steps)
        orders: list[tuple[Order, list[Shape]]] = [(linear, [])]
        if training.n_markers <= NARROW:
            shapes = find_shapes(training, linear.markers, np.arange(training.n_markers))
            parts = [nonlinear_part(training, shape) for shape in shapes]
            orders.append((selection.order(n_steps, parts=parts) if shapes else linear, shapes))
        if training.constraints.prices is not None:
            orders.append((selection.order(n_steps, per_cost=True), []))
        # If no marker adds anything, the covariates alone are the smallest panel.
        fewest = 0 if len(training.constraints.covariates) else 1
        precision = _precision(training, selection)
        training.cache[_LINEAR] = linear, precision
        recipes = [
            _first(order, size, shapes, precision)
            for size in range(fewest, n_steps + 1)
            for order, shapes in orders
        ]
        return Refits(training, recipes)


@dataclass(frozen=True)
class FixedSize(Method):
    """The linear equation of forward selection at one size, for comparison."""

    size: int  # beside the covariates

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(reference=True, in_every_repeat=self.size == 1)

    def effort(self, work: Workload) -> Effort:
        """Return the time of the selection's steps, and of one regression."""
        size = min(self.size, work.n_markers)
        seconds = 1e-4 + 3e-5 * size + 2 * work.regressions(size) / (size + 1)
        return Effort(seconds, describing=work.panel_intervals(size))

    def propose(self, training: Training) -> Refits:
        """Return the one ridge fit."""
        order, precision = training.cache.get(_LINEAR, (None, None))
        if order is None or len(order.markers) < self.size:
            selection = ForwardSelection(training)
            order = selection.order(self.size)
            precision = _precision(training, selection)
        return Refits(training, [_first(order, self.size, [], precision)])


def _precision(training: Training, selection: ForwardSelection) -> float:
    """Return the refit's precision, which is higher where the selection saw more noise."""
    return max(LEAST_PRECISION, _PRECISION_PER_PATIENT * selection.penalty * training.n_patients)


def _first(order: Order, size: int, shapes: list[Shape], precision: float) -> Recipe:
    """Return the first markers of an order. Those that explained less are shrunk more."""
    weights = np.cbrt(order.gains[:size] + 1e-9)
    variances = weights * (len(weights) / (weights.sum() or 1))
    return Recipe(order.markers[:size], variances, shapes, precision)
