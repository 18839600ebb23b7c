"""The search: fitness with a cache, generations, and an archive of the best of each size."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.execution.base import Executor
from markersift.execution.threads import SERIAL
from markersift.kernels.neighbours import Sample, errors
from markersift.methods.pareto_knn.nsga import MAX_WEIGHT, Genomes, Operators, rank_and_crowding

_CHILDREN_PER_SCORED = 3  # more are bred than scored, so that repeats can be passed over
_ROW_PAIRS_PER_TASK = 5_000_000


class Member(NamedTuple):
    """One scored genome. Of two members, the one that sorts first is the better."""

    error: float  # leave-one-out
    n_rows: int
    markers: tuple[int, ...]
    weights: tuple[float, ...]  # of those markers; the largest is 10
    rows: tuple[int, ...]  # the prototypes


class Search:
    """A search for the least leave-one-out error with the fewest markers and prototypes.

    ``column_marker`` says to which marker of the genome each column of the sample belongs. A
    covariate's columns have the number after the last marker's, and always count in full.

    Attributes
    ----------
    archive : the best member so far of each size.
    history : each generation's objectives, as (members, 3): the error, markers and prototypes.
    """

    def __init__(
        self, sample: Sample, column_marker: Ints, operators: Operators, executor: Executor = SERIAL
    ) -> None:
        self._sample = sample
        self._column_marker = column_marker
        self._operators = operators
        self._executor = executor
        self._errors: dict[bytes, float] = {}
        self.archive: dict[int, Member] = {}
        self.history: list[Floats] = []

    @property
    def n_evaluated(self) -> int:
        """The number of different genomes that were scored."""
        return len(self._errors)

    def front(self) -> list[Member]:
        """Return the Pareto front by rising size. Each member has less error than the last."""
        members: list[Member] = []
        for _, member in sorted(self.archive.items()):
            if not members or member.error < members[-1].error:
                members.append(member)
        return members

    def run(self, population_size: int, generations: int) -> None:
        """Evolve a population, or score every mask if that takes no more evaluations."""
        operators = self._operators
        n_markers = operators.n_markers
        sizes = range(1, operators.max_size + 1) if operators.vary_masks else [n_markers]
        n_masks = sum(comb(n_markers, size) for size in sizes)
        masks_only = not (operators.vary_weights or operators.vary_prototypes)
        if not masks_only or n_masks > population_size * generations:
            self.evolve(population_size, generations)
            return
        subsets = [subset for size in sizes for subset in combinations(range(n_markers), size)]
        masks = np.zeros((n_masks, n_markers), bool)
        for mask, subset in zip(masks, subsets, strict=True):
            mask[list(subset)] = True
        _, objectives = self._evaluate(operators.from_masks(masks))
        self.history.append(objectives)

    def evolve(self, population_size: int, generations: int) -> None:
        """Run NSGA-II. The random initial population counts as the first generation."""
        population = self._operators.initial_population(population_size)
        keys, objectives = self._evaluate(population)
        for generation in range(generations):
            if generation > 0:
                children = self._children(population, population_size)
                child_keys, child_objectives = self._evaluate(children)
                population = population.join(children)
                keys = keys + child_keys
                objectives = np.vstack([objectives, child_objectives])
            survivors = _survivors(keys, objectives, population_size)
            population = population.take(survivors)
            keys = [keys[index] for index in survivors]
            objectives = objectives[survivors]
            self.history.append(objectives)

    def _children(self, population: Genomes, count: int) -> Genomes:
        """Return children, first those never scored: a repeat would teach the search nothing."""
        children = self._operators.offspring(population, _CHILDREN_PER_SCORED * count)
        unscored = self._unscored(self._keys(children))
        return children.take(np.array([*unscored.values(), *range(count)][:count]))

    def _keys(self, genomes: Genomes) -> list[bytes]:
        """Return each genome's key in the cache, which packs the genes that affect its error."""
        if self._operators.vary_weights:
            parts = [genomes.relative_weights().view(np.uint8)]
        else:
            parts = [np.packbits(genomes.masks, axis=1)]
        if self._operators.vary_prototypes:
            parts.append(np.packbits(genomes.prototypes, axis=1))
        packed = np.hstack(parts)
        return packed.view(f"V{packed.shape[1]}").ravel().tolist()

    def _unscored(self, keys: list[bytes]) -> dict[bytes, int]:
        """Return an index for each distinct key that is not in the cache."""
        return {key: index for index, key in enumerate(keys) if key not in self._errors}

    def _evaluate(self, genomes: Genomes) -> tuple[list[bytes], Floats]:
        """Score and archive the new genomes, and return the keys and objectives of all."""
        keys = self._keys(genomes)
        unscored = self._unscored(keys)
        new = genomes.take(np.fromiter(unscored.values(), np.int64))
        weights = new.relative_weights()
        new_errors = self._leave_one_out_errors(new, weights)
        self._errors.update(zip(unscored, new_errors, strict=True))
        self._update_archive(new, weights, new_errors)
        objectives = [
            [self._errors[key] for key in keys],
            genomes.masks.sum(axis=1),
            genomes.prototypes.sum(axis=1),
        ]
        return keys, np.column_stack(objectives)

    def _leave_one_out_errors(self, genomes: Genomes, weights: Floats) -> list[float]:
        """Return each genome's error, given their relative weights."""

        def score(batch: Ints) -> Floats:
            with_covariates = np.column_stack([weights[batch], np.ones(len(batch))])
            by_column = np.ascontiguousarray(with_covariates[:, self._column_marker])
            return errors(self._sample, by_column, genomes.prototypes[batch])

        n_genomes, n_rows = genomes.prototypes.shape
        n_tasks = 1 + n_genomes * n_rows**2 // _ROW_PAIRS_PER_TASK
        batches = np.array_split(np.arange(n_genomes), n_tasks)
        scored = np.concatenate(list(self._executor.map(score, (), batches)))
        # Rounding makes equal errors equal, in whatever order their rows were summed.
        return scored.round(12).tolist()

    def _update_archive(self, genomes: Genomes, weights: Floats, scored: list[float]) -> None:
        """Keep each genome that is better than the archive's member of its size."""
        sizes = genomes.masks.sum(axis=1).tolist()
        for index, (size, error) in enumerate(zip(sizes, scored, strict=True)):
            best = self.archive.get(size)
            if best is not None and error > best.error:
                continue
            markers = np.flatnonzero(genomes.masks[index])
            rows = np.flatnonzero(genomes.prototypes[index])
            member = Member(
                error=error,
                n_rows=len(rows),
                markers=tuple(markers.tolist()),
                weights=tuple((MAX_WEIGHT * weights[index, markers]).tolist()),
                rows=tuple(rows.tolist()),
            )
            if best is None or member < best:
                self.archive[size] = member


def _survivors(keys: list[bytes], objectives: Floats, count: int) -> Ints:
    """Return the indices of the best distinct genomes, by rank and then by crowding distance."""
    index_of = {key: index for index, key in enumerate(keys)}
    distinct = np.fromiter(index_of.values(), np.int64)
    ranks, crowding_distance = rank_and_crowding(objectives[distinct])
    return distinct[np.lexsort((-crowding_distance, ranks))[:count]]
