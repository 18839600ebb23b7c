"""A protein that a mass spectrometer did not detect, which is written as a zero or as a gap."""

from dataclasses import replace
from typing import Literal

import numpy as np

from markersift.tables.cells import Cells
from markersift.tables.choices import Choices, Export
from markersift.tables.exports.replicates import has_value
from markersift.tables.table import Table

_SENTENCES = {
    "zero": "An undetected protein counted as zero, its lowest value.",
    "gap": "An undetected protein counted as a missing value.",
}


def in_one_form(
    table: Table, export: Export, usual: Literal["zero", "gap"], choices: Choices
) -> tuple[Table, Export, str]:
    """Return the table with its undetected values in one form, the record of that, and a sentence.

    The form is the one that a model learned, or else the only one that the file has, or else the
    program's ``usual`` one. ``table`` has a row for each sample, with its ID in the first column.
    """
    values = table.cells.columns(slice(1, None))
    is_gap = ~has_value(values.reshaped((1, -1))).reshape(values.numbers.shape)
    # Among centred values, a zero is a measurement.
    is_zero = (values.numbers == 0) & ~(values.numbers < 0).any()
    form = usual
    if is_zero.any() != is_gap.any():
        form = "zero" if is_zero.any() else "gap"
    same_format_first = sorted(choices.learned, key=lambda one: one.format != export.format)
    form = next((one.undetected for one in same_format_first if one.undetected), form)

    is_undetected = is_zero | is_gap
    values = values.emptied(is_undetected)
    if form == "zero":
        values = replace(values, numbers=np.where(is_undetected, 0.0, values.numbers))
    cells = Cells.side_by_side([table.cells.columns(slice(1)), values])
    sentence = _SENTENCES[form] if is_undetected.any() else ""
    return replace(table, cells=cells), export.model_copy(update={"undetected": form}), sentence
