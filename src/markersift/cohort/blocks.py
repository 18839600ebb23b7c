"""The sites and the batches of a cohort, within which its patients are compared."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from markersift.cohort.outcome.reading import FEWEST_PATIENTS
from markersift.cohort.parts import table_that_lacks
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted
from markersift.outcomes.base import Outcome
from markersift.stats.within_blocks import crossed
from markersift.tables.missing import Missing, labels_of
from markersift.tables.table import Table


@dataclass(frozen=True)
class Partition:
    """The site, or the batch, of each row."""

    column: str
    names: tuple[str, ...]
    codes: Ints  # into ``names``

    @classmethod
    def read(cls, table: Table, column: int, missing: Missing, noun: str) -> Self:
        """Read a column in which every row must have its ``noun``: "site" or "batch"."""
        name = table.names[column]
        labels = labels_of(table, column, missing.of_outcome(column))
        if (labels.codes < 0).any():
            row = int(labels.codes.argmin())
            where = table.row_location(row)
            if (other := table_that_lacks(table, row, column)) is not None:
                raise table.error(
                    f"{where} of {table.parts[0].name} is not in {other}, which holds '{name}'. "
                    f"Every row needs its {noun}, so add it there, or delete the row."
                )
            raise table.error(
                f"{where} has no value in '{name}'. Fill it in: every row needs its {noun}."
            )
        return cls(name, tuple(labels.levels), labels.codes).take(np.arange(len(labels.codes)))

    @classmethod
    def with_gaps(cls, table: Table, column: int) -> Self:
        """Read a column that the user did not declare, in which the gaps count as one value."""
        labels = labels_of(table, column, ())
        found = cls(table.names[column], ("", *labels.levels), labels.codes + 1)
        return found.take(np.arange(len(labels.codes)))

    def of(self, rows: Ints) -> Ints:
        """Return the site or batch of some rows, numbered from 0 among those rows."""
        return self.take(rows).codes

    def take(self, rows: Ints | Bools) -> Self:
        """Return the partition of some rows, without the names that none of them has."""
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(self, names=tuple(self.names[code] for code in present), codes=codes)


def claim_columns(
    table: Table, uses: dict[int, str], *, site: int | None, batch: int | None
) -> None:
    """Record the use of the two columns, which may be one, and refuse any that has another."""
    for column, noun in ((site, "site"), (batch, "batch")):
        if column is None:
            continue
        if uses.get(column) not in (None, "dropped", "site"):
            raise table.error(
                f"'{table.names[column]}' is the {uses[column]} column, so it cannot be --{noun} "
                "too. Name another, or leave out one of the options."
            )
        uses[column] = "site and batch" if site == batch and noun == "batch" else noun


def read_partition(
    table: Table, column: int | None, missing: Missing, noun: str
) -> Partition | None:
    """Read the column of ``--site`` or ``--batch``, and refuse one that divides nothing."""
    if column is None:
        return None
    found = Partition.read(table, column, missing, noun)
    if len(found.names) == 1:
        raise table.error(
            f"'{found.column}' (--{noun}) has the one value '{found.names[0]}', so all rows are of "
            f"one {noun}. Leave out --{noun}."
        )
    if 2 * len(found.names) > len(found.codes):
        how = "every row" if len(found.names) == len(found.codes) else "most rows"
        raise table.error(
            f"'{found.column}' (--{noun}) has a different value in {how}, so no patients could be "
            f"compared within a {noun}. Name the column that the patients of one {noun} share."
        )
    return found


def read_confounders(table: Table, names: Iterable[str]) -> list[Partition]:
    """Read the sites or batches that no option declares, and that were found to confound."""
    return [Partition.with_gaps(table, table.names.index(name)) for name in names]


def blocks_of(*partitions: Partition | None) -> Ints | None:
    """Return a code for each combination of a site and a batch, or None without either."""
    blocks = None
    for partition in partitions:
        if partition is not None:
            blocks = crossed(partition.codes, blocks)
    return blocks


def compared_within(outcome: Outcome, *partitions: Partition | None) -> Outcome:
    """Return the outcome whose rows are compared only within these and its own blocks."""
    blocks = blocks_of(*partitions)
    if blocks is None:
        return outcome
    return cast(Outcome, replace(cast(Any, outcome), blocks=crossed(blocks, outcome.blocks)))


def apart_from(held_out: Bools, groups: Ints | None) -> Bools:
    """Return the rows that may be learned from: those of the patients without a held-out row."""
    return ~held_out if groups is None else ~np.isin(groups, groups[held_out])


def lacking_comparisons(
    outcome: Outcome, groups: Ints | None, rows: Bools, fewest: int = FEWEST_PATIENTS
) -> str | None:
    """Say of which stratum too few patients among these rows can be compared, or return None."""
    compared = np.flatnonzero(rows)
    within = outcome.take(compared).within
    if within is not None:
        compared = compared[within.compared_rows()]
    for code in np.flatnonzero(np.bincount(outcome.strata)):
        own = compared[outcome.strata[compared] == code]
        n_patients = len(own if groups is None else np.unique(groups[own]))
        if n_patients < fewest:
            return f"{counted(n_patients, 'patient')} of '{outcome.strata_names[code]}'"
    return None


def require_comparisons(
    table: Table,
    outcome: Outcome,
    groups: Ints | None,
    *partitions: Partition | None,
    fewest: int = FEWEST_PATIENTS,
) -> None:
    """Refuse sites or batches that coincide with the outcome, so that nothing can be learned."""
    columns = dict.fromkeys(one.column for one in partitions if one is not None)
    if not columns:
        return
    if few := lacking_comparisons(outcome, groups, np.ones(len(outcome), bool), fewest):
        raise table.error(
            f"the outcome coincides with {quoted(columns)}: {few} can be compared with another "
            f"outcome within a site or batch, and it takes {fewest}. No analysis can tell a "
            "marker of the outcome from one of the site or batch. Measure patients of each "
            "outcome together."
        )


def require_usable(
    table: Table,
    outcome: Outcome,
    groups: Ints | None,
    sites: Partition | None,
    batches: Partition | None,
) -> None:
    """Refuse a study that has too few patients to compare, in all or with any site left out."""
    outcome = compared_within(outcome, sites, batches)
    require_comparisons(table, outcome, groups, sites, batches)
    if sites is None:
        return
    for code, name in enumerate(sites.names):
        if few := lacking_comparisons(outcome, groups, apart_from(sites.codes == code, groups)):
            raise table.error(
                f"the site '{name}' cannot be left out: at the others, {few} can be compared with "
                f"another outcome, and a search takes {FEWEST_PATIENTS}. Give --batch "
                f"'{sites.column}' in place of --site, or study that site alone with --where."
            )
