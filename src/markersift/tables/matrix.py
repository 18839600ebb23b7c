"""Transposing a matrix that has a row for each gene, and adding descriptions of its samples."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.tables.cells import Cells
from markersift.tables.labels import MISSING, label_key, sample_id_key
from markersift.tables.table import Table, name_key

LEADING_COLUMNS = 3  # the names of a table's rows are looked for in so many first columns
TEXT_SHARE = 0.9  # a column is text if more than this share of its cells are
_GENE_ID = re.compile(r"(entrez|ensembl|gene|probe).{0,6}id")
# Columns without a name, and those that count matrices give about each gene.
_GENE_ANNOTATION = re.compile(
    rf"|chr|chrom(osome)?|start|end|strand|gc|(gene.?)?length|{_GENE_ID.pattern}"
)


def samples_in_rows(table: Table, expected: Collection[str]) -> Table:
    """Transpose a table if the expected names are in one of its first columns, not its header."""
    wanted = set(map(name_key, expected))
    if (
        table.n_descriptions
        or table.exports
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

    Their names become its first column, ``id``. The cells of ``name_column`` name the others, and
    any column of the genes' IDs tells repeated names apart.
    """
    if not samples:
        raise matrix.error("has no column of a sample. Save the matrix with its values.")
    sample_names = [matrix.names[column] for column in samples]
    ids, _ = Cells.of_rows([sample_names], 1, decimal=".", default=".")
    values = matrix.cells.columns(np.array(samples)).transposed()
    others = sorted(set(range(len(matrix.names))) - {name_column, *samples})
    gene_ids = [column for column in others if _GENE_ID.fullmatch(name_key(matrix.names[column]))]
    names, aliases, findings = told_apart(
        matrix.text(name_column), matrix.text(gene_ids[0]) if gene_ids else None
    )
    return replace(
        matrix.with_findings(*findings),
        names=["id", *names],
        aliases=aliases,
        cells=Cells.side_by_side([ids, values]),
        positions=np.arange(1, len(samples) + 1),
        unit="sample",
        categorical=frozenset(),
        top=0,
        n_descriptions=1,
    )


def told_apart(
    names: list[str], ids: list[str] | None = None
) -> tuple[list[str], dict[str, str], list[Finding]]:
    """Return distinct names for measurements, their aliases, and a finding if any were changed.

    A name that repeats gets its ID, as in ``IL6 (OID00482)``, or else its place among the repeats.
    An ID stands in for a lacking name. Each measurement also answers to its name with its ID, so
    that a model finds it in a file that has the name only once.
    """
    ids = [id if label_key(id) not in MISSING else "" for id in ids or [""] * len(names)]
    names = [name or id for name, id in zip(names, ids, strict=True)]
    n_named = Counter(names)
    n_with_id = Counter(zip(names, ids, strict=True))
    seen: Counter[str] = Counter()
    distinct = []
    aliases = {}
    for name, id in zip(names, ids, strict=True):
        seen[name] += 1
        has_own_id = bool(id) and n_with_id[name, id] == 1
        longer = f"{name} ({id if has_own_id else f'no. {seen[name]}'})"
        distinct.append(longer if name and n_named[name] > 1 else name)
        if has_own_id and distinct[-1] == name:
            aliases[longer] = name
    renamed = [new for new, name in zip(distinct, names, strict=True) if new != name]
    if not renamed:
        return distinct, aliases, []
    message = (
        f"Kept apart {counted(len(renamed), 'measurement')} that share a name: {quoted(renamed)}."
    )
    return distinct, aliases, [Finding(code="repeated-names", message=message)]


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
