"""Approximating a score by a few yes-or-no conditions, each worth a whole number of points.

Both stages minimise the weighted squared error, so they need only the conditions' covariances.
Errors are shares of the variance of the score. The constants were chosen on simulations and on the
benchmark cohorts: see docs/points.md.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from markersift.core.arrays import Floats, Ints

LEAST_GAIN = 0.01  # that a further condition must explain
ROUNDING_LOSS = 0.01  # that may be given up for smaller points
MOST_CUTS = 4  # of one numeric marker
MOST_POINTS = 10  # for one condition
_SWEEPS = 3
_COLLINEAR = 1e-6  # the share of a condition's variance that the others must leave


@dataclass(frozen=True)
class Conditions:
    """The candidate conditions, such as "CRP is at least 10". Each vector is (conditions,)."""

    covariance: Floats  # (conditions, conditions)
    with_target: Floats  # each one's covariance with the target, whose score has variance 1
    marker: Ints
    is_cut: Floats  # 1 for a cut of a numeric marker, and 0 for a level of a category
    direction: Floats  # the sign that its points must have, or 0 if either will do

    @classmethod
    def of(
        cls,
        holds: Floats,
        target: Floats,
        weights: Floats,
        *,
        marker: Ints,
        is_cut: Floats,
        direction: Floats,
    ) -> Self:
        """Return the record of indicators ``holds`` (conditions, rows). ``weights`` sum to 1."""
        centred = holds - (holds @ weights)[:, None]
        weighted = centred * weights
        return cls(weighted @ centred.T, weighted @ target, marker, is_cut, direction)

    def gains(self, chosen: list[int]) -> Floats:
        """Return how much each condition would explain beside the chosen, or 0 if it may not."""
        own = self.covariance.diagonal()
        rows = self.covariance[chosen]
        slopes = np.linalg.solve(rows[:, chosen], rows)
        variance = own - (slopes * rows).sum(axis=0)
        with_rest = self.with_target - self.with_target[chosen] @ slopes
        n_cuts = np.bincount(self.marker[chosen], self.is_cut[chosen], self.marker.max() + 1)
        allowed = variance > _COLLINEAR * own + 1e-12
        allowed &= (n_cuts[self.marker] < MOST_CUTS) & (self.direction * with_rest >= 0)
        return np.where(allowed, with_rest**2 / np.where(allowed, variance, 1), 0)


def integer_points(conditions: Conditions) -> Ints:
    """Return each condition's points. Most have none."""
    points = np.zeros(len(conditions.marker), np.int64)
    if len(points) and (chosen := _choose(conditions)):
        points[chosen] = _round(
            conditions.covariance[np.ix_(chosen, chosen)],
            conditions.with_target[chosen],
            conditions.direction[chosen],
        )
    return points


def _choose(conditions: Conditions) -> list[int]:
    """Select forwards, and then let each condition give way to a better one, or to none.

    An early cut was placed for a marker that had no other, so it is seldom where it belongs.
    """
    chosen: list[int] = []

    def add_the_best() -> bool:
        gains = conditions.gains(chosen)
        is_worth_it = bool(gains.max() > (LEAST_GAIN if chosen else 0))
        if is_worth_it:
            chosen.append(int(gains.round(12).argmax()))
        return is_worth_it

    for _ in range(_SWEEPS):
        while add_the_best():
            pass
        before = list(chosen)
        for condition in before:
            chosen.remove(condition)
            add_the_best()
        if chosen == before:
            break
    return sorted(chosen)


def _round(covariance: Floats, with_target: Floats, direction: Floats) -> Ints:
    """Return the smallest whole numbers whose total explains nearly as much as the best do."""
    coef = np.linalg.solve(covariance, with_target)
    unit = np.eye(len(coef))
    moves = np.vstack([np.zeros(len(coef)), unit, -unit])

    def explained(points: Floats) -> Floats:
        variance = ((points @ covariance) * points).sum(axis=-1)
        return np.maximum(points @ with_target, 0) ** 2 / np.maximum(variance, 1e-300)

    found = []
    for most in range(1, MOST_POINTS + 1):
        points = np.rint(most * coef / abs(coef).max())
        points[points * direction < 0] = 0
        while True:
            near = points + moves
            near = near[(abs(near) <= most).all(axis=1) & (near * direction >= 0).all(axis=1)]
            best = explained(near).round(12).argmax()
            if not best:
                break
            points = near[best]
        found.append(points)
    shares = explained(np.array(found))
    points = found[np.argmax(shares >= shares.max() - ROUNDING_LOSS)].astype(np.int64)
    return points // max(np.gcd.reduce(points), 1)
