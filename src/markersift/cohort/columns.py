"""Reading each column of a table: its values and its role.

Throughout, ``y`` holds the class of each row, or is None if no outcome was named.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.column_names import (
    is_gene_named_like_endpoint,
    may_be_a_gene,
    name_suggests_role,
)
from markersift.cohort.endpoints import Timing, timing
from markersift.cohort.parts import clinical_columns
from markersift.cohort.rare import pooled
from markersift.cohort.roles import (
    CLINICAL_WIDTH,
    FEWEST_IDS,
    Role,
    is_follow_up,
    is_shuffled_count,
    may_count_rows,
    role_of_labels,
    role_of_numbers,
)
from markersift.cohort.suspect_columns import may_be_of_conduct
from markersift.cohort.technical import is_batch, is_batch_name, is_other_technical
from markersift.core.arrays import Bools, Floats, Ints
from markersift.options.table import TableOptions
from markersift.stats.contingency import is_associated
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing, is_code, labels_of
from markersift.tables.names import is_id_name, is_patient_name, name_words
from markersift.tables.notation import Notation, declared_sides
from markersift.tables.numbers import Numbers, read_numbers
from markersift.tables.table import Table

_FEWEST_AT_A_SITE = 8  # rows, on average
_MOST_SHUFFLED_COUNTS = 2  # more such columns are ranks, not row numbers
_FIRST_ROWS = 8
_COPY_AGREEMENT = 0.98  # a copy of the outcome agrees with it on this share of the rows


@dataclass(frozen=True)
class Reading:
    """One column as it was read: its index in the table, its name, its cells and its role."""

    column: int
    name: str
    content: Numbers | Labels
    role: Role

    @property
    def values(self) -> Floats:
        """The numbers, or the index of each row's level. NaN where a value is missing."""
        if isinstance(self.content, Numbers):
            return self.content.values
        return np.where(self.content.codes < 0, np.nan, self.content.codes)

    @property
    def levels(self) -> tuple[str, ...]:
        """The labels of a column of text. One of numbers has none."""
        return self.content.levels if isinstance(self.content, Labels) else ()


@dataclass(frozen=True)
class Columns:
    """All the columns of a table, as they were read.

    Most columns of a wide table are plainly measurements. Only the others have a ``Reading``.
    """

    plain: Floats  # (columns, rows): the values of those without a reading. Often the table's own
    is_candidate: Bools  # (columns,): would be a marker, if it varies
    readings: list[Reading]
    allowed: frozenset[int]  # the columns that --allow names

    def extremes(self) -> tuple[Floats, Floats]:
        """Return the least and the greatest value of each column, or NaN if it has none."""
        least = np.fmin.reduce(self.plain, axis=1)
        greatest = np.fmax.reduce(self.plain, axis=1)
        for reading in self.readings:
            least[reading.column] = np.fmin.reduce(reading.values)
            greatest[reading.column] = np.fmax.reduce(reading.values)
        return least, greatest

    def values_of(self, chosen: Bools) -> Floats:
        """Return the values (columns, rows) of some columns. They must not be changed.

        Plain numbers that stand side by side, as in most wide tables, are not copied.
        """
        indices = np.flatnonzero(chosen)
        readings = [reading for reading in self.readings if chosen[reading.column]]
        are_adjacent = len(indices) > 0 and indices[-1] - indices[0] == len(indices) - 1
        if are_adjacent and all(
            np.array_equal(one.values, self.plain[one.column], equal_nan=True) for one in readings
        ):
            return self.plain[indices[0] : indices[-1] + 1]
        values = self.plain[indices]
        for reading in readings:
            values[np.searchsorted(indices, reading.column)] = reading.values
        return values


@dataclass(frozen=True)
class _NamedColumns:
    """The columns that the user's options name as possible markers."""

    allowed: set[int]  # by --allow
    categorical: set[int]  # by --categorical
    by_any_option: set[int]  # by those two, --covariates, --keep, --markers or --panel


def significance_level(table: Table) -> float:
    """Return the significance level for a test of one column: min(0.001, 0.01 / columns).

    The second term is a Bonferroni correction for testing every column.
    """
    return min(1e-3, 0.01 / len(table.names))


def read_column(
    table: Table,
    column: int,
    missing: Collection[str],
    y: Ints | None,
    *,
    categorical: bool = False,
    known: Notation | None = None,
) -> Reading:
    """Read a column as numbers or as labels, and infer its role.

    ``missing`` holds further codes for no value. With ``categorical`` it is always read as labels.
    ``known`` has the words that the user declared to be beyond an assay's range.
    """
    name = table.names[column]
    alpha = significance_level(table)
    if not categorical:
        numbers = read_numbers(table, column, missing, known or Notation())
        if _is_assay_value(table, column):
            return Reading(column, name, numbers, Role.MARKER)
        if numbers.notation.sides and numbers.mostly_numbers:
            return Reading(column, name, numbers, Role.MARKER)  # only an assay has a range
        if numbers.mostly_numbers and not (numbers.words.any() and is_patient_name(name)):
            role = role_of_numbers(name, numbers.values, y, alpha)
            if role is Role.MARKER or not numbers.words.any():
                return Reading(column, name, numbers, role)
    labels = labels_of(table, column, missing)
    return Reading(column, name, labels, role_of_labels(name, labels, y, alpha))


