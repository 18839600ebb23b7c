"""A new cohort with known outcomes, in a saved model's terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.choosing_rows import read_chosen_rows
from markersift.cohort.columns import read_column, row_ids
from markersift.cohort.groups import read_groups, require_grouped
from markersift.cohort.outcome.known_classes import read_known_classes, require_each_class
from markersift.cohort.roles import Role
from markersift.cohort.subgroups import read_subgroups
from markersift.cohort.types import Cohort
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.model.apply import Applied, apply_model
from markersift.model.saved import Model
from markersift.options.table import CohortOptions
from markersift.tables.missing import Missing
from markersift.tables.names import is_id_name
from markersift.tables.numbers import read_numbers
from markersift.tables.table import Table


@dataclass(frozen=True)
class NewCohort:
    """The rows of a table on which a model can be validated."""

    table: Table  # of the rows that have an outcome that the model knows
    applied: Applied  # to those rows
    cohort: Cohort  # of those among them that got a prediction

    @property
    def incomplete_rows(self) -> Bools:
        """Which rows of ``table`` lack a marker of the panel."""
        return self.applied.markers.incomplete_rows

    @property
    def id_column(self) -> int | None:
        """The column that names the rows, if any."""
        return self.applied.id_column


def new_cohort(model: Model, whole: Table, options: CohortOptions) -> NewCohort:
    """Choose the rows, read their outcome, apply the model, and keep the rows that have both."""
    new, found = read_chosen_rows(whole, options, lambda rows: _of_rows(model, rows, options))
    return replace(new, cohort=replace(new.cohort, findings=(*found, *new.cohort.findings)))


def _of_rows(model: Model, whole: Table, options: CohortOptions) -> NewCohort:
    column = whole.find(options.outcome or model.outcome, "--outcome")
    missing = Missing(whole, [*model.missing, *options.missing], strict=False)
    read = read_known_classes(
        whole,
        column,
        options,
        missing.of_outcome(column),
        classes=model.classes,
        study_labels=model.labels,
    )
    known = ~(read.missing | read.other)
    table = whole.take(known)
    require_each_class(table, read.outcome, None)
    applied = apply_model(model, table, options)
    groups = _groups(table, options, applied.id_column, read.outcome.strata)

    every_id = np.array(row_ids(whole, applied.id_column), object)
    findings = [*whole.findings, *read.findings]
    for code, ids, reason in (
        ("missing-outcome", every_id[read.missing], "without an outcome"),
        ("other-classes", every_id[read.other], "of classes that the model does not have"),
        ("no-prediction", every_id[known][applied.refused], model.why_refused),
    ):
        if len(ids):
            message = f"Left out {counted(len(ids), 'row')} {reason}."
            findings.append(Finding(code=code, message=message, ids=tuple(ids)))
    findings += _findings_of_values(model, table, applied, missing)

    predicted = np.flatnonzero(~applied.refused)
    cohort = Cohort(
        markers=applied.markers,
        outcome=read.outcome,
        groups=groups,
        ids=tuple(every_id[known]),
        findings=tuple(findings),
        subgroups=read_subgroups(table, options.subgroup, missing, groups),
    ).take(predicted)
    mostly_missing = np.flatnonzero(np.isnan(applied.markers.values).mean(axis=1) > 0.5)
    qualifier = ""
    if applied.refused.any() and len(mostly_missing):
        names = quoted(applied.markers.names_of(mostly_missing))
        qualifier = f" with a prediction ({names} are mostly missing)"
    require_each_class(table, read.outcome.take(predicted), cohort.groups, qualifier)
    return NewCohort(table, applied, cohort)


def _findings_of_values(
    model: Model, table: Table, applied: Applied, missing: Missing
) -> Iterator[Finding]:
    for name, counts in applied.unknown.items():
        message = (
            f"In {counted(counts.total(), 'row')}, '{name}' is {quoted(counts)}, which the study "
            "never had. That counts as missing, and the other codes may differ in meaning too."
        )
        yield Finding(code="unknown-category", message=message)
    if model.whole_sample:
        return
    limited = []
    for name in model.columns:
        column = table.find(name, "")
        if read_numbers(table, column, missing.of(column)).limited.any():
            limited.append(name)
    if limited:
        message = f"In {quoted(limited)}, '<x' was read as half of x, and '>x' as x."
        yield Finding(code="detection-limit", message=message)


def _groups(
    table: Table, options: CohortOptions, id_column: int | None, strata: Ints
) -> Ints | None:
    """Return the rows' groups. As in a study, a patient ID that repeats must be the group."""
    if options.group is not None:
        return read_groups(table, table.find(options.group, "--group"))
    if options.id is None:
        for column in range(table.n_descriptions or len(table.names)):
            if not is_id_name(table.names[column]):
                continue
            if read_column(table, column, (), strata).role is Role.REPEATED_ID:
                require_grouped(table, column, None, validating=True)
    elif id_column is not None:
        require_grouped(table, id_column, None, validating=True)
    return None
