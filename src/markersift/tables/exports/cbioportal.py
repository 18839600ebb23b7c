"""cBioPortal's clinical files, and its matrices with a row for each gene."""

from dataclasses import replace

from markersift.core.errors import counted
from markersift.tables.choices import Export
from markersift.tables.exports import base
from markersift.tables.exports.base import Layout, Rows, squeezed
from markersift.tables.formats.request import ReadRequest
from markersift.tables.table import Table

FORMAT = "cBioPortal"
_ABOUT_GENES = ["hugosymbol", "entrezgeneid"]


def _header_row(rows: Rows) -> int | None:
    """Return a matrix's header, or the row of names below the rows that start with ``#``."""
    for row, cells in enumerate(rows):
        if list(map(squeezed, cells[:2])) == _ABOUT_GENES:
            return row
        if not "".join(cells[:1]).startswith("#"):
            is_described = row > 1 and len(rows[row - 1]) > 1 and rows[row - 1][0].startswith("#")
            if is_described and "PATIENT_ID" in (cell.strip().upper() for cell in cells):
                return row
    return None


def _read(table: Table, request: ReadRequest) -> Table | None:
    if list(map(squeezed, table.names[:2])) != _ABOUT_GENES:
        sentence = "The data came as a cBioPortal clinical file."
        skipped = f"Its {counted(len(table.preamble), 'row')} about the columns were left out."
        return base.as_export(table, Export(format=FORMAT), [sentence, skipped])
    about = [0, 1, *(k for k, name in enumerate(table.names) if name in ("", "Cytoband"))]
    samples = {column: name for column, name in enumerate(table.names) if column not in about}
    # A list of mutations starts with the same two columns.
    if not samples or any(base.is_text(table, column) for column in samples):
        return None
    result = base.analytes_in_rows(table, 0, samples)
    # Users add rows of their own to such a matrix, so each row is audited.
    return base.as_export(
        replace(result, assay=False),
        Export(format=FORMAT),
        [f"The data came as a cBioPortal matrix of {counted(len(table.positions), 'gene')}."],
        left_out=[table.names[column] for column in about[1:]],
    )


LAYOUT = Layout(header_row=_header_row, read=_read)
