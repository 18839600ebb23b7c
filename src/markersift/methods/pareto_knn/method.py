"""The Pareto kNN method: run the search, and take a panel of each size from its front."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markersift.core.errors import InputError
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.common.screen import Screen, screened_finding, strongest
from markersift.methods.effort import Effort, Workload
from markersift.methods.pareto_knn import exhibits
from markersift.methods.pareto_knn.nsga import Operators
from markersift.methods.pareto_knn.search import Member, Search
from markersift.methods.pareto_knn.space import FeatureSpace
from markersift.methods.spec import Method, Traits
from markersift.model.panel import Panel

if TYPE_CHECKING:
    from markersift.methods.pareto_knn.spec import Distance, Genome

MOST_SEARCHED = 100
_ENSEMBLE_SIZE = 5


@dataclass(frozen=True)
class ParetoKnn(Method):
    """k nearest neighbours on the markers that NSGA-II finds best for error and size."""

    max_size: int | None = None
    genome: "Genome" = "mask"
    k: int = 5
    distance: "Distance" = "euclidean"
    balanced: bool = False  # each class counts the same in the error, and not each row
    prototypes: bool = False  # the search also chooses which rows may be neighbours
    ensemble: bool = False  # several members of the front vote
    population: int | None = None  # by default 200, or 100 past 150 rows
    generations: int = 100

    @property
    def selects(self) -> bool:
        """Whether the genome has a mask, and so selects markers."""
        return self.genome in ("mask", "weights-with-mask")

    @property
    def has_weights(self) -> bool:
        """Whether the genome has a weight for each marker."""
        return self.genome in ("weights", "weights-with-mask")

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(raw_scores=True, stores_rows=True, reference=not self.selects)

    def effort(self, work: Workload) -> Effort:
        """Return the time of the search, in which each genome compares all pairs of rows."""
        n_genomes = self.population_for(work.n_rows) * self.generations
        if self.genome == "all":
            n_genomes = 1
        elif self.genome == "mask" and not self.prototypes:
            n_genomes = min(n_genomes, 2**work.n_markers)
        seconds = 1.5e-3 + 2e-9 * work.n_cells + n_genomes * (5e-6 + 8e-10 * work.n_rows**2)
        return Effort(seconds, "--population or --generations")

    def population_for(self, n_rows: int) -> int:
        """Return its size. A larger one finds more, but a member costs the square of the rows."""
        return self.population or (200 if n_rows <= 150 else 100)

    def propose(self, training: Training) -> "ParetoProposal":
        """Return a panel for each limit on the size, or one panel if the genome has no mask."""
        if not self.selects and self.max_size and self.max_size < training.n_markers:
            raise InputError(
                f"The genome '{self.genome}' selects no markers, so it cannot keep to a size of "
                f"{self.max_size}. Use 'weights-with-mask' or 'mask', or set no size."
            )
        return ParetoProposal(self, training)


class ParetoProposal(PanelList):
    """Setting s is the best member with at most s + 1 markers, or an ensemble within that size.

    Attributes
    ----------
    searched : the markers that the search covered. A member's ``markers`` are indices into these.
    front : the Pareto front, by rising size. It is empty if no marker could be searched.
    n_evaluated : the number of different genomes that were scored.
    """

    choice: int

    def __init__(self, method: ParetoKnn, training: Training) -> None:
        self._method = method
        self._training = training
        covariates = training.constraints.covariates
        max_size = min(method.max_size or training.n_markers, training.n_markers)
        if method.genome != "all":
            max_size = min(max_size, MOST_SEARCHED)
        room = max_size - len(covariates)

        strength = Screen(training.design, training.y).overall()
        strength[covariates] = -1  # they are in every panel, so they are not searched
        self.searched = strongest(strength, MOST_SEARCHED if method.selects else max_size)
        self.front: list[Member] = []
        self.n_evaluated = 0
        if len(self.searched):
            self._space = FeatureSpace(
                training,
                self.searched,
                k=method.k,
                mahalanobis=method.distance == "mahalanobis",
                balanced=method.balanced,
            )
            search = self._run_search(min(room, len(self.searched)))
            self.front = search.front()
            self.n_evaluated = search.n_evaluated
            self._history = search.history

        limits = range(1, room + 1) if method.selects else [room]
        self._members = [self._members_within(limit) for limit in limits]
        # Settings with the same members share one panel, which is then applied only once.
        panel_of = {tuple(members): self._panel_of(members) for members in self._members}
        panels = [panel_of[tuple(members)] for members in self._members]
        super().__init__(training, panels, choice=self._one_standard_error_choice())

    def _run_search(self, max_size: int) -> Search:
        method = self._method
        space = self._space
        operators = Operators(
            n_markers=len(self.searched),
            max_size=max_size,
            y=space.canonical_y,
            min_prototypes=space.sample.k + 1,
            vary_masks=method.selects,
            vary_weights=method.has_weights,
            vary_prototypes=method.prototypes,
            rng=np.random.default_rng(self._training.seed),
        )
        search = Search(space.sample, space.column_marker, operators, self._training.executor.local)
        search.run(method.population_for(self._training.n_rows), method.generations)
        return search

    def _members_within(self, limit: int) -> list[Member]:
        """Return the members with the least error, as many as are wanted and fit together."""
        members = []
        markers: set[int] = set()
        for member in reversed(self.front):
            together = markers.union(member.markers)
            if len(together) <= limit:
                members.append(member)
                markers = together
        return members[: _ENSEMBLE_SIZE if self._method.ensemble else 1]

    def _panel_of(self, members: list[Member]) -> Panel:
        return self._space.panel(members) if members else empty_panel(self._training)

    def _one_standard_error_choice(self) -> int:
        """Return the smallest setting within one binomial standard error of the least error."""
        if not self.front or not self._method.selects or self._method.ensemble:
            return len(self._members) - 1
        least = self.front[-1].error
        n_patients = len(np.unique(self._space.sample.groups))
        tolerated = least + np.sqrt(least * (1 - least) / n_patients) + 1e-12
        smallest = next(member for member in self.front if member.error <= tolerated)
        return len(smallest.markers) - 1

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the chart of the search, and the details of each point of the front."""
        if not self.front:
            return Description()
        method = self._method
        n_searched = len(self.searched)
        all_names = self._training.design.markers.names
        names = [all_names[marker] for marker in self.searched]
        points = {
            index: exhibits.front_point(
                members,
                names,
                ensemble=method.ensemble,
                weights=method.has_weights,
                prototypes=method.prototypes,
            )
            for index, members in enumerate(self._members)
            if members
        }
        error_with_all = self._space.error_with_all_markers()
        chart = exhibits.evolution_chart(self._history, self.front, n_searched, error_with_all)
        findings = screened_finding("The genetic search", n_searched, len(all_names), MOST_SEARCHED)
        facts = {"evaluated": self.n_evaluated, "error_with_all_markers": error_with_all}
        return Description([chart], findings, facts, points)
