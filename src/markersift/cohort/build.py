"""From a table and the user's options to a cohort, or to the reasons why it cannot be studied."""

from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort import blocks, matched
from markersift.cohort.audit import batches, leaks, notes
from markersift.cohort.audit.stops import (
    Stops,
    check_doubtful_columns,
    check_follow_up,
    check_markers,
    check_repeated_ids,
)
from markersift.cohort.audit.twins import check_twins
from markersift.cohort.choosing_columns import chosen_columns, only_chosen
from markersift.cohort.choosing_rows import read_chosen_rows
from markersift.cohort.columns import (
    Columns,
    likeliest_id,
    read_columns,
    row_ids,
    with_rare_levels_pooled,
)
from markersift.cohort.groups import read_groups
from markersift.cohort.outcome.classes import require_positive
from markersift.cohort.outcome.kinds import read_outcome, require_enough_patients
from markersift.cohort.outcome.reading import early_events, strata_as_classes
from markersift.cohort.patients.find import Patients, find_patients
from markersift.cohort.roles import Role
from markersift.cohort.subgroups import read_subgroups
from markersift.cohort.types import Cohort, Markers
from markersift.cohort.witnesses import best_witnesses
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import InputError, counted
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import Classes
from markersift.outcomes.matched import Matched
from markersift.outcomes.survival import Survival
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing
from markersift.tables.names import is_id_name
from markersift.tables.numbers import Numbers
from markersift.tables.table import Table

_MAY_NAME_SAMPLES = (Role.REPEATED_ID, Role.FREE_TEXT, Role.DESCRIPTION)


@dataclass(frozen=True, kw_only=True)
class Examination:
    """All that reading and auditing a table found."""

    table: Table  # of the rows that are kept
    ids: tuple[str, ...]  # of those rows
    columns: Columns
    id_column: int | None
    uses: dict[int, str]  # by column, such as "outcome", "ID", "site" or "dropped"
    is_marker: Bools  # (columns,)
    markers: Markers
    findings: tuple[Finding, ...]
    settles: dict[str, str | list[str]]  # the options with which the study would most likely run
    stops: tuple[Finding, ...]  # the findings that stop a study; each message has its own remedy
    # None if no outcome was named. It also has the markers that were not chosen, which the
    # normalisation of a whole sample may need.
    cohort: Cohort | None

    @property
    def incomplete_rows(self) -> Bools:
        """Which rows lack a marker. A row with a word among numbers stays, to stop the study."""
        rows = self.markers.incomplete_rows
        for reading in self.columns.readings:
            if self.is_marker[reading.column] and isinstance(reading.content, Numbers):
                rows &= ~reading.content.words
        return rows


def build_cohort(whole: Table, options: TableOptions, *, renamed: bool = False) -> Cohort:
    """Return the cohort in a table, or refuse the table with the first problem that it has."""
    if options.outcome is None:
        raise InputError("Name the column to predict with --outcome.")
    examination = examine(whole, options, renamed=renamed)
    if examination.stops:
        first, *others = examination.stops
        message = first.message
        if others:
            message += f" 'markersift inspect' shows {counted(len(others), 'further problem')}."
        raise InputError(f"{examination.table.source}: {message}", examination.settles)
    assert examination.cohort is not None
    return examination.cohort


def examine(whole: Table, options: TableOptions, *, renamed: bool = False) -> Examination:
    """Read and audit a table, with or without an outcome.

    The problems that stop a study are collected, not raised. Only what prevents reading the table
    at all, such as an option that names no column, raises an ``InputError``. With ``renamed``,
    a later step gives the markers other names, which ``--markers`` and ``--panel`` then refer to.
    """
    whole.require_unique_names()
    chosen = np.ones(len(whole.names), bool) if renamed else chosen_columns(whole, options)
    examination, found = read_chosen_rows(
        whole, options, lambda rows: _examine_rows(rows, options, chosen), options.outcome
    )
    findings = (*found, *examination.findings)
    cohort = examination.cohort and replace(examination.cohort, findings=findings)
    return replace(examination, findings=findings, cohort=cohort)


