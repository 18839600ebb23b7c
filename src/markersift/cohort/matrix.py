"""Matrices with a row for each gene: turning them, and joining them to a sample sheet by ID."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from markersift.arrays import Ints
from markersift.cohort.cells import Cells
from markersift.cohort.labels import label_key
from markersift.cohort.table import Table, name_key
from markersift.errors import counted, quoted
from markersift.findings import Finding

_LEADING = 3  # columns, among which are the genes' names
_ABOUT_A_GENE = re.compile(
    r"|chr|chrom(osome)?|start|end|strand|(gene.?)?length|(entrez|ensembl|gene|probe).{0,6}id"
)


def transposed(matrix: Table, name_place: int, samples: list[int]) -> Table:
    """A row for each of the columns ``samples``, whose names become the first column."""
    if not samples:
        raise matrix.error("has no column of a sample. Save the matrix with its values.")
    ids, _ = Cells.of_rows([[matrix.names[place] for place in samples]], 1, ".", ".")
    values = matrix.cells.columns(np.array(samples)).transposed()
    return replace(
        matrix,
        names=["id", *matrix.text(name_place)],
        cells=Cells.beside([ids, values]),
        positions=np.arange(1, len(samples) + 1),
        unit="sample",
        categorical=frozenset(),
        top=0,
        described=1,
    )


def described(table: Table, columns: dict[str, list[str]]) -> Table:
    """With further columns that describe the samples, in the table's order."""
    if not columns:
        return table
    rows = map(list, zip(*columns.values(), strict=True))
    return _with_sheet(table, list(columns), Cells.of_rows(rows, len(columns), None, ".")[0])


def _with_sheet(table: Table, names: list[str], cells: Cells) -> Table:
    """Of two columns of one name, a measurement keeps it, and then the later description."""
    split = table.described
    taken = set(table.names[split:])
    names = [f"{name} (sample)" if name and name in taken else name for name in names]
    earlier = [
        f"{name} (matrix)" if name and name in names else name for name in table.names[:split]
    ]
    before, after = table.cells.columns(slice(split)), table.cells.columns(slice(split, None))
    return replace(
        table,
        names=[*earlier, *names, *table.names[split:]],
        cells=Cells.beside([before, cells, after]),
        described=split + len(names),
    )


def _turned(matrix: Table, name_place: int, sample_keys: Collection[str] = ()) -> Table:
    """Columns of words, and of a gene's place or length, are not samples."""
    worded = matrix.cells.words.mean(axis=1) > 0.9
    samples = [
        place
        for place, name in enumerate(matrix.names)
        if place > name_place
        and (
            _id_key(name) in sample_keys
            or not (worded[place] or _ABOUT_A_GENE.fullmatch(name_key(name)))
        )
    ]
    return transposed(matrix, name_place, samples)


def upright(table: Table, expected: Collection[str]) -> Table:
    """Turn a table if the expected names stand in one of its first columns, not in its header."""
    wanted = set(map(name_key, expected))
    if table.described or not wanted or any(table.look_up(name) is not None for name in expected):
        return table
    for place in range(min(_LEADING, len(table.names) - 1)):
        names = set(map(name_key, table.text(place)))
        if len(names) > 0.9 * len(table.positions) and 2 * len(names & wanted) > len(wanted):
            return _turned(table, place)
    return table


def _id_key(id: str) -> str:
    return re.sub(r"\.(cel|bam)(\.gz)?$", "", label_key(id))


def _keys(table: Table, place: int) -> list[str]:
    return list(map(_id_key, table.text(place)))


def _overlap(first: Sequence[str], second: Sequence[str]) -> int:
    return len(set(first) & set(second) - {""})


