"""The operators of NSGA-II (Deb et al. 2002) for masks of markers, weights, and masks of rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.pareto import crowding, front_ranks

MAX_WEIGHT = 10.0
_MIN_WEIGHT = 1e-6
_MAX_INITIAL_SIZE = 30
_CROSSOVER_PROBABILITY = 0.9
_CROSSOVER_INDEX = 15  # the distribution index of simulated binary crossover
_MUTATION_INDEX = 20  # the distribution index of polynomial mutation


class Genomes(NamedTuple):
    """The genes of a population."""

    masks: Bools  # (members, markers)
    weights: Floats  # (members, markers)
    prototypes: Bools  # (members, rows), the rows that may be neighbours

    def take(self, members: Ints | slice) -> "Genomes":
        """Return the genomes of some members."""
        return Genomes(self.masks[members], self.weights[members], self.prototypes[members])

    def relative_weights(self) -> Floats:
        """Return the weights in use, divided by the largest: only their ratios matter."""
        weights = self.masks * self.weights
        return weights / weights.max(axis=1, keepdims=True)

    def join(self, other: "Genomes") -> "Genomes":
        """Return these genomes followed by the others."""
        return Genomes._make(map(np.concatenate, zip(self, other, strict=True)))


def rank_and_crowding(objectives: Floats) -> tuple[Ints, Floats]:
    """Return each member's non-domination rank and crowding distance.

    ``objectives`` has shape (members, objectives), and each is to be minimised.
    """
    ranks = front_ranks(objectives, np.lexsort(objectives.T))
    orders = np.array([np.lexsort((values, ranks)) for values in objectives.T])
    return ranks, crowding(objectives, ranks, orders)


@dataclass(frozen=True, kw_only=True)
class Operators:
    """Sampling, crossover, mutation and repair, for the genes that vary."""

    n_markers: int
    max_size: int  # the most markers in a mask
    y: Ints  # each row's class; every class keeps a prototype
    min_prototypes: int
    vary_masks: bool
    vary_weights: bool
    vary_prototypes: bool
    rng: np.random.Generator

    def from_masks(self, masks: Bools) -> Genomes:
        """Return genomes with these masks, equal weights, and every row as a prototype."""
        return Genomes(masks, np.ones(masks.shape), np.ones((len(masks), len(self.y)), bool))

    def initial_population(self, count: int) -> Genomes:
        """Return so many random genomes."""
        rng = self.rng
        genomes = self.from_masks(np.ones((count, self.n_markers), bool))
        if self.vary_masks:
            largest = min(self.n_markers, self.max_size, _MAX_INITIAL_SIZE)
            sizes = rng.integers(1, largest + 1, (count, 1))
            genomes.masks[:] = rng.permuted(np.arange(self.n_markers) < sizes, axis=1)
        if self.vary_weights:
            genomes.weights[:] = rng.uniform(0, MAX_WEIGHT, genomes.weights.shape)
        if self.vary_prototypes:
            draws = rng.random(genomes.prototypes.shape)
            shares = rng.uniform(0.2, 1, (count, 1))
            genomes.prototypes[:] = draws < shares
        self._repair(genomes)
        return genomes

    def offspring(self, population: Genomes, count: int) -> Genomes:
        """Return so many children of parents that win binary tournaments.

        ``population`` is sorted best first, so the lower index wins a tournament.
        """
        n_pairs = (count + 1) // 2
        parents = self.rng.integers(len(population.masks), size=(2, 2 * n_pairs)).min(axis=0)
        masks, weights, prototypes = population.take(parents)
        crossing = self.rng.random((n_pairs, 1)) < _CROSSOVER_PROBABILITY
        if self.vary_masks:
            masks = self._vary_bits(masks, crossing)
        if self.vary_weights:
            weights = self._mutate_weights(self._cross_weights(weights, crossing))
        if self.vary_prototypes:
            prototypes = self._vary_bits(prototypes, crossing)
        children = Genomes(masks, weights, prototypes).take(slice(count))
        self._repair(children)
        return children

    def _vary_bits(self, bits: Bools, crossing: Bools) -> Bools:
        """Cross the two halves of the parents uniformly, and flip on average one bit of each."""
        first, second = np.split(bits, 2)
        swapped = (first ^ second) & crossing & (self.rng.random(first.shape) < 0.5)
        flipped = self.rng.random(bits.shape) < 1 / bits.shape[1]
        return bits ^ np.vstack([swapped, swapped]) ^ flipped

    def _cross_weights(self, weights: Floats, crossing: Bools) -> Floats:
        """Apply simulated binary crossover to the two halves of the parents."""
        first, second = np.split(weights, 2)
        u = self.rng.random(first.shape)
        spread_factor = np.where(u <= 0.5, 2 * u, 1 / (2 - 2 * u)) ** (1 / (_CROSSOVER_INDEX + 1))
        crossed = crossing & (self.rng.random(first.shape) < 0.5)
        middle = (first + second) / 2
        half_gap = np.where(crossed, spread_factor, 1.0) * (first - second) / 2
        return np.vstack([middle + half_gap, middle - half_gap])

    def _mutate_weights(self, weights: Floats) -> Floats:
        """Apply polynomial mutation to on average one weight of each genome, and clip them all."""
        mutating = self.rng.random(weights.shape) < 1 / weights.shape[1]
        u = self.rng.random(np.count_nonzero(mutating))
        power = 1 / (_MUTATION_INDEX + 1)
        change = np.where(u < 0.5, (2 * u) ** power - 1, 1 - (2 - 2 * u) ** power)
        weights[mutating] += MAX_WEIGHT * change
        return np.clip(weights, _MIN_WEIGHT, MAX_WEIGHT)

    def _repair(self, genomes: Genomes) -> None:
        """Bring the genomes within the limits on markers and prototypes, in place."""
        masks, _, prototypes = genomes
        sizes = masks.sum(axis=1)
        wrong = np.flatnonzero((sizes == 0) | (sizes > self.max_size))
        if len(wrong):  # an empty mask gains a random bit, and a full one loses some
            masks[wrong] = self._resized(masks[wrong], np.clip(sizes[wrong], 1, self.max_size))
        if not self.vary_prototypes:
            return
        for label in range(self.y.max() + 1):
            class_rows = np.flatnonzero(self.y == label)
            lacking = np.flatnonzero(~prototypes[:, class_rows].any(axis=1))
            prototypes[lacking, self.rng.choice(class_rows, len(lacking))] = True
        too_few = np.flatnonzero(prototypes.sum(axis=1) < self.min_prototypes)
        counts = np.full(len(too_few), self.min_prototypes)
        prototypes[too_few] = self._resized(prototypes[too_few], counts)

    def _resized(self, bits: Bools, counts: Ints) -> Bools:
        """Return masks of so many bits, drawn from those that are set and then from the rest."""
        order = np.argsort(self.rng.random(bits.shape) - bits, axis=1)
        return np.argsort(order, axis=1) < counts[:, None]
