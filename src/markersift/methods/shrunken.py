"""Two simple ways to order markers, each followed by a ridge refit of every size."""

from dataclasses import dataclass

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints
from markersift.kernels.solvers import targets
from markersift.methods import penalized
from markersift.methods.base import Training, Traits
from markersift.methods.common.refit import Refits
from markersift.methods.options import MethodOptions


@dataclass(frozen=True)
class SparseRidge:
    """Setting k is the last elastic net with at most k + 1 markers, refitted by ridge.

    The refit shrinks a marker more, the smaller the net's coefficient was: the latest to enter
    are the likeliest to be noise.
    """

    net: penalized.Penalized
    max_size: int
    traits = Traits("rule")

    def propose(self, training: Training) -> Refits:
        path, sets, variances = self.net.propose(training), [], []
        for size in range(1, min(self.max_size, len(training.design.markers.names)) + 1):
            setting = np.flatnonzero(path.sizes <= size).max(initial=0)
            sets.append(training.demands.without_kept(path.markers(setting)))
            strengths = path.strengths(setting)[sets[-1]]
            variances.append(0.25 + 0.75 * strengths * len(strengths) / (strengths.sum() or 1))
        return Refits(training, sets, variances)


@dataclass(frozen=True)
class Forward:
    """Forward selection within the budget: by gain, and with prices also by gain for the money."""

    max_size: int
    traits = Traits("rule")

    def propose(self, training: Training) -> Refits:
        room = min(self.max_size, len(training.design.markers.names)) - len(training.demands.kept)
        ways = [False] if training.demands.prices is None else [False, True]
        orders = [forward_order(training, room, thrifty=way) for way in ways]
        return Refits(training, [one[:size] for size in range(1, room + 1) for one in orders])


def forward_order(training: Training, count: int, *, thrifty: bool) -> Ints:
    """Each step adds the marker that explains most of what the others leave of the classes.

    If ``thrifty``, what counts is that chi-square, less the 2 for each column that chance may
    give, over the marker's extra cost.
    """
    design, demands, n = training.design, training.demands, len(training.y)
    x, n_markers = design.x[:, :n], len(design.starts) - 1
    left = targets(training.y, len(training.classes))
    left = left - left.mean(axis=1, keepdims=True)
    basis, spare = np.zeros((0, n)), np.where(design.sd > 0, float(n), 0.0)
    chosen = demands.kept.tolist()
    latest = demands.kept
    for _ in range(count):
        for column in design.columns_of(latest):
            axis = x[column] - basis.T @ (basis @ x[column])
            if (length := np.linalg.norm(axis)) > 1e-3:
                basis = np.vstack([basis, axis / length])
                left = left - np.outer(left @ basis[-1], basis[-1])
                spare -= (x @ basis[-1].astype(np.float32)) ** 2
        usable = spare > 1e-3 * n
        explained = ((x @ left.T.astype(np.float32)) ** 2).sum(axis=1) / np.maximum(spare, 1e-9)
        scale = n * (len(training.classes) - 1) / max((left**2).sum(), 1e-12)
        gain = np.bincount(design.marker, usable * explained * scale, n_markers)
        freedom = np.bincount(design.marker, usable, n_markers)
        worth = np.maximum(gain - 2 * freedom * (len(training.classes) - 1), 1e-3 * gain)
        so_far = np.array(chosen, np.int64)
        if thrifty and demands.prices is not None:
            worth /= demands.prices.extra(so_far) + 0.05 * demands.prices.price.mean() + 1e-12
        worth[so_far] = -1
        worth = np.where(demands.affordable(so_far) & (freedom > 0), worth, -1)
        if worth.max() < 0:
            break
        latest = np.array([worth.argmax()])
        chosen.append(int(latest[0]))
    return np.array(chosen[len(demands.kept) :], np.int64)


def sparse_ridge(options: MethodOptions, cohort: Cohort) -> SparseRidge:
    net = penalized.from_options("elastic-net", options, cohort)
    return SparseRidge(net, options.cap(len(cohort.outcome.classes)))


def forward(options: MethodOptions, cohort: Cohort) -> Forward:
    return Forward(options.cap(len(cohort.outcome.classes)))
