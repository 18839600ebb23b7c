"""The cohort as the layers above see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.findings import Finding
from markersift.tables.labels import Labels, natural


@dataclass(frozen=True)
class Markers:
    """The candidate markers. A categorical one is one marker, and its values index its levels."""

    names: tuple[str, ...]
    values: Floats  # (markers, rows), NaN where missing
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)  # by name, where the cells gave one

    @cached_property
    def incomplete(self) -> Bools:
        return np.isnan(self.values.sum(axis=1))

    def take(self, kept: Ints) -> "Markers":
        levels = {k: self.levels[j] for k, j in enumerate(kept.tolist()) if j in self.levels}
        return Markers(tuple(self.names[j] for j in kept), self.values[kept], levels, self.units)

    @classmethod
    def from_matrix(cls, x: Floats) -> "Markers":
        """Numeric markers from (rows, markers)."""
        return cls(tuple(f"x{j}" for j in range(x.shape[1])), np.array(x.T, np.float64, order="C"))


@dataclass(frozen=True)
class Outcome:
    """Classes, coded from 0. Of two, the second is the positive one."""

    name: str
    classes: tuple[str, ...]
    codes: Ints
    labels: Mapping[str, str | None] = field(default_factory=dict)  # as written, to a class or None

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None


@dataclass(frozen=True)
class Cohort:
    markers: Markers
    outcome: Outcome
    groups: Ints | None = None  # rows with one code are never split between folds
    ids: tuple[str, ...] = ()
    id_column: str | None = None
    findings: tuple[Finding, ...] = ()
    subgroups: Mapping[str, Labels] = field(default_factory=dict)

    def take(self, rows: Ints) -> "Cohort":
        return replace(
            self,
            markers=replace(
                self.markers, values=np.ascontiguousarray(self.markers.values[:, rows])
            ),
            outcome=replace(self.outcome, codes=self.outcome.codes[rows]),
            groups=None if self.groups is None else self.groups[rows],
            ids=tuple(self.ids[row] for row in rows),
            subgroups={
                name: replace(own, codes=own.codes[rows]) for name, own in self.subgroups.items()
            },
        )

    def by_id(self) -> "Cohort":
        """In the order of the IDs, so that sorting a file another way changes no result."""
        keys = list(map(natural, self.ids))
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        cohort = self if (np.diff(order) == 1).all() else self.take(order)
        if cohort.groups is None:
            return cohort
        _, firsts, codes = np.unique(cohort.groups, return_index=True, return_inverse=True)
        return replace(cohort, groups=np.argsort(np.argsort(firsts))[codes])
