"""Forward selection, followed by a ridge refit of every size."""

from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Ints
from markersift.methods.base import Training
from markersift.methods.common.refit import Refits
from markersift.methods.spec import Method, Traits


@dataclass(frozen=True)
class Forward(Method):
    """Forward selection within the budget: by gain, and with prices also by gain for the money."""

    max_size: int

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(choose_by="rule", default_family=True)

    def propose(self, training: Training) -> Refits:
        room = min(self.max_size, len(training.design.markers.names)) - len(
            training.constraints.covariates
        )
        ways = [False] if training.constraints.prices is None else [False, True]
        orders = [forward_order(training, room, per_cost=way) for way in ways]
        return Refits(training, [one[:size] for size in range(1, room + 1) for one in orders])


def forward_order(training: Training, count: int, *, per_cost: bool) -> Ints:
    """Each step adds the marker that explains most of what the others leave of the classes.

    If ``per_cost``, what counts is that chi-square, less the 2 for each column that chance may
    give, over the marker's extra cost.
    """
    design, constraints, n = training.design, training.constraints, training.n_rows
    x, n_markers = design.x[:, :n], len(design.starts) - 1
    left = training.outcome.residuals()
    basis, spare = np.zeros((0, n)), np.where(design.sd > 0, float(n), 0.0)
    chosen = constraints.covariates.tolist()
    latest = constraints.covariates
    for _ in range(count):
        for column in design.columns_of(latest):
            axis = x[column] - basis.T @ (basis @ x[column])
            if (length := np.linalg.norm(axis)) > 1e-3:
                basis = np.vstack([basis, axis / length])
                left = left - np.outer(left @ basis[-1], basis[-1])
                spare -= (x @ basis[-1].astype(np.float32)) ** 2
        usable = spare > 1e-3 * n
        explained = ((x @ left.T.astype(np.float32)) ** 2).sum(axis=1) / np.maximum(spare, 1e-9)
        scale = n * training.outcome.n_contrasts / max((left**2).sum(), 1e-12)
        gain = np.bincount(design.marker, usable * explained * scale, n_markers)
        freedom = np.bincount(design.marker, usable, n_markers)
        worth = np.maximum(gain - 2 * freedom * training.outcome.n_contrasts, 1e-3 * gain)
        so_far = np.array(chosen, np.int64)
        if per_cost and constraints.prices is not None:
            worth /= (
                constraints.prices.extra(so_far) + 0.05 * constraints.prices.price.mean() + 1e-12
            )
        worth[so_far] = -1
        worth = np.where(constraints.affordable(so_far) & (freedom > 0), worth, -1)
        if worth.max() < 0:
            break
        latest = np.array([worth.argmax()])
        chosen.append(int(latest[0]))
    return np.array(chosen[len(constraints.covariates) :], np.int64)
