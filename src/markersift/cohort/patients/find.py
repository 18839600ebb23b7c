"""Weighing all the evidence that several rows are of one patient."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from markersift.cohort.groups import join_groups
from markersift.cohort.patients.copies import originals
from markersift.cohort.patients.stems import Stems, enclosing, stems_of, with_own_codes
from markersift.cohort.patients.visits import groups_by_constant_values
from markersift.cohort.roles import CLINICAL_WIDTH, FEWEST_IDS
from markersift.core.arrays import Floats, Ints
from markersift.stats.likeness import Profiles, intraclass_correlation, lookalikes
from markersift.stats.within_blocks import centred_within
from markersift.tables.labels import read_labels
from markersift.tables.names import is_patient_name
from markersift.tables.table import Table

_MOST_ROWS = 25  # of a patient. Larger groups are sites or batches.
_FEW_ROWS = 6
_FEWEST_LOOKALIKE_GROUPS = 6  # fewer tight clusters are kinds of sample, and not patients
_SIGNIFICANT = 4.0  # standard errors
_NAMING_SHARE = 0.8  # a column names the samples if it has this many values for each


class _Evidence(Enum):
    """Where some groups come from, which decides how much it takes to believe in them."""

    OF_AN_ID = auto()
    OF_STEMS = auto()
    OF_ANY_TEXT = auto()  # such as a diagnosis, whose patients are alike too


@dataclass(frozen=True)
class Patients:
    """Which rows are of one patient, and how that is known."""

    groups: Ints | None  # None if every row is a patient
    evidence: tuple[str, ...]  # for what the user did not declare, as in "the column 'subject'"
    original: Ints  # the row that each is a copy of, or its own index


def find_patients(
    table: Table,
    values: Floats,
    y: Ints | None,
    *,
    declared: Ints | None,
    independent: bool,
    id_columns: Iterable[int],
    text_columns: Iterable[int],
    blocks: Ints | None = None,
    sets: Ints | None = None,
) -> Patients:
    """Return the patients of a table whose markers have these ``values`` (markers, rows).

    ``id_columns`` look like IDs that repeat, and ``text_columns`` may hold the samples' names. With
    ``independent``, only exact copies join the ``declared`` groups. Rows do not count as alike for
    being of one of the ``blocks``, which are sites or batches. The rows of one of the matched
    ``sets`` are alike by design, and are one group from the start.
    """
    strata = np.zeros(values.shape[1], np.int64) if y is None else y
    search = _Search(values, strata, declared, blocks)
    if sets is not None:
        search.join(sets, None)
    if not independent:
        for column in id_columns if declared is None else ():
            search.by_id(table, column)
        for column in text_columns:
            search.by_names(table, column)
    original = originals(values, search.groups) if len(values) else np.arange(values.shape[1])
    search.join(original, None)
    if not independent and len(values):
        search.by_values()
    groups = search.groups if search.n_groups < len(original) else declared
    return Patients(groups, tuple(dict.fromkeys(search.evidence)), original)


class _Search:
    """The groups that are known so far. Further evidence is judged on one row of each."""

    def __init__(self, values: Floats, y: Ints, declared: Ints | None, blocks: Ints | None) -> None:
        self._blocks = blocks
        self._values = values
        self._y = y
        self.groups = np.arange(len(y)) if declared is None else declared
        self.evidence: list[str] = []

    @property
    def n_groups(self) -> int:
        """The number of patients so far."""
        return int(self.groups.max()) + 1

    @cached_property
    def _profiles(self) -> Profiles:
        if self._blocks is None:
            return Profiles.of(self._values)
        # Centring would part the ties of a category or a detection limit by block.
        n_distinct = (np.diff(np.sort(self._values), axis=1) > 0).sum(axis=1, keepdims=True)
        centred = centred_within(self._values, self._blocks)
        return Profiles.of(np.where(2 * n_distinct > len(self._y), centred, self._values))

    @property
    def _first_rows(self) -> Ints:
        return np.unique(self.groups, return_index=True)[1]

    def join(self, codes: Ints, evidence: str | None) -> None:
        """Put the rows that share a code in one group."""
        joined = join_groups(self.groups, codes)
        if len(np.unique(joined)) < self.n_groups:
            self.groups = np.unique(joined, return_inverse=True)[1]
            self.evidence += [evidence] if evidence else []

    def by_id(self, table: Table, column: int) -> None:
        """Join by a column that is named as a patient's ID, or whose rows are alike."""
        name = table.names[column]
        codes = with_own_codes(read_labels(table.text(column)).codes)
        is_named_so = is_patient_name(name) and codes.max() + 1 >= FEWEST_IDS
        if is_named_so or self._are_patients(Stems(codes, False), _Evidence.OF_AN_ID):
            self.join(codes, f"the column '{name}'")

    def by_names(self, table: Table, column: int) -> None:
        """Join by a column's text, or by the parts of it that tell patients apart."""
        labels = read_labels(table.text(column))
        if len(labels.levels) < FEWEST_IDS:
            return
        name = table.names[column] or f"column {column + 1}"
        codes = with_own_codes(labels.codes)
        if self._are_patients(Stems(codes, False), _Evidence.OF_ANY_TEXT):
            self.join(codes, f"the column '{name}'")
        if len(labels.levels) < _NAMING_SHARE * self.n_groups:
            return
        cells = np.array([*labels.levels, ""], object)[labels.codes].tolist()
        finest_first = sorted(stems_of(cells), key=lambda stems: -stems.codes.max())
        for stems in finest_first:
            if self._are_patients(stems, _Evidence.OF_STEMS, finest_first):
                self.join(stems.codes, f"the names in '{name}'")

    def by_values(self) -> None:
        """Join the rows that are nearly the same, or that repeat a patient's constant values."""
        rows = self._first_rows
        codes = lookalikes(Profiles(*(array[rows] for array in self._profiles)))
        n_classes = self._y.max() + 1
        if codes is not None and codes.max() + 1 >= max(_FEWEST_LOOKALIKE_GROUPS, 2 * n_classes):
            self.join(codes[self.groups], "nearly equal values")
        if len(self._values) <= CLINICAL_WIDTH and n_classes > 1:
            rows = self._first_rows
            codes = groups_by_constant_values(self._values[:, rows], self._y[rows])
            if codes is not None:
                self.join(codes[self.groups], "values that repeat exactly")

    def _are_patients(self, stems: Stems, kind: _Evidence, others: Sequence[Stems] = ()) -> bool:
        """Return whether some groups are patients, and neither chance, sites nor classes.

        Rows must be more alike than others of their class, and than others of any wider group
        that the ``others`` show, as the site does in B_017_2.
        """
        joined = join_groups(self.groups, stems.codes)
        rows = self._first_rows
        sizes = np.bincount(joined[rows])
        repeated = sizes[sizes > 1]
        most_rows = _FEW_ROWS if kind is _Evidence.OF_ANY_TEXT else _MOST_ROWS
        if not len(repeated) or len(sizes) < 2 * (self._y.max() + 1):
            return False
        if np.quantile(sizes[joined[rows]], 0.95) > most_rows or repeated.max() > 2 * most_rows:
            return False
        if stems.names_a_repeat and len(sizes) >= FEWEST_IDS and repeated.mean() <= _FEW_ROWS:
            return True
        centiles = self._profiles.centiles[rows]
        n_classes = self._y.max() + 1
        wider = [codes[rows] for codes in enclosing(stems, others)]
        likeness = min(
            intraclass_correlation(centiles, joined[rows], codes * n_classes + self._y[rows])
            for codes in wider
        )
        if len(repeated) < FEWEST_IDS:
            is_plausible = stems.names_a_repeat or repeated.max() <= 3
            return is_plausible and likeness.estimate >= 0.7 and likeness.z > _SIGNIFICANT
        is_doubtful = kind is _Evidence.OF_ANY_TEXT or repeated.mean() > _FEW_ROWS
        if likeness.estimate >= (0.4 if is_doubtful else 0.2) and likeness.z > _SIGNIFICANT:
            return True
        # In a file sorted by outcome, the first patients of all sites agree in it too.
        if is_doubtful or not stems.leads:
            return False
        classes = self._y[rows, None] == np.arange(1, n_classes)
        agreement = min(
            intraclass_correlation(classes * 1.0, joined[rows], codes) for codes in wider
        )
        return agreement.estimate >= 0.8 and agreement.z > _SIGNIFICANT
