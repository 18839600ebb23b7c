"""The problems that stop a study, collected so that ``inspect`` can show them all at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from markersift.cohort.columns import Columns
from markersift.cohort.groups import require_grouped
from markersift.cohort.roles import Role
from markersift.cohort.types import Markers
from markersift.core.arrays import Ints
from markersift.core.errors import InputError
from markersift.core.findings import Finding
from markersift.tables.numbers import Numbers, require_numbers
from markersift.tables.table import Table


class Stops:
    """The problems found so far in one table. Each message holds its own remedy."""

    def __init__(self, table: Table) -> None:
        self.findings: list[Finding] = []
        self._prefix = f"{table.source}: "

    def add(self, code: str, message: str) -> None:
        """Record a problem, without the table's name at the start of its message."""
        self.findings.append(Finding(code=code, message=message.removeprefix(self._prefix)))

    @contextmanager
    def catching(self, code: str) -> Iterator[None]:
        """Record an ``InputError`` that the block raises as a problem with this code, and go on."""
        try:
            yield
        except InputError as error:
            self.add(code, str(error))


def check_follow_up(stops: Stops, columns: Columns) -> None:
    """Add a stop for each follow-up time that is neither dropped nor allowed."""
    for reading in columns.readings:
        if reading.role is Role.FOLLOW_UP:
            stops.add(
                "follow-up-time",
                f"column '{reading.name}' looks like a follow-up time, which is known only after "
                f"the outcome and would give it away. Leave it out with --drop '{reading.name}' "
                f"or, if it is known beforehand, keep it with --allow '{reading.name}'.",
            )


def check_repeated_ids(
    stops: Stops, table: Table, columns: Columns, id_column: int | None, groups: Ints | None
) -> None:
    """Add a stop for each ID column in which one patient's rows are in different groups."""
    id_columns = [
        reading.column for reading in columns.readings if reading.role is Role.REPEATED_ID
    ]
    if id_column is not None:
        id_columns.insert(0, id_column)
    for column in id_columns:
        with stops.catching("repeated-id"):
            require_grouped(table, column, groups)


def check_markers(stops: Stops, table: Table, columns: Columns, markers: Markers) -> None:
    """Add a stop for each numeric marker that holds text, and one if there is no marker at all."""
    remedy = "Correct it, declare it with --missing, or name the column in --categorical or --drop."
    for reading in columns.readings:
        if reading.role is Role.MARKER and isinstance(reading.content, Numbers):
            with stops.catching("not-a-number"):
                require_numbers(table, reading.column, reading.content, remedy)
    if not markers.names:
        stops.add(
            "no-markers",
            "no column is left to be a marker: each is the outcome, dropped, constant, a date, "
            "free text or an identifier. Add measurements, or keep a column with --allow.",
        )
