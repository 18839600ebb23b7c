"""Joining measurements to a sample sheet: by ID, and never by position."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Ints
from markersift.core.errors import InputError, counted, quoted
from markersift.core.findings import Finding
from markersift.tables.labels import comparable_keys, sample_id_key
from markersift.tables.matrix import (
    LEADING_COLUMNS,
    TEXT_SHARE,
    is_row_number,
    sample_columns,
    transposed,
    with_description_cells,
)
from markersift.tables.names import is_id_name
from markersift.tables.sample_names import Matches, is_file_name, match_names
from markersift.tables.table import Table


class _JoinColumns(NamedTuple):
    """Where the sample IDs are in each of the two tables."""

    data: int | None  # None for the header, in a matrix with a column for each sample
    sheet: int


def joined(data: Table, sheet: Table, id_name: str | None) -> Table:
    """Return the samples that are in both tables, with the sheet's columns as descriptions.

    ``data`` may have its samples in rows or in columns. ``id_name`` is the sheet's column of IDs;
    without it, the column that matches best is used.
    """
    sheet.require_unique_names()
    remedy = "Give the sheet a column of those IDs, and name it with --id"
    data = _with_sheet_ids(data, sheet, id_name)
    on = _choose_columns(data, sheet, id_name, remedy)
    sheet_id_name = sheet.names[on.sheet]
    data_id_name = "header" if on.data is None else f"'{data.names[on.data]}'"
    message = f"Joined the sample sheet's '{sheet_id_name}' to the data's {data_id_name}."

    data, id_column = _samples_in_rows(data, sheet, on)
    sheet_rows = _sheet_rows(sheet, on.sheet, _keys(data, id_column))
    matched = sheet_rows >= 0
    only_in_data = [id for id, row in zip(data.text(id_column), sheet_rows, strict=True) if row < 0]
    only_in_sheet = np.delete(np.array(sheet.text(on.sheet), object), sheet_rows[matched]).tolist()

    added = list(_describing(sheet))
    is_own_id = bool(data.exports) and id_column == 0 and sheet_id_name not in data.names[1:]
    if data.n_descriptions == 1 or is_own_id:
        # The two ID columns say the same, so keep one, under the sheet's name.
        added.remove(on.sheet)
        data = replace(data, names=[sheet_id_name or "id", *data.names[1:]])
    table = with_description_cells(
        data.take(matched),
        names=[sheet.names[column] for column in added],
        cells=sheet.cells.columns(np.array(added, np.int64)).rows(sheet_rows[matched]),
    )
    table = replace(
        table,
        sha256=hashlib.sha256((data.sha256 + sheet.sha256).encode()).hexdigest(),
        categorical=data.categorical | sheet.categorical,
        partial_labels={**data.partial_labels, **sheet.partial_labels},
        sheet_decimal=sheet.decimal,
        exports=(*data.exports, *sheet.exports),
    )
    return table.with_findings(
        *sheet.findings,
        Finding(code="joined", message=message),
        *_unmatched(only_in_data, "with measurements but no row in the sample sheet"),
        *_unmatched(list(filter(None, only_in_sheet)), "of the sample sheet without measurements"),
    )


def rows_by_id(further: Table, first: Table, id_name: str | None) -> tuple[Table, int, int, Ints]:
    """Match a further table to the first, as measurements are matched to their sample sheet.

    Return the further table with its samples in rows, its column of IDs, the first table's column
    of IDs, and the further table's row for each of the first's, or -1.
    """
    named = None if id_name is None else first.find(id_name, "--id")
    n_leading = first.n_descriptions or LEADING_COLUMNS
    columns = [
        column
        for column, name in enumerate(first.names)
        if column == named
        or is_id_name(name)
        or (column < n_leading and not (first.cells.numbers[column] % 1 > 0).any())
    ]
    ids = first.select_columns(columns)
    remedy = "Give the first table a row for each sample, and both a column of the same IDs (--id)"
    further = _with_sheet_ids(further, ids, id_name)
    on = _choose_columns(further, ids, id_name, remedy)
    further, id_column = _samples_in_rows(further, ids, on)
    rows = _sheet_rows(further, id_column, _keys(ids, on.sheet))
    # Two columns of measurements share a few numbers by chance, and two of IDs share most.
    n_matched = len(np.unique(rows[rows >= 0]))
    if 2 * n_matched < min(len(further.positions), len(set(_keys(ids, on.sheet)))):
        raise further.error(
            f"only {n_matched:,} of its {counted(len(further.positions), 'ID')} (--table), such as "
            f"{quoted(further.text(id_column), 3)}, are in '{ids.names[on.sheet]}' of "
            f"{first.source}. {remedy}."
        )
    return further, id_column, columns[on.sheet], rows


def _samples_in_rows(data: Table, sheet: Table, on: _JoinColumns) -> tuple[Table, int]:
    """Return the data with a row for each sample, and its column of IDs among the descriptions."""
    id_column = 0
    if on.data is None:
        header = list(map(sample_id_key, data.names))
        keys = {header[column] for column in _pairing(header, _keys(sheet, on.sheet))}
        name_column = _gene_name_column(data, keys)
        data = transposed(data, name_column, sample_columns(data, name_column, keys))
    elif data.n_descriptions:
        id_column = on.data
    else:
        others = [column for column in range(len(data.names)) if column != on.data]
        data = replace(data.select_columns([on.data, *others]), n_descriptions=1)
    return data, id_column


def _describing(sheet: Table) -> range:
    """Return a sheet's columns that describe samples: all but an assay's measurements."""
    is_clinical = bool(sheet.exports) and not sheet.assay and sheet.unit != "sample"
    return range(len(sheet.names) if is_clinical else sheet.n_descriptions or len(sheet.names))


def _with_sheet_ids(data: Table, sheet: Table, id_name: str | None) -> Table:
    """Return the data with the sheet's IDs in place of names that hold them, such as paths.

    That is done only if it joins more samples than the names as they are, and at least half of
    those that could be. Refuse names that allow two such readings.
    """
    in_data, in_sheet = _candidates_of_both(data, sheet, id_name)
    equal = {
        _JoinColumns(data_column, sheet_column): _pairing(data_keys, sheet_keys)
        for data_column, data_keys in in_data.items()
        for sheet_column, sheet_keys in in_sheet.items()
    }

    def n_possible(on: _JoinColumns) -> int:
        return min(len(set(in_data[on.data]) - {""}), len(set(in_sheet[on.sheet]) - {""}))

    n_equal = {on: len(set(pairing.values())) for on, pairing in equal.items()}
    most_equal = max(n_equal.values(), default=0)
    if any(0 < n_possible(on) == most_equal == n_equal[on] for on in equal):
        return data
    found = {}
    for on, pairing in equal.items():
        matches = _held_ids(data, sheet, on, pairing, is_named=id_name is not None)
        n_joined = n_equal[on] + matches.n_involved
        if matches.n_involved and n_joined > most_equal and 2 * n_joined >= n_possible(on):
            found[on] = matches
    if not found:
        return data
    on = max(found, key=lambda one: (n_equal[one] + len(found[one].id_of), found[one].n_involved))
    _require_no_doubt(data, sheet, on, found)

    id_of = found[on].id_of
    message = (
        f"Matched {counted(len(id_of), 'sample')} by an ID within a longer name, such as a path."
    )
    pairs = tuple(f"{name} = {id}" for name, id in id_of.items())
    data = data.with_findings(Finding(code="joined", message=message, ids=pairs))
    if on.data is None:
        return replace(data, names=[id_of.get(name, name) for name in data.names])
    return data.with_text(on.data, [id_of.get(name, name) for name in data.text(on.data)])


def _held_ids(
    data: Table, sheet: Table, on: _JoinColumns, equal: dict[int, int], *, is_named: bool
) -> Matches:
    """Match the names that are not ``equal`` to any ID, whichever file has the longer ones."""
    every_name = data.names if on.data is None else data.text(on.data)
    taken = set(equal.values())
    names = list(dict.fromkeys(name for k, name in enumerate(every_name) if k not in equal))
    ids = list(dict.fromkeys(id for k, id in enumerate(sheet.text(on.sheet)) if k not in taken))
    # Numbers are also ages and row numbers, and those in a header also number the markers.
    numbers = is_named or is_id_name(sheet.names[on.sheet])
    if on.data is None:
        numbers &= 2 * sum(is_file_name(name) or name.startswith("X") for name in names) > len(
            names
        )
    else:
        numbers &= on.data == 0 or is_id_name(data.names[on.data])
    forwards = match_names(names, ids, numbers=numbers)
    backwards = match_names(ids, names, numbers=numbers).reversed()
    matches = max(forwards, backwards, key=lambda one: one.n_involved)
    if len(equal) < matches.n_involved:
        return matches
    # Where most names are IDs as they stand, "P1-2" is another sample than "P1". A file is not.
    id_of = {name: id for name, id in matches.id_of.items() if any(map(is_file_name, (name, id)))}
    return Matches(id_of, {}, {})


def _require_no_doubt(
    data: Table, sheet: Table, on: _JoinColumns, found: dict[_JoinColumns, Matches]
) -> None:
    """Refuse a name that fits two IDs, an ID that fits two names, and two columns that disagree."""
    matches = found[on]
    column = f"'{sheet.names[on.sheet]}'"
    remedy = "Give the sheet a column of the names as the data has them, and name it with --id"
    for name, ids in matches.several_ids.items():
        raise sheet.error(f"'{name}' of {data.source} fits {quoted(ids, 3)} in {column}. {remedy}.")
    for id, names in matches.several_names.items():
        raise sheet.error(
            f"'{id}' in {column} fits {quoted(names, 3)} of {data.source}. {remedy}. If they are "
            "one patient's, give --group as well."
        )
    row_of = {id: row for row, id in enumerate(sheet.text(on.sheet))}
    for other, rival in found.items():
        ids = sheet.text(other.sheet)
        if other.data == on.data and any(
            name in matches.id_of and ids[row_of[matches.id_of[name]]] != id
            for name, id in rival.id_of.items()
        ):
            raise _two_ways(data, sheet, on, other)


def _two_ways(data: Table, sheet: Table, first: _JoinColumns, second: _JoinColumns) -> InputError:
    return sheet.error(
        f"'{sheet.names[first.sheet]}' and '{sheet.names[second.sheet]}' both match the "
        f"samples of {data.source}, in different ways. Choose one with --id."
    )


def _keys(table: Table, column: int) -> list[str]:
    return list(map(sample_id_key, table.text(column)))


def _id_candidates(table: Table, columns: Collection[int]) -> dict[int, list[str]]:
    """Return the keys of each column that is named as an ID, or whose values are mostly distinct.

    A row number is a position, and so is no candidate unless it is named as an ID.
    """
    candidates = {}
    for column in columns:
        if is_id_name(table.names[column]):
            candidates[column] = _keys(table, column)
        elif not is_row_number(table, column):
            keys = _keys(table, column)
            n_filled = len(keys) - keys.count("")
            if len(set(keys)) >= 0.8 * n_filled:
                candidates[column] = keys
    return candidates


def _candidates_of_both(
    data: Table, sheet: Table, id_name: str | None
) -> tuple[dict[int | None, list[str]], dict[int, list[str]]]:
    """Return the keys that might be sample IDs, by column: of the data, and of the sheet."""
    leading = range(data.n_descriptions or min(LEADING_COLUMNS, len(data.names)))
    shared = [k for k, name in enumerate(data.names) if name in sheet.names and is_id_name(name)]
    in_data: dict[int | None, list[str]] = dict(_id_candidates(data, {*leading, *shared}).items())
    if not data.n_descriptions:
        in_data[None] = list(map(sample_id_key, data.names))
    if id_name is None:
        return in_data, _id_candidates(sheet, _describing(sheet))

    sheet_column = sheet.find(id_name, "--id")
    data_column = data.look_up(id_name)
    if data_column is not None and not data.n_descriptions:
        in_data = {data_column: _keys(data, data_column), None: in_data[None]}
    return in_data, {sheet_column: _keys(sheet, sheet_column)}


def _pairing(data_keys: list[str], sheet_keys: list[str]) -> dict[int, int]:
    """Return the sheet's row for each sample of the data that it has."""
    data_keys, sheet_keys = comparable_keys(data_keys, sheet_keys)
    row_of = {key: row for row, key in enumerate(sheet_keys) if key}
    return {sample: row_of[key] for sample, key in enumerate(data_keys) if key in row_of}


