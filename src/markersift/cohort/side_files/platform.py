"""Files that describe an array platform: probes' genes, and probe-level intensities."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.errors import quoted
from markersift.tables.labels import MISSING
from markersift.tables.numbers import read_numbers, require_numbers
from markersift.tables.read import read_table
from markersift.tables.table import Table, name_key

_PROBE_COLUMNS = ("id", "id_ref", "probe", "probe id", "probe_id", "probeid", "probe set id")
_GENE_COLUMNS = (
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


def _first_named(table: Table, names: Sequence[str]) -> int | None:
    return next((place for name in names if (place := table.look_up(name)) is not None), None)


def read_annotation(path: Path, probes: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """The genes, and each probe's index among them: -1 if it has no gene, or several."""
    table = read_table(path, _PROBE_COLUMNS + _GENE_COLUMNS)
    keys = set(map(name_key, probes))
    probe_place = max(
        range(len(table.names)),
        key=lambda k: len(keys.intersection(map(name_key, table.text(k)))),
    )
    gene_place = _first_named(table, _GENE_COLUMNS)
    if gene_place is None and len(table.names) != 2:
        raise table.error(
            f"the header on line {table.top} names no column of genes. Keep two columns, probe "
            "and gene, or call the genes' column 'Gene symbol'."
        )
    places = (probe_place, 1 - probe_place if gene_place is None else gene_place)
    listed = list(zip(*(table.text(place) for place in places), strict=True))
    genes_of: dict[str, set[str]] = defaultdict(set)
    # A file may have no header. If it has one, that names no probe and does no harm.
    for row, (probe, genes) in enumerate([*listed, tuple(table.names[place] for place in places)]):
        if genes and not probe and row < len(listed):
            raise table.error(
                f"{table.place(row)} has the gene '{genes}' but no probe. Fill it in."
            )
        # Affymetrix writes each gene as "transcript // symbol // title".
        entries = (entry.split(" // ") for entry in genes.split("///"))
        parts = (part for entry in entries for part in re.split("[;,|]", entry[len(entry) > 1]))
        names = {re.sub(r"^(\d+)\.0$", r"\1", part.strip()) for part in parts}
        genes_of[name_key(probe)] |= {
            gene for gene in names if name_key(gene) not in MISSING | {"---"}
        }
    found = [genes_of.get(name_key(probe), set()) for probe in probes]
    code = {gene: k for k, gene in enumerate(sorted({min(own) for own in found if len(own) == 1}))}
    if not code:
        raise table.error(
            f"gives no gene for any probe: it lists {quoted(row[0] for row in listed[:3])}, and "
            f"the table has {quoted(probes[:3])}. Use the annotation of the table's platform."
        )
    return tuple(code), np.array([code[min(own)] if len(own) == 1 else -1 for own in found])


def read_probe_level(path: Path, ids: Sequence[str]) -> tuple[Floats, Ints, Ints]:
    """Intensities (probes, arrays), each probe's set, and the cohort's row for each array."""
    table = read_table(path, _SET_COLUMNS)
    set_place = _first_named(table, _SET_COLUMNS) or 0

    def key(name: str) -> str:
        return name_key(name).removesuffix(".gz").removesuffix(".cel")

    row_of = {key(name): row for row, name in enumerate(ids)}
    arrays = {k: row_of[key(name)] for k, name in enumerate(table.names) if key(name) in row_of}
    if len(arrays) < 3:
        raise table.error(
            f"{len(arrays)} of its columns ({quoted(table.names[:4])}, ...) are named as a sample "
            f"({quoted(ids[:2])}, ...), and NUSE needs 3. Name them by the cohort's ID column."
        )
    columns = []
    for place in arrays:
        numbers = read_numbers(table, place, ())
        require_numbers(table, place, numbers, "Correct it.")
        if not (usable := numbers.values > 0).all():
            raise table.error(
                f"{table.place(int(usable.argmin()))}, column '{table.names[place]}': a probe's "
                "intensity must be above 0. Give the raw values, without gaps."
            )
        columns.append(numbers.values)
    sets = np.unique(table.text(set_place), return_inverse=True)[1]
    return np.column_stack(columns), sets, np.array(list(arrays.values()))
