"""The cohort as the layers above see it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from markersift.cohort.blocks import Partition
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.findings import Finding
from markersift.outcomes.base import Outcome
from markersift.tables.choices import Export
from markersift.tables.labels import Labels, natural_sort_key
from markersift.tables.notation import Notation


@dataclass(frozen=True)
class Markers:
    """The candidate markers. A categorical one is one marker, and its values index its levels."""

    names: tuple[str, ...]
    values: Floats  # (markers, rows), NaN where missing
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)  # by name, where the cells gave one
    changed: Bools | None = None  # which of them are no longer on the table's scale, if any
    notations: Mapping[str, Notation] = field(default_factory=dict)  # by name, unless plain

    @classmethod
    def from_matrix(cls, x: Floats) -> "Markers":
        """Return numeric markers from a matrix (rows, markers)."""
        return cls(tuple(f"x{j}" for j in range(x.shape[1])), np.array(x.T, np.float64, order="C"))

    @cached_property
    def incomplete(self) -> Bools:
        """Whether each marker has a missing value."""
        return np.isnan(self.values.sum(axis=1))

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any value is missing."""
        return bool(self.incomplete.any())

    @property
    def incomplete_rows(self) -> Bools:
        """Whether each row lacks a marker."""
        return np.asarray(np.isnan(self.values).any(axis=0))

    @cached_property
    def cache(self) -> dict[Any, Any]:
        """Where a step keeps what it derives from these values alone, for the next fold."""
        return {}

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    def indices(self, names: Iterable[str]) -> Ints:
        """Return the indices of the markers of these names."""
        names = tuple(names)
        if names == self.names:
            return np.arange(len(names))
        return np.fromiter(map(self._index.__getitem__, names), np.int64)

    def names_of(self, indices: Ints) -> list[str]:
        """Return the names of the markers at these indices."""
        if len(indices) == len(self.names) and (np.diff(indices) == 1).all():
            return list(self.names)
        return list(map(self.names.__getitem__, indices.tolist()))

    def take(self, indices: Ints) -> "Markers":
        """Return some of the markers."""
        levels = {k: self.levels[j] for k, j in enumerate(indices.tolist()) if j in self.levels}
        changed = None if self.changed is None else self.changed[indices]
        names = tuple(self.names_of(indices))
        return Markers(names, self.values[indices], levels, self.units, changed, self.notations)

    def with_values(self, indices: Ints, values: Floats) -> "Markers":
        """Return a copy in which the markers at these indices have other values."""
        all_values = self.values.copy()
        all_values[indices] = values
        return self.with_all_values(all_values, changed=indices)

    def with_all_values(
        self, values: Floats, *, changed: Ints, same_gaps: bool = False
    ) -> "Markers":
        """Return the markers with these values, in which the ``changed`` ones have a new scale.

        If the values have the ``same_gaps``, they need not be searched for any.
        """
        flags = np.zeros(len(self.names), bool) if self.changed is None else self.changed.copy()
        flags[changed] = True
        markers = replace(self, values=values, changed=flags)
        if same_gaps:
            vars(markers)["incomplete"] = self.incomplete  # where cached_property keeps it
        return markers


@dataclass(frozen=True)
class Cohort:
    """The patients of a study: their markers, their outcome, and what the audit found."""

    markers: Markers
    outcome: Outcome
    groups: Ints | None = None  # rows with one code are never split between folds
    ids: tuple[str, ...] = ()
    id_column: str | None = None
    findings: tuple[Finding, ...] = ()
    subgroups: Mapping[str, Labels] = field(default_factory=dict)
    witnesses: Mapping[str, Floats] = field(default_factory=dict)  # for the patients' fingerprints
    exports: tuple[Export, ...] = ()  # how its files were read, which its model saves
    sites: Partition | None = None
    batches: Partition | None = None
    confounders: tuple[str, ...] = ()  # dropped sites or batches, within which rows are compared

    @property
    def rows(self) -> Ints:
        """The indices of all rows."""
        return np.arange(len(self.outcome))

    @property
    def compared_within(self) -> dict[str, str]:
        """The column of the "site", of the "batch" and of any other "stratum" that it has."""
        partitions = {"site": self.sites, "batch": self.batches}
        columns = {noun: one.column for noun, one in partitions.items() if one is not None}
        return columns | ({"stratum": " by ".join(self.confounders)} if self.confounders else {})

    def groups_of(self, rows: Ints | Bools) -> Ints | None:
        """Return the groups of some rows, or None if rows are independent."""
        return None if self.groups is None else self.groups[rows]

    def with_findings(self, *findings: Finding) -> "Cohort":
        """Return the cohort with further findings."""
        return replace(self, findings=(*self.findings, *findings))

    def take(self, rows: Ints) -> "Cohort":
        """Return the cohort of some rows."""
        values = np.ascontiguousarray(self.markers.values[:, rows])
        return replace(
            self,
            markers=replace(self.markers, values=values),
            outcome=self.outcome.take(rows),
            groups=self.groups_of(rows),
            ids=tuple(self.ids[row] for row in rows),
            subgroups={
                name: replace(labels, codes=labels.codes[rows])
                for name, labels in self.subgroups.items()
            },
            witnesses={name: values[rows] for name, values in self.witnesses.items()},
            sites=self.sites and self.sites.take(rows),
            batches=self.batches and self.batches.take(rows),
        )

    def by_id(self) -> "Cohort":
        """Return the cohort in the order of its IDs, so that sorting a file changes no result."""
        keys = list(map(natural_sort_key, self.ids))
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        cohort = self if (np.diff(order) == 1).all() else self.take(order)
        if cohort.groups is None:
            return cohort
        _, first_rows, codes = np.unique(cohort.groups, return_index=True, return_inverse=True)
        return replace(cohort, groups=np.argsort(np.argsort(first_rows))[codes])
