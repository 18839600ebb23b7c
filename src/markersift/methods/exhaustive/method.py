"""From the searches of all pairs of classes to panels within the size limit."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import InputError
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.pairs import panel_of
from markersift.methods.common.screen import Screen, strongest
from markersift.methods.effort import Effort, Workload
from markersift.methods.exhaustive.counting import count_subsets, markers_within
from markersift.methods.exhaustive.exhibits import SHUFFLES, describe
from markersift.methods.exhaustive.search import PairResult, PairSearch, SearchPlan
from markersift.methods.spec import Method, Traits
from markersift.model.panel import Panel

if TYPE_CHECKING:
    from markersift.methods.exhaustive.spec import Criterion


@dataclass(frozen=True)
class Exhaustive(Method):
    """A logistic fit to every small subset of the markers, for each pair of classes.

    Attributes
    ----------
    size, min_size : the largest and the smallest subset, not counting the covariates.
    n_best : how many subsets of each pair vote. By default that is 1 for two classes, and the
        paper's 5 for more.
    criterion : what ranks the subsets.
    budget : the most subsets for each pair. The markers are screened to stay within it.
    max_size : the most markers in all the subsets together.
    max_rows : see ``Traits``.
    """

    size: int
    min_size: int
    n_best: int | None
    criterion: "Criterion"
    budget: int
    max_size: int | None
    max_rows: int | None = None

    def __post_init__(self) -> None:
        if not self.sizes:
            raise InputError(
                f"The least subset size, {self.min_size}, is above the subset size or the panel's "
                "size limit. Lower it, or raise them."
            )
        min_budget = count_subsets(self.sizes[-1], self.sizes)
        if self.budget < min_budget:
            raise InputError(
                f"A budget of {self.budget:,} subsets is too small: a search up to size "
                f"{self.sizes[-1]} tries at least {min_budget:,}. Raise the budget, or lower the "
                "size."
            )

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(max_rows=self.max_rows)

    @property
    def sizes(self) -> range:
        """The subset sizes that are searched."""
        largest = min(self.size, self.max_size or self.size)
        return range(self.min_size, largest + 1)

    def effort(self, work: Workload) -> Effort:
        """Return the time of each pair's search, which is proportional to its subsets and rows."""
        n_subsets = min(self.budget, count_subsets(work.n_markers, self.sizes))
        subset_seconds = 1e-7 + 1.4e-9 * work.rows_of_a_pair * work.columns_of(1) ** 2
        pair_seconds = 1.2e-3 + n_subsets * subset_seconds
        seconds = 2e-9 * work.n_cells + work.n_pairs * pair_seconds
        # The searches on shuffled labels have more rows, and need every subset's AUC.
        return Effort(seconds, "--subsets or --subset-size", describing=3 * SHUFFLES * seconds)

    def propose(self, training: Training) -> "ExhaustiveProposal":
        """Search every pair of classes, and return the best panel up to each subset size."""
        default_n_best = 1 if len(training.classes) == 2 else 5
        plan = SearchPlan(
            sizes=self.sizes,
            n_best=self.n_best or default_n_best,
            criterion=self.criterion,
            n_screened=markers_within(self.budget, self.sizes),
        )
        return ExhaustiveProposal(training, plan, self.max_size)


class ExhaustiveProposal:
    """A proposal in which setting k allows subsets up to the k-th size.

    ``searches`` has the search of each pair of classes, among all its screened markers.
    """

    choice = None

    def __init__(self, training: Training, plan: SearchPlan, max_size: int | None) -> None:
        self._training = training
        self._plan = plan
        self._max_size = max_size
        self._settings = range(len(plan.sizes))
        screen = Screen(training.design, training.y)
        pairs = combinations(range(len(training.classes)), 2)
        self._strength = {pair: screen.strength(*pair) for pair in pairs}
        self.searches = self._searches_among(np.ones(training.n_markers, bool))
        self._best_by_size = [search.run(plan) for search in self.searches]
        self._results: dict[int, list[PairResult]] = {}

    def _searches_among(self, allowed: Bools) -> list[PairSearch]:
        """Return each pair's search among its strongest of the allowed markers."""
        searches = []
        for pair, strength in self._strength.items():
            markers = strongest(np.where(allowed, strength, -1), self._plan.n_screened)
            searches.append(PairSearch(self._training, self._training.y, pair, markers))
        return searches

    def best_subsets(self, setting: int) -> list[PairResult]:
        """Return each pair's best subsets at this setting.

        If together they pass the size limit, the search is repeated among as many of their markers
        as the limit allows.
        """
        if setting not in self._results:
            results = [
                PairResult(search, best_by_size[setting])
                for search, best_by_size in zip(self.searches, self._best_by_size, strict=True)
            ]
            markers = self._markers_by_priority(results)
            if self._max_size is not None and len(markers) > self._max_size:
                results = self._search_again(markers[: self._max_size], setting)
            self._results[setting] = results
        return self._results[setting]

    def _search_again(self, markers: list[int], setting: int) -> list[PairResult]:
        allowed = np.zeros(self._training.n_markers, bool)
        allowed[markers] = True
        plan = self._plan._replace(sizes=self._plan.sizes[: setting + 1])
        searches = self._searches_among(allowed)
        return [PairResult(search, search.run(plan)[-1]) for search in searches]

    def _markers_by_priority(self, results: list[PairResult]) -> list[int]:
        """Return the covariates, and then the subsets' markers, those of the best subsets first.

        Among subsets of equal rank, the pairs take turns to give their strongest marker.
        """
        entries = []
        for search, subsets in results:
            strength = self._strength[search.pair]
            for rank, subset in enumerate(subsets):
                strongest_first = sorted((-strength[marker], marker) for marker in subset.markers)
                for turn, (_, marker) in enumerate(strongest_first):
                    entries.append((rank, turn, search.pair, marker))
        markers = [marker for *_, marker in sorted(entries)]
        covariates = self._training.constraints.covariates.tolist()
        return list(dict.fromkeys([*covariates, *markers]))

    def markers(self, setting: int) -> Ints:
        """Return the markers of all of a setting's subsets, in increasing order."""
        markers = self._markers_by_priority(self.best_subsets(setting))
        return np.sort(np.array(markers, np.int64))

    @property
    def sizes(self) -> Ints:
        """How many markers each setting's panel needs."""
        return np.array([len(self.markers(setting)) for setting in self._settings])

    def scores(self, rows: Ints) -> Floats:
        """Return every setting's scores (settings, rows, n_scores)."""
        values = self._training.design.markers.values
        return np.array([self.panel(setting).scores(values, rows) for setting in self._settings])

    def panel(self, setting: int) -> Panel:
        """Return the panel of a setting's subsets, each refitted by Firth's method."""
        fits = [
            (search.pair, search.fit(subset.markers))
            for search, subsets in self.best_subsets(setting)
            for subset in subsets
        ]
        return panel_of(self._training.design, fits)

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the paper's tables and plots, and what the search covered."""
        return describe(
            self._training, self._plan, self.searches, self.best_subsets(setting), setting
        )
