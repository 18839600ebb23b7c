"""Lasso-RFE: filter the markers, eliminate them, and fit an SVM to each of the nested sets."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markersift.core.exhibits import Chart, Exhibit
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.learners import fit_panel, svm
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.common.screen import rank_filter
from markersift.methods.effort import Effort, Workload
from markersift.methods.lasso_rfe import exhibits
from markersift.methods.lasso_rfe.elimination import (
    CrossValidatedRuns,
    HalfSampleRuns,
    LassoRuns,
    Round,
    eliminate,
)
from markersift.methods.spec import Method, Traits
from markersift.model.panel import Panel
from markersift.options.study import Resampler

if TYPE_CHECKING:
    from markersift.methods.lasso_rfe.spec import RfeProtocol

_MOST_SIZES = 200
_FAST_START = 6  # the fast mode starts from this many times the size limit


@dataclass(frozen=True)
class LassoRfe(Method):
    """A rank filter, elimination by the lasso's selection frequency, and a radial SVM."""

    max_size: int
    protocol: "RfeProtocol" = "half-samples"
    runs: int | None = None  # in each round; by default the protocol's number
    fast: bool = False  # start from fewer markers, and halve them until they fit
    max_rows: int | None = None

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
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
        """The number of lasso runs in each round."""
        return self.runs or (500 if self.protocol == "paper" else 50)

    def effort(self, work: Workload) -> Effort:
        """Return the time of the lasso runs of all rounds, and of an SVM for each size."""
        n_first = work.n_significant
        if self.protocol == "paper":
            n_rounds = min(n_first, work.n_rows // 2)
        elif self.fast:
            n_rounds = min(n_first, 11)
        else:
            n_rounds = min(n_first, 45)
        n_paths = n_rounds * self.n_runs * (25 if self.protocol == "paper" else 1)
        path_seconds = 1.5e-5 + 2.5e-8 * work.logistic_rows * work.columns_of(min(n_first, 30))
        svm_seconds = 2e-4 + 6e-9 * work.n_rows**2 * work.n_scores
        seconds = n_paths * path_seconds + min(n_first, self.max_size) * svm_seconds
        return Effort(4e-9 * work.n_cells + seconds, "--rfe-runs")

    def propose(self, training: Training) -> "LassoRfeProposal":
        """Return an SVM for each limit on the size."""
        return LassoRfeProposal(self, training)


class LassoRfeProposal(PanelList):
    """Setting k is the largest of the nested sets that has at most k + 1 markers.

    Attributes
    ----------
    p_values : of each marker's rank test.
    passed : the markers that passed the rank filter, without the covariates.
    rounds : one for each of the nested sets, largest first.
    """

    def __init__(self, method: LassoRfe, training: Training) -> None:
        self._n_runs = method.n_runs
        self._rng = np.random.default_rng(training.seed)

        real = training.original or training
        passed, self.p_values = rank_filter(real.design, real.y)
        has_columns = np.diff(training.design.starts)[passed] > 0
        self.passed = training.constraints.without_covariates(passed[has_columns])
        self._first_set = self.passed
        if method.fast:
            strongest_first = self.passed[np.argsort(self.p_values[self.passed], kind="stable")]
            self._first_set = np.sort(strongest_first[: _FAST_START * method.max_size])

        runs = _lasso_runs(method, training, self._rng)
        self.rounds = eliminate(runs, self._first_set, self.p_values)
        n_settings = min(method.max_size, _MOST_SIZES, training.n_markers)
        super().__init__(training, _svm_panels(training, self.rounds, n_settings))

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the paper's tables and charts."""
        names = self._training.design.markers.names
        panel = self.markers(setting)
        shown: list[Exhibit] = []
        if self.rounds and tuning.concordances is not None:
            shown += [
                exhibits.size_chart(tuning.concordances, setting),
                exhibits.frequency_chart(names, self.rounds[0], panel),
                exhibits.sets_table(names, self.rounds),
            ]
        shown.append(exhibits.filter_table(names, self.passed, self.p_values, panel))
        largest = len(self.rounds[0].markers) if self.rounds else 0
        facts: dict[str, float | int] = {"filtered": len(self.passed), "largest_set": largest}
        return Description(shown, facts=facts, slow_charts=self._penalty_charts)

    def _penalty_charts(self) -> list[Chart]:
        if not self.rounds:
            return []
        paper_runs = CrossValidatedRuns(self._training, self._n_runs, self._rng)
        return [exhibits.penalty_chart(paper_runs(self._first_set))]


def _lasso_runs(method: LassoRfe, training: Training, rng: np.random.Generator) -> LassoRuns:
    """Return the runs that the method's protocol calls for."""
    if method.protocol == "paper":
        return CrossValidatedRuns(training, method.n_runs, rng)
    room = method.max_size - len(training.constraints.covariates)
    return HalfSampleRuns(training, method.n_runs, rng, fast_above=room if method.fast else None)


def _svm_panels(training: Training, rounds: list[Round], n_settings: int) -> list[Panel]:
    """Return a panel for each size from 1. A size without a set repeats the panel before it."""
    constraints = training.constraints
    set_of_size = {len(one.markers) + len(constraints.covariates): one.markers for one in rounds}
    panel = empty_panel(training)
    panels = []
    for size in range(1, n_settings + 1):
        if size in set_of_size:
            panel = fit_panel(svm, training, constraints.with_covariates(set_of_size[size]))
        panels.append(panel)
    return panels
