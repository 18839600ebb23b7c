"""DIA-NN's matrices, which have a row for each protein group, gene or precursor."""

import re
from functools import partial

import numpy as np

from markersift.core.errors import counted
from markersift.tables.choices import Export
from markersift.tables.exports import base
from markersift.tables.exports.base import Layout, LongReader, column_named, squeezed
from markersift.tables.exports.records import Records
from markersift.tables.exports.undetected import in_one_form
from markersift.tables.formats.request import ReadRequest
from markersift.tables.table import Table

FORMAT = "DIA-NN"
_ANALYTES = {"precursorid": "precursor", "proteingroup": "protein group", "genes": "gene"}
_METADATA = {
    *_ANALYTES,
    *("", "proteinids", "proteinnames", "firstproteindescription", "proteotypic"),
    *("nsequences", "nproteotypicsequences"),  # since version 2
    *("strippedsequence", "modifiedsequence", "precursorcharge"),
}
# The tags of DIA-NN's own list of contaminants, and of the common FASTA files.
_CONTAMINANT = re.compile(r"(?i)(crap|cont|contam|con)[-_].*")


def _is_header(names: list[str]) -> bool:
    keys = base.outer_keys(names)
    if "run" in keys:
        return False
    if "proteingroup" in keys:
        return len(keys & _METADATA - {""}) > 1 or _are_runs(names[1:])
    return "genes" in keys and ("nsequences" in keys or _are_runs(names[1:]))


def _are_runs(names: list[str]) -> bool:
    endings = (".raw", ".d", ".dia", ".mzml", ".wiff")
    return bool(names) and all(name.strip().casefold().endswith(endings) for name in names)


def _read(table: Table, request: ReadRequest) -> Table:
    name_column = column_named(table.names, *_ANALYTES)
    assert name_column is not None
    analyte = _ANALYTES[squeezed(table.names[name_column])]
    samples = {
        column: name
        for column, name in enumerate(table.names)
        if squeezed(name) not in _METADATA and not base.is_text(table, column)
    }
    group_column = column_named(table.names, "proteingroup", "genes")
    assert group_column is not None
    is_contaminant = np.array(
        [bool(_CONTAMINANT.fullmatch(one)) for one in table.text(group_column)]
    )
    is_contaminant &= ~base.is_needed(table.text(name_column), request)
    result = base.analytes_in_rows(table.take(~is_contaminant), name_column, samples)
    result, export, on_undetected = in_one_form(
        result, Export(format=FORMAT), "gap", request.choices
    )
    sentences = [
        f"The data came as a DIA-NN matrix, with the normalised quantities of "
        f"{counted(len(result.names) - 1, analyte)}.",
        base.left_out_sentence({"contaminant": int(is_contaminant.sum())}),
        on_undetected,
    ]
    return base.as_export(
        result,
        export,
        sentences,
        scale=base.amounts_unless_logged(result),
        left_out=[n for k, n in enumerate(table.names) if k != name_column and k not in samples],
    )


def _is_main_report(names: list[str], request: ReadRequest) -> bool:
    return {"run", "precursorid", "qvalue"} <= set(
        map(squeezed, names)
    ) and not request.choices.long


def _refuse_main_report(records: Records, request: ReadRequest) -> Table:
    raise records.table.error(
        "is DIA-NN's main report, which has a row for each precursor and run, and is yet to be "
        "filtered by its q-values. Give the report.pg_matrix.tsv beside it or, once you have "
        "filtered it, --long Run,Protein.Group,PG.MaxLFQ."
    )


LAYOUT = Layout(
    header_row=base.first_row_that(_is_header),
    read=_read,
    read_text=partial(base.read_tabbed, is_header=_is_header),
    long=LongReader(
        fits=_is_main_report, read=_refuse_main_report, ignores=lambda name: squeezed(name) != "run"
    ),
)
