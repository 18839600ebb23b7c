"""How rows are divided into folds, for the outer loop and the inner one."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints
from markersift.core.findings import Finding
from markersift.stats.splits import stratified_folds


class Splitter(Protocol):
    """Divides rows into folds, and keeps each group of rows in one fold."""

    @property
    def n_folds(self) -> int:
        """The most folds in one repeat."""

    @property
    def n_repeats(self) -> int:
        """How often the rows are divided."""

    def split(self, cohort: Cohort, rows: Ints, rng: np.random.Generator) -> Ints:
        """Return the fold (repeats, rows) in which each of these rows is held out."""

    def findings(self, cohort: Cohort, folds: Ints) -> list[Finding]:
        """Return what users should know of the folds that it gave."""


@dataclass(frozen=True)
class RepeatedStratified:
    """Folds that each have their share of every stratum, drawn anew for each repeat."""

    n_folds: int
    n_repeats: int = 1

    def split(self, cohort: Cohort, rows: Ints, rng: np.random.Generator) -> Ints:
        """Return each row's fold. There are fewer folds where one would lack a stratum."""
        strata = cohort.outcome.strata[rows]
        groups = cohort.groups_of(rows)
        return np.array(
            [stratified_folds(strata, groups, self.n_folds, rng) for _ in range(self.n_repeats)]
        )

    def findings(self, cohort: Cohort, folds: Ints) -> list[Finding]:
        """Return a finding if fewer folds were used than were asked for."""
        used = int(folds.max(axis=1).min()) + 1
        if used == self.n_folds:
            return []
        message = (
            f"Used {used} folds instead of {self.n_folds}, so that every fold holds every "
            f"{cohort.outcome.stratum_term}."
        )
        return [Finding(code="fewer-folds", message=message)]
