"""Columns that give the outcome away, and batches that could pass for it.

These checks use the outcome of every row, so they never choose or leave out a marker: they stop
the run, or say what they saw.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc, gammaln

from markersift.cohort.columns import Reading
from markersift.cohort.roles import MOST_LEVELS
from markersift.cohort.types import Outcome
from markersift.core.arrays import Floats, Ints
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.stats.roc import auc
from markersift.tables.labels import Labels
from markersift.tables.missing import labels_of
from markersift.tables.table import Table

_SLIPS = 0.02  # of a class's rows may be typing errors
_NEARLY = 0.99  # an AUC
_TIED = 0.3  # Cramér's V


def _log_choose(n: int, k: int) -> float:
    return float(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _crossed(codes: Floats | Ints, y: Ints) -> Ints:
    """(values, classes), of those that occur."""
    rows, columns = (np.unique(one, return_inverse=True)[1] for one in (codes, y))
    table = np.zeros((rows.max() + 1, columns.max() + 1), np.int64)
    np.add.at(table, (rows, columns), 1)
    return table


def is_discrete(reading: Reading, most: int) -> bool:
    values = reading.values[~np.isnan(reading.values)]
    return isinstance(reading.content, Labels) or len(np.unique(values)) <= most


@dataclass(frozen=True)
class Suspicion:
    """``doubt`` is the chance below which a pattern counts."""

    outcome: Outcome
    groups: Ints | None
    doubt: float
    wide: bool  # then a measurement may well separate the classes, as one gene among thousands
    many_gaps: bool  # then a protein may well be found in one class alone

    def _patients(self, values: Floats) -> tuple[Floats, Ints]:
        """One row for each patient and class, since a patient's further rows are no evidence."""
        y = self.outcome.codes
        if self.groups is None:
            return values, y
        firsts = np.unique(self.groups * len(self.outcome.classes) + y, return_index=True)[1]
        return values[firsts], y[firsts]

    def how_it_tells(self, reading: Reading) -> str | None:
        values, y = self._patients(reading.values)
        present = ~np.isnan(values)
        if not self.many_gaps and (lacking := self._classes_without(present, y)):
            return f"it is not recorded for {quoted(lacking)}"
        values, y = values[present], y[present]
        if len(np.unique(y)) < 2:
            return None
        if is_discrete(reading, 6 if self.wide else MOST_LEVELS) and self._splits_classes(
            _crossed(values, y)
        ):
            return "its values tell the classes apart"
        if not (self.wide or isinstance(reading.content, Labels)) and self._orders_classes(
            values, y
        ):
            return "the classes do not overlap on it"
        return None

    def _classes_without(self, present: np.ndarray, y: Ints) -> list[str]:
        """The classes in which it is never recorded, if in another it mostly is."""
        sizes = np.bincount(y)
        shares = np.bincount(y, present) / sizes
        never = shares <= _SLIPS
        if not never.any() or shares.max() < 0.5:
            return []
        among, recorded = never[y], int(present.sum())
        slips = int(present[among].sum())
        chance = (
            _log_choose(int(among.sum()), slips)
            + _log_choose(int((~among).sum()), recorded - slips)
            - _log_choose(len(y), recorded)
        )
        found = [self.outcome.classes[k] for k in np.flatnonzero(never)]
        return found if chance + len(sizes) * np.log(2) < np.log(self.doubt) else []

    def _splits_classes(self, table: Ints) -> bool:
        """Whether the values fall into sets that share no class. Of two classes, nearly so."""
        n_values, n_classes = table.shape
        sizes, slips = table.sum(axis=0), 0
        if n_classes == 2:
            stray = table * ((table / sizes).argmax(axis=1)[:, None] != np.arange(2))
            if (stray.sum(axis=0) > _SLIPS * sizes).any():
                return False
            table, slips = table - stray, int(stray.sum())
        value, label = np.nonzero(table)
        links = coo_array((value * 0 + 1, (value, n_values + label)), (n_values + n_classes,) * 2)
        side = connected_components(links, directed=False)[1][n_values:]
        n, apart = int(sizes.sum()), int(sizes[side == side[0]].sum())
        ways = (n_values + n_classes - 2) * np.log(2) + _log_choose(n, slips)
        return apart < n and ways - _log_choose(n, apart) < np.log(self.doubt)

    def _orders_classes(self, values: Floats, y: Ints) -> bool:
        classes, sizes = np.unique(y, return_counts=True)
        spans = np.array(sorted((values[y == k].min(), values[y == k].max()) for k in classes))
        chance = gammaln(len(sizes) + 1) + gammaln(sizes + 1).sum() - gammaln(len(y) + 1)
        return bool((spans[:-1, 1] < spans[1:, 0]).all() and chance < np.log(self.doubt))

    def tie(self, codes: Floats) -> float:
        """Cramér's V between these categories and the outcome; 0 if chance explains it."""
        codes, y = self._patients(codes)
        known = ~np.isnan(codes)
        table = _crossed(codes[known], y[known]) if known.any() else np.zeros((0, 0), np.int64)
        if min(table.shape) < 2:
            return 0.0
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        statistic = ((table - expected) ** 2 / expected).sum()
        if chdtrc(np.prod(np.subtract(table.shape, 1)), statistic) > 1e-3:
            return 0.0
        return float(np.sqrt(statistic / table.sum() / (min(table.shape) - 1)))


