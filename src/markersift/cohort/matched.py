"""Reading matched sets: which rows are in a usable one, and what the user should know of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from markersift.cohort.audit.notes import Ids, about_patients
from markersift.cohort.blocks import Partition, blocks_of, read_confounders
from markersift.cohort.columns import find_id_column, row_ids
from markersift.cohort.groups import read_groups
from markersift.cohort.outcome.reading import FEWEST_PATIENTS, OutcomeReading
from markersift.cohort.patients.find import Patients
from markersift.cohort.patients.stems import with_own_codes
from markersift.cohort.set_names import read_sets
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
from markersift.tables.names import is_patient_name
from markersift.tables.table import Table

MOST_ROWS = 200  # of one set
FEWEST_SETS = 2 * FEWEST_PATIENTS  # of a study


def in_usable_sets(
    whole: Table,
    reading: OutcomeReading,
    options: CohortOptions,
    missing: Missing,
    fewest: int,
    within: Sequence[str] = (),
) -> OutcomeReading:
    """Return the outcome in its sets, without the rows whose set lacks a case or a control.

    Sets are numbered anew at each site of ``--site``, as their sites often number them. The
    columns of ``within`` are confounders, whose value a case must share with its controls.
    """
    assert options.matched is not None
    column = whole.find(options.matched, "--matched")
    name = whole.names[column]
    outcome = _two_classes(whole, reading.outcome, name)
    table = whole.take(reading.kept)
    is_case = outcome.codes == 1
    sets, no_set = read_sets(labels_of(table, column, missing.of_outcome(column)), is_case)
    has_set = sets >= 0
    dividers = read_confounders(table, within)
    if options.site is not None:
        sites = Partition.read(table, table.find(options.site, "--site"), missing, "site")
        sets = crossed(sets, sites.codes)
        dividers.append(sites)
    shared = f" with the same {quoted(one.column for one in dividers)}" if dividers else ""
    compared = crossed(sets, blocks_of(*dividers))
    usable = has_set.copy()
    usable[has_set] = MatchedSets(compared[has_set], is_case[has_set]).compared_rows()
    if problem := _why_unusable(compared, has_set, usable, outcome, fewest):
        among = f", among the rows{shared}," if shared else ""
        raise whole.error(f"'{name}' (--matched){among} {problem}")

    kept = reading.kept.copy()
    kept[kept] = usable
    unmatched = reading.kept & ~kept
    findings = list(reading.findings)
    if unmatched.any():
        ids = np.array(row_ids(whole, find_id_column(whole, options.id, ())), object)[unmatched]
        n_rows = counted(len(ids), "row")
        message = f"Left out {n_rows} without a set that has a case and a control{shared}."
        if no_set:
            message += f" Far more rows have {quoted(no_set)} than any set, so it stands for none."
        findings.append(Finding(code="incomplete-sets", message=message, ids=tuple(ids)))
    matched = Matched(
        name=outcome.name,
        classes=outcome.classes,
        codes=outcome.codes[usable],
        labels=outcome.labels,
        blocks=crossed(sets[usable], None),
        set_column=name,
    )
    matched = replace(matched, has_replicates=_has_replicates(table.take(usable), matched, options))
    return replace(
        reading, outcome=matched, kept=kept, unmatched=unmatched, findings=tuple(findings)
    )


def _has_replicates(table: Table, outcome: Matched, options: CohortOptions) -> bool:
    """Return whether a patient has several rows of one class in a set.

    Without ``--group``, only the cases' IDs tell, since controls often carry that of their case.
    """
    samples = crossed(outcome.codes, outcome.blocks)
    if options.group is not None:
        patients = read_groups(table, table.find(options.group, "--group"))
        return bool(np.bincount(crossed(samples, patients)).max() > 1)
    if options.independent:
        return False
    described = range(table.n_descriptions or len(table.names))
    columns = [column for column in described if is_patient_name(table.names[column])]
    if options.id is not None:
        columns.append(table.find(options.id, "--id"))
    ids = (with_own_codes(labels_of(table, column, ()).codes) for column in columns)
    return any(np.bincount(crossed(samples, own)[outcome.codes == 1]).max() > 1 for own in ids)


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


def require_independent_sets(table: Table, outcome: Outcome, patients: Patients) -> None:
    """Refuse matched sets that share so many patients that no folds can keep them apart."""
    if not isinstance(outcome, Matched) or patients.groups is None:
        return
    n_groups = len(np.unique(patients.groups))
    if n_groups < FEWEST_PATIENTS:
        raise table.error(
            f"shared patients{_judging_by(patients)} link the {len(outcome.within):,} sets of "
            f"'{outcome.set_column}' into {counted(n_groups, 'independent group')}, and it takes "
            f"{FEWEST_PATIENTS} to keep each patient in one fold. Keep each patient in one set "
            "only or, if different patients share their IDs, give --independent."
        )


def _judging_by(patients: Patients) -> str:
    return f" (judging by {' and '.join(patients.evidence)})" if patients.evidence else ""


def about_groups(patients: Patients, ids: Ids, outcome: Outcome | None) -> Iterator[Finding]:
    """Yield the findings on repeated patients. A matched set is no repetition."""
    if not isinstance(outcome, Matched):
        yield from about_patients(patients, ids, None if outcome is None else outcome.strata)
        return
    # Copies are in different sets, where a control may well be a later case: that is no conflict.
    yield from about_patients(replace(patients, groups=None), ids, None)
    assert patients.groups is not None
    n_groups = len(np.unique(patients.groups))
    if n_groups < len(outcome.within):
        message = (
            f"Some sets share a patient{_judging_by(patients)}. They were never split between "
            f"folds, which leaves {counted(n_groups, 'independent group')} of sets."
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
