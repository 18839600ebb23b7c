"""From a row for each value to a row for each sample."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
import pandas as pd

from markersift.core.arrays import Bools, Ints
from markersift.core.errors import Choice, InputError, quoted
from markersift.options.table import Replicates
from markersift.tables import limits
from markersift.tables.cells import Cells
from markersift.tables.choices import ALL_VISITS, Choices
from markersift.tables.exports import replicates
from markersift.tables.exports.records import Coded, Records, first_rows
from markersift.tables.labels import MISSING, label_key
from markersift.tables.names import name_words

_VISIT_NAME = re.compile(
    r"(study |clinic )?(a?visit|time ?point|time|event|day|week|month|period|cycle|occasion|wave)"
    r"( ?(id|name|no|nr|num|number|code|label))?|(sample |collection |visit |lab )?date|ins index"
)
_PLATE_NAME = re.compile(r"(.* )?(plate|batch|lot|run)( ?(id|no|nr|num|number|name))?")


@dataclass(frozen=True, kw_only=True)
class LongColumns:
    """The three columns that make a long table, and the rows of it that count."""

    sample_column: int
    sample: Coded
    analyte: Coded
    values: Cells
    kept: Bools
    visit_column: int | None
    label: Coded | None = None  # the analytes' names, if they are told apart by an ID


@dataclass(frozen=True, kw_only=True)
class Pivot:
    """A long table's values by analyte and sample."""

    cells: Cells  # (analytes, samples)
    sample: Ints  # of each row of the long table, or -1 if it is not used
    analyte: Ints  # likewise
    sample_rows: Ints  # a row of the long table for each sample
    analyte_rows: Ints
    sources: Ints  # (analytes, samples): the row of each value, or -1
    visits: tuple[str, ...]
    rule: Replicates | None  # if one was needed
    sentences: list[str]


@dataclass
class Described:
    """The other columns of a long table, as far as they describe its samples."""

    names: list[str] = field(default_factory=list)
    cells: list[Cells] = field(default_factory=list)
    plates: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def add(self, name: str, cells: Cells) -> None:
        """Add a column that has a row for each sample."""
        self.names.append(name)
        self.cells.append(cells)


def is_visit_name(name: str) -> bool:
    """Tell whether a column is named as a visit or a time point."""
    return bool(_VISIT_NAME.fullmatch(name_words(name)))


def is_plate_name(name: str) -> bool:
    """Tell whether a column is named as a plate, a batch, a lot or a run."""
    return bool(_PLATE_NAME.fullmatch(name_words(name)))


def named_rows(records: Records, sample: Coded, analyte: Coded, values: Cells) -> Bools:
    """Return the rows that name a sample and an analyte. Refuse a value that lacks either."""
    is_named = ~(sample.is_blank | analyte.is_blank)
    unnamed = np.flatnonzero(~is_named)
    stray = unnamed[replicates.has_value(values.rows(unnamed))]
    if len(stray):
        raise records.table.error(
            f"{records.location(stray[0])} has a value, but lacks its sample or its analyte. Fill "
            "that in, or delete the row."
        )
    return is_named


def find_visit_column(
    records: Records, sample: Coded, analyte: Coded, kept: Bools, columns: Collection[int]
) -> int | None:
    """Return the column, of these, that is named as a visit and best tells repeated rows apart."""
    candidates = [column for column in columns if is_visit_name(records.table.names[column])]
    if len(candidates) < 2:
        return next(iter(candidates), None)
    pairs = crossed(sample.codes, analyte.codes)[kept]

    def n_told_apart(column: int) -> tuple[int, int]:
        visit = records.coded(column)
        return len(pd.unique(crossed(pairs, visit.codes[kept]))), -len(visit.distinct)

    return max(candidates, key=n_told_apart)


def crossed(first: Ints, second: Ints) -> Ints:
    """Return a number for each combination of two codes."""
    return first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second


