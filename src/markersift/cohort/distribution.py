"""How the values of one column are spread."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats
from markersift.tables.cells import number_text
from markersift.tables.labels import Labels

_MOST_BARS = 20


class Distribution(NamedTuple):
    """The ``counts`` of rows in each category or, if ``binned``, in ranges of equal width.

    Gaps are not counted. Of more than 20 categories, only the 20 commonest are given.
    """

    labels: list[str]
    counts: list[int]
    binned: bool = False


def distribution_of(content: Floats | Labels) -> Distribution:
    """Return the distribution of numbers or labels. A few distinct numbers are each a category."""
    if isinstance(content, Labels):
        counts = np.bincount(content.codes[content.codes >= 0], minlength=len(content.levels))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_BARS])
        return Distribution([content.levels[k] for k in commonest], counts[commonest].tolist())
    values = content[np.isfinite(content)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= _MOST_BARS:
        return Distribution(list(map(number_text, distinct.tolist())), counts.tolist())
    counts, edges = np.histogram(values, _MOST_BARS)
    labels = [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)]
    return Distribution(labels, counts.tolist(), binned=True)
