"""A table as it was read: named columns of numbers or text, not yet given a meaning."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markersift.core.arrays import Bools, Ints
from markersift.core.errors import Choice, InputError, quoted, suggestion
from markersift.core.findings import Finding
from markersift.tables.cells import Cells, number_text
from markersift.tables.choices import Export, StatedScale


def name_key(name: str) -> str:
    """Return a key that is equal for names that differ only in letter case and spacing."""
    if name.isascii() and name.isalnum():
        return name.lower()
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Part:
    """One of several tables that were joined side by side."""

    name: str  # what a report calls it
    columns: frozenset[str]  # the names of its measurements
    decimal: str | None
    is_matrix: bool  # its file had a column for each sample
    scale: StatedScale | None = None


@dataclass(frozen=True)
class Table:
    """Named columns of cells, with what is needed to point to a cell in a message.

    A table made from a matrix, or joined to a sample sheet, has ``described`` > 0. That many
    first columns describe the samples, starting with their ID, and the rest are the data's own.
    """

    source: str  # what messages call it
    names: list[str]
    cells: Cells
    positions: Ints  # (rows,): the number of each row in the source, from 1
    # What those positions count: "line" or "row"; "sample" if the file had a column for each; or
    # "ID" if a row was put together from several.
    unit: str
    sha256: str
    decimal: str | None = "."  # the decimal mark, or None where the table does not show it
    categorical: frozenset[str] = frozenset()  # columns that the source itself declares so
    top: int = 0  # the position of the header
    findings: tuple[Finding, ...] = ()
    n_descriptions: int = 0
    assay: bool = False  # the format guarantees that the other columns are all measurements
    sheet_decimal: str | None = "."  # the decimal mark of the columns that describe samples
    stated_decimal: bool = False  # the user gave --decimal
    # The label of each code, by column name, in columns where only some codes have a value label.
    partial_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    parts: tuple[Part, ...] = ()  # with --table, all the tables in their order
    preamble: tuple[list[str], ...] = ()  # the rows above the header
    exports: tuple[Export, ...] = ()  # how each file that was an export was read
    scale: StatedScale | None = None  # of the measurements, if the format states it
    plates: tuple[str, ...] = ()  # the names of an export's columns of plates or batches
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names that columns answer to

    def error(self, message: str, choices: Sequence[Choice] = ()) -> InputError:
        """Return an error whose message starts with the table's source."""
        return InputError(f"{self.source}: {message}", choices=choices)

    def cell_error(self, row: int, column: int, message: str) -> InputError:
        """Return an error whose message starts with the source, row and column of a cell."""
        return self.error(f"{self.row_location(row)}, column '{self.names[column]}': {message}")

    def row_location(self, row: int) -> str:
        """Return where the user finds a row, such as ``line 7`` or ``sample 'GSM1'``."""
        if self.unit in ("sample", "ID"):
            return f"sample '{self.text(0)[row]}'"
        return f"{self.unit} {self.positions[row]}"

    def text(self, column: int) -> list[str]:
        """Return the text of each cell of a column."""
        return self.cells.text(column)

    def row_text(self, row: int) -> list[str]:
        """Return the text of each cell of a row."""
        return self.cells.rows(np.array([row])).transposed().text(0)

    def decimal_of(self, column: int) -> str | None:
        """Return the decimal mark of the file that a column came from."""
        if column < self.n_descriptions:
            return self.sheet_decimal
        name = self.names[column]
        return next((part.decimal for part in self.parts if name in part.columns), self.decimal)

    def codes(self, column: int) -> dict[str, str]:
        """Return the value label of each code in a column, or nothing if it has no labels."""
        name = self.names[column]
        if name not in self.categorical:
            return dict(self.partial_labels.get(name, {}))
        pairs = zip(self.cells.numbers[column].tolist(), self.text(column), strict=True)
        return {number_text(code): label for code, label in pairs if code == code}  # not NaN

    def take(self, rows: Bools | Ints) -> "Table":
        """Return the table with only these rows, given as a mask or as indices."""
        if rows.dtype == bool and rows.all():
            return self
        indices = np.arange(len(self.positions))[rows]
        return replace(self, cells=self.cells.rows(indices), positions=self.positions[indices])

    def select_columns(self, columns: list[int]) -> "Table":
        """Return the table with only these columns, in this order."""
        return replace(
            self,
            names=[self.names[column] for column in columns],
            cells=self.cells.columns(np.array(columns, np.int64)),
            n_descriptions=sum(column < self.n_descriptions for column in columns),
        )

    def with_text(self, column: int, texts: list[str]) -> "Table":
        """Return the table with other text in one column."""
        if texts == self.text(column):
            return self
        before = self.cells.columns(slice(column))
        changed, _ = Cells.of_rows([texts], 1, decimal=self.decimal, default=None)
        after = self.cells.columns(slice(column + 1, None))
        return replace(self, cells=Cells.side_by_side([before, changed, after]))

    def with_findings(self, *findings: Finding) -> "Table":
        """Return the table with further findings."""
        return replace(self, findings=(*self.findings, *findings))

    @cached_property
    def _columns_by_key(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for column, name in enumerate(self.names):
            columns[name_key(name)].append(column)
        return columns

    def look_up(self, name: str) -> int | None:
        """Return the column of exactly that name, or else the only one with its ``name_key``.

        Return None if there is no such column. Refuse a name that two columns have.
        """
        if name_key(name) not in self._columns_by_key:
            name = self.aliases.get(name, name)
        alike = self._columns_by_key.get(name_key(name), [])
        exact = [column for column in alike if self.names[column] == name]
        if name and len(exact) > 1:
            raise self._repeated_name(name, exact[0], exact[1])
        if exact:
            return exact[0]
        return alike[0] if len(alike) == 1 else None

    def _repeated_name(self, name: str, first: int, second: int) -> InputError:
        if first < self.n_descriptions:
            which = "a sample description and a measurement"
        else:
            kind = "measurements" if self.n_descriptions else "columns"
            which = (
                f"{kind} {first + 1 - self.n_descriptions} and {second + 1 - self.n_descriptions}"
            )
        return self.error(f"{which} are both named '{name}'. Rename or delete one of them.")

    def require_unique_names(self) -> None:
        """Refuse a table in which two columns have one name. Several may have no name."""
        if len(set(self.names)) < len(self.names):
            for name in self.names:
                self.look_up(name)

    def find(self, name: str, option: str) -> int:
        """Return the column that ``option`` names, as ``look_up`` does, or refuse the name."""
        column = self.look_up(name)
        if column is not None:
            return column
        remedy = suggestion(name, self.names)
        if self.n_descriptions > 1:
            remedy = (
                f"The samples are described by {quoted(self.names[: self.n_descriptions], 30)}."
            )
        elif option == "--outcome" and not remedy.endswith("?"):
            remedy += " If it is in a sample sheet or a CLS file, give that as --samples."
        raise self.error(f"no column '{name}' ({option}). {remedy}")
