"""Filter, eliminate, and fit an SVM to each of the nested sets."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markersift.core.exhibits import Exhibit
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.learners import fit_panel, svm
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.common.screen import rank_filter
from markersift.methods.lasso_rfe import exhibits
from markersift.methods.lasso_rfe.elimination import CrossValidatedRuns, HalfSampleRuns, eliminate
from markersift.methods.spec import Effort, Method, Traits
from markersift.options.study import Resampler

if TYPE_CHECKING:
    from markersift.methods.lasso_rfe.spec import RfeProtocol
_MOST_SIZES = 200
_SECONDS_PER_LASSO_CELL = 2e-7
_SECONDS_PER_SVM_PAIR = 3e-8
_FAST_START = 6  # times the size limit


@dataclass(frozen=True)
class LassoRfe(Method):
    max_size: int
    protocol: "RfeProtocol" = "half-samples"
    runs: int | None = None
    fast: bool = False  # start from fewer markers, and halve them until they fit
    max_rows: int | None = None

    @property
    def traits(self) -> Traits:
        resample: Resampler = "both" if self.protocol == "paper" else "none"
        return Traits(
            choose_by="concordance",
            raw_scores=True,
            stores_rows=True,
            resample=resample,
            max_rows=self.max_rows,
        )

    @property
    def n_runs(self) -> int:
        return self.runs or (500 if self.protocol == "paper" else 50)

    def effort(self, n_rows: int, n_markers: int, n_contrasts: int) -> Effort:
        """Return the time of the lasso runs, and of an SVM for each size."""
        n_paths = self.n_runs * (50 if self.protocol == "paper" else 1)
        n_filtered = min(n_markers, 60 if self.fast else max(60, n_markers // 10))
        seconds = super().effort(n_rows, n_markers, n_contrasts).seconds
        seconds += _SECONDS_PER_LASSO_CELL * n_paths * n_rows * n_filtered
        seconds += _SECONDS_PER_SVM_PAIR * self.max_size * n_rows**2
        return Effort(seconds, "--rfe-runs")

    def propose(self, training: Training) -> "LassoRfeProposal":
        return LassoRfeProposal(self, training)


class LassoRfeProposal(PanelList):
    """Setting k is the largest of the nested sets that has at most k + 1 markers."""

    def __init__(self, method: LassoRfe, training: Training) -> None:
        real = training.original or training
        self.passed, self.p_values = rank_filter(real.design, real.y)
        self.passed = self.passed[np.diff(training.design.starts)[self.passed] > 0]
        self._n_runs, self._rng = method.n_runs, np.random.default_rng(training.seed)
        constraints, room = (
            training.constraints,
            method.max_size - len(training.constraints.covariates),
        )
        runs = (
            CrossValidatedRuns(training, self._n_runs, self._rng)
            if method.protocol == "paper"
            else HalfSampleRuns(training, self._n_runs, self._rng, room if method.fast else None)
        )
        self.passed = start = constraints.without_covariates(self.passed)
        if method.fast:
            best = np.argsort(self.p_values[start], kind="stable")[: _FAST_START * method.max_size]
            start = np.sort(start[best])
        self._start = start
        self.rounds = eliminate(runs, start, self.p_values)

        sets, panels = (
            {
                len(one.markers) + len(constraints.covariates): constraints.with_covariates(
                    one.markers
                )
                for one in self.rounds
            },
            [empty_panel(training)],
        )
        for size in range(1, min(method.max_size, _MOST_SIZES, len(self.p_values)) + 1):
            panels.append(fit_panel(svm, training, sets[size]) if size in sets else panels[-1])
        super().__init__(training, panels[1:])

    def describe(self, setting: int, tuning: Tuning) -> Description:
        names, panel = self._training.design.markers.names, self.panel(setting).markers
        shown: list[Exhibit] = [exhibits.filter_table(names, self.passed, self.p_values, panel)]
        if self.rounds and tuning.concordances is not None:
            first = CrossValidatedRuns(self._training, self._n_runs, self._rng)(self._start)
            shown[:0] = [
                exhibits.by_size(self.sizes, tuning.concordances, setting),
                *exhibits.frequencies(names, self.rounds, panel),
                exhibits.penalties(first),
            ]
        largest = len(self.rounds[0].markers) if self.rounds else 0
        return Description(shown, facts={"filtered": len(self.passed), "largest_set": largest})
