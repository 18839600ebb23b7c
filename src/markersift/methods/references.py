"""Common learners on all the markers that pass the rank filter, for panels to be compared with."""

from dataclasses import dataclass

import numpy as np

from markersift.cohort.types import Cohort
from markersift.methods import learners
from markersift.methods.base import PanelList, Training, Traits
from markersift.methods.options import MethodOptions
from markersift.methods.screen import rank_filter

LEARNERS: dict[str, learners.Fit] = {
    "random-forest": learners.random_forest,
    "adaboost": learners.adaboost,
    "knn": learners.knn,
    "svm": learners.svm,
}


@dataclass(frozen=True)
class Reference:
    name: str
    max_size: int | None = None

    @property
    def traits(self) -> Traits:
        return Traits(raw_scores=True, stores_rows=self.name in ("knn", "svm"), reference=True)

    def propose(self, training: Training) -> PanelList:
        real = training.original or training
        passed, p = rank_filter(real.design, real.y)
        markers = passed[np.argsort(p[passed], kind="stable")[: self.max_size]]
        return PanelList(training, [learners.fit_panel(LEARNERS[self.name], training, markers)])


def from_options(name: str, options: MethodOptions, cohort: Cohort) -> Reference:
    return Reference(name, options.max_size)
