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
    """One of ``LEARNERS``, fitted to the covariates and the markers that pass the rank filter."""

    name: str
    max_size: int | None = None

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(raw_scores=True, stores_rows=self.name in ("knn", "svm"), reference=True)

    def propose(self, training: Training) -> PanelList:
        """Return the learner's one panel. Under a size limit, it has the smallest p-values."""
        constraints = training.constraints
        original = training.original or training  # resampled rows would distort the p-values
        passed, p_values = rank_filter(original.design, original.y)
        best_first = passed[np.argsort(p_values[passed], kind="stable")]
        candidates = np.append(constraints.covariates, constraints.without_covariates(best_first))
        panel = learners.fit_panel(LEARNERS[self.name], training, candidates[: self.max_size])
        return PanelList(training, [panel])


@dataclass(frozen=True)
class Single(Method):
    """The best single marker: the first step of forward selection."""

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(reference=True)

    def propose(self, training: Training) -> Refits:
        """Return the ridge fit of the marker that adds most to the covariates."""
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
        """Return the logistic regression and the network, for the inner folds to choose from."""
        network = Network("evidence", starts=2)
        nonlinear = network.fit(training, training.constraints.covariates)[0]
        return PanelList(training, [baseline_panel(training), nonlinear])
