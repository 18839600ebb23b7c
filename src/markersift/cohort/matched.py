"""Reading matched sets: which rows are in a usable one, and what the user should know of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from markersift.cohort.audit.notes import Ids, about_patients
from markersift.cohort.blocks import Partition
from markersift.cohort.columns import find_id_column, row_ids
from markersift.cohort.groups import read_groups
from markersift.cohort.outcome.reading import FEWEST_PATIENTS, OutcomeReading
from markersift.cohort.patients.find import Patients
from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.options.table import CohortOptions
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import Classes
from markersift.outcomes.matched import NO_ABSOLUTE_RISK, Matched
from markersift.stats.matched_sets import MatchedSets
from markersift.stats.within_blocks import crossed
from markersift.tables.missing import Missing, labels_of
from markersift.tables.table import Table

MOST_ROWS = 200  # of one set
FEWEST_SETS = 2 * FEWEST_PATIENTS  # of a study


def in_usable_sets(
    whole: Table, reading: OutcomeReading, options: CohortOptions, missing: Missing, fewest: int
) -> OutcomeReading:
    """Return the outcome in its sets, without the rows whose set lacks a case or a control.

    Sets are numbered anew at each site of ``--site``, as their sites often number them.
    """
    assert options.matched is not None
    column = whole.find(options.matched, "--matched")
    name = whole.names[column]
    outcome = _two_classes(whole, reading.outcome, name)
    table = whole.take(reading.kept)
    sets = labels_of(table, column, missing.of_outcome(column)).codes
    has_set = sets >= 0
    if options.site is not None:
        sets = crossed(
            sets, Partition.read(table, table.find(options.site, "--site"), missing, "site").codes
        )
    usable = has_set.copy()
    usable[has_set] = MatchedSets(sets[has_set], outcome.codes[has_set] == 1).compared_rows()
    if problem := _why_unusable(sets, has_set, usable, outcome, fewest):
        raise whole.error(f"'{name}' (--matched) {problem}")

    kept = reading.kept.copy()
    kept[kept] = usable
    unmatched = reading.kept & ~kept
    findings = list(reading.findings)
    if unmatched.any():
        ids = np.array(row_ids(whole, find_id_column(whole, options.id, ())), object)[unmatched]
        message = (
            f"Left out {counted(len(ids), 'row')} without a set that has a case and a control."
        )
        findings.append(Finding(code="incomplete-sets", message=message, ids=tuple(ids)))
    matched = Matched(
        name=outcome.name,
        classes=outcome.classes,
        codes=outcome.codes[usable],
        labels=outcome.labels,
        blocks=crossed(sets[usable], None),
        set_column=name,
    )
    if options.group is not None:
        patients = read_groups(table.take(usable), table.find(options.group, "--group"))
        samples = crossed(crossed(matched.codes, matched.blocks), patients)
        matched = replace(matched, has_replicates=bool(np.bincount(samples).max() > 1))
    return replace(
        reading, outcome=matched, kept=kept, unmatched=unmatched, findings=tuple(findings)
    )


def _two_classes(table: Table, outcome: Outcome, set_column: str) -> Classes:
    if set_column == outcome.name:
        raise table.error(f"'{set_column}' is the outcome, so it cannot be --matched too.")
    if not isinstance(outcome, Classes):
        raise table.error(
            f"--matched needs an outcome of two classes, and '{outcome.name}' is continuous. To "
            f"keep each set in one fold, give --group '{set_column}' instead."
        )
    if outcome.positive is None:
        raise table.error(
            f"--matched needs two classes, not {quoted(outcome.classes)}. Choose them with "
            "--classes or --merge."
        )
    return outcome


def _why_unusable(
    sets: Ints, has_set: Bools, usable: Bools, outcome: Classes, fewest: int
) -> str | None:
    """Return why a column does not divide the rows into enough matched sets, or None."""
    remedy = "Name the column that a case shares with its controls."
    sizes = np.unique(sets[has_set], return_counts=True)[1]
    if len(sizes) < 2:
        return f"has {'the same value in every row' if len(sizes) else 'no values'}. {remedy}"
    if sizes.max() == 1:
        return f"has a different value in every row, so no set has a case and a control. {remedy}"
    n_sets = len(np.unique(sets[usable]))
    if n_sets < fewest:
        return (
            f"has {counted(n_sets, 'set')} with both {' and '.join(map(repr, outcome.classes))}, "
            f"and it takes {fewest}. {remedy} For a few large groups, use --site or --keep."
        )
    if sizes.max() > MOST_ROWS:
        return (
            f"has a set of {sizes.max():,} rows, and the limit is {MOST_ROWS}. Declare a code for "
            "unmatched rows with --missing. For a few large groups, use --site or --keep."
        )
    return None


def sets_of(outcome: Outcome | None) -> Ints | None:
    """Return each row's matched set, or None for another kind of outcome."""
    return outcome.blocks if isinstance(outcome, Matched) else None


def about_groups(patients: Patients, ids: Ids, outcome: Outcome | None) -> Iterator[Finding]:
    """Yield the findings on repeated patients. A matched set is no repetition."""
    if not isinstance(outcome, Matched):
        yield from about_patients(patients, ids, None if outcome is None else outcome.strata)
        return
    yield from about_patients(replace(patients, groups=None), ids, outcome.strata)
    assert patients.groups is not None
    n_groups = len(np.unique(patients.groups))
    if n_groups < len(outcome.within):
        evidence = f", judging by {' and '.join(patients.evidence)}" if patients.evidence else ""
        message = (
            f"Some sets share a patient{evidence}. They were never split between folds, which "
            f"leaves {counted(n_groups, 'independent group')} of sets."
        )
        yield Finding(code="repeated-patients", message=message)


def about_sets(outcome: Matched, markers: Markers) -> Iterator[Finding]:
    """Yield a finding on the design, and one on the markers that the sets were matched on."""
    sets = outcome.within
    message = (
        f"Cases were compared with controls within the {counted(len(sets), 'set')} of "
        f"'{outcome.set_column}'. {NO_ABSOLUTE_RISK}"
    )
    yield Finding(code="matched-sets", message=message)
    order, starts = sets.risk_sets[:2]
    in_sets = markers.values[:, order]
    highest = np.fmax.reduceat(in_sets, starts[:-1], axis=1)
    varies = (highest > np.fmin.reduceat(in_sets, starts[:-1], axis=1)).any(axis=1)
    if not varies.all():
        names = quoted(markers.names_of(np.flatnonzero(~varies)))
        message = f"No effect can be estimated for {names}, on which the rows of every set agree."
        yield Finding(code="matching-variables", message=message)


def seems_matched(outcome: Outcome, groups: Ints | None) -> Iterator[Finding]:
    """Yield a finding if the groups of an unmatched analysis nearly all have both classes."""
    if groups is None or outcome.kind != "classes" or outcome.n_scores > 1:
        return
    sets = MatchedSets(groups, outcome.strata == 1)
    if len(sets) >= FEWEST_SETS and sets.compared_rows().mean() >= 0.95:
        message = (
            f"{counted(len(sets), 'group')} each have both classes, as matched sets or paired "
            "samples do. If that is by design, the risks here are not those of any population."
        )
        yield Finding(code="seems-matched", message=message)
