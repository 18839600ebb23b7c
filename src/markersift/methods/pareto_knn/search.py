"""The search: fitness with a cache, generations, and an archive of the best of each size."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.execution.base import Executor
from markersift.execution.threads import SERIAL
from markersift.kernels.neighbours import Sample, errors
from markersift.methods.pareto_knn.nsga import HEAVIEST, Breeder, Genomes, rank_and_crowding

_BROOD = 3  # children bred for each that is scored


class Member(NamedTuple):
    error: float
    n_rows: int
    markers: tuple[int, ...]
    weights: tuple[float, ...]  # of those markers; the largest is 10
    rows: tuple[int, ...]


class Search:
    def __init__(
        self, sample: Sample, marker: Ints, breeder: Breeder, executor: Executor = SERIAL
    ) -> None:
        """``marker`` says which of the breeder's markers each column of the sample belongs to.

        A covariate's columns have the number after the last, and always count in full.
        """
        self._sample, self._marker, self._breeder, self._executor = (
            sample,
            marker,
            breeder,
            executor,
        )
        self._errors: dict[bytes, float] = {}
        self.archive: dict[int, Member] = {}  # the best of each size
        self.history: list[Floats] = []  # each generation's objectives

    @property
    def n_evaluated(self) -> int:
        return len(self._errors)

    def front(self) -> list[Member]:
        """By rising size, each with less error than the last."""
        members: list[Member] = []
        for _, member in sorted(self.archive.items()):
            if not members or member.error < members[-1].error:
                members.append(member)
        return members

    def run(self, size: int, generations: int) -> None:
        """Where the masks are no more than the generations would try, all are tried instead."""
        breeder = self._breeder
        sizes = range(1, breeder.max_size + 1) if breeder.vary_masks else [breeder.n_markers]
        few = sum(comb(breeder.n_markers, k) for k in sizes) <= size * generations
        if breeder.vary_weights or breeder.vary_rows or not few:
            self.evolve(size, generations)
            return
        subsets = [one for k in sizes for one in combinations(range(breeder.n_markers), k)]
        masks = np.zeros((len(subsets), breeder.n_markers), bool)
        for mask, subset in zip(masks, subsets, strict=True):
            mask[list(subset)] = True
        self.history.append(self.evaluate(breeder.plain(masks))[1])

    def evolve(self, size: int, generations: int) -> None:
        population = self._breeder.first(size)
        keys, objectives = self.evaluate(population)
        for generation in range(generations):
            if generation:
                children = self._unseen(population, size)
                more_keys, more = self.evaluate(children)
                population, keys = population.join(children), keys + more_keys
                objectives = np.vstack([objectives, more])
            distinct = np.fromiter(
                dict(zip(keys, range(len(keys)), strict=True)).values(), np.int64
            )
            ranks, room = rank_and_crowding(objectives[distinct])
            best = distinct[np.lexsort((-room, ranks))[:size]]
            population, keys, objectives = (
                population.take(best),
                [keys[k] for k in best],
                objectives[best],
            )
            self.history.append(objectives)

    def _unseen(self, population: Genomes, count: int) -> Genomes:
        """Children, those first that were never scored: a repeat would teach the search nothing."""
        brood = self._breeder.children(population, _BROOD * count)
        first = {key: k for k, key in enumerate(self._keys(brood)) if key not in self._errors}
        return brood.take(np.array([*first.values(), *range(count)][:count]))

    def _keys(self, genomes: Genomes) -> list[bytes]:
        parts = [
            genomes.ratios().view(np.uint8)
            if self._breeder.vary_weights
            else np.packbits(genomes.masks, axis=1)
        ]
        packed = np.hstack(parts + [np.packbits(genomes.kept, axis=1)] * self._breeder.vary_rows)
        return packed.view(f"V{packed.shape[1]}").ravel().tolist()

    def evaluate(self, genomes: Genomes) -> tuple[list[bytes], Floats]:
        """A key for each genome, and its objectives: error, markers and rows."""
        keys, masks, weights, kept = (
            self._keys(genomes),
            genomes.masks,
            genomes.ratios(),
            genomes.kept,
        )
        fresh = {key: k for k, key in enumerate(keys) if key not in self._errors}
        new = np.fromiter(fresh.values(), np.int64)

        def measure(some: Ints) -> Floats:
            every = np.column_stack([weights[some], np.ones(len(some))])
            return errors(self._sample, np.ascontiguousarray(every[:, self._marker]), kept[some])

        n_tasks = 1 + len(new) * kept.shape[1] ** 2 // 5_000_000
        measured = self._executor.map(measure, (), np.array_split(new, n_tasks))
        # Rounding makes equal errors equal, in whatever order their rows were summed.
        self._errors.update(
            zip(fresh, np.concatenate(list(measured)).round(12).tolist(), strict=True)
        )
        found, sizes, rows = (
            [self._errors[key] for key in keys],
            masks.sum(axis=1),
            kept.sum(axis=1),
        )

        for k, size in zip(new.tolist(), sizes[new].tolist(), strict=True):
            holder = self.archive.get(size)
            if holder is None or found[k] <= holder.error:
                markers, kept_rows = np.flatnonzero(masks[k]), np.flatnonzero(kept[k])
                described = (markers, HEAVIEST * weights[k, markers], kept_rows)
                member = Member(
                    found[k], len(kept_rows), *(tuple(part.tolist()) for part in described)
                )
                self.archive[size] = min(member, holder or member)
        return keys, np.column_stack([found, sizes, rows])
