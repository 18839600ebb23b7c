"""The groups that sample names may stand for, as P01 in P01_rep1 and P01_rep2."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from markersift.core.arrays import Ints

# A part ends with its digits, so that P01a and P01T2 have two.
_PART = re.compile(r"[^\W\d_]+\d*|\d+")
_MOST_PARTS = 8  # that are tried
_REPEAT = re.compile(
    r"(rep|repl|replicate|dup|duplicate|repeat|rerun|tech|inj|aliquot|visit|tp|timepoint|day|week"
    r"|wk|month|pre|post|before|after|baseline|bl|fu|left|right|tumou?r|normal) ?\d*|[rvt]\d\d?"
)


class Stems(NamedTuple):
    """One way to group names by a part of them."""

    codes: Ints  # (rows,)
    names_a_repeat: bool  # whether what is left out says so, as "rep2" and "visit 1" do
    leads: bool = False  # whether the names begin with it


def stems_of(names: Sequence[str]) -> Iterator[Stems]:
    """Yield the groups by the names' first parts, by all but one part, and by one part alone.

    A name that lacks the part is in a group of its own.
    """
    parts = [tuple(_PART.findall(name.casefold())) for name in names]
    n_parts = min(max(map(len, parts)), _MOST_PARTS)
    for cut in (*range(1, n_parts), *range(-1, -min(n_parts, 3), -1)):
        stems = [" ".join(own[:cut]) for own in parts]
        endings = {" ".join(own[cut:]) for own in parts} - {""}
        names_a_repeat = (
            bool(endings)
            and all(map(_REPEAT.fullmatch, endings))
            and all(re.search(r"\d", stem) for stem in set(stems) - {""})
        )
        yield Stems(codes_of(stems), names_a_repeat, leads=True)
    for k in range(n_parts - 1):
        yield Stems(codes_of([" ".join(own[:k] + own[k + 1 :]) for own in parts]), False)
    for k in range(1, n_parts if n_parts > 2 else 0):
        yield Stems(codes_of([" ".join(own[k : k + 1]) for own in parts]), False)


def enclosing(stems: Stems, others: Sequence[Stems]) -> Iterator[Ints]:
    """Yield the groupings whose groups each hold several whole groups of ``stems``.

    The first has all rows in one group.
    """
    yield np.zeros(len(stems.codes), np.int64)
    n_groups = stems.codes.max() + 1
    for other in others:
        if 3 * (other.codes.max() + 1) <= n_groups:
            pairs = stems.codes * n_groups + other.codes
            if len(np.unique(pairs)) == n_groups:
                yield other.codes


def codes_of(keys: Sequence[str]) -> Ints:
    """Return a code for each key. Every empty key gets one of its own."""
    return with_own_codes(pd.factorize(np.array([key or None for key in keys], object))[0])


def with_own_codes(codes: Ints) -> Ints:
    """Return the codes with a new one in place of each that is negative, for "unknown"."""
    unknown = codes < 0
    return np.where(unknown, codes.max() + np.cumsum(unknown), codes)
