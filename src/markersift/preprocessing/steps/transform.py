"""Each numeric marker is winsorised, and a skewed one is logged."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.core.schema import Flags, Vector
from markersift.preprocessing.steps.base import Setup, Step
from markersift.preprocessing.steps.columnwise import ColumnwiseStep
from markersift.preprocessing.steps.ratios import Ratios
from markersift.stats.robust import robust_scales, stray_limits, tail_limits
from markersift.stats.rounding import round_each_to_scale

LIMIT = 3.0  # robust SDs from the median
WILD = 6.0  # robust SDs from the median
_CELLS_AT_ONCE = 400_000
_CELLS_IN_CACHE = 40_000


class Transformed(ColumnwiseStep):
    """Moves each value into ``low`` to ``high`` and, where ``logged``, takes ln(x + offset)."""

    in_calculator = True

    low: Vector
    high: Vector
    logged: Flags
    offset: Vector

    @model_validator(mode="after")
    def _within_domain(self) -> Self:
        if (self.low >= self.high).any() or ((self.low + self.offset)[self.logged] <= 0).any():
            raise ValueError("the limits are out of order, or outside the logarithm's domain")
        return self

    def transform(self, values: Floats) -> Floats:
        """Return the values on their working scales."""
        return _limit_and_log(values, self.low, self.high, self.logged, self.offset)

    def apply(self, markers: Markers) -> Markers:
        """Return the markers with ``columns`` transformed, in one pass over the whole table."""
        columns = markers.indices(self.columns)

        def for_all(values: Any, neutral: float) -> Any:
            every = np.full(len(markers.names), neutral, values.dtype)
            every[columns] = values
            return every

        values = _limit_and_log(
            markers.values,
            low=for_all(self.low, -np.inf),
            high=for_all(self.high, np.inf),
            logged=for_all(self.logged, False),
            offset=for_all(self.offset, 0),
        )
        return markers.with_all_values(values, changed=columns[self.logged], same_gaps=True)

    def logarithms(self) -> dict[str, float]:
        """Return the offset of each marker that is logged."""
        return {self.columns[k]: float(self.offset[k]) for k in np.flatnonzero(self.logged)}

    def term(self, text: str) -> str:
        """Return the marker's term within its limits and its logarithm."""
        text = f"clip({text}, {self.low[0]:.10g}, {self.high[0]:.10g})"
        if not self.logged[0]:
            return text
        return f"ln({text} + {self.offset[0]:.10g})" if self.offset[0] else f"ln({text})"


