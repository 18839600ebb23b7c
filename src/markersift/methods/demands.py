"""What the user asks of every panel, whichever method proposes it."""

from dataclasses import dataclass, field

import numpy as np

from markersift.arrays import Bools, Ints
from markersift.cohort.costs import Prices

_SLACK = 1e-9  # prices add up with rounding errors


@dataclass(frozen=True)
class Demands:
    kept: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # covariates, rising
    prices: Prices | None = None
    budget: float = np.inf
    sensitivity: float | None = None
    specificity: float | None = None

    def burden(self, markers: Ints) -> float:
        """What the front is drawn against: the cost or, without prices, the number of markers."""
        return len(markers) if self.prices is None else self.prices.cost(markers)

    def affordable(self, markers: Ints) -> Bools | bool:
        """Which markers the budget lets one add to these."""
        if self.prices is None:
            return True
        return self.prices.cost(markers) + self.prices.extra(markers) <= self.budget + _SLACK

    def with_kept(self, markers: Ints) -> Ints:
        return np.union1d(self.kept, markers)

    def without_kept(self, markers: Ints) -> Ints:
        """In their order."""
        return markers[~np.isin(markers, self.kept)] if len(self.kept) else markers
