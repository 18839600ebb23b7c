"""Estimates with their confidence intervals."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from markersift.core.schema import ConcordanceRecord, Record, Vector

MOST_EFFECTS = 40  # that are listed for one equation: the largest


class Estimate(Record):
    """An estimate and the limits of its 95% confidence interval."""

    estimate: float
    low: float
    high: float


class ConcordanceEstimate(Estimate):
    """A held-out concordance, beside the apparent one on the rows that fitted the final model."""

    apparent: float | None  # None for an equation that a user typed

    @classmethod
    def of(cls, held_out: Estimate, apparent: float | None) -> Self:
        """Return a held-out estimate with the apparent one beside it."""
        return cls(**dict(held_out), apparent=apparent)


class Band(Record):
    """A curve ``y`` of ``x``, with its pointwise 95% confidence limits."""

    x: Vector
    y: Vector
    low: Vector
    high: Vector


class Difference(Estimate):
    """The concordance of the method ``first`` minus that of ``second``."""

    first: str
    second: str


class PermutationTest(ConcordanceRecord):
    """The estimates of the whole study on shuffled outcomes, and the p-value that they give."""

    p: float
    shuffled_concordances: Vector

    @classmethod
    def of(cls, observed: float, permuted: Sequence[float]) -> Self | None:
        """Return the test of an observed concordance, or None if there were no permutations."""
        if not permuted:
            return None
        n_as_good = sum(value >= observed - 1e-12 for value in permuted)
        return cls(
            p=(1 + n_as_good) / (1 + len(permuted)), shuffled_concordances=np.array(permuted)
        )


class Subgroup(ConcordanceRecord):
    """The performance in one subgroup. Its figures are None if a stratum has too few patients."""

    column: str
    level: str
    classes: list[int]  # the rows of each stratum
    concordance: Estimate | None = None
    sensitivity: Estimate | None = None  # these two are for classes
    specificity: Estimate | None = None
    mean_risk: float | None = None  # of the positive class, or of the event by the horizon
    observed_risk: Estimate | None = None  # of the event by the horizon


class Effect(Record):
    """What a rise of ``step`` in one column of an equation does."""

    marker: str
    level: str | None  # of a categorical marker, against its reference
    reference: str | None
    coefficient: float  # for each unit
    step: float  # the standard deviation, or 1 for a level or a marker such as 0/1
    log_offset: float | None = None  # if the units are those of ln(marker + log_offset)
    refit: Estimate | None  # without shrinkage

    @property
    def in_model(self) -> float:
        """The change in the model's score."""
        return self.coefficient * self.step
