"""The patients in aggregate: how many were left out, and their markers by class."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints
from markersift.core.findings import Finding
from markersift.core.schema import Record
from markersift.stats.rounding import coarse

PERCENTILES = (10, 25, 50, 75, 90)
MOST_DESCRIBED = 40  # markers
FEWEST_VALUES = 6  # a summary of fewer would give them away
_MOST_CODES = 4
_LEFT_OUT = {
    "unmatched-ids": "In only one of the two files",
    "repeated-samples": "A sample that was listed before",
    "missing-outcome": "No outcome",
    "other-classes": "Of another class",
    "nuse": "The array failed its quality check",
    "no-prediction": "Most of the panel is missing",
}


class MarkerSummary(Record):
    """Each list has an entry for each class."""

    name: str
    unit: str | None
    missing: list[int]
    percentiles: list[list[float] | None]  # 10, 25, 50, 75 and 90, rounded; or else counts
    counts: dict[str, list[int]]  # by level


def exclusions(findings: Iterable[Finding]) -> dict[str, int]:
    """The rows that were left out, by reason."""
    counts = Counter[str]()
    for finding in findings:
        if finding.code in _LEFT_OUT and finding.ids:
            counts[_LEFT_OUT[finding.code]] += len(finding.ids)
    return dict(counts)


def _codes(values: Floats) -> dict[int, str]:
    """The values of a numeric marker that only takes a few small whole ones, such as 0 and 1."""
    seen = np.unique(values)
    coded = len(seen) <= _MOST_CODES and np.isin(seen, range(-1, 10)).all()
    return {int(code): f"{code:z.0f}" for code in seen} if coded else {}


def summaries(markers: Markers, which: Iterable[int], y: Ints) -> Iterator[MarkerSummary]:
    for j in which:
        by_class = [markers.values[j, y == k] for k in range(y.max() + 1)]
        known = [own[~np.isnan(own)] for own in by_class]
        every = np.concatenate(known)
        levels = dict(enumerate(markers.levels.get(j, ()))) or _codes(every)
        percentiles: list[list[float] | None] = []
        if not levels:
            spread = (
                float(np.ptp(np.percentile(every, [25, 75])) or every.std()) if len(every) else 0
            )
            percentiles = [
                [coarse(one, spread) for one in np.percentile(own, PERCENTILES)]
                if len(own) >= FEWEST_VALUES
                else None
                for own in known
            ]
        yield MarkerSummary(
            name=markers.names[j],
            unit=markers.units.get(markers.names[j]),
            missing=[len(own) - len(some) for own, some in zip(by_class, known, strict=True)],
            percentiles=percentiles,
            counts={
                level: [int((own == code).sum()) for own in known] for code, level in levels.items()
            },
        )
