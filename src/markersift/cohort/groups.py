"""Which rows belong to one patient, and must therefore share a fold."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.labels import read_labels
from markersift.tables.table import Table

_TOO_ALIKE = 0.01


def read_groups(table: Table, place: int) -> Ints:
    codes = read_labels(table.text(place)).codes
    if (codes < 0).any():
        raise table.error(
            f"{table.place(int(codes.argmin()))} has no value in '{table.names[place]}' (--group). "
            "Fill it in: every row needs its group."
        )
    return codes


def require_grouped(
    table: Table, place: int, groups: Ints | None, *, validating: bool = False
) -> None:
    """Stop if rows with one value in this column could land in different folds."""
    labels = read_labels(table.text(place))
    first: dict[int, int] = {}
    for row, code in enumerate(labels.codes.tolist()):
        earlier = first.setdefault(code, row)
        if code >= 0 and earlier != row and (groups is None or groups[earlier] != groups[row]):
            name = table.names[place]
            if validating:
                raise table.error(
                    f"column '{name}' looks like a patient ID that repeats ({table.place(earlier)} "
                    f"and {table.place(row)}), and counting rows as patients would make the "
                    f"intervals too narrow. Give --group '{name}' or, if the rows are different "
                    "patients, name the column that tells them apart with --id."
                )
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

    A record entered twice, or oversampled beforehand, is one patient. Gaps, zeros and detection
    limits come together in many real patients, so a marker's extremes are no evidence.
    """
    first: dict[bytes, int] = {}
    if not len(values):
        return groups, np.zeros(values.shape[1], bool)
    twin_of = np.array([first.setdefault(row.tobytes(), i) for i, row in enumerate(values.T)])
    rows, distinct = np.arange(len(twin_of)), np.unique(twin_of)
    group = rows if groups is None else groups
    repeated = np.unique(twin_of[group != group[twin_of]])
    expected = np.full(len(repeated), float(len(distinct)))  # other rows equal to each by chance
    for marker in values:
        if (expected < _TOO_ALIKE).all():
            break
        levels, counts = np.unique(
            marker[distinct][~np.isnan(marker[distinct])], return_counts=True
        )
        shares = np.append(counts / len(distinct), 1.0)  # the last is for a gap
        shares[[0, -2 if len(levels) > 2 else 0]] = 1.0
        expected *= shares[np.searchsorted(levels, marker[repeated])]
    twins = np.isin(twin_of, repeated[expected < _TOO_ALIKE])
    return join_groups(group, np.where(twins, twin_of, rows)) if twins.any() else groups, twins
