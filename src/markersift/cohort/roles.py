"""Telling markers from the columns that must not be: identifiers, dates and follow-up times."""

import re
from enum import Enum, auto

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.labels import Labels

MOST_LEVELS = 20
_FEWEST_IDS = 10  # a cohort has at least this many patients


class Role(Enum):
    MARKER = auto()
    IDENTIFIER = auto()
    ROW_NUMBER = auto()
    REPEATED_ID = auto()
    DATE = auto()
    FREE_TEXT = auto()


_PERSON = "patient|subject|subj|usubj|participant|person|individual|donor|mouse|animal"
_RECORD = f"{_PERSON}|pat|pt|sample|specimen|case|record|study|hospital|lab"
_NUMBER = "id|ids|identifier|no|nr|num|number|code|name"
_ID_NAME = re.compile(
    rf"(.* )?(id|identifier|mrn|barcode|accession)|id .*|pid|eid|ptid"
    rf"|(.* )?({_RECORD}) ?({_NUMBER})|({_PERSON}|sample|specimen)s?"
)
_COUNTER_NAME = re.compile(
    r"|no|nr|num|number|n|index|row|row (no|number)|obs|serial|s no|case|unnamed \d+"
)
_DATE_NAME = re.compile(r"(.* )?(date|dob|timestamp)( .*)?")

_SPAN = "time|times|day|days|week|weeks|month|months|mo|mos|year|years|yr|yrs|duration"
_ENDPOINT = "fu|os|pfs|dfs|rfs|dss|efs|dmfs|mfs|pfi|dfi|ttp|tte|surv|event|death|relapse|recurrence"
_FOLLOW_UP = re.compile(
    r".*(follow ?up|survival).*|os|pfs|dfs|rfs|dmfs|efs|ttp|tte|lenfol|stime"
    rf"|(time|days|weeks|months|years)( (in )?({_SPAN}|d|m|y))?"
    rf"|(.* )?(({_ENDPOINT}) ?({_SPAN})|({_SPAN}|t) (to )?({_ENDPOINT}|progression|last .*))( .*)?"
    rf"|(observation|censoring|censor|obs) ?({_SPAN})( .*)?"
)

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


def _words(name: str) -> str:
    """``patientID`` and ``Patient_id`` both become ``patient id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


def is_follow_up(name: str, values: Floats) -> bool:
    """By its name. With two values or fewer it is a visit or a status, not a length of time."""
    return bool(_FOLLOW_UP.fullmatch(_words(name))) and len(set(values[~np.isnan(values)])) > 2


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(_words(name)))


def is_gene_as_date(name: str) -> bool:
    return bool(_GENE_AS_DATE.fullmatch(name))


def _fixes_outcome(codes: Ints, y: Ints | None) -> bool:
    """Whether rows that share a value always share their class, beyond what chance allows."""
    if y is None:
        return False
    n_values = len(np.unique(codes))
    if len(np.unique(codes * (y.max() + 1) + y)) > n_values:
        return False
    agreement = ((np.bincount(y) / len(y)) ** 2).sum()
    return agreement ** (len(codes) - n_values) < 1e-3


def _named_id(words: str, n_distinct: int, n_values: int) -> Role | None:
    if _ID_NAME.fullmatch(words):
        if n_distinct == n_values:
            return Role.IDENTIFIER
        if n_distinct >= _FEWEST_IDS // 2:
            return Role.REPEATED_ID
    return None


def role_of_numbers(name: str, values: Floats, y: Ints | None = None) -> Role:
    present = ~np.isnan(values)
    values, words = values[present], _words(name)
    if len(values) == 0:
        return Role.MARKER
    if _DATE_NAME.fullmatch(words) and len(np.unique(values)) > 2:
        return Role.DATE
    if (values != np.rint(values)).any():
        named = _ID_NAME.fullmatch(words) and len(np.unique(values)) == len(values)
        return Role.IDENTIFIER if named else Role.MARKER
    distinct, codes = np.unique(values, return_inverse=True)
    if role := _named_id(words, len(distinct), len(values)):
        return role
    if len(distinct) < _FEWEST_IDS:
        return Role.MARKER
    steps = np.diff(values)
    if len(distinct) == len(values):
        if (steps > 0).all() or (steps < 0).all() or _COUNTER_NAME.fullmatch(words):
            return Role.ROW_NUMBER
    elif np.count_nonzero(steps) + 1 == len(distinct):  # each value is one block of rows
        counts_up = len(distinct) >= len(values) / 4 and set(steps) <= {0, 1}
        if counts_up or _fixes_outcome(codes, None if y is None else y[present]):
            return Role.REPEATED_ID
    # Counting may restart with each class.
    return Role.ROW_NUMBER if np.mean(steps == 1) >= 0.8 else Role.MARKER


def is_shuffled_count(values: Floats) -> bool:
    """Whether the values are consecutive whole numbers in any order, or a few such runs."""
    if values[0] % 1 or len(values) < 2 * _FEWEST_IDS:
        return False
    steps = np.diff(np.sort(values))
    return bool(steps.min() == 1 and np.mean(steps == 1) >= 0.9)


def role_of_labels(name: str, labels: Labels, y: Ints | None = None) -> Role:
    present = labels.codes >= 0
    levels, n_values, words = labels.levels, int(present.sum()), _words(name)
    if 2 * sum(bool(_DATE.fullmatch(level)) for level in levels) > len(levels):
        return Role.DATE
    if role := _named_id(words, len(levels), n_values):
        return role
    if len(levels) < _FEWEST_IDS:
        return Role.MARKER
    many = len(levels) >= n_values / 4
    codes = all(" " not in level and re.search(r"\d", level) for level in levels)
    if len(levels) == n_values:
        return Role.IDENTIFIER if codes or not any(" " in v for v in levels) else Role.FREE_TEXT
    numbered = len({re.sub(r"\d+$", "", level) for level in levels}) == 1
    if numbered or (codes and many):
        return Role.REPEATED_ID
    if _fixes_outcome(labels.codes[present], None if y is None else y[present]):
        return Role.REPEATED_ID
    return Role.FREE_TEXT if len(levels) > min(MOST_LEVELS, n_values / 2) else Role.MARKER
