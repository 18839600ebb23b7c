"""What the user should know about how their table was read. docs/files.md lists the codes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markersift.arrays import Bools
from markersift.cohort.columns import Reading
from markersift.cohort.labels import Labels
from markersift.cohort.numbers import Numbers
from markersift.cohort.roles import Role, is_gene_as_date
from markersift.cohort.types import Markers, Outcome
from markersift.errors import counted, quoted
from markersift.exhibits import Finding

Ids = NDArray[Any]
_MOST_LISTED = 12


def of_rows(every_id: Ids, no_outcome: Bools, kept: Bools, twins: Ids) -> Iterator[Finding]:
    for code, ids, message in (
        ("missing-outcome", every_id[no_outcome], "Left out {} without an outcome."),
        (
            "other-classes",
            every_id[~kept & ~no_outcome],
            "Left out {} of classes not in --classes.",
        ),
        ("duplicate-rows", twins, "{} are copies of each other. Copies were kept in one fold."),
    ):
        if len(ids):
            text = message.format(counted(len(ids), "row"))
            yield Finding(code=code, message=text, ids=tuple(ids))


def of_spellings(columns: dict[str, Labels]) -> Iterator[Finding]:
    merged = [
        f"{quoted(spellings)} in '{name}'"
        for name, labels in columns.items()
        for spellings in labels.merged
    ]
    if merged:
        more = f"; and {len(merged) - _MOST_LISTED:,} more" if len(merged) > _MOST_LISTED else ""
        message = f"Read as one label each: {'; '.join(merged[:_MOST_LISTED])}{more}."
        yield Finding(code="merged-spellings", message=message)


def of_outcome(outcome: Outcome, by_rarity: bool) -> Iterator[Finding]:
    if by_rarity:
        yield Finding(
            code="positive-class",
            message=f"'{outcome.positive}' was taken as the positive class, since it is not the "
            "more common one. Set --positive to change that.",
        )


def of_columns(
    readings: list[Reading], id_place: int | None, constant: list[str]
) -> Iterator[Finding]:
    def named(*roles: Role) -> list[str]:
        return [
            reading.name or f"column {reading.place + 1}"
            for reading in readings
            if reading.role in roles and reading.place != id_place
            if not np.isnan(reading.values).all() or reading.name
        ]

    # The ID column is worth a word only if it holds numbers, which might have been a marker's.
    counter = [
        r.name
        for r in readings
        if r.place == id_place
        and r.name.casefold() not in ("", "id")
        and isinstance(r.content, Numbers)
    ]
    identifiers = counter + named(Role.IDENTIFIER, Role.ROW_NUMBER, Role.REPEATED_ID)
    for code, names, what in (
        ("identifier", identifiers, "identifiers or row numbers"),
        ("date-column", named(Role.DATE), "dates"),
        ("free-text", named(Role.FREE_TEXT), "free text, unnamed, or of too many categories"),
        ("constant-column", constant, "empty or constant"),
    ):
        if names:
            yield Finding(code=code, message=f"Left out as {what}: {quoted(names)}.")

    limited = {
        r.name: int(r.content.limited.sum())
        for r in readings
        if r.role is Role.MARKER and isinstance(r.content, Numbers) and r.content.limited.any()
    }
    if limited:
        yield Finding(
            code="detection-limit",
            message=f"{counted(sum(limited.values()), 'value')} at a detection limit, in "
            f"{quoted(limited)}: '<x' was read as half of x, and '>x' as x.",
        )


def of_markers(markers: Markers, ids: Ids) -> Iterator[Finding]:
    if dates := [name for name in markers.names if is_gene_as_date(name)]:
        yield Finding(
            code="gene-names-as-dates",
            message=f"These look like gene names that a spreadsheet turned into dates: "
            f"{quoted(dates)}. They were used as they are; restore them from the original file.",
        )
    gaps = np.isnan(markers.values)
    if gaps.any():
        shares = gaps.mean(axis=1)
        worst = int(shares.argmax())
        yield Finding(
            code="missing-values",
            message=f"{counted(int(gaps.sum()), 'missing value')} in "
            f"{counted(int((shares > 0).sum()), 'marker')}, most in '{markers.names[worst]}' "
            f"({gaps[worst].sum():,} of {len(ids):,} rows). Each was filled with the median, or "
            "the most common category, of the training rows.",
            ids=tuple(ids[gaps.any(axis=0)]),
        )
