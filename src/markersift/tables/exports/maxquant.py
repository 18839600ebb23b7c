"""MaxQuant's proteinGroups.txt, which has a row for each protein group."""

import re
from functools import partial

import numpy as np

from markersift.core.arrays import Bools
from markersift.core.errors import counted
from markersift.tables.choices import Export
from markersift.tables.exports import base
from markersift.tables.exports.base import Layout, column_named
from markersift.tables.exports.undetected import in_one_form
from markersift.tables.formats.request import ReadRequest
from markersift.tables.table import Table

FORMAT = "MaxQuant"
_ID_NAMES = ("proteinids", "majorityproteinids")
_STANDARD = ("LFQ intensity", "Reporter intensity corrected")
_SPECTRA = "MS/MS count"
# Each is followed by a sample's name. R writes a point for each space and slash.
_QUANTITIES = {
    quantity: re.compile(re.sub(r"\W", "[ ._/]", quantity) + r"[ ._](?P<sample>.+)", re.IGNORECASE)
    for quantity in (*_STANDARD, "Reporter intensity", "Intensity", "iBAQ", "Top3", _SPECTRA)
}
_NO_SAMPLE = re.compile(r"(?i)peptides|count[ ._].*")  # as in "iBAQ peptides"
# What is left out: the columns that mark it with a plus, and how its accessions begin.
_NOT_PROTEINS = {
    "reverse hit": (("reverse", "decoy"), "REV__"),
    "potential contaminant": (("potentialcontaminant", "contaminant"), "CON__"),
    "site-only identification": (("onlyidentifiedbysite",), None),
}


def _samples_by_quantity(names: list[str]) -> dict[str, dict[int, str]]:
    found: dict[str, dict[int, str]] = {}
    for column, name in enumerate(names):
        for quantity, pattern in _QUANTITIES.items():
            if match := pattern.fullmatch(name.strip()):
                if not _NO_SAMPLE.fullmatch(match["sample"]):
                    found.setdefault(quantity, {})[column] = match["sample"]
                break
    return found


def _is_header(names: list[str]) -> bool:
    if not base.mentions(names, "protein"):
        return False
    candidates = [name for name in names if "protein" in name.casefold()]
    return column_named(candidates, *_ID_NAMES) is not None and bool(_samples_by_quantity(names))


def _read(table: Table, request: ReadRequest) -> Table:
    columns = _samples_by_quantity(table.names)
    offered = list(columns)
    # Counts of spectra accompany any intensity, and are no rival to it.
    intensities = [quantity for quantity in offered if quantity != _SPECTRA]
    standard = intensities if len(intensities) == 1 else _STANDARD
    quantity = base.choose_quantity(table, request, FORMAT, offered, standard)
    name_column = column_named(table.names, *_ID_NAMES)
    assert name_column is not None
    proteins = table.text(name_column)

    is_needed = base.is_needed(proteins, request)
    kept = np.ones(len(proteins), bool)
    counts = {}
    for kind, (flags, prefix) in _NOT_PROTEINS.items():
        marked = _marked(table, flags)
        if prefix:
            marked |= [protein.startswith(prefix) for protein in proteins]
        marked &= kept & ~is_needed
        counts[kind] = int(marked.sum())
        kept &= ~marked
    if not kept.any():
        raise table.error(
            "has only contaminants and reverse hits. Give the whole proteinGroups.txt."
        )

    result = base.analytes_in_rows(table.take(kept), name_column, columns[quantity])
    export = Export(format=FORMAT, quantity=quantity)
    on_undetected = ""
    if quantity != _SPECTRA:
        result, export, on_undetected = in_one_form(result, export, "zero", request.choices)
    sentences = [
        f"The data came as MaxQuant's protein groups, with '{quantity}' of "
        f"{counted(int(kept.sum()), 'protein group')}.",
        base.left_out_sentence(counts),
        on_undetected,
    ]
    of_samples = {column for samples in columns.values() for column in samples}
    # The columns about each sample, such as its peptides, are listed only for the first.
    later = tuple(f"{mark}{name}" for name in list(columns[quantity].values())[1:] for mark in " .")
    left_out = [
        name
        for column, name in enumerate(table.names)
        if column != name_column and column not in of_samples
        if not name.removesuffix(" [%]").endswith(later)
    ]
    return base.as_export(
        result,
        export,
        sentences,
        scale=None if quantity == _SPECTRA else base.amounts_unless_logged(result),
        left_out=left_out,
        offered=offered,
    )


def _marked(table: Table, flags: tuple[str, ...]) -> Bools:
    column = column_named(table.names, *flags)
    if column is None:
        return np.zeros(len(table.positions), bool)
    return np.array([cell.lstrip("'") == "+" for cell in table.text(column)])


LAYOUT = Layout(
    header_row=base.first_row_that(_is_header),
    read=_read,
    read_text=partial(base.read_tabbed, is_header=_is_header),
)
