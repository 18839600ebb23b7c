"""Category labels and sample IDs, whose spelling varies from row to row and from file to file."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Ints
from markersift.tables.table import name_key

# The label keys that always mean "no value". The second set is Excel's error values.
MISSING = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "missing"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#num!"}
)
_WHOLE_NUMBER = re.compile(r"([-+]?\d+)[.,]0{1,2}")
_GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)
_FILE_ENDING = re.compile(r"\.(?:(?:cel|bam)(?:\.gz)?|gz)$")


@dataclass(frozen=True)
class Labels:
    """A categorical column: its levels, and each row's index among them."""

    levels: tuple[str, ...]  # in natural order, each in its most common spelling
    codes: Ints  # (rows,); -1 where missing
    merged: tuple[tuple[str, ...], ...]  # the spellings of each level that has several


def label_key(label: str) -> str:
    """Return a key that is equal for the spellings of one label.

    Letter case, spacing and "1.0" for "1" do not count.
    """
    key = name_key(label)
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def sample_id_key(sample_id: str) -> str:
    """Return the key by which a sample is matched between files.

    It is the ID's ``label_key`` without the ending of a raw data file, as in ``GSM1.CEL.gz`` or
    ``s1.bam``, since pipelines name a sample's column after its file.
    """
    key = label_key(sample_id)
    stem = _FILE_ENDING.sub("", key)
    return key if stem == key else label_key(stem)


def natural_sort_key(key: str) -> list[str | int]:
    """Return a sort key that compares digits as numbers, so that "T2" comes before "T10"."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d{1,99})", key))]


def read_labels(cells: Sequence[str], missing: Collection[str] = ()) -> Labels:
    """Read a column as categories, merging the spellings of each.

    ``missing`` are further codes, as label keys, for no value.
    """
    counts = Counter(cells)
    key_of = _level_keys(counts, missing)
    spellings: dict[str, list[str]] = {
        key: [] for key in sorted(key_of.values(), key=natural_sort_key)
    }
    for cell in sorted(key_of, key=lambda cell: (-counts[cell], len(cell), cell)):
        spellings[key_of[cell]].append(cell)
    code_of = {cell: code for code, alike in enumerate(spellings.values()) for cell in alike}
    return Labels(
        levels=tuple(alike[0] for alike in spellings.values()),
        codes=np.array([code_of.get(cell, -1) for cell in cells], np.int64),
        merged=tuple(tuple(alike) for alike in spellings.values() if len(alike) > 1),
    )


def _level_keys(spellings: Collection[str], missing: Collection[str]) -> dict[str, str]:
    """Return the key of each spelling's level, leaving out those that mean "no value"."""
    key_of = {cell: label_key(cell) for cell in spellings}
    blank = MISSING
    has_one_level = len(set(key_of.values()) - MISSING) == 1
    if has_one_level and ("null" in spellings or "Null" in spellings):
        blank = MISSING - {"null"}  # beside "present", it is a genotype
    key_of = {cell: key for cell, key in key_of.items() if key not in blank and key not in missing}
    # Letter case matters in genotypes: AA, Aa and aa are three levels.
    genotypes = [cell for cell in key_of if _GENOTYPE.fullmatch(cell)]
    if 2 * len(genotypes) > len(key_of) or any(cell.istitle() for cell in genotypes):
        key_of |= {cell: cell for cell in genotypes}
    return key_of


def match_label(label: str, levels: Iterable[str]) -> int | None:
    """Return the index of the level spelled exactly so, or else of the only one with its key.

    Return None if there is no such level.
    """
    key = label_key(label)
    alike = {level: k for k, level in enumerate(levels) if label_key(level) == key}
    if len(alike) == 1:
        return next(iter(alike.values()))
    return alike.get(label)
