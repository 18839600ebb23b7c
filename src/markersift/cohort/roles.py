"""Telling markers from the columns that must not be: identifiers, dates and follow-up times.

Throughout, ``y`` holds the class of each row, or is None if no outcome was named, and ``alpha`` is
the significance level at which a pattern in one column is taken to be more than chance.
"""

import re
from enum import Enum, auto

import numpy as np

from markersift.cohort.column_names import (
    COUNTER_NAME,
    DATE_NAME,
    is_follow_up_name,
    is_gene_named_like_endpoint,
)
from markersift.cohort.set_names import seem_to_be_sets
from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.cells import MAX_EXACT_INTEGER
from markersift.tables.labels import Labels
from markersift.tables.names import ID_NAME, SURE_ID_NAME, name_words

MOST_LEVELS = 20  # of a categorical marker
CLINICAL_WIDTH = 200  # a table of more columns comes from an instrument
FEWEST_IDS = 10  # a cohort has at least this many patients
_EXPECTED_TIES = 10  # then a measurement has none in 1 of 20,000 columns
_COUNTING_SHARE = 0.8  # a column counts if this share of its steps are +1

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|\d{{1,2}}[-/. ]*{_MONTH}[-/., ]*\d{{2,4}}"
    rf"|{_MONTH}[-/. ]+(\d{{1,2}},? )?\d{{2,4}})([t ,].*)?",
    re.IGNORECASE,
)


class Role(Enum):
    """What a column is taken for. Only a ``MARKER`` can enter a panel."""

    MARKER = auto()
    IDENTIFIER = auto()
    ROW_NUMBER = auto()
    REPEATED_ID = auto()  # of a patient who has several rows
    DATE = auto()
    FREE_TEXT = auto()
    FOLLOW_UP = auto()
    ENDPOINT = auto()  # or whatever else is known only after the outcome
    BATCH = auto()  # such as a site, a plate or a lot
    TECHNICAL = auto()  # the run order, a form's status, or a measure of quality
    SUSPECT = auto()  # perhaps one of those two, and associated with the outcome
    DESCRIPTION = auto()  # of a sample, and not named as a covariate
    NOT_CHOSEN = auto()  # by --markers or --panel


def is_follow_up(names: list[str], column: int, values: Floats) -> bool:
    """Return whether a column is a follow-up time, judged by its name.

    With two distinct values or fewer it is a visit or a status, not a length of time.
    """
    if is_gene_named_like_endpoint(names, column):
        return False
    return is_follow_up_name(names[column]) and len(set(values[~np.isnan(values)])) > 2


def role_of_numbers(name: str, values: Floats, y: Ints | None, alpha: float) -> Role:
    """Return the role of a numeric column, from its name and its values (NaN where missing)."""
    present = ~np.isnan(values)
    values = values[present]
    if len(values) == 0:
        return Role.MARKER
    words = name_words(name)
    are_excel_days = "date" in words and values.min() > 10_000 and values.max() < 80_000
    if (are_excel_days or DATE_NAME.fullmatch(words)) and len(np.unique(values)) > 2:
        return Role.DATE
    if values.min() >= MAX_EXACT_INTEGER / 10 and (
        ID_NAME.fullmatch(words) or np.ptp(values) < 1e-6 * values.min()
    ):
        return Role.IDENTIFIER  # whose last digits a float has lost
    if (values == np.rint(values)).all():
        return _role_of_integers(words, values, None if y is None else y[present], alpha)
    if SURE_ID_NAME.fullmatch(words) or words == "sample":
        return _role_by_id_name(words, len(np.unique(values)), len(values)) or Role.MARKER
    return Role.MARKER


