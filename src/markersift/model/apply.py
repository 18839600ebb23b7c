"""Applying a saved model to a table of new patients."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markersift.cohort.blocks import Partition
from markersift.cohort.columns import find_id_column
from markersift.cohort.rare import RARE
from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Floats
from markersift.core.errors import InputError, clauses_of, quoted, suggestion
from markersift.model.batches import correct_batches, read_batches
from markersift.model.markers import CategoricalMarker, NumericMarker
from markersift.model.plausibility import impossible_values, in_other_units, percent_divisors
from markersift.options.table import PredictOptions
from markersift.outcomes.base import Prediction
from markersift.preprocessing.steps.base import Notes, clipped_note
from markersift.preprocessing.steps.batch import BatchCorrection
from markersift.preprocessing.steps.ratios import PanelRatios
from markersift.stats.codes import nearest_code
from markersift.tables.labels import MISSING, label_key, match_label
from markersift.tables.missing import Missing, cells_without
from markersift.tables.notation import Notation, declared_sides
from markersift.tables.numbers import Numbers, read_numbers, require_numbers
from markersift.tables.table import Table

if TYPE_CHECKING:
    from markersift.model.saved import Model

_PLAIN = Notation(scale="number")


@dataclass(frozen=True)
class Applied:
    """What a model made of each row of a table."""

    markers: Markers  # the panel's, as measured; NaN where missing or unknown
    prediction: Prediction
    refused: Bools  # the rows that get no prediction, such as those that lack most of the panel
    notes: Notes
    id_column: int | None
    unknown: dict[str, dict[int, str]]  # by marker and row, the categories that the model lacks
    limited: list[str]  # the columns with values beyond an assay's range
    assay_gaps: dict[str, float]  # the share of rows that lack each marker, or each ratio's part
    batches: Partition | None = None  # if the model corrects for them


def apply_model(model: "Model", table: Table, options: PredictOptions) -> Applied:
    """Read the model's columns from the table, run its steps, and predict every row."""
    columns = _find_columns(model, table)
    Missing(table, options.missing)  # which refuses a column that is not there
    missing = Missing(table, [*model.missing, *options.missing], strict=False)
    notations = {name: notation_of(model, name, options) for name in columns}
    notes: Notes = [[] for _ in table.positions]
    markers, unknown, limited = _read_inputs(model, table, columns, missing, notations, notes)
    batches = read_batches(model.steps, table, missing)
    uncorrected = np.zeros(len(notes), bool)
    before_ratios = None
    try:
        for step in model.measuring_steps:
            if isinstance(step, BatchCorrection) and batches is not None:
                markers, uncorrected = correct_batches(step, markers, batches, notes)
                continue
            if isinstance(step, PanelRatios):
                before_ratios = markers
            markers = step.apply_to_new(markers, notes)
    except InputError as error:
        raise table.error(str(error)) from None
    assays = markers if before_ratios is None else before_ratios
    shares = np.isnan(assays.values[assays.indices(model.assays)]).mean(axis=1)
    markers = markers.take(markers.indices(model.marker_names))
    impossible = np.zeros(markers.values.shape, bool)
    if not options.same_units:
        _require_same_units(model, table, markers)
        impossible = impossible_values(model, markers)
    _note_odd_values(model, markers, unknown, notes)
    gaps = np.isnan(markers.values)
    prediction = model.panel().predict(model.entering(markers), np.arange(len(notes)))
    typed = model.development is None
    refused = lack_too_much(model, markers)
    for row in np.flatnonzero(np.isnan(prediction.response).any(axis=1) & ~refused):
        refused[row] = True
        notes[row].append("no prediction: the equation takes the logarithm of 0 or less")
    for row in np.flatnonzero(gaps.any(axis=0)):
        lacking = quoted(markers.names_of(np.flatnonzero(gaps[:, row])))
        if typed:
            notes[row].append(f"no prediction: the equation needs {lacking}")
        elif refused[row]:
            notes[row].append(f"no prediction: most of the panel is missing ({lacking})")
        else:
            notes[row].append(f"filled in from the training data: {lacking}")
    refused |= impossible.any(axis=0) | uncorrected
    for name, values, rows in zip(markers.names, markers.values, impossible, strict=True):
        for row in np.flatnonzero(rows):
            notes[row].append(f"no prediction: '{name}' cannot be {values[row]:g}")
    if options.id is not None:
        id_column: int | None = table.find(options.id, "--id")
    else:
        id_column = find_id_column(table, model.id_column, set(columns.values()))
    return Applied(
        markers=markers,
        prediction=prediction,
        refused=refused,
        notes=notes,
        id_column=id_column,
        unknown={name: cells for name, cells in unknown.items() if cells},
        limited=limited,
        assay_gaps=dict(zip(model.assays, shares.tolist(), strict=True)),
        batches=batches,
    )


