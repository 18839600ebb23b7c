"""Filter, eliminate, and fit an SVM to each of the nested sets."""

from dataclasses import dataclass

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.exhibits import Exhibit
from markersift.methods.base import Description, PanelList, Training, Traits, Tuning, empty_panel
from markersift.methods.common.learners import fit_panel, svm
from markersift.methods.common.screen import rank_filter
from markersift.methods.lasso_rfe import exhibits
from markersift.methods.lasso_rfe.elimination import CrossValidatedRuns, HalfSampleRuns, eliminate
from markersift.methods.options import MethodOptions, RfeProtocol
from markersift.preprocessing.resample import Resampler

_MOST_SIZES = 200
_HASTY_START = 6  # times the size limit


@dataclass(frozen=True)
class LassoRfe:
    max_size: int
    protocol: RfeProtocol = "half-samples"
    runs: int | None = None
    hasty: bool = False  # start from fewer markers, and halve them until they fit

    @property
    def traits(self) -> Traits:
        resample: Resampler = "both" if self.protocol == "paper" else "none"
        return Traits("auc", raw_scores=True, stores_rows=True, resample=resample)

    @property
    def n_runs(self) -> int:
        return self.runs or (500 if self.protocol == "paper" else 50)

    def propose(self, training: Training) -> "LassoRfeProposal":
        return LassoRfeProposal(self, training)


class LassoRfeProposal(PanelList):
    """Setting k is the largest of the nested sets that has at most k + 1 markers."""

    def __init__(self, method: LassoRfe, training: Training) -> None:
        real = training.original or training
        self.passed, self.p_values = rank_filter(real.design, real.y)
        self.passed = self.passed[np.diff(training.design.starts)[self.passed] > 0]
        self._n_runs, self._rng = method.n_runs, np.random.default_rng(training.seed)
        demands, room = training.demands, method.max_size - len(training.demands.kept)
        runs = (
            CrossValidatedRuns(training, self._n_runs, self._rng)
            if method.protocol == "paper"
            else HalfSampleRuns(training, self._n_runs, self._rng, room if method.hasty else None)
        )
        self.passed = start = demands.without_kept(self.passed)
        if method.hasty:
            best = np.argsort(self.p_values[start], kind="stable")[: _HASTY_START * method.max_size]
            start = np.sort(start[best])
        self._start = start
        self.rounds = eliminate(runs, start, self.p_values)

        sets, panels = (
            {
                len(one.markers) + len(demands.kept): demands.with_kept(one.markers)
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
        if self.rounds and tuning.aucs is not None:
            first = CrossValidatedRuns(self._training, self._n_runs, self._rng)(self._start)
            shown[:0] = [
                exhibits.by_size(self.sizes, tuning.aucs, setting),
                *exhibits.frequencies(names, self.rounds, panel),
                exhibits.penalties(first),
            ]
        largest = len(self.rounds[0].markers) if self.rounds else 0
        return Description(shown, facts={"filtered": len(self.passed), "largest_set": largest})


def from_options(options: MethodOptions, cohort: Cohort) -> LassoRfe:
    return LassoRfe(
        options.cap(len(cohort.outcome.classes)), options.rfe_protocol, options.rfe_runs
    )
