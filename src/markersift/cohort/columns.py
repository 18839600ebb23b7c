"""One column, understood: its values and its role."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.labels import Labels, read_labels
from markersift.cohort.numbers import Numbers, read_numbers
from markersift.cohort.roles import Role, is_id_name, role_of_labels, role_of_numbers
from markersift.cohort.table import Table, as_text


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


def understand(
    table: Table, place: int, missing: Collection[str], y: Ints, *, categorical: bool = False
) -> Reading:
    name, doubt = table.names[place], min(1e-3, 0.01 / len(table.names))
    if not categorical:
        numbers = read_numbers(table, place, missing)
        if numbers.mostly_numbers:
            role = role_of_numbers(name, numbers.values, y, doubt)
            if role is Role.MARKER or not numbers.words.any():
                return Reading(place, name, numbers, role)
    labels = read_labels(table.columns[place], missing)
    return Reading(place, name, labels, role_of_labels(name, labels, y, doubt))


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
    for place, name in enumerate(table.names):
        if place not in markers and (is_id_name(name) or (place == 0 and not name)):
            return place
    return None


def row_ids(table: Table, place: int | None) -> tuple[str, ...]:
    """The IDs in a column, or else each row's number below the header, empty rows counted."""
    if place is None:
        return tuple(map(str, table.positions - table.top))
    return tuple(as_text(table.columns[place]))