def _examine_rows(
    whole: Table, options: TableOptions, chosen: Bools, within: tuple[str, ...] = ()
) -> Examination:
    """Read and audit the rows that the options have left, with the chosen columns as markers.

    ``within`` names the confounders that an earlier pass has found to divide matched sets.
    """
    # Find the columns that the options name.
    outcome_column = _find_optional(whole, options.outcome, "--outcome")
    id_column = _find_optional(whole, options.id, "--id")
    group_column = _find_optional(whole, options.group, "--group")
    time_column = _find_optional(whole, options.time, "--time")
    uses = {whole.find(name, "--drop"): "dropped" for name in options.drop}
    for column, use in ((id_column, "ID"), (group_column, "group")):
        if column is not None and column in (outcome_column, time_column):
            name = whole.names[column]
            raise whole.error(f"'{name}' is the outcome, so it cannot be --id or --group.")
        if column is not None:
            uses[column] = use
    set_column = _find_optional(whole, options.matched, "--matched")
    for column, use in (
        (set_column, "matched set"),
        (time_column, "time"),
        (outcome_column, "outcome"),
    ):
        if column is not None:
            uses[column] = use
    site_column = _find_optional(whole, options.site, "--site")
    batch_column = _find_optional(whole, options.batch, "--batch")
    blocks.claim_columns(whole, uses, site=site_column, batch=batch_column)
    missing = Missing(whole, options.missing)

    # Read the outcome, which decides the rows that are kept, and then the other columns.
    outcome_reading = None
    outcome = None
    kept = np.ones(len(whole.positions), bool)
    if outcome_column is not None:
        outcome_reading = read_outcome(whole, outcome_column, options, missing)
        if set_column is not None:
            outcome_reading = matched.in_usable_sets(
                whole, outcome_reading, options, missing, matched.FEWEST_SETS, within
            )
        outcome = outcome_reading.outcome
        kept = outcome_reading.kept
    table = whole.take(kept)
    sites = blocks.read_partition(table, site_column, missing, "site")
    plates = blocks.read_partition(table, batch_column, missing, "batch")
    y = None if outcome is None else outcome.strata
    declared_groups = None if group_column is None else read_groups(table, group_column)
    columns = read_columns(table, options, uses, missing, y)
    markers, is_marker = _select_markers(table, columns)
    site_or_plate = blocks.blocks_of(sites, plates)
    patients = _find_patients(
        table, options, columns, markers, uses, outcome, declared_groups, site_or_plate
    )
    groups = patients.groups
    confounders = blocks.read_confounders(table, within)
    outcome = None if outcome is None else blocks.compared_within(outcome, *confounders)
    columns, pooled_names = with_rare_levels_pooled(columns, groups)
    if pooled_names:
        markers, is_marker = _select_markers(table, columns)
    every_marker = markers
    dropped = [column for column, use in uses.items() if use == "dropped"]
    if not chosen.all():
        dropped += [
            one.column
            for one in columns.readings
            if one.role is Role.BATCH and not chosen[one.column]
        ]
        columns = only_chosen(columns, chosen)
        markers, is_marker = _select_markers(table, columns)

    # Collect what stops a study.
    stops = Stops(whole)
    if outcome is not None:
        with stops.catching("too-few-patients"):
            matched.require_independent_sets(table, outcome, patients)
            require_enough_patients(table, outcome, groups, patients.evidence)
        if not stops.findings:
            with stops.catching("nothing-to-compare"):
                blocks.require_usable(table, outcome, groups, sites, plates)
    check_follow_up(stops, columns, has_time=time_column is not None)
    check_doubtful_columns(stops, columns)
    check_repeated_ids(stops, table, columns, id_column, groups, y)
    check_markers(stops, table, columns, markers)

    # Name the rows.
    if id_column is None:
        id_column = likeliest_id(columns.readings)
    if id_column is not None:
        uses.setdefault(id_column, "ID")
    all_ids = np.array(row_ids(whole, id_column), object)
    ids = all_ids[kept]

    # Collect what the user should know.
    findings = list(whole.findings)
    if outcome_reading is not None:
        findings += notes.about_outcome(outcome_reading, all_ids, groups)
    findings += matched.about_groups(patients, ids, outcome)
    if isinstance(outcome, Matched):
        findings += matched.about_sets(outcome, markers)
    elif outcome is not None:
        findings += matched.seems_matched(outcome, groups)
    findings += notes.about_spellings(outcome_reading, columns)
    findings += notes.about_left_out_columns(table, columns, is_marker, id_column)
    findings += notes.about_rare_levels(pooled_names, markers)
    findings += notes.about_notations(columns)
    findings += notes.about_missing_codes(table, columns, is_marker, missing)
    findings += notes.about_markers(markers, ids)
    if outcome is not None:
        outcome = blocks.compared_within(outcome, sites, plates)
        strata = strata_as_classes(outcome)
        leakage_test = leaks.leakage_test(table, markers, strata, groups)
        findings += leaks.check_leaks(stops, table, columns, is_marker, leakage_test)
        tests = [leakage_test]
        if isinstance(outcome, Survival):
            tests.append(replace(leakage_test, outcome=early_events(outcome)))
        found = batches.confounding_dropped(stops, table, dropped, markers, tests, outcome)
        confounders += found
        if found and isinstance(outcome, Matched):  # some rows now lack a case or a control
            return _examine_rows(whole, options, chosen, tuple(one.column for one in confounders))
        outcome = blocks.compared_within(outcome, *found)
        uses |= {table.names.index(one.column): batches.COMPARED_WITHIN for one in confounders}
        findings += batches.about_dropped(confounders)
        findings += batches.confounded_batches(table, columns, strata, groups, uses=uses)
        batches.check_batches(stops, columns, markers, tests, outcome.blocks)
        check_twins(stops, table, markers, outcome, columns.allowed)
    if isinstance(outcome, Classes):
        findings += notes.about_censoring(table, uses, columns)
        with stops.catching("ambiguous-codes"):
            require_positive(table, outcome, options)

    # Subgroups are read even without an outcome, so that a wrong --subgroup is refused.
    subgroups = read_subgroups(table, options.subgroup, missing, groups)
    cohort = None
    if outcome is not None:
        cohort = Cohort(
            markers=every_marker,
            outcome=outcome,
            sites=sites,
            batches=plates,
            confounders=tuple(one.column for one in confounders),
            groups=groups,
            ids=tuple(ids),
            id_column=None if id_column is None else table.names[id_column],
            findings=tuple(findings),
            subgroups=subgroups,
            witnesses=best_witnesses(table, every_marker.names),
            exports=table.exports,
        )
    return Examination(
        table=table,
        ids=tuple(ids),
        columns=columns,
        id_column=id_column,
        uses=uses,
        is_marker=is_marker,
        markers=markers,
        findings=tuple(findings),
        stops=tuple(stops.findings),
        settles=stops.settles,
        cohort=cohort,
    )


