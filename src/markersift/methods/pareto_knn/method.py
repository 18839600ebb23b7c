"""From the search's front to kNN panels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.errors import InputError
from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series
from markersift.kernels.neighbours import Sample, errors
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.common.screen import Screen, screened_finding, strongest
from markersift.methods.pareto_knn.nsga import HEAVIEST, Breeder
from markersift.methods.pareto_knn.search import Member, Search
from markersift.methods.spec import Effort, Method, Traits
from markersift.model.panel import Panel
from markersift.model.predictors.neighbours import Metric, Neighbours

if TYPE_CHECKING:
    from markersift.methods.pareto_knn.spec import Distance, Genome
MOST_SEARCHED = 100
_ENSEMBLE = 5
_SECONDS_PER_PAIR_OF_ROWS = 3e-9


@dataclass(frozen=True)
class ParetoKnn(Method):
    max_size: int | None = None
    genome: "Genome" = "mask"
    k: int = 5
    distance: "Distance" = "euclidean"
    balanced: bool = False
    prototypes: bool = False
    ensemble: bool = False
    population: int | None = None
    generations: int = 100

    @property
    def selects(self) -> bool:
        return self.genome in ("mask", "weights-with-mask")

    @property
    def traits(self) -> Traits:
        return Traits(raw_scores=True, stores_rows=True, reference=not self.selects)

    def effort(self, n_rows: int, n_markers: int, n_contrasts: int) -> Effort:
        """Return the time of the search, in which each genome compares all pairs of rows."""
        n_genomes = (self.population or 100) * self.generations
        if self.genome == "all":
            n_genomes = 1
        elif self.genome == "mask" and not self.prototypes:
            n_genomes = min(n_genomes, 2**n_markers)
        seconds = super().effort(n_rows, n_markers, n_contrasts).seconds
        seconds += _SECONDS_PER_PAIR_OF_ROWS * n_genomes * n_rows**2
        return Effort(seconds, "--population or --generations")

    def propose(self, training: Training) -> "ParetoProposal":
        return ParetoProposal(self, training)


class ParetoProposal(PanelList):
    """Setting s is the best member with at most s + 1 markers, or an ensemble within that size."""

    def __init__(self, method: ParetoKnn, training: Training) -> None:
        self._method, self._training, design = method, training, training.design
        n_all = len(design.markers.names)
        if not method.selects and (method.max_size or n_all) < n_all:
            raise InputError(
                f"The genome '{method.genome}' selects no markers, so it cannot keep to a size of "
                f"{method.max_size}. Use 'weights-with-mask' or 'mask', or set no size."
            )
        cap = min(
            method.max_size or n_all, n_all, n_all if method.genome == "all" else MOST_SEARCHED
        )
        most = MOST_SEARCHED if method.selects else cap
        cap, strength = (
            cap - len(training.constraints.covariates),
            Screen(design, training.y).overall(),
        )
        strength[training.constraints.covariates] = -1
        self.searched = strongest(strength, most)
        limits = range(1, cap + 1) if method.selects else [cap]
        self.front: list[Member] = []
        self._members: list[list[Member]] = [[] for _ in limits]
        if len(self.searched):
            self._search(min(cap, len(self.searched)))
            self._members = [self._within(limit) for limit in limits]
        made = {tuple(members): self._panel_of(members) for members in self._members}
        super().__init__(training, [made[tuple(members)] for members in self._members])
        self.choice: int = self._within_one_standard_error()

    def _within_one_standard_error(self) -> int:
        """The smallest within one binomial standard error of the least error."""
        if not self.front or not self._method.selects or self._method.ensemble:
            return len(self.sizes) - 1
        least, n = self.front[-1].error, len(np.unique(self._sample.groups))
        bar = least + np.sqrt(least * (1 - least) / n) + 1e-12
        return next(len(member.markers) for member in self.front if member.error <= bar) - 1

    def _search(self, cap: int) -> None:
        method, training, design = self._method, self._training, self._training.design
        self._columns = design.columns_of(training.constraints.with_covariates(self.searched))
        self._marker = np.searchsorted(self.searched, design.marker[self._columns])
        self._marker[np.isin(design.marker[self._columns], training.constraints.covariates)] = len(
            self.searched
        )
        x = design.encoding(self._columns).apply(design.markers.values, design.rows)
        # Rows and classes are put in an order of their values, so that neither the order of the
        # file nor the spelling of the labels changes the search.
        traits = [
            (np.sum(training.y == k), np.sort(x[training.y == k], axis=0).tolist())
            for k in range(len(training.classes))
        ]
        standing = np.array([sorted(traits).index(own) for own in traits])[training.y]
        order = np.lexsort([standing, *x.T])
        self._scale = 1 / np.where(design.sd > 0, design.sd, np.inf)[self._columns]
        z, y = ((x[order] - design.mean[self._columns]) * self._scale).T.copy(), training.y[order]
        counts, n = np.bincount(y), len(y)
        covariance = np.zeros((0, 0))
        if method.distance == "mahalanobis":
            covariance = z @ z.T / n + 1e-6 * np.eye(len(z))
        groups = np.arange(n) if training.groups is None else training.groups
        partner = np.arange(n) if training.partner is None else training.partner
        real = (partner == np.arange(n))[order]  # only these are scored, but for their whole class
        shares = np.full(len(counts), 1 / len(counts)) if method.balanced else counts / n
        costs = real * (shares / np.bincount(y, real))[y]
        k = min(method.k, n - 1)
        self._sample = Sample(
            z, y, groups[order], groups[partner][order], costs, covariance, k, len(counts)
        )
        breeder = Breeder(
            len(self.searched),
            cap,
            np.unique(standing, return_inverse=True)[1][order],
            k + 1,
            vary_masks=method.selects,
            vary_weights="weights" in method.genome,
            vary_rows=method.prototypes,
            rng=np.random.default_rng(training.seed),
        )
        self.search = Search(self._sample, self._marker, breeder, training.executor.local)
        # A larger population finds a better front, but each member costs the square of the rows.
        self.search.run(method.population or (200 if n <= 150 else 100), method.generations)
        self.front = self.search.front()

    def _within(self, limit: int) -> list[Member]:
        """The members with the least error, as many as are wanted and fit together."""
        members: list[Member] = []
        for member in reversed(self.front):
            if len({j for one in (*members, member) for j in one.markers}) <= limit:
                members.append(member)
        return members[: _ENSEMBLE if self._method.ensemble else 1]

    def _panel_of(self, members: list[Member]) -> Panel:
        if not members:
            return empty_panel(self._training)
        design, sample = self._training.design, self._sample
        chosen = [len(self.searched), *(j for member in members for j in member.markers)]
        used = np.flatnonzero(np.isin(self._marker, chosen))
        rows, views = np.unique(np.concatenate([member.rows for member in members])), []
        for member in members:
            weights = np.append(np.zeros(len(self.searched)), HEAVIEST)
            weights[list(member.markers)] = member.weights
            weights, mixing = weights[self._marker[used]] / HEAVIEST, None
            if len(sample.covariance):
                own = used[weights > 0]
                mixing = np.linalg.inv(np.linalg.cholesky(sample.covariance[np.ix_(own, own)]))
            views.append(
                Metric(weights=weights, mixing=mixing, rows=np.searchsorted(rows, member.rows))
            )
        predictor = Neighbours(
            mean=design.mean[self._columns[used]],
            scale=self._scale[used],
            rows=sample.z[used][:, rows].T,
            labels=sample.y[rows],
            k=sample.k,
            views=views,
        )
        return Panel(
            design.encoding(self._columns[used]), predictor, self._training.outcome.identity_link()
        )

    def describe(self, setting: int, tuning: Tuning) -> Description:
        if not self.front:
            return Description()
        sample, names = self._sample, self._training.design.markers.names
        (everything,) = errors(
            sample, np.ones((1, len(sample.z))), np.ones((1, len(sample.y)), bool)
        )
        facts = {"evaluated": self.search.n_evaluated, "error_with_all_markers": everything}
        findings = screened_finding(
            "The genetic search", len(self.searched), len(names), MOST_SEARCHED
        )
        points = {k: self._point(members) for k, members in enumerate(self._members) if members}
        return Description([self._evolution(everything)], findings, facts, points)

    def _point(self, members: list[Member]) -> dict[str, Cell]:
        method, names = self._method, self._training.design.markers.names
        point: dict[str, Cell] = {"Search error": members[0].error}
        if method.ensemble:
            point = {"Members": len(members), "Least search error": members[0].error}
        if "weights" in method.genome:
            point["Weights"] = "; ".join(
                ", ".join(
                    f"{names[self.searched[j]]} {w:.1f}"
                    for j, w in zip(one.markers, one.weights, strict=True)
                )
                for one in members
            )
        if method.prototypes:
            point["Prototypes"] = len({row for member in members for row in member.rows})
        return point

    def _evolution(self, everything: float) -> Chart:
        history = self.search.history
        series: list[Series] = []
        for generation in sorted({0, len(history) // 10, len(history) - 1}):
            error, size = np.unique(history[generation][:, :2].round(3), axis=0).T
            label = f"Generation {generation + 1}" if len(history) > 1 else "Every mask"
            series.append(Series(label=label, style="points", x=size + 0.12 * len(series), y=error))
        sizes: Floats = np.array([len(member.markers) for member in self.front], float)
        ends = np.array([1.0, max(one.x.max() for one in series)])
        series += [
            Series(
                label="Front", style="linked", x=sizes, y=np.array([m.error for m in self.front])
            ),
            Series(
                label=f"All {len(self.searched)} markers",
                style="reference",
                x=ends,
                y=np.full(2, everything),
            ),
        ]
        axes = Axis(label="Markers", scale="count"), Axis(label="Leave-one-out error")
        return Chart(
            name="evolution",
            title="The population and its front",
            caption="These errors are what the search minimised, so they are too good. The front's "
            "table has the held-out figures.",
            plots=[Plot(x=axes[0], y=axes[1], series=series)],
        )
