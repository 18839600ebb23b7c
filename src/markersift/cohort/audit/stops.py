"""The problems that stop a study, collected so that ``inspect`` can show them all at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from markersift.cohort.columns import Columns
from markersift.cohort.groups import require_grouped
from markersift.cohort.roles import Role
from markersift.cohort.types import Markers
from markersift.core.arrays import Ints
from markersift.core.errors import Choice, InputError, as_list, quoted
from markersift.core.findings import Finding
from markersift.tables.numbers import Numbers, require_numbers
from markersift.tables.table import Table

# For each role: the code of its stop, the cause, and when such a column is harmless.
_DOUBTFUL = {
    Role.ENDPOINT: (
        "other-endpoint",
        "seems to record what became of the patients, as an endpoint or a cause of death does. "
        "That is known only with the outcome, and would give it away.",
        "known beforehand",
    ),
    Role.SUSPECT: (
        "suspect-column",
        "goes with the outcome, and seems to record a laboratory's work, a site or a form's status "
        "rather than the patient. A panel would exploit that.",
        "a marker",
    ),
}


class Stops:
    """The problems found so far in one table. Each message holds its own remedy."""

    def __init__(self, table: Table) -> None:
        self.findings: list[Finding] = []
        self.settles: dict[str, str | list[str]] = {}  # the options that would settle them
        self._prefix = f"{table.source}: "

    def add(
        self, code: str, message: str, *, drop: Sequence[str] = (), choices: Sequence[Choice] = ()
    ) -> None:
        """Record a problem, and the columns to ``drop`` or else allow if that settles it.

        ``choices`` are any other options that settle it. The table's name at the start of the
        message is left out.
        """
        if drop:
            self.settles["drop"] = [*self.settles.get("drop", ()), *drop]
            choices = [*choices, {"drop": list(drop)}, {"allow": list(drop)}]
        message = message.removeprefix(self._prefix)
        self.findings.append(Finding(code=code, message=message, choices=tuple(choices)))

    @contextmanager
    def catching(self, code: str, choices: Sequence[Choice] = ()) -> Iterator[None]:
        """Record an ``InputError`` that the block raises as a problem with this code, and go on."""
        try:
            yield
        except InputError as error:
            self.add(code, str(error), choices=[*error.choices, *choices])
            self.settles |= error.settles


def check_follow_up(stops: Stops, columns: Columns, *, has_time: bool) -> None:
    """Add a stop for each follow-up time that is neither the outcome's, dropped nor allowed."""
    for reading in columns.readings:
        if reading.role is not Role.FOLLOW_UP:
            continue
        name = reading.name
        as_time = "" if has_time else f" To model the time to the event, give --time '{name}'."
        stops.add(
            "follow-up-time",
            f"column '{name}' looks like a follow-up time, which is known only after the outcome "
            f"and would give it away. Leave it out with --drop '{name}' or, if it is known "
            f"beforehand, keep it with --allow '{name}'.{as_time}",
            drop=[name],
            choices=[] if has_time else [{"time": name}],
        )


def check_doubtful_columns(stops: Stops, columns: Columns) -> None:
    """Add a stop for the other endpoints, and one for the columns about the study's conduct."""
    for role, (code, cause, if_harmless) in _DOUBTFUL.items():
        names = [reading.name for reading in columns.readings if reading.role is role]
        if names:
            stops.add(
                code,
                f"{quoted(names, 12)} {cause} Leave it out with --drop '{as_list(names)}' or, "
                f"if it is {if_harmless}, name it in --allow.",
                drop=names,
            )


def check_repeated_ids(
    stops: Stops,
    table: Table,
    columns: Columns,
    id_column: int | None,
    groups: Ints | None,
    y: Ints | None,
) -> None:
    """Add a stop for each ID column in which one patient's rows are in different groups."""
    id_columns = [
        reading.column for reading in columns.readings if reading.role is Role.REPEATED_ID
    ]
    if id_column is not None:
        id_columns.insert(0, id_column)
    for column in id_columns:
        name = table.names[column]
        choices: list[Choice] = [{"group": name}]
        if column != id_column:
            choices += [{"drop": [name]}, {"allow": [name]}]
        with stops.catching("repeated-id", choices):
            require_grouped(table, column, groups, y=y)


def check_markers(stops: Stops, table: Table, columns: Columns, markers: Markers) -> None:
    """Add a stop for each numeric marker that holds text, and one if there is no marker at all."""
    remedy = (
        "Correct it, or declare it with --missing. If it is beyond the assay's range, declare it "
        "with --below or --above. Otherwise name the column in --categorical or --drop."
    )
    for reading in columns.readings:
        numbers = reading.content
        if reading.role is Role.MARKER and isinstance(numbers, Numbers) and numbers.words.any():
            word = table.text(reading.column)[int(numbers.words.argmax())]
            choices: list[Choice] = [
                {"missing": [f"{reading.name}={word}"]},
                {"below": [word]},
                {"above": [word]},
                {"categorical": [reading.name]},
                {"drop": [reading.name]},
            ]
            with stops.catching("not-a-number", choices):
                require_numbers(table, reading.column, numbers, remedy)
    if not markers.names:
        stops.add(
            "no-markers",
            "no column is left to be a marker: each is the outcome, dropped, constant, a date, "
            "free text or an identifier. Add measurements, or keep a column with --allow.",
        )
