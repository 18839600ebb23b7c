"""Category labels, whose spelling varies from row to row."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Ints
from markersift.tables.table import name_key

MISSING = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "missing"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#num!"}
)
_WHOLE = re.compile(r"([-+]?\d+)[.,]0{1,2}")
_GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)


@dataclass(frozen=True)
class Labels:
    levels: tuple[str, ...]  # in natural order, each in its most common spelling
    codes: Ints  # -1 where missing
    merged: tuple[tuple[str, ...], ...]  # the spellings of each level that has several


def label_key(label: str) -> str:
    """Equal for spellings of one label: letter case, spacing and "1.0" for "1" do not count."""
    key = name_key(label)
    whole = _WHOLE.fullmatch(key)
    return whole[1] if whole else key


def natural(key: str) -> list[str | int]:
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d{1,99})", key))]


def read_labels(cells: Sequence[str], missing: Collection[str] = ()) -> Labels:
    """``missing`` are further codes, as label keys, for no value."""
    counts = Counter(cells)
    keys = {cell: label_key(cell) for cell in counts}
    blank = MISSING
    if len(set(keys.values()) - MISSING) == 1 and not {"null", "Null"}.isdisjoint(counts):
        blank = MISSING - {"null"}  # beside "present", it is a genotype
    keys = {cell: key for cell, key in keys.items() if key not in blank and key not in missing}
    genotypes = [cell for cell in keys if _GENOTYPE.fullmatch(cell)]  # AA, Aa and aa are three
    if 2 * len(genotypes) > len(keys) or any(cell.istitle() for cell in genotypes):
        keys |= {cell: cell for cell in genotypes}
    spellings: dict[str, list[str]] = {key: [] for key in sorted(keys.values(), key=natural)}
    for cell in sorted(keys, key=lambda cell: (-counts[cell], len(cell), cell)):
        spellings[keys[cell]].append(cell)
    code = {cell: k for k, alike in enumerate(spellings.values()) for cell in alike}
    return Labels(
        tuple(alike[0] for alike in spellings.values()),
        np.array([code.get(cell, -1) for cell in cells], np.int64),
        tuple(tuple(alike) for alike in spellings.values() if len(alike) > 1),
    )


def match_label(label: str, levels: Iterable[str]) -> int | None:
    """The level spelled exactly so, or else the only one that differs in spelling alone."""
    alike = {level: k for k, level in enumerate(levels) if label_key(level) == label_key(label)}
    return alike.get(label, next(iter(alike.values())) if len(alike) == 1 else None)
