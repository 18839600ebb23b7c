"""What markers cost. An assay is paid once, however many of a panel's markers it gives.

An *item* is anything that is paid for once: an assay, or a marker that is measured by itself.
"""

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

OTHERS = "*"  # the marker name of the row that prices every marker without a row
_HEADINGS = {
    "marker": r"markers?|name|biomarker|variable|feature|gene|column",
    "price": r"(price|cost)s?\b.*",
    "assay": r"assays?|test|panel|kit",
    "needs": r"needs|parts|requires|components",
}
_CURRENCY = re.compile(r"[$€£¥₽]\s*")


@dataclass(frozen=True)
class Prices:
    """The items that each marker needs, and their prices."""

    needs: csr_array  # (markers, items): 1 where the item must be paid for to have the marker
    price: Floats  # (items,)

    def cost(self, markers: Ints) -> float:
        """Return the cost of a panel, rounded so that equal totals compare as equal."""
        items = np.unique(self.needs[markers].indices)
        return float(self.price[items].sum().round(9))

    def extra(self, markers: Ints) -> Floats:
        """Return what each marker would add to the cost of this panel, with shape (markers,)."""
        unpaid = self.price.copy()
        unpaid[self.needs[markers].indices] = 0.0
        return self.needs @ unpaid


@dataclass(frozen=True, kw_only=True)
class _PriceList:
    """A file of prices. Each list or array has one entry for each of its rows."""

    table: Table
    markers: list[str]  # empty on a row that only prices an assay
    prices: Floats  # NaN where none is given
    assays: list[str]
    parts: list[list[str]]  # the markers that it is computed from
    row_of: dict[str, int]  # by the name_key of the marker


def read_prices(
    path: Path, markers: Sequence[str], unused: Collection[str], free: Collection[int]
) -> Prices:
    """Read the prices of ``markers``, and refuse a file that leaves one without a price.

    The file may list the ``unused`` columns, although they are no markers. It need not list the
    markers whose indices are in ``free``.
    """
    listed = _read_price_list(path)
    _require_known_markers(listed, markers, unused)
    item_of_row, item_prices = _items(listed)
    exact_row_of = {name: row for row, name in enumerate(listed.markers)}
    others_row = listed.row_of.get(OTHERS)

    pairs: list[tuple[int, int]] = []  # of a marker, and an item that it needs
    unpriced = []
    for marker, name in enumerate(markers):
        row = exact_row_of.get(name, listed.row_of.get(name_key(name)))
        if row is not None:
            items = _needed_items(listed, item_of_row, row)
        elif marker in free:
            continue
        elif others_row is None:
            unpriced.append(name)
            continue
        elif listed.assays[others_row]:
            items = _needed_items(listed, item_of_row, others_row)
        else:
            # With no assay to share, each of the others is a new item at that price.
            items = {len(item_prices)}
            item_prices.append(item_prices[item_of_row[others_row]])
        pairs += [(marker, item) for item in items]
    if unpriced:
        raise listed.table.error(
            f"gives no price for {quoted(unpriced)}. Add a row for each, with 0 if it is free, or "
            f"one for the marker {OTHERS} that prices all the others."
        )
    marker_indices, item_indices = np.array(pairs, np.int64).reshape(-1, 2).T
    needs = membership(marker_indices, item_indices, (len(markers), len(item_prices)))
    return Prices(needs.astype(np.float64), np.array(item_prices))


def _read_price_list(path: Path) -> _PriceList:
    table = read_table(path, ("marker", "price", "cost"), ReadOptions())
    table.require_unique_names()
    marker_column = _find_column(table, "marker")
    price_column = _find_column(table, "price")
    if marker_column is None or price_column is None:
        raise table.error(
            f"has the columns {quoted(table.names)}. It needs a header with 'marker' and 'price', "
            "and may have 'assay' and 'needs'."
        )
    prices = _read_price_column(table, price_column)
    markers = table.text(marker_column)
    row_of = _rows_by_marker(table, markers)
    return _PriceList(
        table=table,
        markers=markers,
        prices=prices,
        assays=_optional_column(table, "assay"),
        parts=[_split_parts(cell, row_of) for cell in _optional_column(table, "needs")],
        row_of=row_of,
    )


def _find_column(table: Table, role: str) -> int | None:
    """Return the first column that has one of the usual headings of a role."""
    for column, name in enumerate(table.names):
        if re.fullmatch(_HEADINGS[role], name_key(name)):
            return column
    return None


