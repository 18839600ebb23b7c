"""Words for a value beyond an assay's range, such as "<LOD", "OOR >" and "Undetermined"."""

import math
import re
from collections.abc import Iterable

import numpy as np

from markersift.core.arrays import Floats
from markersift.tables.names import name_words
from markersift.tables.notation import Notation, Side

# Only these words may make up a limit's name, since the study's files repeat the cell.
_LIMIT_WORD = (
    r"(the|of|lower|upper|l?lo[dqb]|l\.o\.[dq]|ulo[dq]|lld|[mlu]?[dq]l|mdd|[lu]lmi|amr|min|max|oor"
    r"|range|limits?|levels?|curve|det|(detect|quant|measur|report|linear)[a-z]*|assay|standard|std"
    r"|fit)"
)
_LIMIT = rf"{_LIMIT_WORD}([ .]+{_LIMIT_WORD})*[.*]?( ?\([<>]?[\d., ]+([a-zµμ]+/[a-zµμ]+)?\))?"
_BELOW = re.compile(
    rf"(<=?|≤|(below|under|less than) ) ?{_LIMIT}|(oor|out of range) ?(<|\(?low\)?)"
    r"|b(l?loq|l?q|ql|dl|lod|ld|\.d\.l\.?)|l?lo[dq]|<+|too low|under|underrange|non.?detect"
)
_ABOVE = re.compile(
    rf"(>=?|≥|(above|over|(greater|more) than) ) ?{_LIMIT}"
    r"|(oor|out of range) ?(>|\(?high\)?)|a(u?loq|lq|ql|dl)|ulo[dq]|>+|too high|over(range|flow)?"
    r"|ovrflw|saturated|tntc|too numerous( to count)?"
)
# In PCR, a target that is not detected needs more cycles than were run: its value is high.
_NO_AMPLIFICATION = re.compile(r"no (ct|cq|cp|amp\w*)|not amplified")
_UNDETERMINED = re.compile(r"undet\.?|undetermined")
_NOT_DETECTED = re.compile(r"(not |non.?|un|target not )detect(ed|able)|tnd")
# Each family of words under one of its members, which all its members are read as.
WORD_FAMILIES = {
    "<lod": _BELOW,
    ">uloq": _ABOVE,
    "no ct": _NO_AMPLIFICATION,
    "undetermined": _UNDETERMINED,
    "not detected": _NOT_DETECTED,
}
# These are categories of their own, unless most of a column is numbers.
_CATEGORIES: dict[str, Side | None] = {
    "low": "below",
    "lo": "below",
    "high": "above",
    "hi": "above",
    "neg": None,
    "negative": None,
}
_CYCLES_NAME = re.compile(r"(?<!delta )(?<!\bd )\b(ct|cq|crt|cycles?(?! \d))\b")
_OTHER_QUANTITY = re.compile(r"\b([pnumµμ]?(g|mol)|i?u|kg|bmi|age|years?|score|vit\w*)\b")


def is_category(key: str) -> bool:
    """Tell whether a word for a value beyond the range could as well be a category."""
    return key in _CATEGORIES


def sides_of(keys: Iterable[str], name: str, values: Floats, known: Notation) -> dict[str, Side]:
    """Return the side of the range for each word that shows it, in a column with these values.

    "Not detected" is low for a concentration and high for a number of PCR cycles. It gets no side
    if the values could be either and nothing else tells.
    """
    keys = set(keys)
    words = name_words(name)
    could_be_cycles = not _OTHER_QUANTITY.search(words) and bool(
        values.min(initial=5) >= 5 and values.max(initial=0) <= 55
    )
    is_named_so = could_be_cycles and bool(_CYCLES_NAME.search(words))
    could_be_cycles &= bool(values.max(initial=0) >= 25)
    is_undetermined = {key for key in keys if _UNDETERMINED.fullmatch(key)}
    are_cycles = (
        is_named_so
        or any(map(_NO_AMPLIFICATION.fullmatch, keys))
        or any(map(_UNDETERMINED.fullmatch, known.sides))
        or (could_be_cycles and bool(is_undetermined) and not any(map(_BELOW.fullmatch, keys)))
    )
    sides: dict[str, Side] = {}
    # A new table may hold nothing but categories, so there only the study's own are believed.
    doubtful = set() if known.scale is None else _CATEGORIES.keys() - known.sides.keys()
    for key in sorted(keys - doubtful):
        means_absent = _NOT_DETECTED.fullmatch(key) or _CATEGORIES.get(key, "") is None
        is_of_pcr = key in is_undetermined or _NO_AMPLIFICATION.fullmatch(key)
        if side := known.sides.get(key) or _CATEGORIES.get(key):
            sides[key] = side
        elif _BELOW.fullmatch(key):
            sides[key] = "above" if are_cycles else "below"
        elif _ABOVE.fullmatch(key) or (are_cycles and (means_absent or is_of_pcr)):
            sides[key] = "above"
        elif means_absent and not could_be_cycles:
            sides[key] = "below"
    return sides


def stand_in(side: Side, values: Floats) -> float:
    """Return a round number a little beyond the measured values, as the assay's limit must be.

    It is a quarter of their range beyond them, but at most half of a positive lowest value away.
    It is rounded so coarsely that it is no patient's value, and seldom depends on any one patient.
    """
    least = values.min()
    most = values.max()
    margin = (most - least) / 4 or abs(most) / 2 or 1.0
    if side == "above":
        step = _round_step(margin)
        return float(f"{math.floor(most / step + 1.5) * step:.12g}")
    if least == 0:
        return 0.0
    step = _round_step(min(margin, least / 2) if least > 0 else margin)
    return float(f"{math.ceil(least / step - 1.5) * step:.12g}")


def _round_step(length: float) -> float:
    """Return the largest number of the series 1, 2, 5, 10, 20 that is not above a length."""
    steps = 10.0 ** math.floor(math.log10(length)) * np.array([0.5, 1, 2, 5])
    return float(steps[steps <= length].max())
