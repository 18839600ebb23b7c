"""Batches, sites and dates that are confounded with the outcome."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from markersift.cohort.audit.association import STRONG_ASSOCIATION, cramers_v
from markersift.cohort.audit.leaks import LeakageTest
from markersift.cohort.audit.stops import Stops
from markersift.cohort.blocks import Partition, compared_within, lacking_comparisons
from markersift.cohort.columns import Columns, Reading, read_columns
from markersift.cohort.roles import Role
from markersift.cohort.technical import is_batch_name
from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import Classes
from markersift.stats.likeness import Profiles, intraclass_correlation
from markersift.stats.within_blocks import crossed
from markersift.tables.missing import Missing, labels_of
from markersift.tables.names import name_words
from markersift.tables.table import Table

# Of the association with the outcome. A weaker one is too weak for the verdict "signal".
_ALPHA = 0.05
_NEAR_COINCIDENCE = 0.85  # then too few rows are left to show a shift within a class
_SIGNIFICANT = 4.0  # standard errors
_N_PERIODS = 4
COMPARED_WITHIN = "compared within"  # the use of a dropped column that is a confounder
_SETTLED = (
    "outcome",
    "site",
    "batch",
    "site and batch",
    COMPARED_WITHIN,
)  # the uses that need no warning
_NAME_OF_ARMS = re.compile(r"(patient |study )?(cohort|study|data ?set|series)")
_FEWEST_ROWS_PER_BATCH = 3  # on average


def check_batches(
    stops: Stops,
    columns: Columns,
    markers: Markers,
    tests: Sequence[LeakageTest],
    blocks: Ints | None,
) -> None:
    """Add a stop for each site or batch through which the markers can tell the outcome.

    Each of the ``tests`` has the outcome as classes, in its own way. Patients are compared only
    within ``blocks``, which settles any column that is constant in each of those.
    """
    for reading, cause in _confounders(columns.readings, markers, tests, blocks):
        remedy = (
            f"Give --site '{reading.name}' to validate on each site in turn, or --batch "
            f"'{reading.name}' to correct for it: both compare patients only within one. Or study "
            f"one in which the outcome varies, with --where '{reading.name}=VALUE'."
        )
        options = ["site", "batch"] if blocks is None else ["batch", "site"]
        if tests[0].outcome.kind == "matched":
            remedy = (
                f"Give --site '{reading.name}' to compare only the rows of a set that share it."
            )
            cause = f"{cause}, also within matched sets"
            options = ["site"]
        stops.add(
            "batch-effect",
            f"column '{reading.name}' looks like a site or a batch, and {cause}. So a panel can "
            "predict the outcome by recognising the batch, and cross-validation would reward it. "
            f"{remedy}",
            choices=[{option: reading.name} for option in options],
        )
        stops.settles.setdefault(options[0], reading.name)


def confounding_dropped(
    stops: Stops,
    table: Table,
    dropped: list[int],
    markers: Markers,
    tests: Sequence[LeakageTest],
    outcome: Outcome,
) -> list[Partition]:
    """Return the dropped sites and batches within which patients must be compared.

    Dropping such a column, or not choosing it, leaves its effect in the markers. One that leaves
    nothing to compare stops the study, unless its name may be another word for the outcome.
    """
    if not dropped:
        return []
    alone = table.select_columns(dropped)
    readings = read_columns(alone, TableOptions(), (), Missing(alone), None).readings
    found: list[Partition] = []
    every_row = np.ones(len(outcome), bool)
    for reading, _ in _confounders(readings, markers, tests, outcome.blocks):
        partition = Partition.with_gaps(alone, reading.column)
        within = compared_within(outcome, *found, partition)
        if not lacking_comparisons(within, tests[0].groups, every_row):
            found.append(partition)
        elif not _NAME_OF_ARMS.fullmatch(name_words(reading.name)):
            stops.add(
                "nothing-to-compare",
                f"the outcome coincides with '{reading.name}', which looks like a site or a batch. "
                "Leaving it out does not help: no analysis can tell a marker of the outcome from "
                "one of the batch. Measure patients of each outcome together or, if the column is "
                "no batch, delete it from the file.",
            )
    return found


def _confounders(
    readings: Sequence[Reading], markers: Markers, tests: Sequence[LeakageTest], blocks: Ints | None
) -> Iterator[tuple[Reading, str]]:
    """Yield each batch that ``blocks`` do not settle, with how it gives the outcome away."""
    profiles = cache(lambda: Profiles.of(markers.values).centiles)
    for reading in readings:
        if reading.role is not Role.BATCH and not _are_batch_dates(reading):
            continue
        if blocks is not None and _is_constant_within(reading.values, blocks):
            continue
        causes = (_confounding(reading.values, profiles, test) for test in tests)
        if (cause := next(filter(None, causes), None)) is not None:
            yield reading, cause


def _is_constant_within(values: Floats, blocks: Ints) -> bool:
    codes = np.unique(values, return_inverse=True)[1]
    return bool(crossed(blocks, codes).max() == blocks.max())


def _confounding(batch: Floats, profiles: Callable[[], Floats], test: LeakageTest) -> str | None:
    """Return how a batch gives the outcome away, or None if it does not.

    That takes classes that are unevenly spread over the batches, and markers that differ between
    batches within a class. Where batch and outcome coincide, the second cannot be told.
    """
    association = cramers_v(batch, test.outcome, test.groups)
    if association >= _NEAR_COINCIDENCE or test.partitions_classes(batch):
        return "it all but fixes the outcome"
    if cramers_v(batch, test.outcome, test.groups, _ALPHA) and _shift_markers(
        batch, profiles(), test
    ):
        return "both the outcome and the markers differ with it"
    return None


def _are_batch_dates(reading: Reading) -> bool:
    """Return whether a column holds the few days on which the samples were measured."""
    if reading.role is not Role.DATE or not is_batch_name(reading.name):
        return False
    return _FEWEST_ROWS_PER_BATCH * len(np.unique(reading.values)) <= len(reading.values)


def _shift_markers(batch: Floats, centiles: Floats, test: LeakageTest) -> bool:
    """Return whether patients of one batch are more alike than others of their class."""
    rows = np.arange(len(batch))
    if test.groups is not None:
        rows = np.unique(test.groups, return_index=True)[1]
    codes = np.unique(batch[rows], return_inverse=True)[1]
    return intraclass_correlation(centiles[rows], codes, test.outcome.codes[rows]).z > _SIGNIFICANT


def about_dropped(confounders: Sequence[Partition]) -> Iterator[Finding]:
    """Yield a finding if patients are compared only within some dropped columns."""
    if names := [one.column for one in confounders]:
        message = (
            f"Both the outcome and the markers differ with {quoted(names)}. "
            "Leaving out a site or a batch does not take its effect from the markers, so patients "
            "were compared only within one."
        )
        yield Finding(code="confounded-batch", message=message)


def confounded_batches(
    table: Table,
    columns: Columns,
    outcome: Classes,
    groups: Ints | None,
    *,
    uses: Mapping[int, str],
) -> Iterator[Finding]:
    """Yield a finding for each date or batch column that is strongly associated with the outcome.

    Columns that were dropped are tested too, since the markers may still carry their effect.
    """
    date_columns = {reading.column for reading in columns.readings if reading.role is Role.DATE}
    batch_columns = {reading.column for reading in columns.readings if reading.role is Role.BATCH}
    named = {*uses, *(reading.column for reading in columns.readings)}
    names = table.names[: table.n_descriptions] if table.assay else table.names
    for column, name in enumerate(names):
        holds_dates = column in date_columns
        holds_batches = column in batch_columns or (column in named and is_batch_name(name))
        if uses.get(column) in _SETTLED or not (holds_dates or holds_batches):
            continue
        batch = _batch_of_each_row(table, column, holds_dates=holds_dates)
        association = cramers_v(batch, outcome, groups)
        if association >= STRONG_ASSOCIATION:
            yield Finding(
                code="confounded-batch",
                message=f"The classes are unevenly spread over '{name}' (Cramér's V "
                f"{association:.2f}, where 1 is wholly). A panel may tell its values apart rather "
                "than the classes, even without that column, and cross-validation cannot show it.",
            )


def _batch_of_each_row(table: Table, column: int, *, holds_dates: bool) -> Floats:
    """Return each row's batch, or NaN if it has none.

    Dates that seldom repeat are cut into periods of equal size. Other values that seldom repeat
    make no batches.
    """
    labels = labels_of(table, column, ())
    n_rows = len(labels.codes)
    if _FEWEST_ROWS_PER_BATCH * len(labels.levels) <= n_rows:
        return np.where(labels.codes < 0, np.nan, labels.codes)
    if not holds_dates:
        return np.full(n_rows, np.nan)
    dates = pd.Series(table.cells.numbers[column])
    if dates.isna().all():
        # pandas warns of the order of day and month, which matters little here.
        with warnings.catch_warnings(action="ignore"):
            text = pd.Series(table.text(column))
            dates = pd.to_datetime(text, errors="coerce", format="mixed", utc=True)
    return np.ceil(_N_PERIODS * dates.rank(pct=True).to_numpy(np.float64))
