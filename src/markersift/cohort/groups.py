"""Which rows belong to one patient, and must therefore share a fold."""

import numpy as np
import scipy

from markersift.cohort.set_names import seem_to_be_sets
from markersift.core.arrays import Ints
from markersift.tables.labels import read_labels
from markersift.tables.names import name_words
from markersift.tables.table import Table


def read_groups(table: Table, column: int) -> Ints:
    """Return each row's group code, from a column that must be complete."""
    codes = read_labels(table.text(column)).codes
    if (codes < 0).any():
        raise table.error(
            f"{table.row_location(int(codes.argmin()))} has no value in '{table.names[column]}' "
            f"(--group). "
            "Fill it in: every row needs its group."
        )
    return codes


def require_grouped(
    table: Table,
    column: int,
    groups: Ints | None,
    *,
    validating: bool = False,
    y: Ints | None = None,
) -> None:
    """Refuse an ID column in which one ID is on rows of different groups.

    ``validating`` words the error for an external validation, which has no folds. The classes
    ``y`` show whether the IDs are rather those of matched sets.
    """
    labels = read_labels(table.text(column))
    rows = _first_ungrouped_repeat(labels.codes, groups)
    if rows is None:
        return
    earlier, later = rows
    name = table.names[column]
    both_rows = f"{table.row_location(earlier)} and {table.row_location(later)}"
    if validating:
        raise table.error(
            f"column '{name}' looks like a patient ID that repeats ({both_rows}), and counting "
            f"rows as patients would make the intervals too narrow. Give --group '{name}' or, if "
            "the rows are different patients, name the column that tells them apart with --id."
        )
    named = labels.codes >= 0
    if y is not None and seem_to_be_sets(
        name_words(name), labels.codes[named], y[named], are_serial=True
    ):
        raise table.error(
            f"column '{name}' seems to name matched sets or paired samples, since its values have "
            f"rows of both classes. Compare within them with --matched '{name}', or only keep them "
            f"in one fold with --group '{name}'. If they are no sets, use --drop '{name}', or "
            f"--allow '{name}' to make it a marker.",
            [{"matched": name}],
        )
    repeated_id = labels.levels[labels.codes[later]]
    raise table.error(
        f"column '{name}' looks like a patient ID that repeats ('{repeated_id}' is on "
        f"{both_rows}), and rows of one patient in different folds would inflate the estimate. "
        f"Keep them together with --group '{name}'. If the rows are different patients, use "
        f"--drop '{name}', or --allow '{name}' to make it a marker."
    )


def _first_ungrouped_repeat(ids: Ints, groups: Ints | None) -> tuple[int, int] | None:
    """Return the first two rows that share an ID but not a group. A negative ID is missing."""
    first_row: dict[int, int] = {}
    for row, code in enumerate(ids.tolist()):
        earlier = first_row.setdefault(code, row)
        if code >= 0 and earlier != row and (groups is None or groups[earlier] != groups[row]):
            return earlier, row
    return None


def join_groups(first: Ints, second: Ints) -> Ints:
    """Return the groups in which rows are together if either grouping has them together."""
    if np.array_equal(first, np.arange(len(first))):  # as in most cohorts, which need no graph
        _, first_rows, codes = np.unique(second, return_index=True, return_inverse=True)
        return np.unique(first_rows[codes], return_inverse=True)[1]
    # The groups of both are the nodes of a graph, and each row is an edge between its two groups.
    offset = first.max() + 1
    n_nodes = offset + second.max() + 1
    edges = scipy.sparse.coo_array(
        (np.ones(len(first)), (first, offset + second)), shape=(n_nodes, n_nodes)
    )
    _, component = scipy.sparse.csgraph.connected_components(edges, directed=False)
    return component[first].astype(np.int64)
