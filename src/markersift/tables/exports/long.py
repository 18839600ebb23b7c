"""Any table with a sample, an analyte and a value in each row.

A table of patients with repeated visits also has an ID that repeats. So unless ``--long`` names
the three columns, both their names and the table's shape must show a long table.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from markersift.core.arrays import Ints
from markersift.core.errors import counted
from markersift.tables.choices import Export
from markersift.tables.exports import pivot
from markersift.tables.exports.base import (
    Layout,
    LongReader,
    as_export,
    by_sample,
    choose_quantity,
    is_needed,
)
from markersift.tables.exports.records import Coded, Records
from markersift.tables.exports.replicates import has_value
from markersift.tables.formats.request import ReadRequest
from markersift.tables.labels import label_key
from markersift.tables.names import is_id_name, is_patient_name, name_words
from markersift.tables.table import Table, name_key

FORMAT = "long table"
_MOST_COLUMNS = 60
_OF_A_NAME = r"( ?(name|id|code|symbol|label|group))?"
_SURE_ANALYTE = re.compile(
    r"(analyte|(bio)?marker|gene|protein|peptide|metabolite|lipid|cytokine|compound|molecule"
    rf"|antigen|mi ?rna|transcript|probe ?(set)?|taxon|otu|param(cd)?|lbtest(cd)?){_OF_A_NAME}"
)
# A table of patients may have these as well, so they need a column that is named as the value.
_ANALYTE = re.compile(
    rf"{_SURE_ANALYTE.pattern}|name|(lab )?(test|assay|variable|parameter|feature|target|measure"
    rf"|measurement|component|item|lab){_OF_A_NAME}"
)
_VALUE = re.compile(
    r"((raw|calc\w*|obs\w*|norm\w*|log ?\d*|lab|test|measured|numeric|peak|final|relative) )*"
    r"(values?|results?|conc|concentration|intensity|expression|abundance|level|measurement|counts?"
    r"|area|amount|quantity|signal|reading|aval|lbstresn|lborres|c[tq]|npx|rfu|mfi|tpm|fpkm|cpm"
    r"|valuenum)( (value|num|[pnuµμm]?(g|mol) [mdu]?l))?"
)
_STANDARD_VALUES = ("value", "AVAL", "LBSTRESN")
# Columns about one value, which need not be the same within a sample or within an analyte.
_ABOUT_A_VALUE = re.compile(
    r"|(.* )?([lu]?lo[dq]|limit|sd|se|cv|error|flag|qc|plate|batch|lot|run|well|rep|replicate|index"
    r"|row|unnamed|seq|lbseq|date|time|rt|mz|dilution|range|ref|low|high|beads?|chg|pchg|base)"
    r"( .*)?"
)
_NUMBER = re.compile(r"[<>≤≥]?=? ?[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?( \S+|%)?")
_ROWS_TRIED = 1_000
_UNIT = re.compile(r"(.* )?(units?|uom)|avalu|lbstresu|valueuom")


class _Candidates(NamedTuple):
    """The columns that are named as each of the three."""

    samples: list[int]
    analytes: list[int]
    values: list[int]
    declared: tuple[str, ...] = ()  # by --long


def _candidates(names: list[str], request: ReadRequest) -> _Candidates | None:
    """Return the columns that may make a long table, judging by their names alone."""
    keys = list(map(name_key, names))
    for declared in request.choices.long_columns:
        if all(name_key(name) in keys for name in declared):
            sample, analyte, value = ([keys.index(name_key(name))] for name in declared)
            return _Candidates(sample, analyte, value, declared)
    if len(names) > _MOST_COLUMNS:
        return None
    words = list(map(name_words, names))
    values = [column for column, name in enumerate(words) if _VALUE.fullmatch(name)]
    is_analyte = _ANALYTE if values else _SURE_ANALYTE
    analytes = [
        column
        for column, name in enumerate(words)
        if is_analyte.fullmatch(name) and values != [column]
    ]
    samples = [
        column
        for column, name in enumerate(names)
        if is_patient_name(name) or keys[column] == name_key(request.choices.id or "\0")
    ]
    # The outcome, or a model's marker, is a column of the table as it stands.
    if not samples or not analytes or is_needed(names, request)[[*analytes, *values]].any():
        return None
    return _Candidates(samples, analytes, values)


def _read(records: Records, request: ReadRequest) -> Table | None:
    table = records.table
    found = _candidates(table.names, request)
    if found is not None and not found.declared:
        found = _confirmed(records, found, request)
    if found is None:
        return None
    offered = [table.names[column] for column in found.values]
    # Two tables may call their only value differently.
    free = replace(request, choices=replace(request.choices, learned=()))
    quantity = choose_quantity(
        table, free if len(offered) == 1 else request, FORMAT, offered, _STANDARD_VALUES
    )
    sample_column = found.samples[0]
    sample = records.coded(sample_column).merged(label_key)
    analyte = records.coded(found.analytes[0]).merged(name_key)
    values = records.cells(found.values[offered.index(quantity)])
    kept = pivot.named_rows(records, sample, analyte, values)
    taken = {sample_column, found.analytes[0], *found.values}
    others = [column for column in range(len(table.names)) if column not in taken]
    visit_column = pivot.find_visit_column(records, sample, analyte, kept, others)
    long = pivot.LongColumns(
        sample_column=sample_column,
        sample=sample,
        analyte=analyte,
        values=values,
        kept=kept,
        visit_column=visit_column,
    )
    wide = pivot.pivot(records, long, request.choices)
    names = analyte.at(wide.analyte_rows)
    _require_one_unit(records, others, np.where(has_value(values), wide.analyte, -1), names)
    metadata = [column for column in others if _is_metadata(table.names[column], request)]
    described = pivot.describe(
        records, wide, [one for one in others if one not in metadata], names, request.expected
    )
    result = by_sample(
        table,
        [table.names[sample_column], *described.names, *names],
        [records.cells(sample_column, wide.sample_rows), *described.cells, wide.cells],
        n_described=0,
    )
    export = Export(
        format=FORMAT,
        quantity=quantity,
        visits=wide.visits,
        replicates=wide.rule,
        long=found.declared,
    )
    opening = (
        f"The data came as a long table, with a row for each '{table.names[sample_column]}' and "
        f"'{table.names[found.analytes[0]]}'. Its '{quantity}' gave "
        f"{counted(len(names), 'analyte')}."
    )
    return as_export(
        replace(result, plates=tuple(described.plates)),
        export,
        [opening, *wide.sentences],
        left_out=[*described.left_out, *(table.names[column] for column in metadata)],
        offered=offered,
    )


def _is_metadata(name: str, request: ReadRequest) -> bool:
    """Tell whether a column is about the measuring, even if each sample has one value of it."""
    if pivot.is_plate_name(name) or pivot.is_visit_name(name) or is_needed([name], request)[0]:
        return False
    words = name_words(name)
    return bool(_UNIT.fullmatch(words) or re.fullmatch(r"|(.* )?([lu]?lo[dq]|dilution)", words))


def _confirmed(records: Records, found: _Candidates, request: ReadRequest) -> _Candidates | None:
    """Return the three columns if the table has the shape of a long one, and otherwise None."""
    names = records.table.names
    n_rows = len(records.positions)

    def n_distinct(column: int) -> int:
        return len(records.coded(column).distinct)

    analytes = [
        column
        for column in found.analytes
        if n_distinct(column) > 1
        if is_id_name(names[column]) or not _holds_numbers(records, column)
    ]
    samples = [column for column in found.samples if 1.5 * n_distinct(column) <= n_rows]
    samples = [column for column in samples if column not in analytes]
    if not analytes or not samples:
        return None
    # The finest of each tells the rows apart, and a name reads better than an ID that is as fine.
    analyte_column = max(analytes, key=lambda one: (n_distinct(one), not is_id_name(names[one])))
    given = records.table.look_up(request.choices.id or "")
    sample_column = given if given in samples else max(samples, key=n_distinct)
    assert sample_column is not None
    sample = records.coded(sample_column)
    analyte = records.coded(analyte_column)
    others = [one for one in range(len(names)) if one not in (sample_column, analyte_column)]

    units = sample.codes.astype(np.int64)
    visit_column = pivot.find_visit_column(records, sample, analyte, ~sample.is_blank, others)
    if visit_column is not None:
        units = pd.factorize(pivot.crossed(units, records.coded(visit_column).codes))[0]
    # Most samples have several analytes, and analytes recur from sample to sample.
    n_pairs = len(pd.unique(pivot.crossed(units, analyte.codes)))
    is_one_sample = len(sample.distinct) == 1
    if n_pairs < 1.5 * (units.max() + 1) or (
        n_pairs < 1.5 * len(analyte.distinct) and not is_one_sample
    ):
        return None

    free = [
        column
        for column in others
        if column not in found.values
        and not _ABOUT_A_VALUE.fullmatch(name_words(names[column]))
        and not is_id_name(names[column])
        and _is_measured(records, column, units, analyte)
    ]
    values = [column for column in found.values if _holds_numbers(records, column, 0.2)]
    # Further measurements beside the value are those of a wide table.
    if len(free) != (0 if values else 1) or is_needed(names, request)[free].any():
        return None
    if not values and not _SURE_ANALYTE.fullmatch(name_words(names[analyte_column])):
        return None
    return _Candidates([sample_column], [analyte_column], values or free)


def _holds_numbers(records: Records, column: int, least_share: float = 0.5) -> bool:
    """Tell whether more than a share of a column's values are numbers, such as "4.1" or "<0.5"."""
    n_rows = len(records.positions)
    rows = np.random.default_rng(0).choice(n_rows, min(n_rows, _ROWS_TRIED), replace=False)
    cells = records.cells(column, rows)
    n_numbers = sum(bool(_NUMBER.fullmatch(text)) for text in cells.text(0))
    return bool(n_numbers > least_share * has_value(cells).sum())


def _is_measured(records: Records, column: int, units: Ints, analyte: Coded) -> bool:
    """Tell whether a column has numbers that vary within samples and within analytes."""
    if not _holds_numbers(records, column):
        return False
    coded = records.coded(column)
    return all(
        pivot.differing_rows(coded.codes, pivot.filled_groups(coded, groups))
        for groups in (units, analyte.codes)
    )


def _require_one_unit(
    records: Records, columns: list[int], analyte: Ints, names: list[str]
) -> None:
    """Refuse an analyte whose values are in two units."""
    for column in columns:
        if not _UNIT.fullmatch(name_words(records.table.names[column])):
            continue
        unit = records.coded(column).merged(name_key)
        if pair := pivot.differing_rows(unit.codes, pivot.filled_groups(unit, analyte)):
            first, second = unit.at(np.array(pair))
            raise records.table.error(
                f"'{names[analyte[pair[0]]]}' is in '{first}' on {records.location(pair[0])}, and "
                f"in '{second}' on {records.location(pair[1])}. Convert it to one unit."
            )


LAYOUT = Layout(
    long=LongReader(fits=lambda names, request: bool(_candidates(names, request)), read=_read)
)
