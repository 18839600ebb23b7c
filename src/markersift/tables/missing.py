"""The codes that the user declares to mean "no value": in every column, or in one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.tables.labels import Labels, label_key, read_labels
from markersift.tables.table import Table


class Missing:
    """From ``CODE`` and ``COLUMN=CODE``. Unless ``strict``, the table may lack the column."""

    def __init__(self, table: Table, declared: Iterable[str] = (), *, strict: bool = True) -> None:
        self.everywhere: set[str] = set()
        self.by_place: dict[int, set[str]] = defaultdict(set)
        for item in declared:
            cuts = [k for k in range(1, len(item)) if item[k] == "=" and item[k - 1] not in "<>"]
            found = {cut: table.look_up(item[:cut].strip()) for cut in cuts}
            for cut, place in found.items():
                if place is not None:
                    self.by_place[place].add(label_key(item[cut + 1 :]))
            if not cuts:
                self.everywhere.add(label_key(item))
            elif strict and set(found.values()) == {None}:
                table.find(item[: cuts[0]].strip(), "--missing")

    def any(self) -> bool:
        return bool(self.everywhere or self.by_place)

    def of(self, place: int) -> set[str]:
        """The codes, as label keys."""
        return self.everywhere | self.by_place.get(place, set())

    def of_outcome(self, place: int) -> set[str]:
        """A number that stands for a missing measurement, such as 0, may well be a class."""
        words = {code for code in self.everywhere if re.search(r"[^-\d.]", code)}
        return words | self.by_place.get(place, set())


def is_code(values: Floats, codes: Collection[str]) -> Bools:
    numeric = [code for code in codes if re.fullmatch(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", code)]
    return np.isin(values, [float(code.replace(",", ".")) for code in numeric])


def cells_without(table: Table, place: int, codes: Collection[str]) -> list[str]:
    """The column's text, empty where the number behind it is one of these codes."""
    gone = is_code(table.cells.numbers[place], codes).tolist()
    return ["" if absent else cell for cell, absent in zip(table.text(place), gone, strict=True)]


def labels_of(table: Table, place: int, codes: Collection[str]) -> Labels:
    return read_labels(cells_without(table, place, codes), codes)
