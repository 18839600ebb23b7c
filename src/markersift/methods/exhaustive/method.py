"""From the searches of all class pairs to panels within the size cap."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import InputError
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.pairs import panel_of
from markersift.methods.common.screen import Screen, strongest
from markersift.methods.exhaustive.exhibits import SHUFFLES, describe
from markersift.methods.exhaustive.search import (
    Kept,
    PairSearch,
    Ranking,
    count_subsets,
    markers_within,
)
from markersift.methods.spec import Effort, Method, Traits
from markersift.model.panel import Panel

if TYPE_CHECKING:
    from markersift.methods.exhaustive.spec import Criterion


_SECONDS_PER_SUBSET_ROW = 1.2e-8


@dataclass(frozen=True)
class Exhaustive(Method):
    size: int
    min_size: int
    n_best: int | None  # by default 1 for two classes, and the paper's 5 for more
    criterion: "Criterion"
    budget: int  # subsets for each pair of classes
    max_size: int | None
    max_rows: int | None = None

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(max_rows=self.max_rows)

    def __post_init__(self) -> None:
        if not self.sizes:
            raise InputError(
                f"The least subset size, {self.min_size}, is above the subset size or the panel's "
                "size limit. Lower it, or raise them."
            )
        if self.budget < (fewest := count_subsets(self.sizes[-1], self.sizes)):
            raise InputError(
                f"A budget of {self.budget:,} subsets is too small: a search up to size "
                f"{self.sizes[-1]} tries at least {fewest:,}. Raise the budget, or lower the size."
            )

    @property
    def sizes(self) -> range:
        return range(self.min_size, min(self.size, self.max_size or self.size) + 1)

    def effort(self, n_rows: int, n_markers: int, n_contrasts: int) -> Effort:
        """Return the time of one search, which is proportional to its subsets and rows."""
        n_subsets = min(self.budget, count_subsets(n_markers, self.sizes))
        seconds = super().effort(n_rows, n_markers, n_contrasts).seconds
        seconds += _SECONDS_PER_SUBSET_ROW * n_subsets * n_rows * n_contrasts
        return Effort(seconds, "--subsets or --subset-size", extra_fits=SHUFFLES)

    def propose(self, training: Training) -> "ExhaustiveProposal":
        n_best = self.n_best or (1 if len(training.classes) == 2 else 5)
        ranking = Ranking(
            self.sizes, n_best, self.criterion, markers_within(self.budget, self.sizes)
        )
        return ExhaustiveProposal(training, ranking, self.max_size)


class ExhaustiveProposal:
    """A setting is the largest subset size."""

    choice = None

    def __init__(self, training: Training, ranking: Ranking, cap: int | None) -> None:
        self._training, self._ranking, self._cap = training, ranking, cap
        screen = Screen(training.design, training.y)
        pairs = combinations(range(len(training.classes)), 2)
        self._strength = {pair: screen.strength(*pair) for pair in pairs}
        self.searches = self._searches(True)
        self._found = [search.run(ranking) for search in self.searches]
        self._kept: dict[int, list[Kept]] = {}

    def _searches(self, allowed: Bools | bool) -> list[PairSearch]:
        training, count = self._training, self._ranking.n_markers
        return [
            PairSearch(
                training, training.y, pair, strongest(np.where(allowed, strength, -1), count)
            )
            for pair, strength in self._strength.items()
        ]

    def kept(self, setting: int) -> list[Kept]:
        """Each pair's panels. If together they pass the cap, the best from markers within it."""
        if setting not in self._kept:
            kept = [
                Kept(s, found[setting]) for s, found in zip(self.searches, self._found, strict=True)
            ]
            wanted = self._by_priority(kept)
            if self._cap is not None and len(wanted) > self._cap:
                allowed = np.zeros(len(self._training.design.markers.names), bool)
                allowed[wanted[: self._cap]] = True
                ranking = self._ranking._replace(sizes=self._ranking.sizes[: setting + 1])
                kept = [Kept(search, search.run(ranking)[-1]) for search in self._searches(allowed)]
            self._kept[setting] = kept
        return self._kept[setting]

    def _by_priority(self, kept: list[Kept]) -> list[int]:
        """The markers of the best panels first, the pairs taking turns with their strongest."""
        turns = sorted(
            (rank, turn, search.pair, marker)
            for search, leaders in kept
            for rank, leader in enumerate(leaders)
            for turn, (_, marker) in enumerate(
                sorted((-self._strength[search.pair][marker], marker) for marker in leader.markers)
            )
        )
        covariates = self._training.constraints.covariates.tolist()
        return list(dict.fromkeys([*covariates, *(marker for *_, marker in turns)]))

    def markers(self, setting: int) -> Ints:
        return np.sort(np.array(self._by_priority(self.kept(setting)), np.int64))

    @property
    def sizes(self) -> Ints:
        return np.array(
            [len(self._by_priority(self.kept(k))) for k in range(len(self._ranking.sizes))]
        )

    def scores(self, rows: Ints) -> Floats:
        values, settings = self._training.design.markers.values, range(len(self._ranking.sizes))
        return np.array([self.panel(k).scores(values, rows) for k in settings])

    def panel(self, setting: int) -> Panel:
        design = self._training.design
        fits = [
            (search.pair, search.fit(leader.markers))
            for search, leaders in self.kept(setting)
            for leader in leaders
        ]
        return panel_of(design, fits)

    def describe(self, setting: int, tuning: Tuning) -> Description:
        return describe(self._training, self._ranking, self.searches, self.kept(setting), setting)