def _find_patients(
    table: Table,
    options: TableOptions,
    columns: Columns,
    markers: Markers,
    uses: dict[int, str],
    outcome: Outcome | None,
    declared: Ints | None,
    within: Ints | None,
) -> Patients:
    """Return the patients. A column that is dropped may still show whose samples the rows are."""
    repeated = [one.column for one in columns.readings if one.role is Role.REPEATED_ID]
    named = [column for column, use in uses.items() if use == "ID"]
    texts = [
        one.column
        for one in columns.readings
        if one.role is Role.IDENTIFIER or (one.role in _MAY_NAME_SAMPLES and one.levels)
    ]
    dropped = [
        column
        for column, use in uses.items()
        if use == "dropped" and is_id_name(table.names[column])
    ]
    return find_patients(
        table,
        markers.values,
        None if outcome is None else outcome.strata,
        declared=declared,
        independent=options.independent,
        id_columns=[*named, *repeated],
        text_columns=[*named, *dropped, *texts],
        blocks=within,
        sets=matched.sets_of(outcome),
    )


def _find_optional(table: Table, name: str | None, option: str) -> int | None:
    """Return the index of the column that an option names, or None if it was not given."""
    return None if name is None else table.find(name, option)


def _select_markers(table: Table, columns: Columns) -> tuple[Markers, Bools]:
    """Return the markers, which are the candidates that vary, and which columns they are."""
    least, greatest = columns.extremes()
    is_marker = columns.is_candidate & (greatest > least)
    marker_index = np.cumsum(is_marker) - 1
    levels = {}
    units = {}
    notations = {}
    for reading in columns.readings:
        if not is_marker[reading.column]:
            continue
        if isinstance(reading.content, Labels):
            levels[int(marker_index[reading.column])] = reading.content.levels
            continue
        if reading.content.unit:
            units[reading.name] = reading.content.unit
        if not reading.content.notation.is_plain:
            notations[reading.name] = reading.content.notation
    names = tuple(table.names[column] for column in np.flatnonzero(is_marker).tolist())
    values = columns.values_of(is_marker)
    return Markers(names, values, levels, units, notations=notations), is_marker
