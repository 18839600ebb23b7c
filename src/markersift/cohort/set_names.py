"""The names of matched sets as users type them, and the columns that seem to hold such names."""

import re

import numpy as np

from markersift.core.arrays import Bools, Ints
from markersift.stats.contingency import contingency_table
from markersift.stats.matched_sets import MatchedSets
from markersift.tables.labels import Labels, label_key

_NUMBER_FOR_NONE = re.compile(r"0+|-\d+|9{2,}")
_FAR_MORE = 1.5  # times the rows of the largest set
# Leading zeros, and what stands between a word and its number.
_OPTIONAL = re.compile(r"(?<![\d.,])0+(?=\d)|(?<=[^\W\d_])[ _-]+(?=\d)")
_SET_NAME = re.compile(
    r"((case|control|cc|risk|match(ed|ing)?) ?)*(set|pair|strat(um|a)|triplet|match(ed|ing)?"
    r"( ?group)?)( ?(id|no|nr|num|number))?"
)
_MOST_ROWS = 8  # of a set, on average. Larger strata may well be a covariate.
_FEWEST_NAMED_SETS = 10
_FEWEST_UNNAMED_SETS = 20
_NEARLY_ALL = 0.8


def read_sets(labels: Labels, is_case: Bools) -> tuple[Ints, list[str]]:
    """Return each row's set, or -1 for none, and the labels that were found to stand for none.

    "Set 01" and "set1" are one set, unless each has a case and a control of its own.
    """
    if not labels.levels:
        return labels.codes, []
    for_none = _stand_for_none(labels)
    keys = [_OPTIONAL.sub("", label_key(level)) for level in labels.levels]
    first, alike = np.unique(keys, return_index=True, return_inverse=True)[1:]
    has_set = (labels.codes >= 0) & ~for_none[labels.codes]
    sets = labels.codes[has_set]
    if len(sets):
        incomplete = sets[~MatchedSets(sets, is_case[has_set]).compared_rows()]
        sets = np.where(np.isin(alike[sets], alike[incomplete]), first[alike[sets]], sets)
    codes = np.full(len(is_case), -1)
    codes[has_set] = sets
    return codes, [labels.levels[code] for code in np.flatnonzero(for_none)]


def _stand_for_none(labels: Labels) -> Bools:
    """Return which labels are like 0, -9, 999 or a word among numbers, and too common for a set."""
    sizes = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.levels))
    is_word = np.array([re.search(r"\d", level) is None for level in labels.levels])
    is_code = np.array([bool(_NUMBER_FOR_NONE.fullmatch(label_key(one))) for one in labels.levels])
    if np.mean(~is_word) >= _NEARLY_ALL:
        is_code |= is_word
    if is_code.all():
        return ~is_code
    return np.asarray(is_code & (sizes > _FAR_MORE * sizes[~is_code].max()))


def seem_to_be_sets(words: str, codes: Ints, y: Ints | None, *, are_serial: bool) -> bool:
    """Return whether a column's codes number matched sets, nearly all of which have both classes.

    Either its name's ``words`` say so, or its values ``are_serial`` numbers that have one case
    each. A variable that was matched on, such as age, has several.
    """
    if y is None or y.max() != 1:
        return False
    fewer = contingency_table(codes.astype(np.float64), y).min(axis=1)
    if _SET_NAME.fullmatch(words) and len(codes) <= _MOST_ROWS * len(fewer):
        return len(fewer) >= _FEWEST_NAMED_SETS and bool(np.mean(fewer > 0) >= _NEARLY_ALL)
    return are_serial and len(fewer) >= _FEWEST_UNNAMED_SETS and bool(np.mean(fewer == 1) >= 0.95)
