"""How the panel's markers in a new cohort differ from those that the model was fitted to."""

import hashlib
from collections.abc import Iterator

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.core.schema import Record
from markersift.model.apply import Applied
from markersift.model.saved import CategoricalMarker, Model
from markersift.study.description import FEWEST_VALUES

_MUCH_MISSING, _LARGE_SHIFT, _OFTEN_OUTSIDE = 0.2, 0.5, 0.05
_TOO_MISSING = 0.8  # the few values that are left say little of the cohort


class Shift(Record):
    """Of a numeric marker's mean or, with ``level``, of the share in that category."""

    marker: str
    level: str | None
    before: float
    spread: float  # the standard deviation in the study
    now: float | None  # None if it has too few values to hide a patient among
    standardised: float | None
    outside: float  # the share of its values that are far outside the study's range


def missing_shares(model: Model, values: Floats) -> dict[str, float]:
    return dict(zip(model.marker_names, np.isnan(values).mean(axis=1).tolist(), strict=True))


def shifts(model: Model, values: Floats) -> Iterator[Shift]:
    for marker, own in zip(model.markers, values, strict=True):
        known = own[~np.isnan(own)]
        if isinstance(marker, CategoricalMarker):
            parts = [
                (level, share, np.sqrt(share * (1 - share)), known == code, known < 0)
                for code, (level, share) in enumerate(
                    zip(marker.levels, marker.shares, strict=True)
                )
            ]
        else:
            far = (known < marker.usual[0]) | (known > marker.usual[1])
            parts = [(None, marker.mean, marker.sd, known, far)]  # type: ignore[list-item]
        for level, before, spread, seen, far in parts:
            now = float(seen.mean()) if len(seen) >= FEWEST_VALUES else None
            yield Shift(
                marker=marker.name,
                level=level,
                before=before,
                spread=spread,
                now=now,
                standardised=None if now is None or not spread else (now - before) / spread,
                outside=float(far.sum() / max(len(far), 1)),
            )


def digest(values: Floats) -> str:
    """Of a panel's values in a cohort, in whatever order its rows are."""
    text = (f"{value + 0.0:.5g}" for value in np.sort(values, axis=1).ravel())
    return hashlib.sha256(" ".join(text).encode()).hexdigest()


def is_own_cohort(model: Model, applied: Applied) -> bool:
    """Whether these rows fitted or recalibrated the model, however they were saved."""
    sizes = [one.standardised for one in shifts(model, applied.values)]
    same = [abs(size) < 1e-6 for size in sizes if size is not None]
    in_study = model.development.n_samples == len(applied.refused) and bool(same) and all(same)
    return in_study or digest(applied.values[:, ~applied.refused]) in model.recalibrated


def overlap(model: Model, found: list[Shift], n_rows: int) -> Iterator[Finding]:
    """Two independent cohorts' means differ by about one standard error, and not by a tenth."""
    sizes = [one.standardised for one in found if one.standardised is not None]
    variance = 1 / n_rows + 1 / model.development.n_samples
    if (
        len({one.marker for one in found}) > 2
        and sizes
        and np.mean(np.square(sizes)) < variance / 50
    ):
        message = "The markers' means are so near the study's that these may be its patients."
        yield Finding(code="possible-overlap", message=message)


def findings_of(missing: dict[str, float], found: list[Shift]) -> Iterator[Finding]:
    lacking = [
        f"'{name}' ({share:.0%})" for name, share in missing.items() if share >= _MUCH_MISSING
    ]
    if lacking:
        yield Finding(
            code="panel-missing",
            message=f"Much of {counted(len(lacking), 'panel marker')} is missing here: "
            f"{', '.join(lacking[:12])}. A gap counts as the study's typical value, so this tests "
            "less than the whole panel.",
        )
    if outside := [one.marker for one in found if one.outside >= _OFTEN_OUTSIDE]:
        message = f"Many values of {quoted(outside)} are far outside the study's range."
        yield Finding(code="outside-range", message=message)
    measured = (one for one in found if missing[one.marker] < _TOO_MISSING)
    if moved := dict.fromkeys(
        one.marker for one in measured if abs(one.standardised or 0) >= _LARGE_SHIFT
    ):
        message = (
            f"These differ from the study by half a standard deviation or more: {quoted(moved)}."
        )
        yield Finding(code="marker-shift", message=message)