def _choose_columns(data: Table, sheet: Table, id_name: str | None, remedy: str) -> _JoinColumns:
    """Return the ID columns that match best. Refuse if none match, or if two pairs disagree."""
    in_data, in_sheet = _candidates_of_both(data, sheet, id_name)
    pairings = {
        _JoinColumns(data_column, sheet_column): pairing
        for data_column, data_keys in in_data.items()
        for sheet_column, sheet_keys in in_sheet.items()
        if (pairing := _pairing(data_keys, sheet_keys))
    }
    if not pairings:
        ids = data.text(0) if data.n_descriptions else data.names[1:]
        raise sheet.error(
            f"names no sample of {data.source}, which has {quoted(ids, 3)}. {remedy}: "
            "samples are never joined by their order."
        )

    def score(on: _JoinColumns) -> float:
        # Gene numbers match any column of small numbers, so weight by the share that matches.
        n_matched = len(set(pairings[on].values()))
        return n_matched**2 / len(in_data[on.data])

    chosen = max(pairings, key=score)
    best = pairings[chosen]
    for other, pairing in pairings.items():
        same_orientation = (other.data is None) == (chosen.data is None)
        # Plates that both files list pair every sample, but with only a few rows.
        if not same_orientation or 2 * len(set(pairing.values())) <= len(set(best.values())):
            continue
        n_conflicts = sum(best.get(sample, row) != row for sample, row in pairing.items())
        if 10 * n_conflicts > len(pairing):
            raise _two_ways(data, sheet, chosen, other)
    return chosen


