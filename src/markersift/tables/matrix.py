"""Transposing a matrix that has a row for each gene, and adding descriptions of its samples."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from markersift.tables.cells import Cells
from markersift.tables.labels import sample_id_key
from markersift.tables.table import Table, name_key

LEADING_COLUMNS = 3  # the names of a table's rows are looked for in so many first columns
TEXT_SHARE = 0.9  # a column is text if more than this share of its cells are
# Columns without a name, and those that count matrices give about each gene.
_GENE_ANNOTATION = re.compile(
    r"|chr|chrom(osome)?|start|end|strand|gc|(gene.?)?length|(entrez|ensembl|gene|probe).{0,6}id"
)


def samples_in_rows(table: Table, expected: Collection[str]) -> Table:
    """Transpose a table if the expected names are in one of its first columns, not its header."""
    wanted = set(map(name_key, expected))
    if (
        table.n_descriptions
        or not wanted
        or any(table.look_up(name) is not None for name in expected)
    ):
        return table
    for column in range(min(LEADING_COLUMNS, len(table.names) - 1)):
        names = set(map(name_key, table.text(column)))
        mostly_distinct = len(names) > 0.9 * len(table.positions)
        if mostly_distinct and 2 * len(names & wanted) > len(wanted):
            return transposed(table, column, sample_columns(table, column))
    return table


def sample_columns(matrix: Table, name_column: int, sample_keys: Collection[str] = ()) -> list[int]:
    """Return the columns of a matrix that are samples. ``name_column`` names its genes.

    Columns of text, of row numbers, and of a gene's position or length are not samples, unless
    the ``sample_id_key`` of their name is among ``sample_keys``.
    """
    is_text = matrix.cells.words.mean(axis=1) > TEXT_SHARE

    def is_sample(column: int, name: str) -> bool:
        if sample_id_key(name) in sample_keys:
            return True
        if is_text[column] or _GENE_ANNOTATION.fullmatch(name_key(name)):
            return False
        return not is_row_number(matrix, column)

    return [
        column
        for column, name in enumerate(matrix.names)
        if column != name_column and is_sample(column, name)
    ]


def is_row_number(table: Table, column: int) -> bool:
    """Tell whether a column counts the rows, from 0 or from 1."""
    numbers = table.cells.numbers[column]
    return len(numbers) > 2 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def transposed(matrix: Table, name_column: int, samples: list[int]) -> Table:
    """Return a table with a row for each of the columns ``samples``.

    Their names become its first column, ``id``. The cells of ``name_column`` name the others.
    """
    if not samples:
        raise matrix.error("has no column of a sample. Save the matrix with its values.")
    sample_names = [matrix.names[column] for column in samples]
    ids, _ = Cells.of_rows([sample_names], 1, decimal=".", default=".")
    values = matrix.cells.columns(np.array(samples)).transposed()
    return replace(
        matrix,
        names=["id", *matrix.text(name_column)],
        cells=Cells.side_by_side([ids, values]),
        positions=np.arange(1, len(samples) + 1),
        unit="sample",
        categorical=frozenset(),
        top=0,
        n_descriptions=1,
    )


def with_descriptions(table: Table, columns: dict[str, list[str]]) -> Table:
    """Add columns of text that describe the samples. They must be in the table's row order."""
    if not columns:
        return table
    rows = map(list, zip(*columns.values(), strict=True))
    cells, _ = Cells.of_rows(rows, len(columns), decimal=None, default=".")
    return with_description_cells(table, list(columns), cells)


def with_description_cells(table: Table, names: list[str], cells: Cells) -> Table:
    """Insert columns that describe the samples, after those that the table already has.

    Where two columns have one name, a measurement keeps it before a description, and a new
    description before an earlier one. The other gets a suffix.
    """
    split = table.n_descriptions
    measurements = set(table.names[split:])
    added = [f"{name} (sample)" if name and name in measurements else name for name in names]
    earlier = [
        f"{name} (matrix)" if name and name in added else name for name in table.names[:split]
    ]
    before = table.cells.columns(slice(split))
    after = table.cells.columns(slice(split, None))
    return replace(
        table,
        names=[*earlier, *added, *table.names[split:]],
        cells=Cells.side_by_side([before, cells, after]),
        n_descriptions=split + len(added),
    )
