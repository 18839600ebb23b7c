"""What markers cost. An assay is paid once, however many of a panel's markers it gives."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from markersift.cohort.side_files.graph import membership
from markersift.core.arrays import Floats, Ints
from markersift.core.errors import quoted, suggestion
from markersift.options.table import ReadOptions
from markersift.tables.numbers import read_numbers, require_numbers
from markersift.tables.read import read_table
from markersift.tables.table import Table, name_key

OTHERS = "*"
_HEADINGS = {
    "marker": r"markers?|name|biomarker|variable|feature|gene|column",
    "price": r"(price|cost)s?\b.*",
    "assay": r"assays?|test|panel|kit",
    "needs": r"needs|parts|requires|components",
}
_CURRENCY = re.compile(r"[$€£¥₽]\s*")


@dataclass(frozen=True)
class Prices:
    needs: csr_array  # (markers, items): what must be paid for to have each marker
    price: Floats  # of each item

    def cost(self, markers: Ints) -> float:
        return float(self.price[np.unique(self.needs[markers].indices)].sum().round(9))

    def extra(self, markers: Ints) -> Floats:
        """What each marker would add to the cost of these."""
        unpaid = self.price.copy()
        unpaid[self.needs[markers].indices] = 0.0
        return self.needs @ unpaid


def read_prices(
    path: Path, markers: Sequence[str], unused: Collection[str], free: Collection[int]
) -> Prices:
    """``unused`` columns may be listed although they are no markers. ``free`` ones need not be."""
    table = read_table(path, ("marker", "price", "cost"), ReadOptions())
    cells, prices = _columns(table)
    row_of = _rows_by_marker(table, cells["marker"])
    parts = [list(filter(None, map(str.strip, re.split("[;,|]", cell)))) for cell in cells["needs"]]
    parts = [
        [cell] if name_key(cell) in row_of else own
        for cell, own in zip(cells["needs"], parts, strict=True)
    ]
    known = set(map(name_key, (*markers, *unused, OTHERS, *(p for own in parts for p in own))))
    for row, name in enumerate(cells["marker"]):
        if name and name_key(name) not in known:
            raise table.error(
                f"{table.place(row)}: '{name}' is no marker of the cohort. "
                f"{suggestion(name, markers)}"
            )
    item_of, price = _items(table, cells["assay"], prices, parts)

    def items(row: int, through: tuple[int, ...] = ()) -> set[int]:
        if row in through:
            raise table.error(
                f"{table.place(row)}: '{cells['marker'][row]}' needs itself. Correct it."
            )
        found = {item_of[row]}
        for part in parts[row]:
            if name_key(part) not in row_of:
                raise table.error(
                    f"{table.place(row)} needs '{part}', which has no row. Add one with its price."
                )
            found |= items(row_of[name_key(part)], (*through, row))
        return found

    pairs, unlisted = list[tuple[int, int]](), list[str]()
    exact = {name: row for row, name in enumerate(cells["marker"])}
    for j, name in enumerate(markers):
        if (own := exact.get(name, row_of.get(name_key(name)))) is not None:
            pairs += [(j, item) for item in items(own)]
        elif j in free:
            continue
        elif (rest := row_of.get(OTHERS)) is None:
            unlisted.append(name)
        elif cells["assay"][rest]:
            pairs += [(j, item) for item in items(rest)]
        else:
            pairs.append((j, len(price)))
            price.append(price[item_of[rest]])
    if unlisted:
        raise table.error(
            f"gives no price for {quoted(unlisted)}. Add a row for each, with 0 if it is free, or "
            f"one for the marker {OTHERS} that prices all the others."
        )
    ends = np.array(pairs, np.int64).reshape(-1, 2).T
    needs = membership(ends[0], ends[1], (len(markers), len(price)))
    return Prices(needs.astype(np.float64), np.array(price))


def _columns(table: Table) -> tuple[dict[str, list[str]], Floats]:
    table.require_unique_names()
    places = {
        role: next((k for k, n in enumerate(table.names) if re.fullmatch(usual, name_key(n))), None)
        for role, usual in _HEADINGS.items()
    }
    if places["marker"] is None or places["price"] is None:
        raise table.error(
            f"has the columns {quoted(table.names)}. It needs a header with 'marker' and 'price', "
            "and may have 'assay' and 'needs'."
        )
    blank = [""] * len(table.positions)
    cells = {role: blank if k is None else table.text(k) for role, k in places.items()}
    priced = table.rewritten(places["price"], [_CURRENCY.sub("", cell) for cell in cells["price"]])
    numbers = read_numbers(priced, places["price"], ())
    require_numbers(table, places["price"], numbers, "Give a price.")
    if (wrong := (numbers.values < 0) | numbers.limited).any():
        row = int(wrong.argmax())
        raise table.error(
            f"{table.place(row)}: the price {cells['price'][row]} is negative or not exact. Give 0 "
            "or more."
        )
    return cells, numbers.values


def _rows_by_marker(table: Table, names: list[str]) -> dict[str, int]:
    first: dict[str, int] = {}
    for row, name in enumerate(names):
        if name and first.setdefault(name, row) != row:
            raise table.error(
                f"'{name}' is on {table.place(first[name])} and {table.place(row)}. Keep one."
            )
    return {name_key(name): row for name, row in first.items()}


def _items(
    table: Table, assays: list[str], prices: Floats, parts: list[list[str]]
) -> tuple[list[int], list[float]]:
    """Each row's item, which is its assay or else its own, and each item's price."""
    keys = [name_key(assay.rstrip(". ")) or row for row, assay in enumerate(assays)]
    priced_on: dict[str | int, int] = {}
    for row in np.flatnonzero(~np.isnan(prices)).tolist():
        if prices[first := priced_on.setdefault(keys[row], row)] != prices[row]:
            raise table.error(
                f"the assay '{assays[row]}' costs {prices[first]:g} on {table.place(first)} and "
                f"{prices[row]:g} on {table.place(row)}. Give the price of the whole assay."
            )
    for row, key in enumerate(keys):
        if key not in priced_on and (assays[row] or not parts[row]):
            raise table.error(f"{table.place(row)} has no price. Give one, or 0 if it is free.")
    number = {key: k for k, key in enumerate(dict.fromkeys(keys))}
    price = [float(prices[priced_on[key]]) if key in priced_on else 0.0 for key in number]
    return [number[key] for key in keys], price