def read_columns(
    table: Table, options: TableOptions, taken: Collection[int], missing: Missing, y: Ints | None
) -> Columns:
    """Read every column except those in ``taken``, to which an option has given another use."""
    named = _find_named_columns(table, options)
    values = np.ascontiguousarray(table.cells.numbers)
    if missing.everywhere:
        values = np.where(is_code(values, missing.everywhere), np.nan, values)
    needs_reading = _screen_columns(table, values, y)
    needs_reading[[*named.by_any_option, *missing.by_column]] = True
    is_candidate = np.ones(len(values), bool)
    is_candidate[list(taken)] = False

    known = Notation(sides=declared_sides(options))
    readings = []
    for column in np.flatnonzero(needs_reading & is_candidate).tolist():
        categorical = column in named.categorical or table.names[column] in table.categorical
        reading = read_column(
            table, column, missing.of(column), y, categorical=categorical, known=known
        )
        readings.append(replace(reading, role=_role_in_context(table, reading, named, y)))
    if not table.assay:
        readings = _mark_shuffled_row_numbers(readings, named.allowed)
    for reading in readings:
        is_candidate[reading.column] = reading.role is Role.MARKER
    return Columns(values, is_candidate, readings, frozenset(named.allowed))


def _find_named_columns(table: Table, options: TableOptions) -> _NamedColumns:
    allowed = {table.find(name, "--allow") for name in options.allow}
    categorical = {table.find(name, "--categorical") for name in options.categorical}
    covariates = {table.find(name, "--covariates") for name in options.covariates}
    names = (*options.keep, *options.chosen)
    kept = {column for name in names if (column := table.look_up(name)) is not None}
    return _NamedColumns(allowed, categorical, allowed | categorical | covariates | kept)


def _is_assay_value(table: Table, column: int) -> bool:
    """Return whether the file's format itself says that this column is a measurement."""
    return table.assay and column >= table.n_descriptions


def _role_in_context(table: Table, reading: Reading, named: _NamedColumns, y: Ints | None) -> Role:
    """Return a column's role once the options and its position in the table are considered."""
    column = reading.column
    role = reading.role
    is_named = column in named.by_any_option
    if column in named.allowed or (column in named.categorical and role is Role.FREE_TEXT):
        return Role.MARKER
    if not reading.name and (column > 0 or role is Role.MARKER):
        return Role.FREE_TEXT
    if _is_assay_value(table, column):
        return role
    if not is_named and role is not Role.DATE and (technical := _technical_role(reading)):
        return technical
    if column < table.n_descriptions and not is_named:
        if role is Role.REPEATED_ID and not is_batch_name(reading.name):
            return Role.REPEATED_ID
        return Role.IDENTIFIER if column == 0 else Role.DESCRIPTION
    if role is not Role.DATE and is_follow_up(table.names, column, reading.values):
        return Role.FOLLOW_UP
    if role is Role.MARKER and not is_gene_named_like_endpoint(table.names, column):
        values = reading.values
        if may_be_a_gene(table.names, column, values):
            return role
        words = name_words(reading.name)
        present = values[~np.isnan(values)]
        when = timing(words, present, reading.levels)
        if when is Timing.AFTER:
            return Role.ENDPOINT
        if is_named or y is None or not len(present):
            return role
        if when is Timing.PERHAPS_AFTER and is_associated(values, y):
            return Role.ENDPOINT
        if may_be_of_conduct(words, present, reading.levels) and is_associated(values, y):
            return Role.SUSPECT
    return role


def _technical_role(reading: Reading) -> Role | None:
    """Return the role of a column that is about the measuring, or None for any other."""
    words = name_words(reading.name)
    values = reading.values[~np.isnan(reading.values)]
    n_distinct = len(np.unique(values))
    if n_distinct < 2 or reading.role is Role.IDENTIFIER:
        return None
    # A "hospital number" is a patient's, unless few hospitals or many patients share one.
    are_small_groups = n_distinct >= max(FEWEST_IDS, len(values) / _FEWEST_AT_A_SITE)
    if is_patient_name(reading.name) and are_small_groups:
        return None
    if is_batch(words, values, reading.levels):
        return Role.BATCH
    return Role.TECHNICAL if is_other_technical(words, values, reading.levels) else None