def lack_too_much(model: "Model", measured: Markers) -> Bools:
    """Return which rows lack most of the panel or, for a typed equation, any of it."""
    gaps = np.isnan(measured.values)
    return gaps.sum(axis=0) > (0 if model.development is None else len(gaps) / 2)


def _require_same_units(model: "Model", table: Table, measured: Markers) -> None:
    if differences := in_other_units(model, measured):
        listed = clauses_of([f"'{name}' is {how}" for name, how in differences.items()], 5)
        raise table.error(
            f"a whole column seems to be in another unit, log base or coding than the model "
            f"takes: {listed}. Convert it or, if these patients really differ so much, give "
            "--same-units."
        )


def notation_of(model: "Model", column: str, options: PredictOptions) -> Notation:
    """Return how to read a column. A word that the study never had gets the end of its range."""
    saved = model.notations.get(column, _PLAIN)
    if saved is _PLAIN and model.whole_sample:
        return saved
    marker = next((one for one in model.markers if one.name == column), None)
    below = above = None
    centiles: tuple[float, ...] = ()
    if isinstance(marker, NumericMarker) and marker.usual and not model.measuring_steps:
        below, above = marker.usual
        centiles = marker.centiles or marker.usual
        if marker.centiles and marker.centiles[0] >= 0:
            below = max(below, 0)
    return Notation(
        scale=saved.scale,
        sides=saved.sides | declared_sides(options),
        below=below if saved.below is None else saved.below,
        above=above if saved.above is None else saved.above,
        centiles=centiles,
    )


def _find_columns(model: "Model", table: Table) -> dict[str, int]:
    """Return the index of each column that the model needs, or name those that are absent."""
    found = {name: table.look_up(name) for name in model.columns}
    # Markers whose names differ in case alone cannot both be one column.
    absent = [
        name
        for name, column in found.items()
        if column is None or (table.names[column] != name and table.names[column] in found)
    ]
    if not absent:
        return {name: column for name, column in found.items() if column is not None}
    remedy = "Add or rename it, or give the file that has it as --table."
    nearest = suggestion(absent[0], [name for name in table.names if name not in found])
    if model.whole_sample:
        n_probes = max(len(step.columns) for step in model.steps if step.whole_sample)
        remedy = f"It normalises whole arrays, so give all {n_probes:,} probes, here or as --table."
    elif model.development is None:
        remedy = (
            "If it is not a column's name, write it as in docs/equations.md, where a term has no "
            f"division, comparison or nested brackets. {nearest}"
        )
    elif nearest.endswith("?"):
        remedy += f" {nearest}"
    raise table.error(f"no column {quoted(absent, most=12)}, which the model needs. {remedy}")


def _read_inputs(
    model: "Model",
    table: Table,
    columns: dict[str, int],
    missing: Missing,
    notations: dict[str, Notation],
    notes: Notes,
) -> tuple[Markers, dict[str, dict[int, str]], list[str]]:
    """Return the values that enter the steps, with what was odd in reading them.

    That is each marker's unknown categories by row, and the columns with values beyond a range.
    """
    saved = {marker.name: marker for marker in model.markers}
    values = np.empty((len(columns), len(table.positions)))
    levels = {}
    units = {}
    limited = []
    unknown: dict[str, dict[int, str]] = {}
    for j, (name, column) in enumerate(columns.items()):
        marker = saved.get(name)
        if isinstance(marker, CategoricalMarker):
            if marker.coded:
                codes = _read_numbers(table, column, missing, notations[name], None).values
                values[j] = _level_of_nearest_code(codes, marker, notes)
                unknown[name] = {}
            else:
                values[j], unknown[name] = _read_categories(table, column, missing, marker)
            levels[j] = tuple(marker.levels)
            continue
        if marker is not None and marker.unit:
            units[name] = marker.unit
        numbers = _read_numbers(table, column, missing, notations[name], units.get(name))
        values[j] = numbers.values
        if numbers.unit == "%" and marker is not None:
            values[j] /= _percent_divisor(table, marker, numbers.values)
        if numbers.limited.any():
            limited.append(name)
    return Markers(tuple(columns), values, levels, units), unknown, limited


