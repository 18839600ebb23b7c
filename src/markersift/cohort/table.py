"""A table as it was read: named columns of numbers or text, not yet given a meaning."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markersift.arrays import Bools, Floats, Ints, Texts
from markersift.errors import InputError, suggestion
from markersift.exhibits import Finding

Column = Floats | Texts
TEXT = np.dtypes.StringDType()


def name_key(name: str) -> str:
    """What is left of a name once letter case and spacing are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def as_text(column: Column) -> list[str]:
    """The cells as they would be typed: whole numbers without a point, and NaN as empty."""
    if column.dtype == TEXT:
        return column.tolist()
    return ["" if value != value else repr(value).removesuffix(".0") for value in column.tolist()]


@dataclass(frozen=True)
class Table:
    source: str  # what messages call it
    names: list[str]
    columns: list[Column]
    positions: Ints  # of each row in the source
    unit: str  # what those positions count: "line" or "row"
    sha256: str
    decimal: str | None = "."  # the decimal mark, or None where the table does not show it
    categorical: frozenset[str] = frozenset()  # columns that the source itself calls so
    top: int = 0  # the position of the header
    findings: tuple[Finding, ...] = field(default=())

    def error(self, message: str) -> InputError:
        return InputError(f"{self.source}: {message}")

    def place(self, row: int) -> str:
        return f"{self.unit} {self.positions[row]}"

    def take(self, rows: Bools) -> "Table":
        if rows.all():
            return self
        columns = [column[rows] for column in self.columns]
        return replace(self, columns=columns, positions=self.positions[rows])

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[name_key(name)].append(place)
        return places

    def look_up(self, name: str) -> int | None:
        """The column of exactly that name, or else the only one that differs in case or spacing."""
        alike = self._by_key.get(name_key(name), [])
        exact = [place for place in alike if self.names[place] == name]
        if name and len(exact) > 1:
            raise self.error(
                f"columns {exact[0] + 1} and {exact[1] + 1} are both named '{name}'. "
                "Rename or delete one of them."
            )
        return (exact or alike)[0] if exact or len(alike) == 1 else None

    def find(self, name: str, option: str) -> int:
        place = self.look_up(name)
        if place is None:
            raise self.error(f"no column '{name}' ({option}). {suggestion(name, self.names)}")
        return place
