"""Which kind of outcome a table has, and how many patients each kind needs."""

from collections.abc import Sequence

import numpy as np

from markersift.cohort.outcome.amounts import is_continuous, read_continuous
from markersift.cohort.outcome.classes import read_classes, require_patients
from markersift.cohort.outcome.follow_up import Wanted, read_follow_up
from markersift.cohort.outcome.reading import FEWEST_PATIENTS, OutcomeReading
from markersift.core.arrays import Ints
from markersift.core.errors import Choice, counted
from markersift.options.table import TableOptions
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import Classes
from markersift.outcomes.survival import Survival
from markersift.stats.splits import patients_per_class
from markersift.tables.missing import Missing
from markersift.tables.table import Table


def read_outcome(
    table: Table, column: int, options: TableOptions, missing: Missing
) -> OutcomeReading:
    """Read the outcome as the kind that the options name, or else that its values show."""
    if options.time is not None:
        wanted = Wanted(options.time, options.positive, options.horizon)
        return read_follow_up(table, column, options, missing, wanted)
    is_open = not (options.outcome_kind or options.positive or options.classes or options.merge)
    if options.outcome_kind == "continuous" or (is_open and is_continuous(table, column, missing)):
        return read_continuous(table, column, missing)
    return read_classes(table, column, options, missing.of_outcome(column))


def require_enough_patients(
    table: Table, outcome: Outcome, groups: Ints | None, evidence: Sequence[str] = ()
) -> None:
    """Refuse an outcome that has too few independent patients for a study.

    ``evidence`` says how groups that the user did not declare were found.
    """
    if isinstance(outcome, Classes):
        require_patients(table, outcome, groups, evidence)
        return
    problem = too_few(outcome, groups, FEWEST_PATIENTS)
    if problem is not None:
        remedy = "Add patients."
        choices: list[Choice] = []
        if evidence:
            choices.append({"independent": True})
            remedy += f" If {' and '.join(evidence)} mislead, give --independent."
        raise table.error(f"{problem} {remedy}", choices)


def too_few(outcome: Outcome, groups: Ints | None, fewest: int) -> str | None:
    """Return what a time to an event or a continuous outcome lacks to have so many, or None."""
    if isinstance(outcome, Survival):
        has_event = outcome.event > 0
        n_events = int(has_event.sum()) if groups is None else len(np.unique(groups[has_event]))
        n_patients = len(outcome) if groups is None else len(np.unique(groups))
        if n_events >= fewest and n_patients >= 2 * fewest:
            return None
        return (
            f"'{outcome.name}' has {counted(n_events, 'event')} among "
            f"{counted(n_patients, 'independent patient')}, which is too few: it needs {fewest} "
            f"events and {2 * fewest} patients."
        )
    counts = np.zeros(2, np.int64)
    if len(outcome):
        counts[: outcome.strata.max() + 1] = patients_per_class(outcome.strata, groups)
    if counts.min() >= fewest:
        return None
    return (
        f"'{outcome.name}' is {outcome.strata_names[counts.argmin()]} in only "
        f"{counted(counts.min(), 'independent patient')}, and needs {fewest} on either side."
    )
