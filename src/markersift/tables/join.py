"""Joining measurements to a sample sheet: by ID, and never by position."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from markersift.core.arrays import Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.tables.matrix import LEADING, counts_rows, id_key, turned, with_sheet
from markersift.tables.names import is_id_name
from markersift.tables.table import Table

Side = int | None  # the column of the data that names its samples, or None for its header


def joined(data: Table, sheet: Table, id_name: str | None) -> Table:
    """The samples that are in both, with the sheet's columns. ``data`` may lie either way."""
    sheet.require_unique_names()
    side, place = _choose_keys(data, sheet, id_name)
    own = "header" if side is None else f"'{data.names[side]}'"
    message = f"Joined the sample sheet's '{sheet.names[place]}' to the data's {own}."
    if side is None:
        keys = set(_keys(sheet, place)) - {""}
        data, side = turned(data, _name_place(data, keys), keys), 0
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
    table = with_sheet(
        data.take(rows >= 0),
        [sheet.names[k] for k in others],
        sheet.cells.columns(np.array(others, np.int64)).rows(rows[rows >= 0]),
    )
    return replace(
        table,
        sha256=hashlib.sha256((data.sha256 + sheet.sha256).encode()).hexdigest(),
        categorical=data.categorical | sheet.categorical,
        some_labels={**data.some_labels, **sheet.some_labels},
        sheet_decimal=sheet.decimal,
    ).noting(
        *sheet.findings,
        Finding(code="joined", message=message),
        *_unmatched(lost, list(filter(None, unused))),
    )


def _keys(table: Table, place: int) -> list[str]:
    return list(map(id_key, table.text(place)))


def _candidates(table: Table, places: Collection[int]) -> dict[int, list[str]]:
    """The columns that could name samples. A row number is a position, unless called an ID."""
    named = {place: is_id_name(table.names[place]) for place in places}
    keys = {
        place: _keys(table, place)
        for place in places
        if named[place] or not counts_rows(table, place)
    }
    return {
        place: own
        for place, own in keys.items()
        if named[place] or len(set(own)) >= 0.8 * (len(own) - own.count(""))
    }


def _pairing(keys: list[str], ids: list[str]) -> dict[int, int]:
    row_of = {id: row for row, id in enumerate(ids) if id}
    return {sample: row_of[key] for sample, key in enumerate(keys) if key in row_of}


def _choose_keys(data: Table, sheet: Table, id_name: str | None) -> tuple[Side, int]:
    leading = range(data.described or min(LEADING, len(data.names)))
    named = [k for k, name in enumerate(data.names) if name in sheet.names and is_id_name(name)]
    sides: dict[Side, list[str]] = dict(_candidates(data, {*leading, *named}).items())
    if not data.described:
        sides[None] = list(map(id_key, data.names))
    if id_name is None:
        listed = _candidates(sheet, range(sheet.described or len(sheet.names)))
    else:
        listed = {(place := sheet.find(id_name, "--id")): _keys(sheet, place)}
        if (own := data.look_up(id_name)) is not None and not data.described:
            sides = {own: _keys(data, own), None: sides[None]}
    pairings = {
        (side, place): pairing
        for side, keys in sides.items()
        for place, ids in listed.items()
        if (pairing := _pairing(keys, ids))
    }
    if not pairings:
        ids = data.text(0) if data.described else data.names[1:]
        raise sheet.error(
            f"names no sample of {data.source}, which has {quoted(ids, 3)}. Give the sheet a "
            "column of those IDs, and name it with --id: samples are never joined by their order."
        )
    # Gene numbers match any column of small numbers, so a side counts by the share that matches.
    side, place = max(
        pairings, key=lambda key: len(set(pairings[key].values())) ** 2 / len(sides[key[0]])
    )
    best = pairings[side, place]
    for (other_side, other), pairing in pairings.items():
        rival = (other_side is None) == (side is None) and 2 * len(pairing) > len(best)
        if rival and 10 * sum(best.get(k, row) != row for k, row in pairing.items()) > len(pairing):
            raise sheet.error(
                f"'{sheet.names[place]}' and '{sheet.names[other]}' both match the samples of "
                f"{data.source}, in different ways. Choose one with --id."
            )
    return side, place


def _name_place(matrix: Table, sample_keys: Collection[str]) -> int:
    """The first column that is no sample and, if another could be it, no row number."""
    free = [k for k, name in enumerate(matrix.names) if id_key(name) not in sample_keys]
    worded = [k for k in free if matrix.cells.words[k].mean() > 0.9]
    if worded and (free[0] > 0 or counts_rows(matrix, 0)):
        return worded[0]
    if not free or free[0] > 0:
        raise matrix.error("has no column of the genes' names. Put them in the first column.")
    return 0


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
