"""The array steps that learn from data, and are therefore fitted to each training set."""

from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.types import Cohort, Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.preprocessing.arrays.normalise import Quantiles
from markersift.preprocessing.arrays.quality import outlying_arrays

_FEWEST_KEPT = 3  # patients of a class


@dataclass(frozen=True)
class Prepared:
    """A cohort as one training set's array steps leave it. Held-out rows are transformed too."""

    cohort: Cohort
    rows: Ints  # the training rows that passed the quality check
    source: Ints  # the original marker behind each of the cohort's
    reference: Floats | None = None

    @classmethod
    def unchanged(cls, cohort: Cohort, rows: Ints) -> "Prepared":
        return cls(cohort, rows, np.arange(len(cohort.markers.names)))


@dataclass(frozen=True)
class ArraySteps:
    probes: Ints  # the markers that are expression values
    log: bool  # whether the cohort's values were log-transformed, which learns nothing
    counts: bool  # whether they were made counts per million first
    quality: bool
    quantiles: Quantiles | None
    genes: tuple[str, ...] | None
    gene_of: Ints | None  # for each probe; -1 where it has none

    def fit(self, cohort: Cohort, rows: Ints) -> Prepared:
        values, reference = cohort.markers.values, None
        if self.quality:
            rows = _passing(cohort, rows, outlying_arrays(values[:, rows][self.probes]))
        if self.quantiles is not None:
            reference, values = self.quantiles.reference(rows), values.copy()
            values[self.probes] = self.quantiles.normalised(reference)
        markers, source = replace(cohort.markers, values=values), np.arange(len(values))
        if self.genes is not None and self.gene_of is not None:
            others = np.delete(source, self.probes)
            source = np.append(
                others, self.probes[_most_variable(values[:, rows][self.probes], self.gene_of)]
            )
            names = (*(markers.names[j] for j in others), *self.genes)
            levels = {
                k: markers.levels[j] for k, j in enumerate(others.tolist()) if j in markers.levels
            }
            markers = Markers(names, values[source], levels, markers.units)
        return Prepared(replace(cohort, markers=markers), rows, source, reference)


def _passing(cohort: Cohort, rows: Ints, outlying: Bools) -> Ints:
    """A class that would be left with too few patients keeps all of its rows."""
    y, groups = cohort.outcome.codes[rows], rows if cohort.groups is None else cohort.groups[rows]
    for k in np.unique(y[outlying]):
        if len(np.unique(groups[(y == k) & ~outlying])) < _FEWEST_KEPT:
            outlying = outlying & (y != k)
    return rows[~outlying]


def _most_variable(values: Floats, gene_of: Ints) -> Ints:
    """For each gene, its probe with the largest variance."""
    present = np.maximum((~np.isnan(values)).sum(axis=1), 1)
    centred = values - (np.nansum(values, axis=1) / present)[:, None]
    order = np.lexsort((-np.nansum(centred**2, axis=1) / present, gene_of))
    genes, firsts = np.unique(gene_of[order], return_index=True)
    return order[firsts[genes >= 0]]