def _role_of_integers(words: str, values: Floats, y: Ints | None, alpha: float) -> Role:
    """Return the role of a column of whole numbers, given without its missing values."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if role := _role_by_id_name(words, len(distinct), len(values)):
        return role
    if len(distinct) < FEWEST_IDS:
        return Role.MARKER

    steps = np.diff(values)
    is_counting = np.mean(steps == 1) >= _COUNTING_SHARE
    are_record_numbers = len(distinct) > 0.9 * len(values) and _are_record_numbers(words, values)
    if len(distinct) == len(values):
        in_order = is_counting or (steps > 0).all() or (steps < 0).all()
        return Role.ROW_NUMBER if in_order or are_record_numbers else Role.MARKER

    if is_counting:
        # The count starts again: with each class, or else with each visit of the same patients.
        restarts_with_class = y is not None and _count_pairs(codes, y) == len(y)
        return Role.ROW_NUMBER if restarts_with_class else Role.REPEATED_ID
    are_serial = bool(np.mean(np.diff(distinct) == 1) >= _COUNTING_SHARE)
    if are_record_numbers or seem_to_be_sets(words, codes, y, are_serial=are_serial):
        return Role.REPEATED_ID

    in_blocks = np.count_nonzero(steps) + 1 == len(distinct)  # equal values are on adjacent rows
    if in_blocks:
        are_equal_blocks = counts.min() == counts.max()
        if are_equal_blocks or (values[0] == 1 and set(steps) == {0, 1}):
            return Role.REPEATED_ID
    if y is not None and counts.max() <= len(values) / 5 and _determines_class(codes, y, alpha):
        # So may a strong marker, but its neighbouring values also share their class.
        n_class_changes = np.count_nonzero(np.diff(y[np.argsort(values)]))
        n_by_chance = len(distinct) * (1 - np.square(np.bincount(y) / len(y)).sum())
        if in_blocks or counts.min() > 1 or n_class_changes > 0.7 * n_by_chance:
            return Role.REPEATED_ID
    return Role.MARKER


def role_of_labels(name: str, labels: Labels, y: Ints | None, alpha: float) -> Role:
    """Return the role of a text column, from its name and its labels."""
    levels = labels.levels
    n_dates = sum(bool(_DATE.fullmatch(level)) for level in levels)
    if 2 * n_dates > len(levels):
        return Role.DATE
    present = labels.codes >= 0
    n_values = int(present.sum())
    if role := _role_by_id_name(name_words(name), len(levels), n_values):
        return role
    if len(levels) == n_values > 1:
        return Role.FREE_TEXT if any(" " in level for level in levels) else Role.IDENTIFIER
    if len(levels) < FEWEST_IDS:
        return Role.MARKER

    codes = labels.codes[present]
    if _are_patient_codes(levels, codes):
        return Role.REPEATED_ID
    if y is not None and seem_to_be_sets(name_words(name), codes, y[present], are_serial=False):
        return Role.REPEATED_ID
    if y is not None and _determines_class(codes, y[present], alpha):
        return Role.REPEATED_ID
    return Role.FREE_TEXT if len(levels) > min(MOST_LEVELS, n_values / 2) else Role.MARKER


def _role_by_id_name(words: str, n_distinct: int, n_values: int) -> Role | None:
    """Return the role of a column that is named like an ID and has enough values to be one."""
    if ID_NAME.fullmatch(words):
        if n_distinct == n_values:
            return Role.IDENTIFIER
        if n_distinct >= FEWEST_IDS // 2:
            return Role.REPEATED_ID
    return None


def _are_record_numbers(words: str, values: Floats) -> bool:
    """Return whether whole numbers are like those that a hospital issues to its patients.

    They are if the column is named so. Otherwise they must all have the same number of digits,
    five or more, and either follow the order of the rows or be very long and mostly not round.
    """
    if COUNTER_NAME.fullmatch(words):
        return True
    if values.min() < 10_000 or len(f"{values.min():.0f}") != len(f"{values.max():.0f}"):
        return False
    ranks = values.argsort().argsort()
    rank_correlation = np.corrcoef(ranks, np.arange(len(values)))[0, 1]
    if abs(rank_correlation) > 0.9:
        return True
    return bool(values.min() >= 10**8 and np.mean(values % 10 == 0) < 0.5)


def _are_patient_codes(levels: tuple[str, ...], codes: Ints) -> bool:
    """Return whether labels are written like patient codes.

    They are if they differ only in a final number (K1, K2), or if each is one word with a digit
    and they repeat either seldom or all equally often.
    """
    stems = {re.sub(r"\d+$", "", level) for level in levels}
    if len(stems) == 1:
        return True
    counts = np.bincount(codes)
    have_digits = all(re.fullmatch(r"[\w.-]*\d[\w.-]*", level) for level in levels)
    repeat_regularly = len(levels) > 0.9 * len(codes) or counts.min() == counts.max()
    return have_digits and repeat_regularly


def _count_pairs(codes: Ints, y: Ints) -> int:
    """Return the number of distinct (value, class) pairs among the rows."""
    return len(np.unique(codes * (y.max() + 1) + y))


def _determines_class(codes: Ints, y: Ints, alpha: float) -> bool:
    """Return whether rows that share a value always share their class, beyond chance.

    Two rows agree by chance with probability a = sum_k p_k^2, where p_k is the share of class k.
    The p-value is taken as a^(number of rows - number of distinct values).
    """
    n_distinct = len(np.unique(codes))
    if _count_pairs(codes, y) > n_distinct:
        return False
    chance_agreement = ((np.bincount(y) / len(y)) ** 2).sum()
    return chance_agreement ** (len(codes) - n_distinct) < alpha


def may_count_rows(values: Floats, sorted_values: Floats) -> Bools:
    """Return which whole-number columns may number the rows or the patients.

    This is a fast screen ahead of ``role_of_numbers``. Both arrays have shape (columns, rows), and
    ``sorted_values`` is sorted within each column.
    """
    steps = np.diff(values, axis=1)
    sorted_steps = np.diff(sorted_values, axis=1)
    n_distinct = 1 + (sorted_steps > 0).sum(axis=1)
    n_unit_steps = np.maximum((steps == 1).sum(axis=1), (sorted_steps == 1).sum(axis=1))
    is_counting = n_unit_steps >= _COUNTING_SHARE * steps.shape[1]
    is_monotone = ~(steps < 0).any(axis=1) | ~(steps > 0).any(axis=1)
    in_blocks = (steps != 0).sum(axis=1) + 1 == n_distinct
    repeats_in_blocks = in_blocks & (2 * n_distinct <= values.shape[1])
    span = sorted_values[:, -1] - sorted_values[:, 0]
    lacks_ties = (n_distinct == values.shape[1]) & (n_distinct**2 > 2 * _EXPECTED_TIES * span)
    return (n_distinct >= FEWEST_IDS) & (is_counting | is_monotone | repeats_in_blocks | lacks_ties)


def is_shuffled_count(values: Floats) -> bool:
    """Return whether whole numbers number the rows in some order, perhaps with a few left out.

    They do if none repeats, although among so few possible values a measurement would have many
    ties: about n^2 / (2 * range) pairs.
    """
    if values[0] % 1 or len(values) < 2 * FEWEST_IDS:
        return False
    steps = np.diff(np.sort(values))
    if steps.min() != 1 or (steps % 1).any():
        return False
    return bool(np.mean(steps == 1) >= 0.9 or len(values) / (2 * steps.mean()) > _EXPECTED_TIES)