def _limit_and_log(
    values: Floats, low: Floats, high: Floats, logged: Bools, offset: Floats
) -> Floats:
    limited = np.empty(values.shape)
    at_once = max(1, _CELLS_IN_CACHE // max(values.shape[1], 1))
    for first in range(0, len(values), at_once):
        block = slice(first, first + at_once)
        part = values[block].clip(low[block, None], high[block, None], out=limited[block])
        own = np.flatnonzero(logged[block])
        if len(own):
            part[own] = np.log(part[own] + offset[block][own, None])
    return limited


@dataclass(frozen=True)
class Transform(Step):
    """Limits the influence of extreme values, and logs the skewed markers."""

    name = "transform"
    description = (
        "Right-skewed markers were logged, and continuous markers were winsorised at "
        f"{LIMIT:g} robust standard deviations from the median, both as learned from the training "
        "patients."
    )
    record = Transformed
    by_name = False
    in_equation = True

    only: frozenset[str] | None = None  # the markers that it takes, if not all
    may_log: bool = True

    @classmethod
    def set_up(cls, setup: Setup) -> Self | None:
        """Name the wild cells, and return the step unless ``--transform none`` was given."""
        runs = setup.options.transform == "auto"
        findings = _wild_cells(setup.cohort.markers, setup.cohort.ids, winsorised=runs)
        setup.cohort = setup.cohort.with_findings(*findings)
        # It takes every numeric marker that the steps before it leave, covariates too.
        # The parts of ratios are spared: their limits would not follow a dilution.
        only = next((step.clinical for step in setup.steps if isinstance(step, Ratios)), None)
        return cls([], only) if runs else None

    def fit(self, markers: Markers, rows: Ints) -> Transformed | None:
        """Return the limits and logarithms of the markers that need any, in these rows."""
        if self.only is not None:
            markers = markers.take(np.flatnonzero([name in self.only for name in markers.names]))
        parts = [
            (block.indices, *_rounded_limits(block), block.logged, block.offset)
            for block in _blocks(markers, rows, may_log=self.may_log)
            if len(block.indices)
        ]
        if not parts:
            return None
        indices, low, high, logged, offset = map(np.concatenate, zip(*parts, strict=True))
        return Transformed(
            kind=self.name,
            columns=markers.names_of(indices),
            low=low,
            high=high,
            logged=logged,
            offset=offset,
        )


class _Block(NamedTuple):
    """Some markers that get limits. Each array has an entry or a row for each of them."""

    indices: Ints
    ordered: Floats  # (markers, rows), their sorted values
    logged: Bools
    offset: Floats
    sd: Floats  # on the working scale
    limits: Floats  # (2, markers), in their own units
    wild_limits: Callable[[], Floats]  # likewise, and only on request: no fold needs them


def _blocks(markers: Markers, rows: Ints, *, may_log: bool = True) -> Iterator[_Block]:
    """Yield the markers that have a robust SD, and those others that have a stray value."""
    numeric = np.delete(np.arange(len(markers.names)), list(markers.levels))
    block_size = max(1, _CELLS_AT_ONCE // len(rows))
    for first in range(0, len(numeric), block_size):
        indices = numeric[first : first + block_size]
        is_run = indices[-1] - indices[0] == len(indices) - 1  # which can be sliced without a copy
        values = markers.values[indices[0] : indices[-1] + 1] if is_run else markers.values[indices]
        ordered = values.take(rows, axis=1)
        ordered.sort(axis=1)
        scales = robust_scales(ordered, may_log=may_log)
        varies = scales.sd > 1e-10 * abs(scales.median) + 1e-100
        # The limits must be numbers that a float can hold and round.
        varies &= ~scales.logged | (abs(scales.median) + WILD * scales.sd < 500)
        if not varies.all():
            yield _with_strays(indices[~varies], ordered[~varies])
            indices = indices[varies]
            ordered = ordered[varies]
            scales = scales.take(varies)
        limits = tail_limits(ordered, scales.limits(LIMIT))
        # A logarithm needs its lower limit to stay within its domain.
        outside = scales.logged & (limits[0] + scales.offset <= 0)
        if outside.any():
            limits[0, outside] = scales.take(outside).limits(LIMIT)[0]
        wild = partial(scales.limits, WILD)
        yield _Block(indices, ordered, scales.logged, scales.offset, scales.sd, limits, wild)


def _with_strays(indices: Ints, ordered: Floats) -> _Block:
    """Return those of the markers without a robust SD that have a stray value."""
    has_stray, limits, span = stray_limits(ordered)
    return _Block(
        indices=indices[has_stray],
        ordered=ordered[has_stray],
        logged=np.zeros(len(span), bool),
        offset=np.zeros(len(span)),
        sd=span,
        limits=limits,
        wild_limits=lambda: limits,
    )


def _rounded_limits(block: _Block) -> Floats:
    """Return the limits (2, markers), rounded so that none but 0 is a patient's value."""
    ordered = block.ordered
    # Near x, one SD of ln(x + offset) is about SD * (x + offset) in the marker's own units.
    logged_sd = np.minimum(block.sd, 1) * (block.limits + block.offset)
    local_sd = np.where(block.logged, logged_sd, block.sd)
    limits = round_each_to_scale(block.limits, local_sd)
    for side, outwards in enumerate((-1, 1)):
        limit = limits[side]
        precision = local_sd[side]
        beyond = (limit < ordered[:, 0]) | (limit > ordered[:, -1])
        taken = np.flatnonzero(~beyond & (limit != 0))
        taken = taken[(ordered[taken] == limit[taken, None]).any(axis=1)]
        while len(taken):
            moved = limit[taken] + outwards * precision[taken] / 30
            limit[taken] = round_each_to_scale(moved, precision[taken] / 10)
            taken = taken[(ordered[taken] == limit[taken, None]).any(axis=1)]
    return limits


def _wild_cells(markers: Markers, ids: tuple[str, ...], *, winsorised: bool) -> list[Finding]:
    """Return a finding that names the values that lie alone, far from all others of their marker.

    Many far values are a tail, such as that of a marker that is raised in a few patients.
    """
    cell_ids: list[str] = []
    columns: list[str] = []
    for block in _blocks(markers, np.arange(len(ids))):
        low, high = block.wild_limits()[:, :, None]
        values = markers.values[block.indices]
        far = (values < low) | (values > high)
        far[far.sum(axis=1) > max(2, len(ids) // 100)] = False
        which, rows = np.nonzero(far)
        cell_ids += [ids[row] for row in rows.tolist()]
        columns += markers.names_of(block.indices[which])
    if not columns:
        return []
    message = (
        f"Far from all others of the same marker: {counted(len(columns), 'value')} in "
        f"{quoted(dict.fromkeys(columns))}. "
    )
    if winsorised:
        message += "The models count such a value as only moderately high or low."
    else:
        message += "With --transform none, one such value can decide a model."
    return [Finding(code="wild-cell", message=message, ids=tuple(cell_ids), columns=tuple(columns))]


STEP = Transform
