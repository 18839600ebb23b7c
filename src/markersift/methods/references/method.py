"""What panels are compared with: common learners, the best single marker, and the covariates."""

from dataclasses import dataclass

import numpy as np

from markersift.methods.base import Training
from markersift.methods.common import learners
from markersift.methods.common.panels import PanelList
from markersift.methods.common.refit import Refits, baseline_panel
from markersift.methods.common.screen import rank_filter
from markersift.methods.forward.method import forward_order
from markersift.methods.networks.method import Network
from markersift.methods.spec import Method, Traits

LEARNERS: dict[str, learners.Fit] = {
    "random-forest": learners.random_forest,
    "adaboost": learners.adaboost,
    "knn": learners.knn,
    "svm": learners.svm,
}


@dataclass(frozen=True)
class Reference(Method):
    """A learner on all the markers that pass the rank filter."""

    name: str
    max_size: int | None = None

    @property
    def traits(self) -> Traits:
        return Traits(raw_scores=True, stores_rows=self.name in ("knn", "svm"), reference=True)

    def propose(self, training: Training) -> PanelList:
        real = training.original or training
        passed, p = rank_filter(real.design, real.y)
        best_first = training.constraints.without_covariates(
            passed[np.argsort(p[passed], kind="stable")]
        )
        markers = np.append(training.constraints.covariates, best_first)[: self.max_size]
        return PanelList(training, [learners.fit_panel(LEARNERS[self.name], training, markers)])


@dataclass(frozen=True)
class Single(Method):
    """The marker that adds most on its own."""

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(reference=True)

    def propose(self, training: Training) -> Refits:
        return Refits(training, [forward_order(training, 1, per_cost=False)])


@dataclass(frozen=True)
class Covariates(Method):
    """The covariates alone, by logistic regression or by a network.

    Without the network, a curve in age would be put down to the markers.
    """

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(reference=True, covariates_only=True)

    def propose(self, training: Training) -> PanelList:
        curved = Network("evidence", starts=2).fit(training, training.constraints.covariates)[0]
        return PanelList(training, [baseline_panel(training), curved])
