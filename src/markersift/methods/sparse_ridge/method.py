"""The elastic net's order of the markers, followed by a ridge refit of every size."""

from dataclasses import dataclass

import numpy as np

from markersift.methods.base import Training
from markersift.methods.common.refit import Refits
from markersift.methods.penalized.method import Penalized
from markersift.methods.spec import Method, Traits


@dataclass(frozen=True)
class SparseRidge(Method):
    """Setting k is the last elastic net with at most k + 1 markers, refitted by ridge.

    The refit shrinks a marker more, the smaller the net's coefficient was: the latest to enter
    are the likeliest to be noise.
    """

    net: Penalized
    max_size: int

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(choose_by="rule", default_family=True)

    def propose(self, training: Training) -> Refits:
        path, sets, variances = self.net.propose(training), [], []
        for size in range(1, min(self.max_size, len(training.design.markers.names)) + 1):
            setting = np.flatnonzero(path.sizes <= size).max(initial=0)
            sets.append(training.constraints.without_covariates(path.markers(setting)))
            strengths = path.strengths(setting)[sets[-1]]
            variances.append(0.25 + 0.75 * strengths * len(strengths) / (strengths.sum() or 1))
        return Refits(training, sets, variances)