def _mark_shuffled_row_numbers(readings: list[Reading], allowed: Collection[int]) -> list[Reading]:
    """Return the readings, with the role ``ROW_NUMBER`` for consecutive numbers out of order."""
    shuffled = {
        reading.column
        for reading in readings
        if reading.role is Role.MARKER
        and reading.column not in allowed
        and isinstance(reading.content, Numbers)
        and is_shuffled_count(reading.values)
    }
    if len(shuffled) > _MOST_SHUFFLED_COUNTS:
        return readings
    return [
        replace(reading, role=Role.ROW_NUMBER) if reading.column in shuffled else reading
        for reading in readings
    ]


def _screen_columns(table: Table, values: Floats, y: Ints | None) -> Bools:
    """Return which columns may be other than plain measurements, and must be read one by one.

    ``values`` has shape (columns, rows). The screen is vectorised, to keep wide tables fast.
    """
    if len(values) <= CLINICAL_WIDTH:
        return np.ones(len(values), bool)
    flagged = np.asarray(table.cells.words.any(axis=1))
    flagged |= clinical_columns(table)
    if table.assay:
        return flagged | np.array([not name for name in table.names])
    flagged |= np.array(
        [name in table.categorical or name_suggests_role(name) for name in table.names]
    )
    flagged[_suspect_integer_columns(values)] = True
    has_missing = np.isnan(values.min(axis=1))
    if has_missing.sum() <= CLINICAL_WIDTH:
        flagged |= has_missing
    if y is not None:
        flagged[_copies_of_outcome(values, y)] = True
    return flagged


def _suspect_integer_columns(values: Floats) -> Ints:
    """Return the indices of the whole-number columns that may be IDs or clinical codes."""
    # The first rows rule out most columns of decimals.
    columns = np.flatnonzero(_are_whole(values[:, :_FIRST_ROWS]))
    integers = values[columns]
    are_whole = _are_whole(integers)
    if not are_whole.all():
        columns = columns[are_whole]
        integers = integers[are_whole]
    if len(columns) <= CLINICAL_WIDTH:
        return columns
    # So many are counts or genotypes, which form patterns by chance.
    sorted_integers = np.sort(integers, axis=1)
    is_suspect = may_count_rows(integers, sorted_integers)
    has_few_values = (np.diff(sorted_integers, axis=1) > 0).sum(axis=1) < 3
    if has_few_values.sum() <= CLINICAL_WIDTH:
        is_suspect |= has_few_values
    return columns[is_suspect]


def _are_whole(values: Floats) -> Bools:
    """Return which columns have no value with a fraction."""
    return np.logical_not((np.floor(values) < values).any(axis=1))


def _copies_of_outcome(values: Floats, y: Ints) -> Ints:
    """Return the indices of the columns with nearly one value a class, not the same in all."""
    first_rows = np.unique(y, return_index=True)[1]
    class_values = values[:, first_rows]  # (columns, classes)
    differs_by_class = (class_values != class_values[:, :1]).any(axis=1)
    # One further row rules out most columns, before all their rows are compared.
    last_row_agrees = values[:, -1] == class_values[:, y[-1]]
    columns = np.flatnonzero(differs_by_class & last_row_agrees)
    agreement = (values[columns] == class_values[columns][:, y]).mean(axis=1)
    return columns[agreement >= _COPY_AGREEMENT]


def with_rare_levels_pooled(columns: Columns, groups: Ints | None) -> tuple[Columns, list[str]]:
    """Return the columns with each marker's rare categories as one, and those markers' names."""
    readings = []
    names = []
    for reading in columns.readings:
        if reading.role is Role.MARKER and isinstance(reading.content, Labels):
            labels = pooled(reading.content, groups)
            if labels is not reading.content:
                reading = replace(reading, content=labels)
                names.append(reading.name)
        readings.append(reading)
    return replace(columns, readings=readings), names


def likeliest_id(readings: list[Reading]) -> int | None:
    """Return the index of the complete column that best identifies the rows, if there is one."""
    for role in (Role.IDENTIFIER, Role.ROW_NUMBER, Role.REPEATED_ID):
        for reading in readings:
            if reading.role is role and not np.isnan(reading.values).any():
                return reading.column
    return None


def find_id_column(table: Table, usual_name: str | None, markers: Collection[int]) -> int | None:
    """Return the index of the ID column in a table of new patients, if it has one.

    That is the column called ``usual_name``, or else the first that is named like an ID and is not
    among ``markers``.
    """
    if usual_name is not None and (column := table.look_up(usual_name)) is not None:
        return column
    if table.n_descriptions:
        return 0
    for column, name in enumerate(table.names):
        if column not in markers and (is_id_name(name) or (column == 0 and not name)):
            return column
    return None


def row_ids(table: Table, column: int | None) -> tuple[str, ...]:
    """Return the IDs in a column.

    Without a column, return each row's number below the header, counting empty rows too.
    """
    if column is None:
        return tuple(map(str, table.positions - table.top))
    return tuple(table.text(column))