def joined(data: Table, sheet: Table, id_name: str | None) -> Table:
    """The samples that are in both, with the sheet's columns. ``data`` may lie either way."""
    sheet.require_unique_names()
    places = range(sheet.described or len(sheet.names))
    if id_name is not None:
        places = range(first := sheet.find(id_name, "--id"), first + 1)
    listed = {place: _keys(sheet, place) for place in places}
    # The samples' names are in the header (None), or else in a column.
    columns = range(data.described) or {0, data.look_up(id_name or sheet.names[0]) or 0}
    sides: dict[int | None, list[str]] = {place: _keys(data, place) for place in columns}
    if not data.described:
        sides[None] = list(map(_id_key, data.names))
    # Gene numbers match any column of small numbers, so a side counts by the share that matches.
    matches = {
        (side, place): _overlap(keys, ids) ** 2 / len(keys)
        for side, keys in sides.items()
        for place, ids in listed.items()
    }
    side, place = max(matches, key=matches.__getitem__)
    if not matches[side, place]:
        ids = data.text(0) if data.described else data.names[1:]
        raise sheet.error(
            f"names no sample of {data.source}, which has {quoted(ids, 3)}. Give the sheet a "
            "column of those IDs: samples are never joined by their order."
        )
    rows = _sheet_rows(sheet, place, sides[side])
    for (other_side, other), score in matches.items():
        rival = other_side == side and score == matches[side, place]
        if rival and not np.array_equal(rows, _sheet_rows(sheet, other, sides[side])):
            raise sheet.error(
                f"'{sheet.names[place]}' and '{sheet.names[other]}' both match the samples of "
                f"{data.source}, in different ways. Choose one with --id."
            )

    if side is None:
        data, side = _turned(data, _name_place(data), set(listed[place])), 0
    elif not data.described:
        order = [side, *(k for k in range(len(data.names)) if k != side)]
        data, side = replace(data.only(order), described=1), 0
    rows = _sheet_rows(sheet, place, _keys(data, side))
    lost = [id for id, row in zip(data.text(side), rows, strict=True) if row < 0]
    unused = np.delete(np.array(sheet.text(place), object), rows[rows >= 0]).tolist()
    others = list(range(sheet.described or len(sheet.names)))
    if data.described == 1:
        others.remove(place)
        data = replace(data, names=[sheet.names[place] or "id", *data.names[1:]])
    table = _with_sheet(
        data.take(rows >= 0),
        [sheet.names[k] for k in others],
        sheet.cells.columns(np.array(others, np.int64)).rows(rows[rows >= 0]),
    )
    return replace(
        table,
        sha256=hashlib.sha256((data.sha256 + sheet.sha256).encode()).hexdigest(),
        categorical=data.categorical | sheet.categorical,
        findings=(*data.findings, *sheet.findings, *_unmatched(lost, list(filter(None, unused)))),
    )


def _name_place(matrix: Table) -> int:
    """The first column, unless it only counts the rows."""
    counts = len(matrix.names) > 2 and (np.diff(matrix.cells.numbers[0]) == 1).all()
    return int(counts and matrix.cells.words[1].mean() > 0.9)


def _sheet_rows(sheet: Table, place: int, wanted: list[str]) -> Ints:
    """The row of each wanted ID, or -1."""
    keys = _keys(sheet, place)
    counts = Counter(keys)
    for key in wanted:
        if key and counts[key] > 1:
            first, second = [row for row, one in enumerate(keys) if one == key][:2]
            raise sheet.error(
                f"'{sheet.text(place)[first]}' is in '{sheet.names[place]}' on "
                f"{sheet.place(first)} and on {sheet.place(second)}. Keep one row for each sample, "
                "or name the column of sample IDs with --id."
            )
    row_of = {key: row for row, key in enumerate(keys) if key}
    return np.array([row_of.get(key, -1) for key in wanted], np.int64)


def _unmatched(lost: list[str], unused: list[str]) -> list[Finding]:
    return [
        Finding(
            code="unmatched-ids",
            message=f"Left out {counted(len(ids), 'sample')} {which}.",
            ids=tuple(ids),
        )
        for ids, which in (
            (lost, "with measurements but no row in the sample sheet"),
            (unused, "of the sample sheet without measurements"),
        )
        if ids
    ]
