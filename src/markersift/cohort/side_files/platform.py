"""Files that describe an array platform: probes' genes, and probe-level intensities."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.errors import quoted
from markersift.tables.labels import MISSING, comparable_keys, sample_id_key
from markersift.tables.numbers import read_numbers, require_numbers
from markersift.tables.table import Table, name_key

_PROBE_COLUMNS = ("id", "id_ref", "probe", "probe id", "probe_id", "probeid", "probe set id")
_GENE_COLUMNS = (  # in order of preference
    "gene symbol",
    "gene_symbol",
    "symbol",
    "gene",
    "entrezid",
    "entrez_gene_id",
    "gene id",
    "gene_assignment",
)
_SET_COLUMNS = ("probeset", "probe set", "probe_set", "probeset_id")
_NO_GENE = MISSING | {"---"}


def read_annotation(path: Path, probes: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """Return the probes' genes in sorted order, and each probe's index among them.

    The index is -1 for a probe that has no gene, or several.
    """
    from markersift.tables.read import read_table  # a saved step needs no reader, nor pandas

    table = read_table(path, _PROBE_COLUMNS + _GENE_COLUMNS)
    probe_column, gene_column = _annotation_columns(table, probes)
    listed_probes = table.text(probe_column)
    genes_of: dict[str, set[str]] = defaultdict(set)
    for row, (probe, cell) in enumerate(zip(listed_probes, table.text(gene_column), strict=True)):
        if cell and not probe:
            raise table.error(
                f"{table.row_location(row)} has the gene '{cell}' but no probe. Fill it in."
            )
        genes_of[name_key(probe)] |= _genes_in(cell)
    # A file may have no header. If it has one, that names no probe and does no harm.
    genes_of[name_key(table.names[probe_column])] |= _genes_in(table.names[gene_column])

    found = (genes_of.get(name_key(probe), set()) for probe in probes)
    only_gene = [min(genes) if len(genes) == 1 else "" for genes in found]
    index_of = {gene: k for k, gene in enumerate(sorted(set(only_gene) - {""}))}
    if not index_of:
        raise table.error(
            f"gives no gene for any probe: it lists {quoted(listed_probes[:3])}, and "
            f"the table has {quoted(probes[:3])}. Use the annotation of the table's platform."
        )
    return tuple(index_of), np.array([index_of.get(gene, -1) for gene in only_gene])


def _annotation_columns(table: Table, probes: Sequence[str]) -> tuple[int, int]:
    """Return the column that has most of the probes, and the column of genes."""
    keys = set(map(name_key, probes))
    probe_column = max(
        range(len(table.names)),
        key=lambda column: len(keys.intersection(map(name_key, table.text(column)))),
    )
    gene_column = _first_named(table, _GENE_COLUMNS)
    if gene_column is not None:
        return probe_column, gene_column
    if len(table.names) != 2:
        raise table.error(
            f"the header on line {table.top} names no column of genes. Keep two columns, probe "
            "and gene, or call the genes' column 'Gene symbol'."
        )
    return probe_column, 1 - probe_column


def _genes_in(cell: str) -> set[str]:
    """Return the genes that one cell of an annotation lists."""
    genes = set()
    for entry in cell.split("///"):
        # Affymetrix writes each gene as "transcript // symbol // title".
        fields = entry.split(" // ")
        symbols = fields[1] if len(fields) > 1 else fields[0]
        for symbol in re.split("[;,|]", symbols):
            gene = re.sub(r"^(\d+)\.0$", r"\1", symbol.strip())  # an Entrez ID saved as a float
            if name_key(gene) not in _NO_GENE:
                genes.add(gene)
    return genes


def read_probe_level(path: Path, ids: Sequence[str]) -> tuple[Floats, Ints, Ints]:
    """Read the raw intensities of the arrays that are named by one of the sample ``ids``.

    Return the intensities (probes, arrays), the index of each probe's set (probes,), and the
    cohort's row for each array (arrays,).
    """
    from markersift.tables.read import read_table  # a saved step needs no reader, nor pandas

    table = read_table(path, _SET_COLUMNS)
    set_column = _first_named(table, _SET_COLUMNS) or 0
    id_keys, column_keys = comparable_keys(
        list(map(sample_id_key, ids)), list(map(sample_id_key, table.names))
    )
    row_of_key = {key: row for row, key in enumerate(id_keys)}
    row_of_column = {
        column: row_of_key[key] for column, key in enumerate(column_keys) if key in row_of_key
    }
    if len(row_of_column) < 3:
        raise table.error(
            f"{len(row_of_column)} of its columns ({quoted(table.names[:4])}, ...) are named as a "
            f"sample ({quoted(ids[:2])}, ...), and NUSE needs 3. Name them by the cohort's ID "
            "column."
        )
    intensities = np.column_stack([_intensities(table, column) for column in row_of_column])
    _, probe_sets = np.unique(table.text(set_column), return_inverse=True)
    return intensities, probe_sets, np.array(list(row_of_column.values()))


def _intensities(table: Table, column: int) -> Floats:
    """Return one array's intensities. Their logarithms are taken, so all must be above 0."""
    numbers = read_numbers(table, column, ())
    require_numbers(table, column, numbers, "Correct it.")
    positive = numbers.values > 0
    if not positive.all():
        raise table.cell_error(
            int(positive.argmin()),
            column,
            "a probe's intensity must be above 0. Give the raw values, without gaps.",
        )
    return numbers.values


def _first_named(table: Table, names: Sequence[str]) -> int | None:
    """Return the column of the first of these names that the table has."""
    return next((column for name in names if (column := table.look_up(name)) is not None), None)
