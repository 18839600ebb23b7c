"""A new cohort with known outcomes, in a saved model's terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort import matched
from markersift.cohort.audit.notes import Ids
from markersift.cohort.blocks import (
    compared_within,
    read_confounders,
    read_partition,
    require_comparisons,
)
from markersift.cohort.choosing_rows import read_chosen_rows
from markersift.cohort.columns import read_column, row_ids
from markersift.cohort.groups import read_groups, require_grouped
from markersift.cohort.outcome.amounts import read_continuous
from markersift.cohort.outcome.follow_up import Wanted, read_follow_up
from markersift.cohort.outcome.kinds import too_few
from markersift.cohort.outcome.known_classes import read_known_classes, require_each_class
from markersift.cohort.outcome.reading import FEWEST_PATIENTS, OutcomeReading
from markersift.cohort.patients.find import Patients, find_patients
from markersift.cohort.rare import listed_levels, shareable_levels
from markersift.cohort.roles import Role
from markersift.cohort.subgroups import read_subgroups
from markersift.cohort.types import Cohort
from markersift.cohort.witnesses import witnesses
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import InputError, counted, quoted
from markersift.core.findings import Finding
from markersift.model.apply import Applied, apply_model
from markersift.model.fingerprints import Fingerprints, Overlap
from markersift.model.saved import Model
from markersift.options.table import ExternalOptions
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import Classes
from markersift.outcomes.matched import Matched
from markersift.outcomes.survival import SurvivalLink
from markersift.tables.labels import read_labels
from markersift.tables.missing import Missing
from markersift.tables.names import is_id_name
from markersift.tables.table import Table


@dataclass(frozen=True)
class NewCohort:
    """The rows of a table on which a model can be validated."""

    table: Table  # of the rows that have an outcome that the model knows
    applied: Applied  # to those rows
    cohort: Cohort  # of those among them that got a prediction
    overlap: Overlap | None  # of that cohort with the model's own patients

    @property
    def incomplete_rows(self) -> Bools:
        """Which rows of ``table`` lack a marker of the panel."""
        return self.applied.markers.incomplete_rows

    @property
    def id_column(self) -> int | None:
        """The column that names the rows, if any."""
        return self.applied.id_column


def new_cohort(
    model: Model, whole: Table, options: ExternalOptions, within: tuple[str, ...] = ()
) -> NewCohort:
    """Choose the rows, read their outcome, apply the model, and keep the rows that have both.

    Patients that the model has learned from are left out, if enough others remain. Rows are
    compared only within the columns of ``within``, which confounded the model's study.
    """
    known = model.fingerprints
    outcome = options.outcome or model.outcome

    def read(table: Table) -> tuple[NewCohort, list[Finding]]:
        return read_chosen_rows(
            table, options, lambda rows: _of_rows(model, rows, options, known, within), outcome
        )

    new, found = read(whole)
    own = _own_rows(new)
    if own is not None:
        ids = tuple(np.array(new.cohort.ids, object)[own])
        message = (
            f"Left out {counted(len(ids), 'row')} of patients that the model has learned from."
        )
        positions = new.table.positions[~new.applied.refused][own]
        new, found = read(whole.take(~np.isin(whole.positions, positions)))
        found.append(Finding(code="own-patients", message=message, ids=ids))
    return replace(new, cohort=replace(new.cohort, findings=(*found, *new.cohort.findings)))


def _own_rows(new: NewCohort) -> Bools | None:
    """Return the cohort's rows of the model's own patients, if they are known and can be spared."""
    if new.overlap is None or not new.overlap.is_sure:
        return None
    cohort = new.cohort
    own = new.overlap.rows
    if cohort.groups is not None:
        own = np.isin(cohort.groups, cohort.groups[own])
    n_left = np.bincount(cohort.outcome.strata[~own], minlength=cohort.outcome.strata.max() + 1)
    return own if n_left.min() >= FEWEST_PATIENTS else None


def _of_rows(
    model: Model,
    whole: Table,
    options: ExternalOptions,
    own: Fingerprints | None,
    within: tuple[str, ...],
) -> NewCohort:
    column = whole.find(options.outcome or model.outcome, "--outcome")
    missing = Missing(whole, [*model.missing, *options.missing], strict=False)
    read = _read_outcome(model, whole, column, options, missing, within)
    known = read.kept
    table = whole.take(known)
    _require_enough(table, read.outcome, None)
    applied = apply_model(model, table, options)
    patients = _patients(table, options, applied, read.outcome)
    groups = patients.groups

    every_id = np.array(row_ids(whole, applied.id_column), object)
    findings = [*whole.findings, *read.findings]
    for code, ids, reason in (
        ("missing-outcome", every_id[read.missing], "without an outcome"),
        (
            "other-classes",
            every_id[read.of_other_classes],
            "of classes that the model does not have",
        ),
        ("no-prediction", every_id[known][applied.refused], model.why_refused),
    ):
        if len(ids):
            message = f"Left out {counted(len(ids), 'row')} {reason}."
            findings.append(Finding(code=code, message=message, ids=tuple(ids)))
    findings += _findings_of_values(applied, every_id[known])
    findings += matched.about_groups(patients, every_id[known], read.outcome)

    predicted = np.flatnonzero(~applied.refused)
    site_column = None if options.site is None else table.find(options.site, "--site")
    sites = read_partition(table, site_column, missing, "site")
    batches = applied.batches if applied.batches and len(applied.batches.names) > 1 else None
    confounders = [one for one in read_confounders(table, within) if len(one.names) > 1]
    cohort = Cohort(
        markers=applied.markers,
        outcome=compared_within(read.outcome, sites, batches, *confounders),
        confounders=tuple(one.column for one in confounders),
        sites=sites,
        batches=batches,
        groups=groups,
        ids=tuple(every_id[known]),
        findings=tuple(findings),
        subgroups=read_subgroups(table, options.subgroup, missing, groups),
        witnesses=witnesses(table, own.witnesses if own else ()),
    ).take(predicted)
    mostly_missing = [name for name, share in applied.assay_gaps.items() if share > 0.5]
    qualifier = ""
    if applied.refused.any():
        cause = f"there is none for rows {model.why_refused}"
        if mostly_missing:
            cause = f"{quoted(mostly_missing)} mostly missing, or of unknown categories"
        qualifier = f" with a prediction ({cause})"
    _require_enough(table, cohort.outcome, cohort.groups, qualifier)
    require_comparisons(
        table, cohort.outcome, cohort.groups, sites, batches, *confounders, fewest=2
    )
    if isinstance(cohort.outcome, Matched):
        if len(cohort.outcome.within) < 2:
            raise table.error("fewer than 2 sets have a prediction for a case and for a control.")
        cohort = cohort.with_findings(*matched.about_sets(cohort.outcome, cohort.markers))
    overlap = None if own is None else own.overlap(cohort.ids, cohort.markers, cohort.witnesses)
    return NewCohort(table, applied, cohort, overlap)


def _read_outcome(
    model: Model,
    table: Table,
    column: int,
    options: ExternalOptions,
    missing: Missing,
    within: tuple[str, ...],
) -> OutcomeReading:
    """Read the outcome as the kind that the model predicts."""
    if options.matched and model.matched is None:
        raise InputError(
            "--matched needs a model that was fitted to matched sets. To count each set once in "
            "the intervals of this one, name their column in --group."
        )
    if isinstance(model.link, SurvivalLink):
        time = options.time or model.time or ""
        wanted = Wanted(
            time,
            horizon=model.link.horizon,
            statuses=model.labels,
            event_column=model.outcome,
            time_unit=model.time_unit,
        )
        return read_follow_up(table, column, options, missing, wanted)
    if options.time or options.competing:
        raise InputError(
            "--time and --competing need a model of a time to an event. Leave them out."
        )
    if model.outcome_kind == "continuous":
        if options.classes or options.merge:
            raise InputError("--classes and --merge are not for a continuous outcome. Use --where.")
        return read_continuous(table, column, missing)
    codes = missing.of_outcome(column)
    reading = read_known_classes(
        table, column, options, codes, classes=model.classes, study_labels=model.labels
    )
    if model.matched is None:
        return reading
    in_sets = options.model_copy(update={"matched": options.matched or model.matched})
    return matched.in_usable_sets(table, reading, in_sets, missing, fewest=2, within=within)


def _require_enough(
    table: Table, outcome: Outcome, groups: Ints | None, qualifier: str = ""
) -> None:
    if isinstance(outcome, Classes):
        require_each_class(table, outcome, groups, qualifier)
    elif (problem := too_few(outcome, groups, 2)) is not None:
        raise table.error(f"{problem} Use a larger cohort{qualifier}.")


def _findings_of_values(applied: Applied, ids: Ids) -> Iterator[Finding]:
    for name, cells in applied.unknown.items():
        categories = listed_levels(shareable_levels(read_labels(list(cells.values()))))
        message = (
            f"In {counted(len(cells), 'row')}, '{name}' has {categories}, which the model does not "
            "name. That counts as a rare category or as missing, and the other codes may differ "
            "in meaning too."
        )
        yield Finding(
            code="unknown-category",
            message=message,
            ids=tuple(ids[list(cells)]),
            columns=(name,) * len(cells),
        )
    if applied.limited:
        message = (
            f"In {quoted(applied.limited)}, '<x' was read as half of x, '>x' as x, and a word for "
            "a value beyond the range as in the study."
        )
        yield Finding(code="detection-limit", message=message)


def _patients(
    table: Table, options: ExternalOptions, applied: Applied, outcome: Outcome
) -> Patients:
    """Return the rows' patients, which are found as in a study."""
    strata = outcome.strata
    declared = None
    if options.group is not None:
        declared = read_groups(table, table.find(options.group, "--group"))
    named = [] if applied.id_column is None else [applied.id_column]
    if options.id is None:
        described = range(table.n_descriptions or len(table.names))
        named += [column for column in described if is_id_name(table.names[column])]
    repeated = [
        column
        for column in dict.fromkeys(named)
        if options.id is not None or read_column(table, column, (), strata).role is Role.REPEATED_ID
    ]
    of_outcome = [table.find(name, "--outcome") for name in outcome.observed()]
    numbers = np.delete(table.cells.numbers, [*of_outcome, *named], axis=0)
    is_category = [j in applied.markers.levels for j in range(len(applied.markers.names))]
    values = np.vstack(
        [numbers[~np.isnan(numbers).all(axis=1)], applied.markers.values[is_category]]
    )
    patients = find_patients(
        table,
        values,
        strata,
        declared=declared,
        independent=options.independent,
        id_columns=repeated,
        text_columns=dict.fromkeys(named),
        sets=matched.sets_of(outcome),
    )
    for column in repeated if declared is None else ():
        require_grouped(table, column, patients.groups, validating=True)
    return patients
