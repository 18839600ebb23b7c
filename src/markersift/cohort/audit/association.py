"""The association between a categorical column and the classes, with each patient counted once."""

import numpy as np
from scipy.special import chdtrc

from markersift.core.arrays import Floats, Ints
from markersift.outcomes.classes import Classes

STRONG_ASSOCIATION = 0.3  # a Cramér's V that is worth a finding
_CHI_SQUARED_ALPHA = 1e-3


def one_row_per_patient(
    values: Floats, outcome: Classes, groups: Ints | None
) -> tuple[Floats, Ints]:
    """Return the value and the class on the first row of each patient in each class.

    A patient's further rows are not independent, so they are no evidence.
    """
    y = outcome.codes
    if groups is None:
        return values, y
    first_rows = np.unique(groups * len(outcome.classes) + y, return_index=True)[1]
    return values[first_rows], y[first_rows]


def contingency_table(values: Floats, y: Ints) -> Ints:
    """Return the counts, of shape (values, classes), for the values and classes that occur."""
    value_index = np.unique(values, return_inverse=True)[1]
    class_index = np.unique(y, return_inverse=True)[1]
    counts = np.zeros((value_index.max() + 1, class_index.max() + 1), np.int64)
    np.add.at(counts, (value_index, class_index), 1)
    return counts


def cramers_v(categories: Floats, outcome: Classes, groups: Ints | None) -> float:
    """Return Cramér's V between the categories (NaN where missing) and the classes.

    V = sqrt(chi^2 / n / (min(categories, classes) - 1)). Return 0 where Pearson's chi-squared test
    is not significant, since V is large by chance in a small sample.
    """
    categories, y = one_row_per_patient(categories, outcome, groups)
    present = ~np.isnan(categories)
    if not present.any():
        return 0.0
    counts = contingency_table(categories[present], y[present])
    if min(counts.shape) < 2:
        return 0.0
    n_categories, n_classes = counts.shape
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chi_squared = ((counts - expected) ** 2 / expected).sum()
    p_value = chdtrc((n_categories - 1) * (n_classes - 1), chi_squared)
    if p_value > _CHI_SQUARED_ALPHA:
        return 0.0
    return float(np.sqrt(chi_squared / counts.sum() / (min(counts.shape) - 1)))