def restating(suspicion: Suspicion, readings: Sequence[Reading]) -> dict[str, str]:
    """The columns that determine the outcome, each with how it does."""
    return {r.name: how for r in readings if (how := suspicion.how_it_tells(r))}


def restating_message(outcome: Outcome, found: dict[str, str]) -> str:
    each = "; ".join(f"'{name}' ({how})" for name, how in list(found.items())[:12])
    more = f"; and {len(found) - 12} more" if len(found) > 12 else ""
    names = ",".join(f'"{name}"' if "," in name else name for name in found)
    return (
        f"the outcome '{outcome.name}' can be read off {each}{more}. Such a column restates the "
        f"outcome or follows from it, and would make any panel look good. Leave it out with --drop "
        f"'{names}' or, if it is a real marker that is known beforehand, name it in --allow."
    )


def of_near_misses(suspicion: Suspicion, readings: Sequence[Reading]) -> Iterator[Finding]:
    y, close, gaps = suspicion.outcome.codes, [], []
    for reading in readings:
        present = ~np.isnan(reading.values)
        if (
            not (present.all() or suspicion.many_gaps)
            and suspicion.tie(present.astype(float)) >= _TIED
        ):
            gaps.append(reading.name)
        if y.max() == 1 and not suspicion.wide and np.bincount(y[present], minlength=2).min() >= 10:
            scores, cases = reading.values[present], y[present] == 1
            if isinstance(reading.content, Labels):
                codes = scores.astype(np.int64)
                scores = np.bincount(codes, cases)[codes] / np.bincount(codes)[codes]
            if abs(auc(cases, scores) - 0.5) >= _NEARLY - 0.5:
                close.append(reading.name)
    if close:
        message = f"The AUC of a single column is {_NEARLY} or more for {quoted(close)}."
        yield Finding(code="near-outcome", message=message)
    if gaps:
        message = f"Whether a value was recorded depends much on the outcome, for {quoted(gaps)}."
        yield Finding(code="informative-missingness", message=message)


def _batches(table: Table, place: int, *, dates: bool) -> Floats:
    """Each row's batch. Dates that seldom repeat become four periods."""
    labels = labels_of(table, place, ())
    if 3 * len(labels.levels) <= len(labels.codes):
        return np.where(labels.codes < 0, np.nan, labels.codes)
    days = pd.Series(table.cells.numbers[place] if dates else np.nan, range(len(labels.codes)))
    if dates and days.isna().all():
        with warnings.catch_warnings(action="ignore"):  # of day and month, which matter little here
            days = pd.to_datetime(pd.Series(table.text(place)), "coerce", format="mixed", utc=True)
    return np.ceil(4 * days.rank(pct=True).to_numpy(np.float64))


def of_batches(suspicion: Suspicion, table: Table, places: dict[int, bool]) -> Iterator[Finding]:
    """``places`` are the columns to test, each with whether it holds dates."""
    for place, dates in places.items():
        name, tie = table.names[place], suspicion.tie(_batches(table, place, dates=dates))
        if tie >= _TIED:
            yield Finding(
                code="confounded-batch",
                message=f"The classes are unevenly spread over '{name}' (Cramér's V {tie:.2f}, "
                "where 1 is wholly). A panel may tell its values apart rather than the classes, "
                "even without that column, and cross-validation cannot show it.",
            )
