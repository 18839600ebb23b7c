"""Counting and numbering the subsets of some markers."""

from bisect import bisect_right
from math import comb

import numpy as np

from markersift.core.arrays import Ints


def count_subsets(n_markers: int, sizes: range) -> int:
    """Return the number of subsets that have one of these sizes."""
    return sum(comb(n_markers, size) for size in sizes)


def markers_within(budget: int, sizes: range) -> int:
    """Return the most markers whose subsets of these sizes number no more than the budget."""
    candidates = range(budget + sizes[-1] + 1)
    first_too_many = bisect_right(candidates, budget, key=lambda n: count_subsets(n, sizes))
    return first_too_many - 1


def nth_subset(index: int, n_markers: int, size: int) -> Ints:
    """Return the subset at this index, counted from 0, in the lexicographic order of its size."""
    subset = []
    marker = 0
    for n_later in reversed(range(size)):
        # Skip all the subsets that go on with this marker, unless the wanted one is among them.
        while index >= (n_with_marker := comb(n_markers - marker - 1, n_later)):
            index -= n_with_marker
            marker += 1
        subset.append(marker)
        marker += 1
    return np.array(subset, np.int64)
