"""Each of a study's tables as the preprocessing sees it, so that none is scaled by another."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from markersift.cohort.outcome.reading import FEWEST_PATIENTS
from markersift.cohort.parts import rows_with_any, table_of_each
from markersift.cohort.types import Cohort
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.options.study import ExpressionOptions
from markersift.preprocessing.counts import count_genes, with_totals_finding
from markersift.preprocessing.steps.base import FEWEST_PROBES
from markersift.stats.contingency import is_associated
from markersift.tables.choices import StatedScale
from markersift.tables.table import Table


class Assay(NamedTuple):
    """The measurements of one table, and the options that hold for them."""

    name: str | None  # of the table, if the study has several
    probes: list[str]
    counts: bool  # whether they are raw sequencing counts
    options: ExpressionOptions
    findings: tuple[Finding, ...]
    scale: StatedScale | None  # if its format states one


def assays_of(
    table: Table, cohort: Cohort, probes: Ints, options: ExpressionOptions
) -> list[Assay]:
    """Return the measurements of each table that has any.

    The steps for arrays are for the widest table and any other that is as wide as an array. What
    describes one platform, such as an annotation, is for the widest alone.
    """
    if not table.parts:
        is_matrix = table.unit == "sample"
        return [_assay(None, cohort, probes, options, table.scale, is_matrix=is_matrix)]
    table_of = table_of_each(cohort.markers.names, table.parts)
    widest = np.bincount(table_of[probes], minlength=1).argmax()
    assays = []
    for k, part in enumerate(table.parts):
        own = probes[table_of[probes] == k]
        if not (table_of == k).any():
            continue
        rows = rows_with_any(cohort.markers, np.flatnonzero(table_of == k))
        _require_enough(table, part.name, cohort, rows)
        own_options = options
        if k != widest:
            update: dict[str, object] = {"annotation": None, "probe_level": None}
            update["counts"] = False if options.counts is False else None
            if len(own) < FEWEST_PROBES:
                update |= {"expression": False, "preprocess": ()}
            own_options = options.model_copy(update=update)
        measured = replace(cohort, markers=cohort.markers.take(own)).take(np.flatnonzero(rows))
        every = np.arange(len(own))
        assays.append(
            _assay(part.name, measured, every, own_options, part.scale, is_matrix=part.is_matrix)
        )
    return assays


def _assay(
    name: str | None,
    cohort: Cohort,
    probes: Ints,
    options: ExpressionOptions,
    scale: StatedScale | None,
    *,
    is_matrix: bool,
) -> Assay:
    are_counts = options.counts
    if are_counts is None and scale is not None:
        are_counts = scale == "counts"
    genes = count_genes(cohort.markers, probes, are_counts, is_matrix=is_matrix)
    findings: tuple[Finding, ...] = ()
    if genes is None and "quantile" not in options.requested:
        findings = with_totals_finding(replace(cohort, findings=()), probes).findings
    names = cohort.markers.names_of(probes if genes is None else genes)
    return Assay(name, names, genes is not None, options, findings, scale)


def _require_enough(table: Table, name: str, cohort: Cohort, rows: Bools) -> None:
    """Refuse a table that too few ``rows`` have, or if the outcome decides which do."""
    outcome = cohort.outcome
    if rows.all():
        return
    n_measured = np.bincount(outcome.strata[rows], minlength=outcome.strata.max() + 1)
    if not n_measured.all():
        raise table.error(
            f"no patient of the {outcome.stratum_term} "
            f"'{outcome.strata_names[n_measured.argmin()]}' has a value in {name}, so having one "
            "gives the outcome away. Leave that table out."
        )
    if rows.sum() < 2 * FEWEST_PATIENTS:
        raise table.error(
            f"{name} has values for only {counted(int(rows.sum()), 'row')} of the study, and needs "
            f"{2 * FEWEST_PATIENTS}. Leave that table out."
        )
    if is_associated(rows.astype(np.float64), outcome.strata):
        raise table.error(
            f"whether a patient has values in {name} goes with the outcome, so a panel could "
            "predict it from the gaps alone. Study the patients who are in every table, with "
            "--complete-cases, or leave that table out."
        )
