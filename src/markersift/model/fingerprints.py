"""Fingerprints of the patients that a model has learned from, by which they are known again."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator
from scipy.special import bdtrc

from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.schema import Record
from markersift.tables.labels import sample_id_key

FINGERPRINTS = Path("private", "fingerprints.json")
_MOST_MARKERS = 12
_ALPHA = 1e-3
_SURE = 0.02  # if so few matches are by chance, each one is a patient

Digests = dict[str, list[int]]  # of each row's cell, by the column's name; 0 for a gap


class Overlap(NamedTuple):
    """The rows of a new cohort that match a known patient, if more do than chance explains."""

    rows: Bools
    is_sure: bool  # whether each such row is a known patient, or only most of them


class Fingerprints(Record):
    """A digest of some cells of each patient. They can be guessed, so the file is private."""

    format: Literal[2] = 2
    outcome: str
    ids: list[int]
    markers: Digests  # the panel's, as measured
    witnesses: Digests  # further columns of the table, which tell patients well apart
    rough: Digests  # the numbers of both to two digits, which rounding a table mostly keeps

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        columns = (*self.markers.values(), *self.witnesses.values(), *self.rough.values())
        if any(len(digests) != len(self.ids) for digests in columns):
            raise ValueError("a column does not match the IDs")
        return self

    @classmethod
    def of(
        cls, outcome: str, ids: Sequence[str], panel: Markers, witnesses: Mapping[str, Floats]
    ) -> "Fingerprints":
        """Return the fingerprints of the rows that have these IDs and values."""
        markers = {}
        numbers = dict(witnesses)
        for j, name in enumerate(panel.names[:_MOST_MARKERS]):
            if j not in panel.levels:
                markers[name] = _digests(panel.values[j])
                numbers.setdefault(name, panel.values[j])
                continue
            levels = _text_digests([*panel.levels[j], ""])
            codes = np.nan_to_num(panel.values[j], nan=-1).astype(np.int64)
            markers[name] = [levels[code] for code in codes.tolist()]
        return cls(
            outcome=outcome,
            ids=_text_digests(ids),
            markers=markers,
            witnesses={name: _digests(values) for name, values in witnesses.items()},
            rough={name: _digests(values, 2) for name, values in numbers.items()},
        )

    def joined(self, other: "Fingerprints | None") -> "Fingerprints":
        """Return the fingerprints of both cohorts, in the columns that both have."""
        if other is None:
            return self

        def of_both(own: Digests, others: Digests) -> Digests:
            return {name: own[name] + others[name] for name in own if name in others}

        return Fingerprints(
            outcome=self.outcome,
            ids=self.ids + other.ids,
            markers=of_both(self.markers, other.markers),
            witnesses=of_both(self.witnesses, other.witnesses),
            rough=of_both(self.rough, other.rough),
        )

    def overlap(
        self, ids: Sequence[str], markers: Markers, witnesses: Mapping[str, Floats]
    ) -> Overlap | None:
        """Return the new rows that are of these patients, or None if chance explains all matches.

        Rows are compared in all shared columns, and again in the panel alone, in case another
        column has been corrected. A panel of few values, or a table that was rounded, also needs
        the IDs.
        """
        new = Fingerprints.of(self.outcome, ids, markers, witnesses)
        panel = _shared(self.markers, new.markers)
        columns = _shared(self.witnesses | self.markers, new.witnesses | new.markers)
        found = [
            _by_values(columns),
            _by_values(panel),
            _by_id_and_values((self.ids, new.ids), columns),
            _by_id_and_most_values((self.ids, new.ids), _shared(self.rough, new.rough)),
        ]
        overlaps = [overlap for overlap in found if overlap is not None]
        return max(overlaps, key=lambda one: (one.is_sure, one.rows.sum()), default=None)


_Pair = tuple[list[int], list[int]]  # one column's digests: of the known rows, and of the new


def _shared(known: Digests, new: Digests) -> list[_Pair]:
    return [(known[name], new[name]) for name in known if name in new]


def _rows(columns: list[_Pair], side: int) -> list[tuple[int, ...]]:
    return list(zip(*(pair[side] for pair in columns), strict=True))


def _by_values(columns: list[_Pair]) -> Overlap | None:
    """Compare the matches with chance: that of independent columns, or of the known rows' twins."""
    if not columns:
        return None
    known = Counter(_rows(columns, 0))
    new = _rows(columns, 1)
    is_comparable = np.mean(np.array(new) != 0, axis=1) >= 0.5
    matches = np.array([row in known for row in new]) & is_comparable
    # Rows of one patient and copies are twins too, so twins count only where values are coarse.
    independent = min(1.0, len(known) * float(np.prod([_collision(own) for own, _ in columns])))
    twins = 1 - list(known.values()).count(1) / known.total()
    return _beyond_chance(matches, len(new), max(independent, min(twins, 1e3 * independent)))


def _by_id_and_values(ids: _Pair, columns: list[_Pair]) -> Overlap | None:
    """Compare the rows whose ID is known. Two cohorts may both number their rows from 1."""
    if not columns:
        return None
    known = set(_rows([ids, *columns], 0))
    matches = np.array([row in known for row in _rows([ids, *columns], 1)])
    chance = _collision(_rows(columns, 0))
    return _beyond_chance(matches, int(np.isin(ids[1], ids[0]).sum()), chance)


def _by_id_and_most_values(ids: _Pair, columns: list[_Pair]) -> Overlap | None:
    """Compare the rows whose ID is known, though a third of their values may have changed.

    Chance is how often those rows agree as well with the known rows that follow their own.
    """
    row_of = {digest: row for row, digest in enumerate(ids[0])}
    own = np.array([row_of.get(digest, -1) for digest in ids[1]])
    if not columns or own.max() < 0:
        return None
    known = np.array(_rows(columns, 0))
    new = np.array(_rows(columns, 1))

    def agree(rows: Ints) -> Bools:
        n_equal = ((known[rows % len(known)] == new) & (new != 0)).sum(axis=1)
        return np.asarray((own >= 0) & (3 * n_equal >= 2 * len(columns)))

    steps = range(1, min(len(known), 21))
    n_compared = int((own >= 0).sum())
    chance = (sum(agree(own + step).sum() for step in steps) + 2) / (n_compared * len(steps) + 2)
    return _beyond_chance(agree(own), n_compared, float(chance))


def _collision(values: Sequence[object]) -> float:
    """Return the chance that two different rows have one value, which is never taken to be 0."""
    counts = np.array(list(Counter(values).values()), np.float64)
    return float(((counts * (counts - 1)).sum() + 2) / (len(values) * (len(values) - 1) + 2))


def _beyond_chance(matches: Bools, n_compared: int, chance: float) -> Overlap | None:
    # The chance is itself an estimate, and too low where markers are correlated.
    bound = min(2 * chance, (1 + chance) / 2)
    if bdtrc(matches.sum() - 1, n_compared, bound) >= _ALPHA:
        return None
    return Overlap(matches, is_sure=chance < _SURE)


def _digests(values: Floats, n_digits: int = 5) -> list[int]:
    """Return a digest of each number's first digits. Saving a file again keeps five."""
    # Such a text is its own key. A gap is an empty text, whose digest is 0.
    texts = (b"%%.%dg," % n_digits * len(values)) % tuple((values + 0.0).tolist())
    return list(map(zlib.crc32, texts.replace(b"nan", b"").split(b",")[:-1]))


def _text_digests(texts: Iterable[str]) -> list[int]:
    return [zlib.crc32(sample_id_key(text).encode(errors="replace")) for text in texts]
