"""What the user asks of every panel, whichever method proposes it."""

from dataclasses import dataclass, field

import numpy as np

from markersift.cohort.side_files.costs import Prices
from markersift.core.arrays import Bools, Ints

_SLACK = 1e-9  # prices add up with rounding errors
_COST_STEPS = 10


@dataclass(frozen=True)
class Constraints:
    kept: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # covariates, rising
    prices: Prices | None = None
    budget: float = np.inf
    sensitivity: float | None = None
    specificity: float | None = None
    max_size: int = 10

    @property
    def has_rate(self) -> bool:
        return bool(self.sensitivity or self.specificity)

    def cost_limits(self) -> list[float]:
        """The limits of the front, from the prices alone.

        The costs of the panels found on all rows would favour the folds that agree with them.
        """
        assert self.prices is not None
        base, extra = (
            self.prices.cost(self.kept),
            np.delete(self.prices.extra(self.kept), self.kept),
        )
        dearest = np.argsort(-self.prices.extra(self.kept))[: self.max_size]
        top = min(self.budget, self.prices.cost(self.with_kept(dearest)))
        if not extra.any() or top <= base:
            return [top]
        steps = np.geomspace(min(extra[extra > 0].min(), top - base), top - base, _COST_STEPS)
        between = (base + float(f"{step:.2g}") for step in steps[1:-1])
        limits = {base + extra.min(), base + steps[0], *between, top}
        return sorted({round(float(one), 9) for one in limits if base + extra.min() <= one <= top})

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
