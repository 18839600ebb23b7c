"""A table and the user's options to a cohort, or to the reason why it cannot be studied."""

import re
from dataclasses import replace

import numpy as np

from markersift.arrays import Ints
from markersift.cohort import audit
from markersift.cohort.columns import Reading, likeliest_id, row_ids, understand
from markersift.cohort.groups import read_groups, require_grouped, with_identical_rows
from markersift.cohort.labels import Labels, label_key, read_labels
from markersift.cohort.numbers import Numbers, require_numbers
from markersift.cohort.options import TableOptions
from markersift.cohort.outcome import make_outcome, require_patients, rows_in_study
from markersift.cohort.roles import Role, is_follow_up, is_shuffled_count
from markersift.cohort.table import Table
from markersift.cohort.types import Cohort, Markers

_MOST_SHUFFLED_COUNTS = 2  # more such columns are ranks, not row numbers


def build_cohort(whole: Table, options: TableOptions) -> Cohort:
    for name in whole.names:
        whole.look_up(name)  # which refuses a name that stands twice
    outcome_place = whole.find(options.outcome, "--outcome")
    id_place = None if options.id is None else whole.find(options.id, "--id")
    group_place = None if options.group is None else whole.find(options.group, "--group")
    if outcome_place in (id_place, group_place):
        raise whole.error(f"'{options.outcome}' is the outcome, so it cannot be --id or --group.")
    taken = {outcome_place, id_place, group_place, *(whole.find(n, "--drop") for n in options.drop)}
    missing = set(map(label_key, options.missing))

    name = whole.names[outcome_place]
    # A number that stands for a missing measurement, such as 0, may well be a class.
    every_label = read_labels(
        whole.columns[outcome_place], {m for m in missing if re.search(r"[^-\d.]", m)}
    )
    rows = rows_in_study(whole, name, every_label, options)
    table = whole.take(rows)
    labels = read_labels(table.columns[outcome_place])
    outcome, by_rarity = make_outcome(table, name, labels, options.positive)
    groups = None if group_place is None else read_groups(table, group_place)
    require_patients(table, outcome, groups)

    readings = _read_columns(table, options, taken, missing, outcome.codes)
    if id_place is None:
        id_place = likeliest_id(readings)
    else:
        require_grouped(table, id_place, groups)
    for reading in readings:
        if reading.role is Role.REPEATED_ID:
            require_grouped(table, reading.place, groups)
    candidates = [reading for reading in readings if reading.role is Role.MARKER]
    markers, constant = _markers(table, candidates)

    every_id = np.array(row_ids(whole, id_place), object)
    groups, twins = with_identical_rows(markers.values, groups)
    if twins.any():
        require_patients(table, outcome, groups)
    ids = every_id[rows]
    findings = [
        *whole.findings,
        *audit.of_rows(every_id, every_label.codes < 0, rows, ids[twins]),
        *audit.of_outcome(outcome, by_rarity),
        *audit.of_spellings(
            {
                name: labels,
                **{r.name: r.content for r in candidates if isinstance(r.content, Labels)},
            }
        ),
        *audit.of_columns(readings, id_place, constant),
        *audit.of_markers(markers, ids),
    ]
    id_column = None if id_place is None else table.names[id_place]
    return Cohort(markers, outcome, groups, tuple(ids), id_column, tuple(findings))


def _read_columns(
    table: Table, options: TableOptions, taken: set[int | None], missing: set[str], y: Ints
) -> list[Reading]:
    allowed = {table.find(name, "--allow") for name in options.allow}
    declared = {table.find(name, "--categorical") for name in options.categorical}
    readings = []
    for place, name in enumerate(table.names):
        if place in taken:
            continue
        categorical = place in declared or name in table.categorical
        reading = understand(table, place, missing, y, categorical=categorical)
        if place in allowed or (place in declared and reading.role is Role.FREE_TEXT):
            reading = replace(reading, role=Role.MARKER)
        elif not name and (place > 0 or reading.role is Role.MARKER):
            reading = replace(reading, role=Role.FREE_TEXT)
        elif is_follow_up(table.names, place, reading.values) and reading.role is not Role.DATE:
            raise table.error(
                f"column '{name}' looks like a follow-up time, which is known only after the "
                f"outcome and would give it away. Leave it out with --drop '{name}' or, if it is "
                f"known beforehand, keep it with --allow '{name}'."
            )
        readings.append(reading)
    counts = [
        k
        for k, reading in enumerate(readings)
        if reading.role is Role.MARKER
        and reading.place not in allowed
        and isinstance(reading.content, Numbers)
        and is_shuffled_count(reading.values)
    ]
    for k in counts if len(counts) <= _MOST_SHUFFLED_COUNTS else ():
        readings[k] = replace(readings[k], role=Role.ROW_NUMBER)
    return readings


def _markers(table: Table, candidates: list[Reading]) -> tuple[Markers, list[str]]:
    """The candidates that vary, and the names of those that do not."""
    kept, constant = [], []
    for reading in candidates:
        if isinstance(reading.content, Numbers):
            remedy = (
                "Correct it, declare it with --missing, or name the column in --categorical or "
                "--drop."
            )
            require_numbers(table, reading.place, reading.content, remedy)
        if np.fmax.reduce(reading.values) > np.fmin.reduce(reading.values):
            kept.append(reading)
        else:
            constant.append(reading.name)
    if not kept:
        raise table.error(
            "no column is left to be a marker: each is the outcome, dropped, constant, a date, "
            "free text or an identifier. Add measurements, or keep a column with --allow."
        )
    levels = {j: r.content.levels for j, r in enumerate(kept) if isinstance(r.content, Labels)}
    units = {
        r.name: r.content.unit for r in kept if isinstance(r.content, Numbers) and r.content.unit
    }
    names = tuple(reading.name for reading in kept)
    return Markers(names, np.array([reading.values for reading in kept]), levels, units), constant
