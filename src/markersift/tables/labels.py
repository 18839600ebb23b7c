"""Category labels and sample IDs, whose spelling varies from row to row and from file to file."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from markersift.core.arrays import Ints
from markersift.tables.table import name_key

# The error values of Excel, Google Sheets and LibreOffice. A CSV file has them in the language of
# the program that saved it.
_SPREADSHEET_ERRORS = frozenset(
    {"#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#getting_data"}
    | {"#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"}
    | {"#python!", "#external!", "#timeout!", "#error!"}
    | {f"err:{code}" for code in range(501, 541)}
    | {"#nv", "#wert!", "#zahl!", "#bezug!"}  # German
    | {"#nul!", "#valeur!", "#nombre!", "#nom?"}  # French
    | {"#n/d", "#¡nulo!", "#¡div/0!", "#¡valor!", "#¡num!", "#¡ref!", "#¿nombre?"}  # Spanish
    | {"#nulo!", "#valor!", "#núm!", "#nome?", "#valore!", "#rif!"}  # Portuguese and Italian
    | {"#n/b", "#leeg!", "#deel/0!", "#waarde!", "#getal!", "#verw!", "#naam?"}  # Dutch
    | {"#н/д", "#пусто!", "#дел/0!", "#знач!", "#число!", "#ссылка!", "#имя?"}  # Russian
)
# The codes of TCGA, cBioPortal and the Genomic Data Commons.
_REGISTRY_CODES = frozenset(
    {"[not available]", "[not applicable]", "[not evaluated]", "[not reported]", "[not submitted]"}
    | {"[unknown]", "[pending]", "[discrepancy]", "'--"}
)
# The label keys that always mean "no value".
MISSING = frozenset(
    {"", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "missing", "not available"}
    | _SPREADSHEET_ERRORS
    | _REGISTRY_CODES
)
_WHOLE_NUMBER = re.compile(r"([-+]?\d+)[.,]0{1,2}")
_DIGITS = re.compile(r"(\d{1,99})")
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
    if sample_id.isascii() and sample_id.isalnum():
        return sample_id.lower()
    key = label_key(sample_id)
    stem = _FILE_ENDING.sub("", key)
    return key if stem == key else label_key(stem)


def comparable_keys(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """Return two files' ``sample_id_key`` lists, with "085" as "85", as a spreadsheet saves it.

    The zeros stay if they tell two IDs of one file apart.
    """
    if not any(key.startswith("0") for key in chain(first, second)):
        return first, second
    short_first = list(map(_without_leading_zeros, first))
    short_second = list(map(_without_leading_zeros, second))
    if len(set(short_first)) < len(set(first)) or len(set(short_second)) < len(set(second)):
        return first, second
    return short_first, short_second


def _without_leading_zeros(key: str) -> str:
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def natural_sort_key(key: str) -> tuple[str | int, ...]:
    """Return a sort key that compares digits as numbers, so that "T2" comes before "T10"."""
    parts: list[str | int] = [*_DIGITS.split(key)]
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts)


def read_labels(cells: Sequence[str], missing: Collection[str] = ()) -> Labels:
    """Read a column as categories, merging the spellings of each.

    ``missing`` are further codes, as label keys, for no value.
    """
    counts = Counter(cells)
    key_of = _level_keys(counts, missing)
    spellings: dict[str, list[str]] = {
        key: [] for key in sorted(key_of.values(), key=natural_sort_key)
    }
    for cell, key in key_of.items():
        spellings[key].append(cell)
    for alike in spellings.values():
        if len(alike) > 1:
            alike.sort(key=lambda cell: (-counts[cell], len(cell), cell))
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
