"""Choosing a study's preprocessing steps, before any fold is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.blocks import require_usable
from markersift.cohort.outcome.kinds import require_enough_patients
from markersift.cohort.parts import table_of_each
from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints
from markersift.core.errors import InputError, suggestion
from markersift.core.exhibits import Exhibit
from markersift.core.findings import Finding
from markersift.options.study import EXPRESSION_STEPS, ExpressionOptions
from markersift.options.table import TableOptions
from markersift.preprocessing.by_table import Assay, assays_of
from markersift.preprocessing.counts import (
    CLINICAL_NAME,
    without_tallies,
)
from markersift.preprocessing.pipeline import Pipeline
from markersift.preprocessing.steps.base import Setup, Step
from markersift.preprocessing.steps.genes import Genes
from markersift.preprocessing.steps.registry import STEPS
from markersift.tables.table import Part, Table


@dataclass(frozen=True)
class Preprocessed:
    """A cohort that is ready for the folds, with the steps that each of them will fit."""

    cohort: Cohort
    pipeline: Pipeline
    exhibits: tuple[Exhibit, ...]
    parts: tuple[Part, ...]  # the tables, if there are several


def require_known_steps(options: ExpressionOptions) -> None:
    """Refuse a name in ``--preprocess`` that is no step."""
    known = [*EXPRESSION_STEPS, *(name for name, step in STEPS.items() if step.by_name)]
    for name in options.preprocess:
        if name not in known:
            raise InputError(f"--preprocess cannot be {name!r}. {suggestion(name, known)}")


def set_up_steps(
    table: Table, cohort: Cohort, columns: TableOptions, options: ExpressionOptions
) -> Preprocessed:
    """Set up each step of the registry, and apply at once those that learn nothing."""
    cohort = without_tallies(table, cohort)
    probes = _measurements(table, cohort, columns)
    assays = assays_of(table, cohort, probes, options)
    for assay in assays:
        cohort = cohort.with_findings(*_about(assay, assay.findings))
    names = [name for assay in assays for name in assay.probes]
    setup = Setup(table, columns, options, cohort, names, any(assay.counts for assay in assays))
    if len(scales := {assay.scale for assay in assays if assay.probes}) == 1:
        setup.scale = scales.pop()
    applied = []
    for kind in STEPS.values():
        for own in assays if kind.by_table and table.parts else [None]:
            step = kind.set_up(setup) if own is None else _set_up_for(own, kind, setup)
            if step is None:
                continue
            setup.steps.append(step)
            record = None if step.learns else step.fit(setup.cohort.markers, setup.cohort.rows)
            if record is not None:
                applied.append(record)
                setup.cohort = replace(setup.cohort, markers=record.apply(setup.cohort.markers))
    # A step may have left rows out, or joined them into groups.
    require_enough_patients(table, setup.cohort.outcome, setup.cohort.groups)
    cohort = setup.cohort
    require_usable(table, cohort.outcome, cohort.groups, cohort.sites, cohort.batches)
    pipeline = Pipeline(tuple(setup.steps), tuple(applied))
    parts = _with_genes(table, setup.steps)
    return Preprocessed(setup.cohort, pipeline, tuple(setup.exhibits), parts)


def _set_up_for(assay: Assay, kind: type[Step], setup: Setup) -> Step | None:
    """Set up a step for one of several tables, and name that table in what the step reports."""
    own = replace(
        setup,
        options=assay.options,
        cohort=replace(setup.cohort, findings=()),
        probes=assay.probes,
        counts=assay.counts,
        scale=assay.scale,
        exhibits=[],
    )
    step = kind.set_up(own)
    findings = (*setup.cohort.findings, *_about(assay, own.cohort.findings))
    setup.cohort = replace(own.cohort, findings=findings)
    for exhibit in own.exhibits:
        name = f"{exhibit.name}-{len(setup.exhibits) + 1}"
        title = f"{exhibit.title}: {assay.name}"
        setup.exhibits.append(exhibit.model_copy(update={"name": name, "title": title}))
    return step


def _about(assay: Assay, findings: Sequence[Finding]) -> Sequence[Finding]:
    """Return the findings, each beginning with the name of its table if there are several."""
    if assay.name is None:
        return findings
    return [one.model_copy(update={"message": f"{assay.name}: {one.message}"}) for one in findings]


def _with_genes(table: Table, steps: Sequence[Step]) -> tuple[Part, ...]:
    """Return the tables, of which one whose probes become genes has those genes as columns too."""
    parts = list(table.parts)
    for step in steps:
        if isinstance(step, Genes) and parts:
            (k,) = table_of_each(step.probes[:1], parts)
            parts[k] = replace(parts[k], columns=parts[k].columns.union(step.genes))
    return tuple(parts)


def _measurements(table: Table, cohort: Cohort, options: TableOptions) -> Ints:
    """Return the numeric markers that are not clinical covariates."""
    clinical = {table.names[table.find(name, "--covariates")] for name in options.covariates}
    clinical.update(table.names[: table.n_descriptions])
    for name in options.keep:
        column = table.look_up(name)
        if column is not None and CLINICAL_NAME.fullmatch(table.names[column]):
            clinical.add(table.names[column])
    markers = cohort.markers
    return np.flatnonzero(
        [name not in clinical and j not in markers.levels for j, name in enumerate(markers.names)]
    )
