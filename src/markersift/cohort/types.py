"""The cohort as the layers above see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markersift.arrays import Bools, Floats, Ints
from markersift.exhibits import Finding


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

    def take(self, rows: Ints) -> "Cohort":
        return replace(
            self,
            markers=replace(
                self.markers, values=np.ascontiguousarray(self.markers.values[:, rows])
            ),
            outcome=replace(self.outcome, codes=self.outcome.codes[rows]),
            groups=None if self.groups is None else self.groups[rows],
            ids=tuple(self.ids[row] for row in rows),
        )
