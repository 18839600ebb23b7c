"""One logistic regression on the markers that pass a univariate screen."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from markersift.core.arrays import Ints
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.pairs import PanelFit, panel_of
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.effort import Effort, Workload
from markersift.methods.logistic.class_pairs import PairwiseData
from markersift.methods.logistic.exhibits import odds_ratio_table
from markersift.methods.logistic.screen import MOST_TESTED, SIGNIFICANCE_LEVEL, univariate_screen
from markersift.methods.spec import Method
from markersift.model.panel import Panel
from markersift.stats.roc import best_threshold

if TYPE_CHECKING:
    from markersift.methods.logistic.spec import ScreenTest


@dataclass(frozen=True)
class ScreenedLogistic(Method):
    """Unpenalised logistic regression on the markers that are significant on their own."""

    max_size: int
    test: "ScreenTest" = "likelihood-ratio"

    def effort(self, work: Workload) -> Effort:
        """Return the time of each pair's tests of single markers, and of its regressions."""
        n_sizes = min(self.max_size, work.n_significant)
        tests = min(work.n_markers, MOST_TESTED) * (2e-5 + 5e-8 * work.n_rows)
        seconds = 2e-9 * work.n_cells + work.n_pairs * (tests + 2e-4 * n_sizes)
        return Effort(seconds, describing=work.n_pairs * work.profile_intervals(n_sizes))

    def propose(self, training: Training) -> "LogisticProposal":
        """Return a regression for each limit on the size."""
        return LogisticProposal(self, training)


class LogisticProposal(PanelList):
    """Setting k has the k + 1 markers with the least p. The method's own choice is the last."""

    def __init__(self, method: ScreenedLogistic, training: Training) -> None:
        self._p_values = univariate_screen(training.original or training, method.test)
        self._n_passed = int((self._p_values < SIGNIFICANCE_LEVEL).sum())
        passed = np.argsort(self._p_values, kind="stable")[: self._n_passed]
        covariates = training.constraints.covariates
        entered = np.append(covariates, training.constraints.without_covariates(passed))
        entered = entered[: method.max_size]

        data = PairwiseData(training, entered)
        panels = [
            _fit_panel(training, data, entered[: max(size, len(covariates))])
            for size in range(1, len(entered) + 1)
        ]
        if not panels:
            panels.append(empty_panel(training))
        # Every training set must give the same number of settings, however many markers pass.
        n_settings = min(method.max_size, training.n_markers, MOST_TESTED + len(covariates))
        while len(panels) < n_settings:
            panels.append(panels[-1])
        super().__init__(training, panels, choice=len(panels) - 1)

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the table of odds ratios, from the rows as they were before any resampling."""
        real = self._training.original or self._training
        table = odds_ratio_table(real, self._p_values, self.markers(setting))
        return Description([table], facts={"passed": self._n_passed})


def _fit_panel(training: Training, data: PairwiseData, markers: Ints) -> Panel:
    """Return the panel with a regression on these markers for each pair of classes."""
    indices = data.indices_of(markers)
    fits = []
    for pair in data.pairs:
        coef, intercept = pair.fit(indices).equation()
        risks = expit(pair.x[:, indices] @ coef + intercept)
        threshold = best_threshold(pair.positive, risks)
        fits.append((pair.classes, PanelFit(data.columns[indices], coef, intercept, threshold)))
    return panel_of(training.design, fits)
