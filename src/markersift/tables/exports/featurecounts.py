"""The output of featureCounts: six columns about each gene, then one for each alignment file."""

from markersift.core.errors import counted
from markersift.tables.choices import Export
from markersift.tables.exports import base
from markersift.tables.exports.base import Layout, squeezed
from markersift.tables.formats.request import ReadRequest
from markersift.tables.matrix import TEXT_SHARE
from markersift.tables.table import Table

FORMAT = "featureCounts"
_ABOUT_GENES = ["geneid", "chr", "start", "end", "strand", "length"]


def _is_header(names: list[str]) -> bool:
    return list(map(squeezed, names[: len(_ABOUT_GENES)])) == _ABOUT_GENES


def _read(table: Table, request: ReadRequest) -> Table:
    # --extraAttributes puts further columns about the genes before the samples.
    is_count = table.cells.numbers >= 0
    samples = {
        column: name
        for column, name in enumerate(table.names)
        if column >= len(_ABOUT_GENES) and name and is_count[column].mean() > TEXT_SHARE
    }
    result = base.analytes_in_rows(table, 0, samples)
    # Fractions are counts too after --fraction, but a user may have saved normalised values.
    is_own = any("featureCounts" in cell for cells in table.preamble for cell in cells)
    are_counts = is_own or not (result.cells.numbers[1:] % 1 > 0).any()
    return base.as_export(
        result,
        Export(format=FORMAT),
        [f"The data came from featureCounts, with {counted(len(table.positions), 'gene')}."],
        scale="counts" if are_counts else None,
        left_out=[
            name for column, name in enumerate(table.names) if column and column not in samples
        ],
    )


LAYOUT = Layout(header_row=base.first_row_that(_is_header), read=_read)