def _gene_name_column(matrix: Table, sample_keys: Collection[str]) -> int:
    """Return the column that names a matrix's genes.

    It is the first, unless that is a sample or a row number and a column of text could be it.
    """
    not_samples = [
        column for column, name in enumerate(matrix.names) if sample_id_key(name) not in sample_keys
    ]
    of_text = [column for column in not_samples if matrix.cells.words[column].mean() > TEXT_SHARE]
    first_is_sample = 0 not in not_samples
    if of_text and (first_is_sample or is_row_number(matrix, 0)):
        return of_text[0]
    if first_is_sample:
        raise matrix.error("has no column of the genes' names. Put them in the first column.")
    return 0


def _sheet_rows(sheet: Table, column: int, wanted: list[str]) -> Ints:
    """Return the sheet's row for each wanted key, or -1. Refuse one that is on two rows."""
    wanted, keys = comparable_keys(wanted, _keys(sheet, column))
    counts = Counter(keys)
    for key in wanted:
        if key and counts[key] > 1:
            first = keys.index(key)
            second = keys.index(key, first + 1)
            raise sheet.error(
                f"'{sheet.text(column)[first]}' is in '{sheet.names[column]}' on "
                f"{sheet.row_location(first)} and on {sheet.row_location(second)}. Keep one row "
                f"for each sample, "
                "or name the column of sample IDs with --id."
            )
    row_of = {key: row for row, key in enumerate(keys) if key}
    return np.array([row_of.get(key, -1) for key in wanted], np.int64)


def _unmatched(ids: list[str], which: str) -> list[Finding]:
    """Return a finding about the samples that only one table has, if there are any."""
    if not ids:
        return []
    message = f"Left out {counted(len(ids), 'sample')} {which}."
    return [Finding(code="unmatched-ids", message=message, ids=tuple(ids))]