def _optional_column(table: Table, role: str) -> list[str]:
    """Return the text of a role's column, or empty cells if there is none."""
    column = _find_column(table, role)
    return [""] * len(table.positions) if column is None else table.text(column)


def _read_price_column(table: Table, column: int) -> Floats:
    """Return the prices, ignoring currency signs. Refuse any that is negative or a bound."""
    written = table.text(column)
    without_currency = table.with_text(column, [_CURRENCY.sub("", cell) for cell in written])
    numbers = read_numbers(without_currency, column, ())
    require_numbers(table, column, numbers, "Give a price.")
    wrong = (numbers.values < 0) | numbers.limited
    if wrong.any():
        row = int(wrong.argmax())
        raise table.error(
            f"{table.row_location(row)}: the price {written[row]} is negative or not exact. Give 0 "
            "or more."
        )
    return numbers.values


def _rows_by_marker(table: Table, names: list[str]) -> dict[str, int]:
    """Return the row of each marker's ``name_key``. Refuse a marker that is on two rows."""
    first: dict[str, int] = {}
    for row, name in enumerate(names):
        if name and first.setdefault(name, row) != row:
            raise table.error(
                f"'{name}' is on {table.row_location(first[name])} and {table.row_location(row)}. "
                f"Keep one."
            )
    return {name_key(name): row for name, row in first.items()}


def _split_parts(cell: str, row_of: dict[str, int]) -> list[str]:
    """Return the names in a ``needs`` cell. A listed marker's own name may hold a comma."""
    if name_key(cell) in row_of:
        return [cell]
    parts = map(str.strip, re.split("[;,|]", cell))
    return [part for part in parts if part]


def _require_known_markers(
    listed: _PriceList, markers: Sequence[str], unused: Collection[str]
) -> None:
    """Refuse a row that names no column of the cohort and no part of another row."""
    parts = (part for row_parts in listed.parts for part in row_parts)
    known = set(map(name_key, (*markers, *unused, OTHERS, *parts)))
    for row, name in enumerate(listed.markers):
        if name and name_key(name) not in known:
            raise listed.table.error(
                f"{listed.table.row_location(row)}: '{name}' is no marker of the cohort. "
                f"{suggestion(name, markers)}"
            )


def _items(listed: _PriceList) -> tuple[list[int], list[float]]:
    """Return each row's item, which is its assay or else its own, and each item's price.

    An assay needs its price on only one of its rows. A marker with parts and no assay needs none.
    """
    table = listed.table
    prices = listed.prices
    keys = [name_key(assay.rstrip(". ")) or row for row, assay in enumerate(listed.assays)]
    priced_on: dict[str | int, int] = {}
    for row in np.flatnonzero(~np.isnan(prices)).tolist():
        first = priced_on.setdefault(keys[row], row)
        if prices[first] != prices[row]:
            raise table.error(
                f"the assay '{listed.assays[row]}' costs {prices[first]:g} on "
                f"{table.row_location(first)} "
                f"and {prices[row]:g} on {table.row_location(row)}. Give the price of the whole "
                f"assay."
            )
    for row, key in enumerate(keys):
        if key not in priced_on and (listed.assays[row] or not listed.parts[row]):
            raise table.error(
                f"{table.row_location(row)} has no price. Give one, or 0 if it is free."
            )
    item_of = {key: item for item, key in enumerate(dict.fromkeys(keys))}
    item_prices = [float(prices[priced_on[key]]) if key in priced_on else 0.0 for key in item_of]
    return [item_of[key] for key in keys], item_prices


def _needed_items(
    listed: _PriceList, item_of_row: list[int], row: int, ancestors: tuple[int, ...] = ()
) -> set[int]:
    """Return a row's item and, recursively, those of its parts. ``ancestors`` reveal a cycle."""
    table = listed.table
    if row in ancestors:
        raise table.error(
            f"{table.row_location(row)}: '{listed.markers[row]}' needs itself. Correct it."
        )
    items = {item_of_row[row]}
    for part in listed.parts[row]:
        part_row = listed.row_of.get(name_key(part))
        if part_row is None:
            raise table.error(
                f"{table.row_location(row)} needs '{part}', which has no row. Add one with its "
                f"price."
            )
        items |= _needed_items(listed, item_of_row, part_row, (*ancestors, row))
    return items
