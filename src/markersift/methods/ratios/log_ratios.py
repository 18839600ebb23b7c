"""The default search of ``--ratios``: forward selection of log ratios, and a ridge refit."""

from dataclasses import dataclass

import numpy as np

from markersift.methods.base import Training
from markersift.methods.common.refit import Recipe, Refits
from markersift.methods.effort import Effort, Workload
from markersift.methods.ratios.fits import RatioFits
from markersift.methods.ratios.relative import parts_of
from markersift.methods.ratios.search import RatioSelection
from markersift.methods.spec import Method, Traits
from markersift.model.panel import Panel
from markersift.preprocessing.steps.ratios import Form

_PRECISION = 8.0  # of the refit's prior


@dataclass(frozen=True)
class LogRatios(Method):
    """An equation in log ratios and clinical markers for each number of assays."""

    max_size: int

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(choose_by="rule", default=True)

    def effort(self, work: Workload) -> Effort:
        """Return the time of the search among ratios, and of a regression of each size."""
        seconds = 2.5e-3 * work.n_scores + 4e-9 * work.n_cells + work.regressions()
        return Effort(seconds, describing=work.panel_intervals())

    def propose(self, training: Training) -> RatioFits:
        """Return a ridge fit for each size."""
        terms = RatioSelection(training).terms(self.max_size)
        form: Form = "difference" if parts_of(training).logged else "ratio"
        return RatioFits(training, terms, self.max_size, form, _ridge)


def _ridge(training: Training) -> Panel:
    return Refits(training, [Recipe(np.arange(training.n_markers), precision=_PRECISION)]).panel(0)
