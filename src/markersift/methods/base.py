"""The one shape that every method has, and all that validation and the report know of it."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.types import Cohort
from markersift.exhibits import Exhibit, Finding
from markersift.model.panel import Panel
from markersift.preprocessing.design import Design


@dataclass(frozen=True)
class Training:
    """The rows that one fit may learn from."""

    design: Design
    y: Ints
    classes: tuple[str, ...]
    groups: Ints | None
    seed: np.random.SeedSequence
    jobs: int | None = 1

    @classmethod
    def of(
        cls, cohort: Cohort, rows: Ints, seed: np.random.SeedSequence, jobs: int | None = 1
    ) -> "Training":
        groups = None if cohort.groups is None else cohort.groups[rows]
        y, classes = cohort.outcome.codes[rows], cohort.outcome.classes
        return cls(Design(cohort.markers, rows), y, classes, groups, seed, jobs)


@dataclass(frozen=True)
class Description:
    """What a method has to show about its fit to all rows."""

    exhibits: list[Exhibit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    facts: dict[str, float | int] = field(default_factory=dict)


class Proposal(Protocol):
    """A panel for each of a method's settings, simplest first.

    The number of settings, and what each means, is the same for all training rows.
    """

    @property
    def sizes(self) -> Ints:
        """How many markers each setting's panel needs."""

    def probabilities(self, rows: Ints) -> Floats:
        """(settings, rows, classes), for any rows of the cohort."""

    def panel(self, setting: int) -> Panel: ...

    def describe(self, setting: int, losses: Floats | None) -> Description:
        """``losses`` is each setting's log-loss in the inner folds, if there were any."""


class Method(Protocol):
    def propose(self, training: Training) -> Proposal: ...
