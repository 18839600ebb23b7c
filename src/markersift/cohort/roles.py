"""Telling markers from the columns that must not be: identifiers, dates and follow-up times."""

import re
from enum import Enum, auto

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.labels import Labels
from markersift.tables.names import ID_NAME, SURE_ID_NAME, name_words

MOST_LEVELS = 20
CLINICAL_WIDTH = 200  # a table of more columns comes from an instrument
_FEWEST_IDS = 10  # a cohort has at least this many patients


class Role(Enum):
    MARKER = auto()
    IDENTIFIER = auto()
    ROW_NUMBER = auto()
    REPEATED_ID = auto()
    DATE = auto()
    FREE_TEXT = auto()
    FOLLOW_UP = auto()
    DESCRIPTION = auto()  # of a sample, and not named as a covariate


_COUNTER_NAME = re.compile(
    r"|(?!.*(copy|cell))(.* )?(no|nr|num|number)|n|index|row|obs|serial|case|record|unnamed \d+"
    r"|.*(nummer|numero|número|numéro|номер).*|.*[号码]"
)
_DATE_NAME = re.compile(r"(?!hla dob$)(.* )?(date|dob|timestamp)( .*)?")

_SPAN = "time|times|day|days|week|weeks|month|months|mo|mos|year|years|yr|yrs|duration"
_UNIT = rf"( (in )?({_SPAN}|d|w|m|y))?"
_SURVIVAL = "os|pfs|dfs|rfs|dss|efs|dmfs|mfs|pfi|dfi|ttp|tte|drfs|bcss|lrfs|fu|fup"
_EVENT = "event|death|dth|relapse|recurrence|progression|metastasis|mets"
_ENDPOINT = f"{_SURVIVAL}|{_EVENT}|css|lfs|f u|surv|free|alive|at risk|person"
_FOLLOW_UP = re.compile(
    rf".*(follow ?up|followed|survival).*|lenfol|[sdrfe]time|t ?stop|surv ({_EVENT})"
    rf"|(tt|t ?2 ?|time)({_EVENT})|.*(随访|生存)(时间|期|月|天).*|.*(выживаем|наблюдения).*"
    rf"|({_SURVIVAL}|time|days|weeks|months|years){_UNIT}"
    rf"|(.* )?(({_ENDPOINT}) ?(in )?({_SPAN})|({_SPAN}|t) (of )?({_ENDPOINT}|last .*))( .*)?"
    rf"|(.* )?(({_SPAN}|t) (to|until|till) |({_SPAN})2)[a-z]+( .*)?"
    rf"|(observation|censoring|censor|obs) ?({_SPAN})( .*)?"
)

_BATCH_NAME = re.compile(
    r".*batch.*|(.* )?(site|cent(re|er)|hospital|clinic|institution|cohort|origin|lab|laboratory"
    r"|plate|run|sentrix|position|well|lane|flow ?cell|chip|slide|scanner|instrument|operator"
    r"|platform|study|dataset|series)"
    r"( (id|no|nr|number|code|name))?|(scan|run|hyb\w*|collection|processing) date"
)
_CLINICAL = re.compile(r"(?i)(?<![a-z])(status|event|outcome|id|age|sex|os|efs)(?![a-z\d])")

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|\d{{1,2}}[-/. ]*{_MONTH}[-/., ]*\d{{2,4}}"
    rf"|{_MONTH}[-/. ]+(\d{{1,2}},? )?\d{{2,4}})([t ,].*)?",
    re.IGNORECASE,
)
_GENE_AS_DATE = re.compile(
    r"\d{1,2}[-. ](mar|sep|sept|dec|oct|nov|feb|apr)|(mar|sep|dec|oct)-\d\d"
    r"|\d{4}-(03|09|12)-\d\d( 00:00:00)?",
    re.IGNORECASE,
)


def is_follow_up(names: list[str], place: int, values: Floats) -> bool:
    """By its name. With two values or fewer it is a visit or a status, not a length of time."""
    name, beside = names[place], [*names[max(place - 1, 0) : place], *names[place + 1 : place + 2]]
    if (
        name.upper() in ("EFS", "TTP")
        and len(names) > 500
        and not any(map(_CLINICAL.search, beside))
    ):
        return False  # these are genes too
    return is_follow_up_name(name) and len(set(values[~np.isnan(values)])) > 2


def is_follow_up_name(name: str) -> bool:
    return bool(_FOLLOW_UP.fullmatch(name_words(name)))


def is_batch_name(name: str) -> bool:
    return bool(_BATCH_NAME.fullmatch(name_words(name)))


def is_telling_name(name: str) -> bool:
    """Whether the name alone could decide a column's role."""
    words = name_words(name)
    return any(one.fullmatch(words) for one in (ID_NAME, _COUNTER_NAME, _DATE_NAME, _FOLLOW_UP))


def is_gene_as_date(name: str) -> bool:
    return bool(_GENE_AS_DATE.fullmatch(name))


def _fixes_outcome(codes: Ints, y: Ints, doubt: float) -> bool:
    """Whether rows that share a value always share their class, with a chance below ``doubt``."""
    n_values = len(np.unique(codes))
    if len(np.unique(codes * (y.max() + 1) + y)) > n_values:
        return False
    agreement = ((np.bincount(y) / len(y)) ** 2).sum()
    return agreement ** (len(codes) - n_values) < doubt