def pivot(records: Records, long: LongColumns, choices: Choices) -> Pivot:
    """Return the values by analyte and sample. Two values for one need an option that chooses."""
    table = records.table
    kept = long.kept
    units = long.sample.codes
    visits: tuple[str, ...] = ()
    visit = None if long.visit_column is None else records.coded(long.visit_column)
    if visit is not None:
        visit = visit.merged(label_key)
        offered = list(filter(None, visit.levels))
        visits = replicates.chosen_visits(table, choices, offered, table.names[long.sample_column])
        if visits and visits != (ALL_VISITS,):
            kept = kept & visit.where(visits.__contains__)
        if len(visits) > 1 or visits == (ALL_VISITS,):
            units = crossed(units, visit.codes)
    if not kept.any():
        raise table.error("has no row of a study's sample. Export it with its samples.")
    sample, sample_rows = _numbered(units, kept)
    analyte, analyte_rows = _numbered(long.analyte.codes, kept)
    shape = (len(analyte_rows), len(sample_rows))
    limits.require_shape(table.source, shape[1], shape[0])
    slots = np.where(kept, analyte * shape[1] + sample, -1)

    if visit is not None and not visits:
        _require_one_visit(records, long, slots, visit)
    rule = choices.replicate_rule
    gathered = replicates.gather(long.values, slots, shape[0] * shape[1], rule)
    if gathered.unsettled:
        raise _two_values(
            records,
            long,
            gathered.unsettled,
            f"{replicates.replicates_remedy(rule)}.",
            [{"replicates": other} for other in get_args(Replicates) if other != rule],
        )
    return Pivot(
        cells=gathered.cells.reshaped(shape),
        sample=sample,
        analyte=analyte,
        sample_rows=sample_rows,
        analyte_rows=analyte_rows,
        sources=gathered.rows.reshape(shape),
        visits=visits,
        rule=rule,
        sentences=[
            replicates.visits_sentence(visits),
            replicates.replicates_sentence(rule, gathered.n_repeated),
        ],
    )


def _numbered(codes: Ints, kept: Bools) -> tuple[Ints, Ints]:
    """Return the kept rows' codes numbered from 0, with -1 for the others, and each first row."""
    numbers = np.full(len(codes), -1)
    numbers[kept], n_distinct = renumbered(codes[kept])
    return numbers, first_rows(numbers, n_distinct)


def renumbered(codes: Ints) -> tuple[Ints, int]:
    """Return the codes numbered from 0 as they first appear, and how many there are."""
    numbers, distinct = pd.factorize(codes)
    return numbers, len(distinct)


def _require_one_visit(records: Records, long: LongColumns, slots: Ints, visit: Coded) -> None:
    """Refuse a sample with values at two visits. Those are no replicates, and fill no gap.

    The analytes of one sample may well be measured on different dates.
    """
    assert long.visit_column is not None
    name = records.table.names[long.visit_column]
    slots = np.where(replicates.has_value(long.values), slots, -1)
    remedy = (
        f"'{name}' has the visits {quoted(filter(None, visit.levels))}. Choose one with "
        f"--visit NAME, or make each a row of its patient with --visit {ALL_VISITS}."
    )
    choices: list[Choice] = [{"visit": [one]} for one in (*visit.levels, ALL_VISITS) if one]
    if pair := differing_rows(visit.codes, slots):
        raise _two_values(records, long, pair, remedy, choices)
    samples = filled_groups(visit, np.where(slots < 0, -1, long.sample.codes))
    is_date = name_words(name).endswith(("date", "time"))
    if not is_date and (pair := differing_rows(visit.codes, samples)):
        raise records.table.error(
            f"'{long.sample.at(np.array(pair))[0]}' has values of two visits, on "
            f"{records.location(pair[0])} and {records.location(pair[1])}. {remedy}",
            choices,
        )


