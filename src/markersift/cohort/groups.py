"""Which rows belong to one patient, and must therefore share a fold."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from markersift.arrays import Bools, Floats, Ints
from markersift.cohort.labels import read_labels
from markersift.cohort.table import Table


def read_groups(table: Table, place: int) -> Ints:
    codes = read_labels(table.columns[place]).codes
    if (codes < 0).any():
        raise table.error(
            f"{table.place(int(codes.argmin()))} has no value in '{table.names[place]}' (--group). "
            "Fill it in: every row needs its group."
        )
    return codes


def require_grouped(table: Table, place: int, groups: Ints | None) -> None:
    """Stop if rows with one value in this column could land in different folds."""
    labels = read_labels(table.columns[place])
    first: dict[int, int] = {}
    for row, code in enumerate(labels.codes.tolist()):
        earlier = first.setdefault(code, row)
        if code >= 0 and earlier != row and (groups is None or groups[earlier] != groups[row]):
            name = table.names[place]
            raise table.error(
                f"column '{name}' looks like a patient ID that repeats ('{labels.levels[code]}' is "
                f"on {table.place(earlier)} and {table.place(row)}), and rows of one patient in "
                f"different folds would inflate the estimate. Keep them together with --group "
                f"'{name}'. If the rows are different patients, use --drop '{name}', or --allow "
                f"'{name}' to make it a marker."
            )


def join_groups(first: Ints, second: Ints) -> Ints:
    """The groups in which rows are together if either grouping has them together."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(np.int64)


def with_identical_rows(values: Floats, groups: Ints | None) -> tuple[Ints | None, Bools]:
    """Join rows that are equal in every marker, unless chance can explain it. Marks those rows.

    A record entered twice, or oversampled beforehand, is one patient.
    """
    first: dict[bytes, int] = {}
    twin_of = np.array([first.setdefault(row.tobytes(), i) for i, row in enumerate(values.T)])
    n_rows = len(twin_of)
    group = np.arange(n_rows) if groups is None else groups
    twins = np.isin(twin_of, twin_of[group != group[twin_of]])
    if twins.any():
        expected = n_rows**2 / 2  # pairs that are equal by chance, were the markers independent
        for marker in values:
            expected *= ((np.unique(marker, return_counts=True)[1] / n_rows) ** 2).sum()
            if expected < 0.05:
                return join_groups(group, twin_of), twins
    return groups, np.zeros(n_rows, bool)
