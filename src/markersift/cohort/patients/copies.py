"""Rows that are equal in every marker."""

import numpy as np

from markersift.core.arrays import Floats, Ints

# Identical rows are copies if fewer matches than this are expected by chance.
_CHANCE_MATCHES = 0.01
_CHANCE_MATCHES_IN_ALL = 5
_ODDS_OF_CHANCE = 0.1  # or if chance is so much less likely than a copy, as other rows show


def originals(values: Floats, groups: Ints) -> Ints:
    """Return the row that each row is a copy of, or else its own index.

    A record that was entered twice, or oversampled beforehand, is one patient, unless chance can
    explain the match. ``values`` has shape (markers, rows). Equal rows within one of the
    ``groups`` are not counted.
    """
    rows = np.arange(len(groups))
    original = _first_equal_rows(values)
    distinct_rows = np.flatnonzero(original == rows)
    repeated = np.unique(original[groups != groups[original]])
    expected = _expected_matches(values, distinct_rows, repeated)
    # In a long table, so many rows could match that each must be less likely to.
    limit = min(_CHANCE_MATCHES, _CHANCE_MATCHES_IN_ALL / len(rows))
    n_sure = np.count_nonzero(expected < limit)
    odds_of_a_copy = n_sure / (len(distinct_rows) - n_sure + 1)
    is_copied = expected < max(limit, _ODDS_OF_CHANCE * odds_of_a_copy)
    return np.where(np.isin(original, repeated[is_copied]), original, rows)


def _first_equal_rows(values: Floats) -> Ints:
    """Return the first row whose values have the same bits as each row's."""
    original = np.arange(values.shape[1])
    # Equal rows have equal sums of their bits, so that only a few need be compared in full.
    sums = values.view(np.uint64).sum(axis=0)
    _, which, counts = np.unique(sums, return_inverse=True, return_counts=True)
    first_row: dict[bytes, int] = {}
    for row in np.flatnonzero(counts[which] > 1).tolist():
        original[row] = first_row.setdefault(values[:, row].tobytes(), row)
    return original


def _expected_matches(values: Floats, distinct_rows: Ints, rows: Ints) -> Floats:
    """Return how many of the distinct rows would equal each of ``rows`` by chance.

    For independent markers that is (number of distinct rows) * prod_j share_j, where share_j is the
    share of them with the row's value of marker j. The product stops once all are small enough.
    Missing values, zeros and detection limits come together in many real patients, so a missing
    value and a marker's extremes are no evidence: their share is 1.
    """
    expected = np.full(len(rows), float(len(distinct_rows)))
    for marker in values:
        if (expected < _CHANCE_MATCHES / len(distinct_rows)).all():
            break
        observed = marker[distinct_rows]
        levels, counts = np.unique(observed[~np.isnan(observed)], return_counts=True)
        # The last share is for NaN, which sorts last.
        shares = np.append(counts / len(distinct_rows), 1.0)
        shares[0] = 1.0
        if len(levels) > 2:
            shares[-2] = 1.0
        expected *= shares[np.searchsorted(levels, marker[rows])]
    return expected
