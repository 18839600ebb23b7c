"""The codes that the user declares to mean "no value": in every column, or in one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.tables.labels import Labels, label_key, read_labels
from markersift.tables.table import Table

# These label keys say that a value is not known. They are neither a number nor an outcome's class,
# but can be a level of a categorical marker.
UNKNOWN = frozenset(
    {"unknown", "unk", "nk", "n/k", "no data", "no information", "pending", "tbd", "refused"}
    | {
        "unspecified",
        "unavailable",
        "unevaluable",
        "lost to follow up",
        "lost to follow-up",
        "ltfu",
    }
    | {
        f"not {word}"
        for word in ("known", "done", "tested", "measured", "assessed", "evaluated", "evaluable")
    }
    | {f"not {word}" for word in ("performed", "recorded", "reported", "specified", "applicable")}
)


class Missing:
    """The missing-value codes of a table's columns, as label keys.

    Each item of ``declared`` is ``CODE`` or ``COLUMN=CODE``. A column that the table lacks is
    refused if ``strict``, and is otherwise ignored.
    """

    def __init__(self, table: Table, declared: Iterable[str] = (), *, strict: bool = True) -> None:
        self.everywhere: set[str] = set()
        self.by_column: dict[int, set[str]] = defaultdict(set)  # by column index
        for item in declared:
            # A column's name may itself hold "=", so try each. In "<=" and ">=" it is no divider.
            cuts = [k for k in range(1, len(item)) if item[k] == "=" and item[k - 1] not in "<>"]
            if not cuts:
                self.everywhere.add(label_key(item))
                continue
            columns = [table.look_up(item[:cut].strip()) for cut in cuts]
            for cut, column in zip(cuts, columns, strict=True):
                if column is not None:
                    self.by_column[column].add(label_key(item[cut + 1 :]))
            if strict and all(column is None for column in columns):
                table.find(item[: cuts[0]].strip(), "--missing")  # raises, with a suggestion

    def any(self) -> bool:
        """Tell whether any code applies to the table."""
        return bool(self.everywhere or self.by_column)

    def of(self, column: int) -> set[str]:
        """Return the codes that apply to a column."""
        return self.everywhere | self.by_column.get(column, set())

    def of_outcome(self, column: int) -> set[str]:
        """Return the codes that apply to the outcome's column.

        A number declared for every column is left out: one that stands for a missing measurement,
        such as 0, may well be a class.
        """
        not_numbers = {code for code in self.everywhere if re.search(r"[^-\d.]", code)}
        return not_numbers | self.by_column.get(column, set())


def column_and_code(declared: str) -> tuple[str | None, str]:
    """Return the column, if any, and the code of an item such as ``chol=0``, without a table."""
    column, _, code = declared.rpartition("=")
    if not column or column[-1] in "<>":
        return None, declared
    return column.strip(), code.strip()


def is_code(values: Floats, codes: Collection[str]) -> Bools:
    """Return a mask, shaped as ``values``, of those equal to one of the numeric codes."""
    numeric = [code for code in codes if re.fullmatch(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", code)]
    return np.isin(values, [float(code.replace(",", ".")) for code in numeric])


def cells_without(table: Table, column: int, codes: Collection[str]) -> list[str]:
    """Return a column's text, emptied where the number behind it is one of these codes."""
    coded = is_code(table.cells.numbers[column], codes).tolist()
    return ["" if absent else cell for cell, absent in zip(table.text(column), coded, strict=True)]


def labels_of(table: Table, column: int, codes: Collection[str]) -> Labels:
    """Read a column as categories, in which these codes are missing, as numbers or as text."""
    return read_labels(cells_without(table, column, codes), codes)