def _named_id(words: str, n_distinct: int, n_values: int) -> Role | None:
    if ID_NAME.fullmatch(words):
        if n_distinct == n_values:
            return Role.IDENTIFIER
        if n_distinct >= _FEWEST_IDS // 2:
            return Role.REPEATED_ID
    return None


def _is_issued(words: str, values: Floats) -> bool:
    """Whether whole numbers are like a hospital's: by name, or long and of one width."""
    if _COUNTER_NAME.fullmatch(words):
        return True
    if values.min() < 10_000 or len(f"{values.min():.0f}") != len(f"{values.max():.0f}"):
        return False
    follows_rows = abs(np.corrcoef(values.argsort().argsort(), np.arange(len(values)))[0, 1]) > 0.9
    return bool(follows_rows or (values.min() >= 10**8 and np.mean(values % 10 == 0) < 0.5))


def role_of_numbers(name: str, values: Floats, y: Ints, doubt: float) -> Role:
    """``doubt`` is the chance below which a pattern in one column is taken to mean something."""
    present = ~np.isnan(values)
    values, y, words = values[present], y[present], name_words(name)
    if len(values) == 0:
        return Role.MARKER
    serial = "date" in words and values.min() > 10_000 and values.max() < 80_000  # Excel's days
    if (serial or _DATE_NAME.fullmatch(words)) and len(np.unique(values)) > 2:
        return Role.DATE
    if (values != np.rint(values)).any():
        if not SURE_ID_NAME.fullmatch(words):
            return Role.MARKER
        return _named_id(words, len(np.unique(values)), len(values)) or Role.MARKER
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if role := _named_id(words, len(distinct), len(values)):
        return role
    if len(distinct) < _FEWEST_IDS:
        return Role.MARKER
    steps = np.diff(values)
    counting = np.mean(steps == 1) >= 0.8
    issued = len(distinct) > 0.9 * len(values) and _is_issued(words, values)
    if len(distinct) == len(values):
        in_order = counting or (steps > 0).all() or (steps < 0).all()
        return Role.ROW_NUMBER if in_order or issued else Role.MARKER
    if issued and not counting:
        return Role.REPEATED_ID
    if counting:  # and starts again: with each class, or else with each visit
        once_a_class = len(np.unique(codes * (y.max() + 1) + y)) == len(y)
        return Role.ROW_NUMBER if once_a_class else Role.REPEATED_ID
    in_blocks = np.count_nonzero(steps) + 1 == len(distinct)
    if in_blocks and (counts.min() == counts.max() or (values[0] == 1 and set(steps) == {0, 1})):
        return Role.REPEATED_ID
    if counts.max() <= len(values) / 5 and _fixes_outcome(codes, y, doubt):
        # So does a measurement that separates the classes, but its extremes do not repeat.
        separates = np.count_nonzero(np.diff(y[np.argsort(values)])) <= y.max()
        if in_blocks or counts.min() > 1 or not separates:
            return Role.REPEATED_ID
    return Role.MARKER


def may_count_rows(values: Floats, ordered: Floats) -> Bools:
    """Which of these whole-number columns may number rows or patients. ``ordered`` is sorted."""
    steps, gaps = np.diff(values, axis=1), np.diff(ordered, axis=1)
    n_distinct = 1 + (gaps > 0).sum(axis=1)
    in_blocks = (steps != 0).sum(axis=1) + 1 == n_distinct
    counting = np.maximum((steps == 1).sum(axis=1), (gaps == 1).sum(axis=1)) >= 0.8 * steps.shape[1]
    one_way = ~(steps < 0).any(axis=1) | ~(steps > 0).any(axis=1)
    repeating = in_blocks & (2 * n_distinct <= values.shape[1])
    return (n_distinct >= _FEWEST_IDS) & (counting | one_way | repeating)


def is_shuffled_count(values: Floats) -> bool:
    """Whether the values are consecutive whole numbers in any order, or a few such runs."""
    if values[0] % 1 or len(values) < 2 * _FEWEST_IDS:
        return False
    steps = np.diff(np.sort(values))
    return bool(steps.min() == 1 and np.mean(steps == 1) >= 0.9)


def role_of_labels(name: str, labels: Labels, y: Ints, doubt: float) -> Role:
    present = labels.codes >= 0
    levels, n_values, words = labels.levels, int(present.sum()), name_words(name)
    if 2 * sum(bool(_DATE.fullmatch(level)) for level in levels) > len(levels):
        return Role.DATE
    if role := _named_id(words, len(levels), n_values):
        return role
    if len(levels) == n_values > 1:
        return Role.FREE_TEXT if any(" " in level for level in levels) else Role.IDENTIFIER
    if len(levels) < _FEWEST_IDS:
        return Role.MARKER
    counts = np.bincount(labels.codes[present])
    numbered = len({re.sub(r"\d+$", "", level) for level in levels}) == 1
    codes = all(re.fullmatch(r"[\w.-]*\d[\w.-]*", level) for level in levels)
    regular = len(levels) > 0.9 * n_values or counts.min() == counts.max()
    if numbered or (codes and regular) or _fixes_outcome(labels.codes[present], y[present], doubt):
        return Role.REPEATED_ID
    return Role.FREE_TEXT if len(levels) > min(MOST_LEVELS, n_values / 2) else Role.MARKER
