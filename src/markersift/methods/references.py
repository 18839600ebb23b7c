"""What panels are compared with: common learners, the best single marker, and the covariates."""

from dataclasses import dataclass

import numpy as np

from markersift.cohort.types import Cohort
from markersift.methods.base import PanelList, Training, Traits
from markersift.methods.common import learners
from markersift.methods.common.refit import Refits, baseline_panel
from markersift.methods.common.screen import rank_filter
from markersift.methods.networks.method import Network
from markersift.methods.options import MethodOptions
from markersift.methods.shrunken import forward_order

LEARNERS: dict[str, learners.Fit] = {
    "random-forest": learners.random_forest,
    "adaboost": learners.adaboost,
    "knn": learners.knn,
    "svm": learners.svm,
}


@dataclass(frozen=True)
class Reference:
    """A learner on all the markers that pass the rank filter."""

    name: str
    max_size: int | None = None

    @property
    def traits(self) -> Traits:
        return Traits(raw_scores=True, stores_rows=self.name in ("knn", "svm"), reference=True)

    def propose(self, training: Training) -> PanelList:
        real = training.original or training
        passed, p = rank_filter(real.design, real.y)
        best_first = training.demands.without_kept(passed[np.argsort(p[passed], kind="stable")])
        markers = np.append(training.demands.kept, best_first)[: self.max_size]
        return PanelList(training, [learners.fit_panel(LEARNERS[self.name], training, markers)])


@dataclass(frozen=True)
class Single:
    """The marker that adds most on its own."""

    traits = Traits(reference=True)

    def propose(self, training: Training) -> Refits:
        return Refits(training, [forward_order(training, 1, thrifty=False)])


@dataclass(frozen=True)
class Covariates:
    """The covariates alone, by logistic regression or by a network.

    Without the network, a curve in age would be put down to the markers.
    """

    traits = Traits(reference=True)

    def propose(self, training: Training) -> PanelList:
        curved = Network("evidence", starts=2).fit(training, training.demands.kept)[0]
        return PanelList(training, [baseline_panel(training), curved])


def from_options(name: str, options: MethodOptions, cohort: Cohort) -> Reference:
    return Reference(name, options.max_size)