def _percent_divisor(table: Table, marker: NumericMarker, percentages: Floats) -> int:
    divisors = percent_divisors(marker, percentages)
    if len(divisors) > 1:
        value = np.nanmax(percentages)
        raise table.error(
            f"column '{marker.name}' has a % sign that the study's had not, and {value:g}% may "
            f"stand for {value:g} or {value / 100:g}. Write it as it was written in the study."
        )
    return divisors[0]


def _read_numbers(
    table: Table, column: int, missing: Missing, notation: Notation, unit: str | None
) -> Numbers:
    numbers = read_numbers(table, column, missing.of(column), notation)
    if unit and numbers.unit and numbers.unit != unit:
        raise table.error(
            f"column '{table.names[column]}' is in '{numbers.unit}', but the study's was in "
            f"'{unit}'. Convert it."
        )
    remedy = "Correct it, or empty the cell."
    if notation.below is not None:
        remedy += " If it is beyond the assay's range, declare it with --below or --above."
    require_numbers(table, column, numbers, remedy)
    return numbers


def _level_of_nearest_code(numbers: Floats, marker: CategoricalMarker, notes: Notes) -> Floats:
    """Return each row's index into a coded marker's levels, and note the values that are none."""
    codes = np.array(marker.levels, float)
    nearest = nearest_code(numbers, codes)
    for row in np.flatnonzero(abs(nearest - numbers) > 0).tolist():
        notes[row].append(
            f"'{marker.name}' is {numbers[row]:g}, and was counted as {nearest[row]:g}"
        )
    return np.where(np.isnan(numbers), np.nan, (nearest[:, None] == codes).argmax(axis=1))


def _read_categories(
    table: Table, column: int, missing: Missing, marker: CategoricalMarker
) -> tuple[Floats, dict[int, str]]:
    """Return each row's index into the marker's levels, and the cells that match none, by row.

    Such a cell counts as one of the rare categories if the study had any, and else as a gap.
    """
    cells = cells_without(table, column, missing.of(column))
    code_behind = {label: code for code, label in table.codes(column).items()}
    if code_behind and all(match_label(label, marker.levels) is None for label in code_behind):
        cells = [code_behind.get(cell, cell) for cell in cells]  # the study had the bare codes
    no_value = (MISSING - set(map(label_key, marker.levels))) | missing.of(column)
    level_of = {
        cell: match_label(cell, marker.levels)
        for cell in sorted(set(cells))
        if label_key(cell) not in no_value
    }
    if len(level_of) > 1 and set(level_of.values()) == {None}:
        raise table.error(
            f"column '{table.names[column]}' holds {quoted(level_of)}, but the model knows "
            f"{quoted(marker.levels)}. Write it as it was written in the study."
        )
    unknown = {row: cell for row, cell in enumerate(cells) if level_of.get(cell, 0) is None}
    codes = np.array([level_of.get(cell) for cell in cells], np.float64)
    if RARE in marker.levels:
        codes[list(unknown)] = marker.levels.index(RARE)
    return codes, unknown


def _note_odd_values(
    model: "Model", measured: Markers, unknown: dict[str, dict[int, str]], notes: Notes
) -> None:
    offsets = {name: offset for step in model.steps for name, offset in step.logarithms().items()}
    for marker, own in zip(model.markers, measured.values, strict=True):
        if isinstance(marker, NumericMarker):
            for row in np.flatnonzero(marker.is_unusual(own)).tolist():
                notes[row].append(f"'{marker.name}' is far from the study's values: check its unit")
            for row in np.flatnonzero(own + offsets.get(marker.name, np.inf) <= 0).tolist():
                notes[row].append(clipped_note(marker.name))
            continue
        for row, cell in unknown[marker.name].items():
            counted_as = ", counted as a rare one" if RARE in marker.levels else ""
            notes[row].append(f"unknown category '{cell}' in '{marker.name}'{counted_as}")
