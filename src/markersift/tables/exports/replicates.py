"""Putting each value in its cell of a wide table, where several values may claim one cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted
from markersift.options.table import Replicates
from markersift.tables.cells import Cells
from markersift.tables.choices import ALL_VISITS, Choices
from markersift.tables.labels import MISSING, label_key
from markersift.tables.table import Table


class Gathered(NamedTuple):
    """One value for each cell of a wide table."""

    cells: Cells  # of one column, with a row for each of those cells
    rows: Ints  # where each came from, or -1
    n_repeated: int  # cells that had several different values
    unsettled: tuple[int, int] | None  # two rows that differ, and that the rule cannot reconcile


def gather(values: Cells, slots: Ints, n_slots: int, rule: Replicates | None) -> Gathered:
    """Put each of one column's values in its slot. A slot of -1 leaves the value out.

    A gap never displaces a value, and equal values count as one. Different values need a ``rule``,
    and their mean needs them all to be plain numbers.
    """
    numbers = values.numbers[0]
    rows = np.flatnonzero((slots >= 0) & has_value(values))
    own = slots[rows]
    chosen = np.full(n_slots, -1 if rule == "last" else len(slots))
    (np.maximum if rule == "last" else np.minimum).at(chosen, own, rows)
    chosen[chosen == len(slots)] = -1
    cells = values.rows_or_blank(chosen)

    others = rows[chosen[own] != rows]
    rivals = chosen[slots[others]]
    differ = numbers[others] != numbers[rivals]
    has_word = np.isnan(numbers[others]) | np.isnan(numbers[rivals])
    texts = zip(*(values.rows(one[has_word]).text(0) for one in (others, rivals)), strict=True)
    differ[has_word] = [label_key(first) != label_key(second) for first, second in texts]
    repeated = np.unique(slots[others[differ]])

    is_open = differ & has_word if rule == "mean" else differ & (rule is None)
    if is_open.any():
        first = int(is_open.argmax())
        return Gathered(cells, chosen, len(repeated), (int(rivals[first]), int(others[first])))
    if rule == "mean" and len(repeated):
        sums = np.bincount(own, numbers[rows], n_slots)
        cells.numbers[0, repeated] = sums[repeated] / np.bincount(own)[repeated]
        cells.index[0, repeated] = -1
    return Gathered(cells, chosen, len(repeated), None)


def has_value(column: Cells) -> Bools:
    """Return which cells of one column are neither empty nor a word for a missing value."""
    filled = ~np.isnan(column.numbers[0])
    words = np.flatnonzero(column.words[0])
    texts = column.rows(words).text(0)
    missing = {text for text in set(texts) if label_key(text) in MISSING}
    filled[words] = [text not in missing for text in texts]
    return filled


def replicates_remedy(rule: Replicates | None) -> str:
    """Return how to settle values that ``gather`` could not."""
    if rule == "mean":
        return "Only plain numbers have a mean, so choose with --replicates first or last"
    return "Choose with --replicates first, last or mean"


def replicates_sentence(rule: Replicates | None, n_repeated: int) -> str:
    """Return what the methods say of repeated values, if there were any."""
    if not n_repeated:
        return ""
    taken = "their mean" if rule == "mean" else f"the {rule}"
    return (
        f"Where a measurement had several values ({counted(n_repeated, 'time')}), {taken} was used."
    )


def chosen_visits(
    table: Table, choices: Choices, visits: Sequence[str], id_name: str
) -> tuple[str, ...]:
    """Return the chosen ones of a file's visits, or ``ALL_VISITS`` alone, or none if none was.

    A user who gives the column of IDs as ``--group`` has said that a patient has several rows.
    """
    by_key = {label_key(visit): visit for visit in visits}
    learned = tuple(visit for export in choices.learned for visit in export.visits)
    wanted = list(map(label_key, choices.visits or learned))
    if wanted == [ALL_VISITS]:
        return (ALL_VISITS,)
    if not wanted and choices.group is not None and label_key(choices.group) == label_key(id_name):
        return (ALL_VISITS,)
    unknown = [visit for visit in choices.visits if label_key(visit) not in by_key]
    if unknown:
        raise table.error(
            f"has no visit {quoted(unknown)} (--visit). Choose from {quoted(visits, 12)}, or "
            f"give --visit {ALL_VISITS}."
        )
    if wanted and any(visits) and by_key.keys().isdisjoint(wanted):
        raise table.error(
            f"the model was learned from the visit {quoted(learned)}, and this file has "
            f"{quoted(visits, 12)}. Export that visit, or choose one of these with --visit."
        )
    return tuple(dict.fromkeys(by_key[key] for key in wanted if key in by_key))


def visits_sentence(visits: Sequence[str]) -> str:
    """Return what the methods say of the chosen visits, if any were chosen."""
    if tuple(visits) == (ALL_VISITS,):
        return "Each visit was a sample of its patient."
    return f"The markers were those of {quoted(visits)}." if visits else ""
