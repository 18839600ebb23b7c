"""A table as it was read: named columns of numbers or text, not yet given a meaning."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markersift.core.arrays import Bools, Ints
from markersift.core.errors import InputError, quoted, suggestion
from markersift.core.findings import Finding
from markersift.tables.cells import Cells, number_text


def name_key(name: str) -> str:
    """What is left of a name once letter case and spacing are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Table:
    source: str  # what messages call it
    names: list[str]
    cells: Cells
    positions: Ints  # of each row in the source
    unit: str  # what those positions count: "line", "row" or "sample"
    sha256: str
    decimal: str | None = "."  # the decimal mark, or None where the table does not show it
    categorical: frozenset[str] = frozenset()  # columns that the source itself calls so
    top: int = 0  # the position of the header
    findings: tuple[Finding, ...] = ()
    described: int = 0  # so many first columns describe the samples of a matrix, the ID first
    assay: bool = False  # the format itself says that all the others are measurements
    sheet_decimal: str | None = "."  # of the columns that describe samples
    stated_decimal: bool = False  # by the user
    some_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def error(self, message: str) -> InputError:
        return InputError(f"{self.source}: {message}")

    def place(self, row: int) -> str:
        if self.unit == "sample":
            return f"sample '{self.text(0)[row]}'"
        return f"{self.unit} {self.positions[row]}"

    def text(self, place: int) -> list[str]:
        return self.cells.text(place)

    def codes(self, place: int) -> dict[str, str]:
        """The label of each code, in a column that has value labels."""
        if self.names[place] not in self.categorical:
            return dict(self.some_labels.get(self.names[place], {}))
        pairs = zip(self.cells.numbers[place].tolist(), self.text(place), strict=True)
        return {number_text(code): label for code, label in pairs if code == code}

    def take(self, rows: Bools | Ints) -> "Table":
        if rows.dtype == bool and rows.all():
            return self
        numbers = np.arange(len(self.positions))[rows]
        return replace(self, cells=self.cells.rows(numbers), positions=self.positions[numbers])

    def only(self, places: list[int]) -> "Table":
        """Some of the columns."""
        return replace(
            self,
            names=[self.names[place] for place in places],
            cells=self.cells.columns(np.array(places, np.int64)),
            described=sum(place < self.described for place in places),
        )

    def rewritten(self, place: int, cells: list[str]) -> "Table":
        """With other text in one column."""
        if cells == self.text(place):
            return self
        new = Cells.of_rows([cells], 1, self.decimal, None)[0]
        parts = [self.cells.columns(slice(place)), new, self.cells.columns(slice(place + 1, None))]
        return replace(self, cells=Cells.beside(parts))

    def noting(self, *findings: Finding) -> "Table":
        return replace(self, findings=(*self.findings, *findings))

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
            first, second = (place + 1 - self.described for place in exact[:2])
            which = f"{'measurements' if self.described else 'columns'} {first} and {second}"
            if first < 1:
                which = "a sample description and a measurement"
            raise self.error(f"{which} are both named '{name}'. Rename or delete one of them.")
        return (exact or alike)[0] if exact or len(alike) == 1 else None

    def require_unique_names(self) -> None:
        if len(set(self.names)) < len(self.names):
            for name in self.names:
                self.look_up(name)

    def find(self, name: str, option: str) -> int:
        place = self.look_up(name)
        if place is not None:
            return place
        remedy = suggestion(name, self.names)
        if self.described > 1:
            remedy = f"The samples are described by {quoted(self.names[: self.described], 30)}."
        elif option == "--outcome" and not remedy.endswith("?"):
            remedy += " If it is in a sample sheet or a CLS file, give that as --samples."
        raise self.error(f"no column '{name}' ({option}). {remedy}")
