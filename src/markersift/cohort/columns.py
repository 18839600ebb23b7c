"""Each column, understood: its values and its role."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.roles import (
    CLINICAL_WIDTH,
    Role,
    is_batch_name,
    is_follow_up,
    is_shuffled_count,
    is_telling_name,
    may_count_rows,
    role_of_labels,
    role_of_numbers,
)
from markersift.core.arrays import Bools, Floats, Ints
from markersift.options.table import TableOptions
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing, is_code, labels_of
from markersift.tables.names import is_id_name
from markersift.tables.numbers import Numbers, read_numbers
from markersift.tables.table import Table

_MOST_SHUFFLED_COUNTS = 2  # more such columns are ranks, not row numbers


@dataclass(frozen=True)
class Reading:
    place: int
    name: str
    content: Numbers | Labels
    role: Role

    @property
    def values(self) -> Floats:
        if isinstance(self.content, Numbers):
            return self.content.values
        return np.where(self.content.codes < 0, np.nan, self.content.codes)


@dataclass(frozen=True)
class Columns:
    """Most columns of a wide table are plainly measurements. Only the others have a reading."""

    values: Floats  # (columns, rows)
    candidate: Bools  # would be a marker, if it varies
    readings: list[Reading]
    allowed: frozenset[int]


def significance_level(table: Table) -> float:
    """The chance below which a pattern in one of its columns is taken to mean something."""
    return min(1e-3, 0.01 / len(table.names))


def understand(
    table: Table, place: int, missing: Collection[str], y: Ints, *, categorical: bool = False
) -> Reading:
    name = table.names[place]
    if not categorical:
        numbers = read_numbers(table, place, missing)
        if table.assay and place >= table.described:
            return Reading(place, name, numbers, Role.MARKER)
        if numbers.mostly_numbers:
            role = role_of_numbers(name, numbers.values, y, significance_level(table))
            if role is Role.MARKER or not numbers.words.any():
                return Reading(place, name, numbers, role)
    labels = labels_of(table, place, missing)
    return Reading(place, name, labels, role_of_labels(name, labels, y, significance_level(table)))


def read_columns(
    table: Table, options: TableOptions, taken: Collection[int], missing: Missing, y: Ints
) -> Columns:
    """``taken`` are the columns that an option has given another use."""
    allowed = {table.find(name, "--allow") for name in options.allow}
    declared = {table.find(name, "--categorical") for name in options.categorical}
    named = allowed | declared | {table.find(name, "--covariates") for name in options.covariates}
    named |= {place for name in options.keep if (place := table.look_up(name)) is not None}
    values = table.cells.numbers.copy()
    if missing.everywhere:
        values[is_code(values, missing.everywhere)] = np.nan
    close = _need_a_look(table, values, y)
    close[[*named, *missing.by_place]] = True
    candidate = np.ones(len(values), bool)
    candidate[list(taken)] = False

    readings = []
    for place in np.flatnonzero(close & candidate).tolist():
        name = table.names[place]
        categorical = place in declared or name in table.categorical
        reading = understand(table, place, missing.of(place), y, categorical=categorical)
        role = reading.role
        if place in allowed or (place in declared and role is Role.FREE_TEXT):
            role = Role.MARKER
        elif not name and (place > 0 or role is Role.MARKER):
            role = Role.FREE_TEXT
        elif place < table.described and place not in named:
            patients = role is Role.REPEATED_ID and not is_batch_name(name)
            role = role if patients or place == 0 else Role.DESCRIPTION
            role = Role.IDENTIFIER if place == 0 and not patients else role
        elif role is not Role.DATE and is_follow_up(table.names, place, reading.values):
            role = Role.MARKER if table.assay and place >= table.described else Role.FOLLOW_UP
        readings.append(replace(reading, role=role))
    counts = [
        k
        for k, reading in enumerate(readings)
        if reading.role is Role.MARKER
        and not (reading.place in allowed or table.assay)
        and isinstance(reading.content, Numbers)
        and is_shuffled_count(reading.values)
    ]
    for k in counts if len(counts) <= _MOST_SHUFFLED_COUNTS else ():
        readings[k] = replace(readings[k], role=Role.ROW_NUMBER)
    for reading in readings:
        values[reading.place], candidate[reading.place] = (
            reading.values,
            reading.role is Role.MARKER,
        )
    return Columns(values, candidate, readings, frozenset(allowed))


def _need_a_look(table: Table, values: Floats, y: Ints) -> Bools:
    if len(values) <= CLINICAL_WIDTH:
        return np.ones(len(values), bool)
    close = np.asarray(table.cells.words.any(axis=1))
    close[: table.described] = True
    if table.assay:
        return close | np.array([not name for name in table.names])
    close |= np.array([name in table.categorical or is_telling_name(name) for name in table.names])
    whole = np.flatnonzero(~(values != np.rint(values)).any(axis=1, where=~np.isnan(values)))
    if len(whole) > CLINICAL_WIDTH:  # counts or genotypes, which form patterns by chance
        ordered = np.sort(values[whole], axis=1)
        few = (np.diff(ordered, axis=1) > 0).sum(axis=1) < 3
        whole = whole[
            may_count_rows(values[whole], ordered) | (few & (few.sum() <= CLINICAL_WIDTH))
        ]
    close[whole] = True
    gapped = np.isnan(values).any(axis=1)
    close |= gapped & (gapped.sum() <= CLINICAL_WIDTH)
    # A copy of the outcome has one value in each class, and not the same in all.
    typical = values[:, np.unique(y, return_index=True)[1]]
    varied = np.flatnonzero(
        (typical != typical[:, :1]).any(axis=1) & (values[:, -1] == typical[:, y[-1]])
    )
    close[varied] |= (values[varied] == typical[varied][:, y]).mean(axis=1) >= 0.98
    return close


def likeliest_id(readings: list[Reading]) -> int | None:
    for role in (Role.IDENTIFIER, Role.ROW_NUMBER, Role.REPEATED_ID):
        for reading in readings:
            if reading.role is role and not np.isnan(reading.values).any():
                return reading.place
    return None


def find_id_column(table: Table, usual_name: str | None, markers: Collection[int]) -> int | None:
    """In a table of new patients: the column of the usual name, or else one named like IDs."""
    if usual_name is not None and (place := table.look_up(usual_name)) is not None:
        return place
    if table.described:
        return 0
    for place, name in enumerate(table.names):
        if place not in markers and (is_id_name(name) or (place == 0 and not name)):
            return place
    return None


def row_ids(table: Table, place: int | None) -> tuple[str, ...]:
    """The IDs in a column, or else each row's number below the header, empty rows counted."""
    if place is None:
        return tuple(map(str, table.positions - table.top))
    return tuple(table.text(place))