def _two_values(
    records: Records, long: LongColumns, rows: tuple[int, int], remedy: str, choices: list[Choice]
) -> InputError:
    first = np.array(rows[:1])
    (sample,) = long.sample.at(first)
    (analyte,) = (long.label or long.analyte).at(first)
    return records.table.error(
        f"'{sample}' has two values of '{analyte}', on "
        f"{records.location(rows[0])} and {records.location(rows[1])}. {remedy}",
        choices,
    )


def differing_rows(codes: Ints, groups: Ints) -> tuple[int, int] | None:
    """Return two rows of one group that have different codes, if any do. A group of -1 is none."""
    first = np.append(first_rows(groups, int(groups.max()) + 1), 0)[groups]
    differs = (groups >= 0) & (codes != codes[first])
    row = int(differs.argmax())
    return (int(first[row]), row) if differs[row] else None


def filled_groups(coded: Coded, groups: Ints) -> Ints:
    """Return the groups, with -1 in the rows in which a column has no value."""
    if len(coded.distinct) > limits.MOST_ROWS // 10:  # a column of measurements
        return np.where(coded.is_blank, -1, groups)
    return np.where(coded.where(lambda text: label_key(text) in MISSING), -1, groups)


def describe(
    records: Records,
    wide: Pivot,
    columns: Collection[int],
    labels: list[str],
    expected: Collection[str],
) -> Described:
    """Return those of the columns that have one value for each sample, and the plates.

    A sample may be on another plate for each panel. Each way in which plates divide the samples is
    then a column, named by the ``labels`` of its first analyte. Refuse an ``expected`` column, such
    as the outcome, that differs within a sample.
    """
    table = records.table
    n_samples = len(wide.sample_rows)
    described = Described()
    for column in columns:
        name = table.names[column]
        coded = records.coded(column)
        groups = filled_groups(coded, wide.sample)
        pair = differing_rows(coded.codes, groups)
        if pair and len(coded.distinct) <= n_samples:
            pair = differing_rows(coded.merged(label_key).codes, groups)
        if pair and label_key(name) in map(label_key, expected):
            raise table.error(
                f"'{name}' differs within one sample, on {records.location(pair[0])} and "
                f"{records.location(pair[1])}. Correct it or, if this is no long table, give "
                "--plain."
            )
        rows_by_name = {}
        if name and not pair:
            rows_by_name = {name: first_rows(groups, n_samples)}
        elif is_plate_name(name):
            divisions = _divisions(coded, wide.sources)
            for first, rows in divisions.items():
                label = f"{labels[first]} {name}"
                if label in rows_by_name:
                    label = f"{first + 1} {label}"
                rows_by_name[name if len(divisions) == 1 else label] = rows
        else:
            described.left_out.append(name)
        for own_name, rows in rows_by_name.items():
            cells = records.cells(column, np.maximum(rows, 0))
            described.add(own_name, cells.emptied((rows < 0)[None]))
        if is_plate_name(name):
            described.plates += rows_by_name
    return described


def _divisions(plate: Coded, sources: Ints) -> dict[int, Ints]:
    """Return a row for each sample, for each way in which plates divide them, by its first analyte.

    Analytes share a division if they are on the same plates wherever both have a value.
    """
    plates = np.where(sources < 0, -1, plate.codes[sources])
    first_with = {own.tobytes(): analyte for analyte, own in reversed(list(enumerate(plates)))}
    merged: dict[int, Ints] = {}
    for analyte in sorted(first_with.values()):
        rows = sources[analyte]
        for known in merged.values():
            in_both = (known >= 0) & (rows >= 0)
            if (plate.codes[known] == plates[analyte])[in_both].all():
                known[known < 0] = rows[known < 0]
                break
        else:
            merged[analyte] = rows.copy()
    distinct: dict[bytes, int] = {}
    for analyte, rows in merged.items():
        division = pd.factorize(np.where(rows < 0, -1, plate.codes[rows]))[0]
        distinct.setdefault(division.tobytes(), analyte)
    return {analyte: merged[analyte] for analyte in distinct.values()}
