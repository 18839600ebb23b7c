"""NSGA-II (Deb et al. 2002) over masks of markers, their weights, and masks of rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.pareto import crowding, front_ranks

HEAVIEST = 10.0
_LARGEST_START = 30


class Genomes(NamedTuple):
    """A row for each member."""

    masks: Bools
    weights: Floats
    kept: Bools  # the rows that may be neighbours

    def take(self, members: Ints | slice) -> "Genomes":
        return Genomes(self.masks[members], self.weights[members], self.kept[members])

    def ratios(self) -> Floats:
        """The weights in use, over the largest: only their ratios matter."""
        weights = self.masks * self.weights
        return weights / weights.max(axis=1, keepdims=True)

    def join(self, other: "Genomes") -> "Genomes":
        return Genomes._make(map(np.concatenate, zip(self, other, strict=True)))


def rank_and_crowding(objectives: Floats) -> tuple[Ints, Floats]:
    ranks = front_ranks(objectives, np.lexsort(objectives.T))
    orders = np.array([np.lexsort((values, ranks)) for values in objectives.T])
    return ranks, crowding(objectives, ranks, orders)


@dataclass(frozen=True)
class Breeder:
    """Which genes vary, and the limits that every member keeps."""

    n_markers: int
    max_size: int
    y: Ints
    fewest_rows: int
    vary_masks: bool
    vary_weights: bool
    vary_rows: bool
    rng: np.random.Generator

    def plain(self, masks: Bools) -> Genomes:
        return Genomes(masks, np.ones(masks.shape), np.ones((len(masks), len(self.y)), bool))

    def first(self, count: int) -> Genomes:
        rng, genomes = self.rng, self.plain(np.ones((count, self.n_markers), bool))
        if self.vary_masks:
            largest = min(self.n_markers, self.max_size, _LARGEST_START)
            sizes = rng.integers(1, largest + 1, (count, 1))
            genomes.masks[:] = rng.permuted(np.arange(self.n_markers) < sizes, axis=1)
        if self.vary_weights:
            genomes.weights[:] = rng.uniform(0, HEAVIEST, genomes.weights.shape)
        if self.vary_rows:
            genomes.kept[:] = rng.random(genomes.kept.shape) < rng.uniform(0.2, 1, (count, 1))
        return self._repaired(genomes)

    def children(self, population: Genomes, count: int) -> Genomes:
        """``population`` is sorted best first, so the lower index wins a tournament."""
        pairs = -(-count // 2)
        parents = self.rng.integers(len(population.masks), size=(2, 2 * pairs)).min(axis=0)
        masks, weights, kept = population.take(parents)
        crossing = self.rng.random((pairs, 1)) < 0.9
        if self.vary_masks:
            masks = self._bred_bits(masks, crossing)
        if self.vary_weights:
            weights = self._bred_weights(weights, crossing)
        if self.vary_rows:
            kept = self._bred_bits(kept, crossing)
        return self._repaired(Genomes(masks, weights, kept).take(slice(count)))

    def _bred_bits(self, bits: Bools, crossing: Bools) -> Bools:
        """Uniform crossover, and on average one flip."""
        first, second = bits[: len(crossing)], bits[len(crossing) :]
        swapped = (first ^ second) & crossing & (self.rng.random(first.shape) < 0.5)
        return (
            bits ^ np.vstack([swapped, swapped]) ^ (self.rng.random(bits.shape) < 1 / bits.shape[1])
        )

    def _bred_weights(self, weights: Floats, crossing: Bools) -> Floats:
        """Simulated binary crossover of index 15, and polynomial mutation of index 20."""
        rng, (first, second) = self.rng, np.split(weights, 2)
        u = rng.random(first.shape)
        spread = np.where(u <= 0.5, 2 * u, 1 / (2 - 2 * u)) ** (1 / 16)
        spread = np.where(crossing & (rng.random(first.shape) < 0.5), spread, 1.0)
        middle, half = (first + second) / 2, spread * (first - second) / 2
        weights = np.vstack([middle + half, middle - half])
        mutating = rng.random(weights.shape) < 1 / weights.shape[1]
        u = rng.random(np.count_nonzero(mutating))
        weights[mutating] += HEAVIEST * np.where(
            u < 0.5, (2 * u) ** (1 / 21) - 1, 1 - (2 - 2 * u) ** (1 / 21)
        )
        return np.clip(weights, 1e-6, HEAVIEST)

    def _repaired(self, genomes: Genomes) -> Genomes:
        masks, _, kept = genomes
        sizes = masks.sum(axis=1)
        wrong = np.flatnonzero((sizes == 0) | (sizes > self.max_size))
        if len(wrong):  # an empty mask gains a random bit, and a full one loses some
            masks[wrong] = self._best_of(masks[wrong], np.clip(sizes[wrong], 1, self.max_size))
        if self.vary_rows:
            for label in range(self.y.max() + 1):
                lacking = np.flatnonzero(~kept[:, self.y == label].any(axis=1))
                kept[lacking, self.rng.choice(np.flatnonzero(self.y == label), len(lacking))] = True
            few = np.flatnonzero(kept.sum(axis=1) < self.fewest_rows)
            kept[few] = self._best_of(kept[few], np.full(len(few), self.fewest_rows))
        return genomes

    def _best_of(self, bits: Bools, counts: Ints) -> Bools:
        """So many bits in each row: at random among those that are set, and then among the rest."""
        order = np.argsort(self.rng.random(bits.shape) - bits, axis=1)
        return np.argsort(order, axis=1) < counts[:, None]
