"""Which rows belong to one patient, and must therefore share a fold."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.labels import read_labels
from markersift.tables.table import Table

# Identical rows are copies if fewer matches than this are expected by chance.
_CHANCE_MATCHES = 0.01


def read_groups(table: Table, column: int) -> Ints:
    """Return each row's group code, from the column of index ``place``, which must be complete."""
    codes = read_labels(table.text(column)).codes
    if (codes < 0).any():
        raise table.error(
            f"{table.row_location(int(codes.argmin()))} has no value in '{table.names[column]}' "
            f"(--group). "
            "Fill it in: every row needs its group."
        )
    return codes


def require_grouped(
    table: Table, column: int, groups: Ints | None, *, validating: bool = False
) -> None:
    """Refuse an ID column, of index ``place``, in which one ID is on rows of different groups.

    ``validating`` words the error for an external validation, which has no folds.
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
    # The groups of both are the nodes of a graph, and each row is an edge between its two groups.
    offset = first.max() + 1
    n_nodes = offset + second.max() + 1
    edges = coo_array((np.ones(len(first)), (first, offset + second)), shape=(n_nodes, n_nodes))
    _, component = connected_components(edges, directed=False)
    return component[first].astype(np.int64)


def group_identical_rows(values: Floats, groups: Ints | None) -> tuple[Ints | None, Bools]:
    """Put rows that are equal in every marker in one group, unless chance can explain it.

    A record that was entered twice, or oversampled beforehand, is one patient. ``values`` has shape
    (markers, rows). Return the new groups, and which rows are such copies.
    """
    n_markers, n_rows = values.shape
    if n_markers == 0:
        return groups, np.zeros(n_rows, bool)
    first_row: dict[bytes, int] = {}
    original = np.array([first_row.setdefault(row.tobytes(), i) for i, row in enumerate(values.T)])
    rows = np.arange(n_rows)
    group = rows if groups is None else groups
    repeated = np.unique(original[group != group[original]])
    expected = _expected_matches(values, np.unique(original), repeated)
    is_copy = np.isin(original, repeated[expected < _CHANCE_MATCHES])
    if not is_copy.any():
        return groups, is_copy
    return join_groups(group, np.where(is_copy, original, rows)), is_copy


def _expected_matches(values: Floats, distinct_rows: Ints, rows: Ints) -> Floats:
    """Return how many of the distinct rows would equal each of ``rows`` by chance.

    For independent markers that is (number of distinct rows) * prod_j share_j, where share_j is the
    share of them with the row's value of marker j. The product stops once all are small enough.
    Missing values, zeros and detection limits come together in many real patients, so a missing
    value and a marker's extremes are no evidence: their share is 1.
    """
    expected = np.full(len(rows), float(len(distinct_rows)))
    for marker in values:
        if (expected < _CHANCE_MATCHES).all():
            break
        observed = marker[distinct_rows]
        levels, counts = np.unique(observed[~np.isnan(observed)], return_counts=True)
        shares = np.append(
            counts / len(distinct_rows), 1.0
        )  # the last is for NaN, which sorts last
        shares[0] = 1.0
        if len(levels) > 2:
            shares[-2] = 1.0
        expected *= shares[np.searchsorted(levels, marker[rows])]
    return expected
