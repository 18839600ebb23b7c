"""The elastic net's order of the markers, followed by a ridge refit of every size."""

from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Floats
from markersift.methods.base import Training
from markersift.methods.common.refit import Recipe, Refits
from markersift.methods.penalized.method import Penalized
from markersift.methods.spec import Method, Traits


@dataclass(frozen=True)
class SparseRidge(Method):
    """Selection by the elastic net, followed by ridge regression.

    Setting k refits the markers of the last elastic net that has at most k + 1. The refit shrinks
    a marker more, the smaller the net's coefficient was: the latest to enter are the likeliest to
    be noise.
    """

    elastic_net: Penalized
    max_size: int
    is_default: bool = False  # of auto, since the default search cannot follow its options

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(choose_by="rule", default=self.is_default)

    def propose(self, training: Training) -> Refits:
        """Return a ridge fit for each panel size."""
        path = self.elastic_net.propose(training)
        recipes = []
        for size in range(1, min(self.max_size, training.n_markers) + 1):
            setting = np.flatnonzero(path.sizes <= size).max(initial=0)
            markers = training.constraints.without_covariates(path.markers(setting))
            recipes.append(Recipe(markers, _prior_variances(path.coef_norms(setting)[markers])))
        return Refits(training, recipes)


def _prior_variances(norms: Floats) -> Floats:
    """Return the relative prior variances 0.25 + 0.75 * norm / mean(norms), which average 1."""
    return 0.25 + 0.75 * norms * len(norms) / (norms.sum() or 1)
