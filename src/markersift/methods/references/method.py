"""What panels are compared with: common learners, and the covariates."""

from dataclasses import dataclass

import numpy as np

from markersift.methods.base import Training
from markersift.methods.common import learners
from markersift.methods.common.panels import PanelList
from markersift.methods.common.refit import baseline_panel
from markersift.methods.common.screen import rank_filter
from markersift.methods.effort import Effort, Workload
from markersift.methods.forward.curves import find_shapes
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

    def effort(self, work: Workload) -> Effort:
        """Return the time of the rank filter, and of the learner on the markers that pass."""
        n_passed = min(work.n_significant, self.max_size or work.n_markers)
        n_cells = work.n_rows * work.columns_of(n_passed)
        seconds = {
            "random-forest": 0.055 + 6e-5 * work.n_rows + 7e-7 * n_cells,
            "adaboost": 0.035 + 2.8e-6 * n_cells,
            "knn": 3e-4 + 1.2e-8 * work.n_rows**2,
            "svm": 3e-4 + 5e-9 * work.n_rows**2 * work.n_scores,
        }
        return Effort(4e-9 * work.n_cells + seconds[self.name])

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
class Covariates(Method):
    """The covariates alone, by a linear equation, by one with curves, or by a network.

    With the first alone, a curve in age would be put down to the markers.
    """

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(reference=True, covariates_only=True)

    def effort(self, work: Workload) -> Effort:
        """Return the time of the equations of a few covariates, and of their small networks."""
        networks = work.n_scores * (1.5e-3 + 1e-6 * work.n_rows) if work.kind == "classes" else 0
        return Effort(work.regressions(2) + networks)

    def propose(self, training: Training) -> PanelList:
        """Return the two equations, and for classes the network, for the inner folds to pick."""
        covariates = training.constraints.covariates
        linear = baseline_panel(training)
        shapes = find_shapes(training, covariates, covariates)
        curved = baseline_panel(training, shapes) if shapes else linear
        if training.outcome.kind != "classes":
            return PanelList(training, [linear, curved])
        network = Network("evidence", starts=2).fit(training, covariates)[0]
        return PanelList(training, [linear, curved, network])
