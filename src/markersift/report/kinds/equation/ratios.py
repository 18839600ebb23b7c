"""The table that says how a model's ratios are made from its assays."""

from markersift.core.exhibits import Cell, Table
from markersift.model.saved import Model
from markersift.report.parts import Part
from markersift.results.display_names import NO_LABELS, DisplayNames

_RULES = {
    "ratio": "A value of 0 or less counts as not detected. If both parts are so, or one is "
    "missing, the ratio is missing.",
    "difference": "The values are logarithms, so their difference is the log ratio. If one is "
    "missing, so is the ratio.",
    "order": "A pair counts 1 if its first marker is the higher, 0 if it is the lower, and a half "
    "for a tie. If one is missing, so is the pair.",
}


def ratio_parts(model: Model, labels: DisplayNames = NO_LABELS) -> list[Part]:
    """Return a table with a row for each of the model's ratios, or nothing if it has none."""
    ratios = list(model.ratios.values())
    if not ratios:
        return []
    columns = ["Term", "First marker", "Second marker"]
    if ratios[0].if_zero:
        columns += ["If the first is not detected", "If the second is not detected"]
    rows: list[list[Cell]] = [
        [*labels.names_of([ratio.name, ratio.numerator, ratio.denominator]), *(ratio.if_zero or ())]
        for ratio in ratios
    ]
    caption = f"Both markers are measured in the same sample. {_RULES[ratios[0].form]}"
    return [
        Table(
            name="ratios", title="Ratios", caption=caption, columns=columns, rows=rows, decimals=4
        )
    ]
