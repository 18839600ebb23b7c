"""Finding a sheet's sample IDs within the longer names that instruments and pipelines give.

A name holds an ID if the ID's words stand together among its own, as ``S01`` does in
``D:\\raw\\2024_S01.raw`` but not in ``S011.raw``.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from markersift.tables.table import name_key

_ENDINGS = (
    "cel|bam|sam|cram|gz|bz2|zip|fastq|fq|vcf|raw|d|dia|wiff2?|mzml|mzxml|mgf|htrms|cdf|fcs|idat"
    "|rcc|gpr|sf|h5|txt|csv|tsv|tab|out|counts?"
)
_ENDING = re.compile(rf"(?i)(\.({_ENDINGS}))+$")
_FOLDER = re.compile(r".*[/\\](?=.)")
# What an instrument adds to a name: Illumina's number of the sample, and Bruker's tray and well.
_POSITION = re.compile(r"s[1-9]\d* (l00\d|[ri][12] 1|[a-h]\d+ \d+ \d+)( .*)?")
_NO_SAMPLE = {"blank", "blk", "wash", "qc", "pool"}
_WORD = re.compile(r"[^\W_]+")
_DECIMAL = re.compile(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?")
_LONG_NUMBER = 5  # digits, which a slot or a run number seldom has

Words = tuple[str, ...]


@dataclass(frozen=True)
class Matches:
    """The ID that each name holds, and what keeps any others from being matched."""

    id_of: dict[str, str]
    several_ids: dict[str, list[str]]  # by name
    several_names: dict[str, list[str]]  # by ID

    @property
    def n_involved(self) -> int:
        """The number of samples that are matched, or would be if there were no doubt."""
        return len(self.id_of) + len(self.several_ids) + len(self.several_names)

    def reversed(self) -> "Matches":
        """Return the matches with the names as IDs, and the IDs as names."""
        id_of = {id: name for name, id in self.id_of.items()}
        return Matches(id_of, self.several_names, self.several_ids)


def is_file_name(name: str) -> bool:
    """Tell whether a name has a raw data file's ending, or starts like a path."""
    return bool(_ENDING.search(name) or re.match(r"[A-Za-z]:[/\\]|[.~]*[/\\]", name))


def _words(text: str) -> Words:
    words = _WORD.findall(name_key(_ENDING.sub("", text)))
    return tuple(word.lstrip("0") or "0" if word.isdecimal() else word for word in words)


def match_names(names: Collection[str], ids: Collection[str], *, numbers: bool) -> Matches:
    """Match each name to the one ID that it holds, in its file's name or else in its folders.

    An ID without a letter counts only with ``numbers``. Unless it is long, it must then stand
    between the same words in all names, since names are full of other numbers.
    """
    ids_of: dict[Words, list[str]] = defaultdict(list)
    for id in ids:
        words = _words(_FOLDER.sub("", id) if is_file_name(id) else id)
        if words and not _DECIMAL.fullmatch(id) and (numbers or not "".join(words).isdecimal()):
            ids_of[words].append(id)
    lengths = sorted({len(words) for words in ids_of}, reverse=True)

    places = {
        name: next(filter(None, (_places(one, ids_of, lengths) for one in _spellings(name))), [])
        for name in names
        if not _DECIMAL.fullmatch(name)
    }
    # A blank may be named for the sample before it. A word in most names marks no such run.
    odd = [name for name, own in places.items() if _is_named_as_no_sample(own)]
    if 2 * len(odd) < len(places):
        places |= {name: [] for name in odd}
    usual = _usual_surroundings(places.values())
    held = {
        name: list(
            dict.fromkeys(
                id
                for before, words, after in own
                if not _is_short_number(words) or (before, after) == usual
                for id in ids_of[words]
            )
        )
        for name, own in places.items()
    }
    names_of = defaultdict(list)
    for name, own_ids in held.items():
        if len(own_ids) == 1:
            names_of[own_ids[0]].append(name)
    return Matches(
        id_of={own[0]: id for id, own in names_of.items() if len(own) == 1},
        several_ids={name: own for name, own in held.items() if len(own) > 1},
        several_names={id: own for id, own in names_of.items() if len(own) > 1},
    )


def _spellings(name: str) -> Iterable[Words]:
    """Yield the words in which an ID is looked for, the likeliest first."""
    file_words = _words(_FOLDER.sub("", name))
    yield file_words
    if re.match(r"X\d", name):  # as R writes a name that starts with a digit
        yield _words(name[1:])
    if _FOLDER.match(name):
        yield _words(name)


def _places(
    words: Words, ids: Collection[Words], lengths: list[int]
) -> list[tuple[Words, Words, Words]]:
    """Return the IDs among a name's words, between those before and after.

    One that is a part of a longer ID in the same place does not count. Nor does the ``S7`` that
    an instrument adds, as in ``liver_S7_L001``.
    """
    spans: list[tuple[int, int]] = []
    for length in lengths:
        for start in range(len(words) - length + 1):
            end = start + length
            if words[start:end] not in ids or any(a <= start and end <= b for a, b in spans):
                continue
            if not (start and _POSITION.fullmatch(" ".join(words[start:]))):
                spans.append((start, end))
    return [(words[:start], words[start:end], words[end:]) for start, end in spans]


def _is_named_as_no_sample(places: list[tuple[Words, Words, Words]]) -> bool:
    """Tell whether the words around an ID are those of a blank, a wash or a pool."""
    around = (word for before, _, after in places for word in (*before, *after))
    return any(word.rstrip("0123456789") in _NO_SAMPLE for word in around)


def _is_short_number(words: Words) -> bool:
    digits = "".join(words)
    return digits.isdecimal() and len(digits) < _LONG_NUMBER


def _usual_surroundings(
    places: Iterable[list[tuple[Words, Words, Words]]],
) -> tuple[Words, Words] | None:
    """Return the words around a short number that all names with such a number share, if any."""
    each = [
        {(before, after) for before, words, after in own if _is_short_number(words)}
        for own in places
    ]
    each = list(filter(None, each))
    shared = set.intersection(*each) if each else set()
    return shared.pop() if len(shared) == 1 else None
