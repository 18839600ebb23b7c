"""The output of featureCounts: six columns about each gene, then one for each alignment file."""

from markersift.core.errors import counted
from markersift.tables.choices import Export
from markersift.tables.exports import base
from markersift.tables.exports.base import Layout, squeezed
from markersift.tables.formats.request import ReadRequest
from markersift.tables.table import Table

FORMAT = "featureCounts"
_ABOUT_GENES = {"geneid", "chr", "start", "end", "strand", "length"}


def _is_header(names: list[str]) -> bool:
    return base.outer_keys(names) >= _ABOUT_GENES


def _read(table: Table, request: ReadRequest) -> Table:
    # --extraAttributes adds columns of text about the genes.
    samples = {
        column: name
        for column, name in enumerate(table.names)
        if name and squeezed(name) not in _ABOUT_GENES and not base.is_text(table, column)
    }
    name_column = list(map(squeezed, table.names)).index("geneid")
    result = base.analytes_in_rows(table, name_column, samples)
    # Fractions are counts too after --fraction, but a user may have saved normalised values.
    is_own = any("featureCounts" in cell for cells in table.preamble for cell in cells)
    are_counts = is_own or not (result.cells.numbers[1:] % 1 > 0).any()
    return base.as_export(
        result,
        Export(format=FORMAT),
        [f"The data came from featureCounts, with {counted(len(table.positions), 'gene')}."],
        scale="counts" if are_counts else None,
        left_out=[
            name for column, name in enumerate(table.names) if column not in {name_column, *samples}
        ],
    )


LAYOUT = Layout(header_row=base.first_row_that(_is_header), read=_read)
