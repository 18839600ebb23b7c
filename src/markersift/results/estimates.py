"""Estimates with their confidence intervals."""

from typing import Self

from markersift.core.schema import Record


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


class Difference(Estimate):
    """The concordance of the method ``first`` minus that of ``second``."""

    first: str
    second: str
