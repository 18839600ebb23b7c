"""Turning a matrix that has a row for each gene, and describing its samples."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from markersift.tables.cells import Cells
from markersift.tables.labels import label_key
from markersift.tables.table import Table, name_key

LEADING = 3  # columns, among which are the genes' names
_ABOUT_A_GENE = re.compile(
    r"|chr|chrom(osome)?|start|end|strand|gc|(gene.?)?length|(entrez|ensembl|gene|probe).{0,6}id"
)


def transposed(matrix: Table, name_place: int, samples: list[int]) -> Table:
    """A row for each of the columns ``samples``, whose names become the first column."""
    if not samples:
        raise matrix.error("has no column of a sample. Save the matrix with its values.")
    ids, _ = Cells.of_rows([[matrix.names[place] for place in samples]], 1, ".", ".")
    values = matrix.cells.columns(np.array(samples)).transposed()
    return replace(
        matrix,
        names=["id", *matrix.text(name_place)],
        cells=Cells.beside([ids, values]),
        positions=np.arange(1, len(samples) + 1),
        unit="sample",
        categorical=frozenset(),
        top=0,
        described=1,
    )


def described(table: Table, columns: dict[str, list[str]]) -> Table:
    """With further columns that describe the samples, in the table's order."""
    if not columns:
        return table
    rows = map(list, zip(*columns.values(), strict=True))
    return with_sheet(table, list(columns), Cells.of_rows(rows, len(columns), None, ".")[0])


def with_sheet(table: Table, names: list[str], cells: Cells) -> Table:
    """Of two columns of one name, a measurement keeps it, and then the later description."""
    split = table.described
    taken = set(table.names[split:])
    names = [f"{name} (sample)" if name and name in taken else name for name in names]
    earlier = [
        f"{name} (matrix)" if name and name in names else name for name in table.names[:split]
    ]
    before, after = table.cells.columns(slice(split)), table.cells.columns(slice(split, None))
    return replace(
        table,
        names=[*earlier, *names, *table.names[split:]],
        cells=Cells.beside([before, cells, after]),
        described=split + len(names),
    )


def turned(matrix: Table, name_place: int, sample_keys: Collection[str] = ()) -> Table:
    """Columns of words, and of a gene's place or length, are not samples."""
    worded = matrix.cells.words.mean(axis=1) > 0.9
    samples = [
        place
        for place, name in enumerate(matrix.names)
        if place != name_place
        and (
            id_key(name) in sample_keys
            or not (
                worded[place]
                or _ABOUT_A_GENE.fullmatch(name_key(name))
                or counts_rows(matrix, place)
            )
        )
    ]
    return transposed(matrix, name_place, samples)


def counts_rows(table: Table, place: int) -> bool:
    numbers = table.cells.numbers[place]
    return len(numbers) > 2 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def upright(table: Table, expected: Collection[str]) -> Table:
    """Turn a table if the expected names stand in one of its first columns, not in its header."""
    wanted = set(map(name_key, expected))
    if table.described or not wanted or any(table.look_up(name) is not None for name in expected):
        return table
    for place in range(min(LEADING, len(table.names) - 1)):
        names = set(map(name_key, table.text(place)))
        if len(names) > 0.9 * len(table.positions) and 2 * len(names & wanted) > len(wanted):
            return turned(table, place)
    return table


def id_key(id: str) -> str:
    return re.sub(r"\.(cel|bam)(\.gz)?$", "", label_key(id))
