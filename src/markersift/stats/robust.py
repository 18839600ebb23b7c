"""The scale on which each marker is roughly symmetric, and its robust centre and spread there."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.rounding import round_each_to_scale

LEAST_SKEWNESS = 0.4  # of the central quantiles, from which a logarithm is tried
MOST_ORDINAL_STEPS = 20  # from an ordinal marker's lowest value to its highest
_STRAY_RANGES = 3
_FEWEST_IN_TAIL = 8  # rows
_TAIL_SHARE = 0.04
_CENTRAL_LEVELS = (np.arange(20) + 0.5) / 20
_ALL_LEVELS = np.append(_CENTRAL_LEVELS, [0.1, 0.5, 0.9])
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
        in_own_units = np.exp(np.clip(limits, -700, 700)) - self.offset
        return np.where(self.logged, np.maximum(in_own_units, 0), limits)


def robust_scales(ordered: Floats, *, may_log: bool = True) -> RobustScales:
    """Return the working scales of markers (markers, rows), each sorted with its NaNs last.

    A marker is logged if it is not negative, is skewed to the right, and is less skewed after the
    logarithm. The robust SD is that of the normal distribution with the same 10th and 90th
    centiles. Neither looks at the lowest or the highest value, so one wild cell decides nothing.
    """
    n_present = _count_present(ordered)
    # The quantiles are (levels, markers), so that NumPy's loops run along the many markers.
    quantiles = _inner_quantiles(ordered, n_present)
    central = quantiles[: len(_CENTRAL_LEVELS)]
    logged = np.zeros(len(ordered), bool)
    offset = np.zeros(len(ordered))
    if may_log and (central[0] >= 0).any():
        logged, offset = _logarithms(ordered, n_present, central)

    centiles = quantiles[len(_CENTRAL_LEVELS) :] + offset
    low, median, high = np.log(centiles, out=centiles, where=logged)
    sd = (high - low) / _NORMAL_10_TO_90
    sd[np.isnan(sd)] = 0
    tied = np.flatnonzero((central[1:] == central[:-1]).any(axis=0))
    if len(tied):
        # Most ties are of a rounded measurement, whose quantiles alone span too many steps.
        tied = tied[is_ordinal(central.T[tied])]
        sd[tied[is_ordinal(_without_extremes(ordered[tied], n_present[tied]))]] = 0
    return RobustScales(logged & (sd > 0), offset * (sd > 0), median, sd)


def _logarithms(ordered: Floats, n_present: Ints, central: Floats) -> tuple[Bools, Floats]:
    """Return which sorted markers a logarithm makes more symmetric, and their offsets."""
    skewness = _skewness(central)
    tried = np.flatnonzero((central[0] >= 0) & (skewness > LEAST_SKEWNESS))
    offset = np.zeros(len(ordered))
    with_zeros = tried[central[0, tried] == 0]
    if len(with_zeros):
        offset[with_zeros] = _offsets(ordered[with_zeros], n_present[with_zeros])
        tried = tried[central[0, tried] + offset[tried] > 0]  # a subnormal offset rounds to 0
    logarithms = np.log(central.take(tried, axis=1) + offset[tried])
    logged = np.zeros(len(ordered), bool)
    logged[tried] = abs(_skewness(logarithms)) < skewness[tried]
    offset[~logged] = 0
    return logged, offset


def _without_extremes(ordered: Floats, n_present: Ints) -> Floats:
    """Return sorted markers with the lowest and the highest value of each replaced by the next."""
    second_lowest, second_highest = _at(ordered, [np.minimum(1, n_present - 1), n_present - 2])
    return np.clip(ordered, second_lowest[:, None], second_highest[:, None])


def _at(ordered: Floats, positions: ArrayLike) -> Floats:
    """Return the values at positions (..., markers) of sorted markers, or else at the first."""
    starts = np.arange(0, ordered.size, ordered.shape[1])
    return ordered.take(starts + np.maximum(positions, 0))


def stray_limits(ordered: Floats) -> tuple[Bools, Floats, Floats]:
    """Return which sorted markers have a stray value, and their limits (2, markers) and ranges.

    This is for markers without a robust SD. One or else two values at each end are set apart. They
    hold a stray if they reach beyond the others by 3 times the range of those. The limits are half
    that range beyond the others, so that no grade is lost.
    """
    last = _count_present(ordered) - 1
    lowest, highest = _at(ordered, [0 * last, last])
    has_stray = np.zeros(len(ordered), bool)
    others = np.zeros((2, len(ordered)))
    for set_apart in (2, 1):
        low, high = _at(ordered, [np.minimum(set_apart, last), last - set_apart])
        far = np.maximum(low - lowest, highest - high) > _STRAY_RANGES * (high - low)
        found = far & (high - low > 1e-10 * abs(high) + 1e-100)
        others = np.where(found, [low, high], others)
        has_stray |= found
    low, high = others[:, has_stray]
    span = high - low
    return has_stray, np.array([low - span / 2, high + span / 2]), span


def tail_limits(ordered: Floats, limits: Floats) -> Floats:
    """Return limits (2, markers) that are moved out where they would cut off many patients.

    Those are a group of their own, such as a rare class, whose order must not be lost.
    """
    n_present = _count_present(ordered)
    many = np.maximum(_FEWEST_IN_TAIL, np.ceil(_TAIL_SHARE * n_present)).astype(np.int64)
    many = np.minimum(many, n_present)
    few = np.minimum(np.maximum(2, n_present // 100), many - 1)
    low_tail, low, high, high_tail = _at(
        ordered, [many - 1, few, n_present - 1 - few, n_present - many]
    )
    return np.where([low_tail < limits[0], high_tail > limits[1]], [low, high], limits)


def _count_present(ordered: Floats) -> Ints:
    n_present = np.full(len(ordered), ordered.shape[1])
    incomplete = np.isnan(ordered[:, -1])
    n_present[incomplete] -= np.isnan(ordered[incomplete]).sum(axis=1)
    return n_present


def _inner_quantiles(ordered: Floats, n_present: Ints) -> Floats:
    """Return the central quantiles and the three centiles, none of which is an extreme value."""
    complete = n_present.min() == ordered.shape[1]
    last = (n_present[:1] if complete else n_present) - 1
    nearest = np.rint(np.multiply.outer(_ALL_LEVELS, last)).astype(np.int64)
    positions = np.maximum(np.minimum(np.maximum(nearest, 1), last - 1), 0)
    if complete:
        return np.ascontiguousarray(ordered.take(positions[:, 0], axis=1).T)
    return _at(ordered, positions)


def is_ordinal(ordered: Floats) -> Bools:
    """Return which sorted markers (markers, rows) are grades: few steps span their whole range."""
    steps = np.diff(ordered, axis=1)
    least_step = np.min(steps, axis=1, where=steps > 0, initial=np.inf)
    return np.nansum(steps, axis=1) <= (MOST_ORDINAL_STEPS + 1e-6) * least_step


def _skewness(ordered: Floats) -> Floats:
    """Return the skewness of each sorted column of (values, markers), or 0 for a constant one."""
    spread = ordered[-1] - ordered[0]
    deviations = ordered - ordered.mean(axis=0)
    deviations /= np.where(spread > 0, spread, np.inf)
    squares = deviations * deviations
    variance = squares.mean(axis=0)
    squares *= deviations
    return squares.mean(axis=0) / (variance * np.sqrt(variance) + 1e-300)


def _offsets(ordered: Floats, n_present: Ints) -> Floats:
    """Return half of each marker's second least positive value, rounded to one digit."""
    position = np.minimum((ordered <= 0).sum(axis=1) + 1, n_present - 1)
    half = _at(ordered, position) / 2
    return round_each_to_scale(half, 10 * half)
