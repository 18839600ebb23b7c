"""The scale on which each marker is roughly symmetric, and its robust centre and spread there."""

from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.rounding import round_each_to_scale

LEAST_SKEWNESS = 0.4  # of the central quantiles, from which a logarithm is tried
MOST_ORDINAL_STEPS = 20  # from an ordinal marker's lowest value to its highest
_CENTRAL_LEVELS = (np.arange(20) + 0.5) / 20
_NORMAL_10_TO_90 = 2.563  # standard deviations


class RobustScales(NamedTuple):
    """The working scale of several markers. Every array has shape (markers,).

    The working scale is ln(x + offset) for a marker that is ``logged``, and otherwise x itself.
    """

    logged: Bools
    offset: Floats
    median: Floats  # on the working scale
    sd: Floats  # likewise. It is 0 for an ordinal marker, and for one that is mostly one value.

    def take(self, markers: Bools) -> "RobustScales":
        """Return the scales of some markers."""
        return RobustScales(
            self.logged[markers], self.offset[markers], self.median[markers], self.sd[markers]
        )

    def limits(self, n_sds: float) -> Floats:
        """Return the values (2, markers) in the markers' own units, so many SDs from the median."""
        limits = self.median + np.array([[-n_sds], [n_sds]]) * self.sd
        in_own_units = np.exp(np.minimum(limits[:, self.logged], 700)) - self.offset[self.logged]
        limits[:, self.logged] = np.maximum(in_own_units, 0)
        return limits


def robust_scales(ordered: Floats) -> RobustScales:
    """Return the working scales of markers (markers, rows), each sorted with its NaNs last.

    A marker is logged if it is not negative, is skewed to the right, and is less skewed after the
    logarithm. The robust SD is that of the normal distribution with the same 10th and 90th
    centiles. Neither looks at the lowest or the highest value, so one wild cell decides nothing.
    """
    n_present = np.full(len(ordered), ordered.shape[1])
    incomplete = np.isnan(ordered[:, -1])
    n_present[incomplete] -= np.isnan(ordered[incomplete]).sum(axis=1)

    def quantiles(levels: Floats) -> Floats:
        last = n_present[:, None] - 1 if incomplete.any() else n_present[:1, None] - 1
        positions = np.maximum(np.minimum(np.maximum(np.rint(last * levels), 1), last - 1), 0)
        return np.take_along_axis(ordered, positions.astype(np.int64), axis=1)

    central = quantiles(_CENTRAL_LEVELS)
    skewness = _skewness(central)
    tried = np.flatnonzero((central[:, 0] >= 0) & (skewness > LEAST_SKEWNESS))
    offset = np.zeros(len(ordered))
    with_zeros = tried[central[tried, 0] == 0]
    offset[with_zeros] = _offsets(ordered[with_zeros], n_present[with_zeros])
    logged = np.zeros(len(ordered), bool)
    logged[tried] = abs(_skewness(np.log(central[tried] + offset[tried, None]))) < skewness[tried]
    offset[~logged] = 0

    centiles = quantiles(np.array([0.1, 0.5, 0.9]))
    centiles[logged] = np.log(centiles[logged] + offset[logged, None])
    sd = np.nan_to_num(centiles[:, 2] - centiles[:, 0]) / _NORMAL_10_TO_90
    tied = np.flatnonzero((central[:, 1:] == central[:, :-1]).any(axis=1))
    sd[tied[is_ordinal(ordered[tied])]] = 0
    return RobustScales(logged, offset, centiles[:, 1], sd)


def is_ordinal(ordered: Floats) -> Bools:
    """Return which sorted markers (markers, rows) are grades: few steps span their whole range."""
    steps = np.diff(ordered, axis=1)
    least_step = np.min(steps, axis=1, where=steps > 0, initial=np.inf)
    return np.nansum(steps, axis=1) <= (MOST_ORDINAL_STEPS + 1e-6) * least_step


def _skewness(values: Floats) -> Floats:
    """Return the skewness of each row, or 0 for a constant one."""
    spread = values[:, -1:] - values[:, :1]
    deviations = (values - values.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
    squares = deviations * deviations
    third_moment = np.einsum("mr,mr->m", squares, deviations) / values.shape[1]
    return np.where(spread[:, 0] > 0, third_moment / (squares.mean(axis=1) ** 1.5 + 1e-300), 0)


def _offsets(ordered: Floats, n_present: Ints) -> Floats:
    """Return half of each marker's second least positive value, rounded to one digit."""
    position = np.minimum((ordered <= 0).sum(axis=1) + 1, n_present - 1)
    half = ordered[np.arange(len(ordered)), position] / 2
    return round_each_to_scale(half, 10 * half)
