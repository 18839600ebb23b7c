"""Applying a saved model to a table of new patients."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markersift.cohort.columns import find_id_column, row_ids
from markersift.core.arrays import Bools, Floats
from markersift.core.errors import InputError, quoted, suggestion
from markersift.model.predictors import Prediction
from markersift.model.saved import Arrays, Model, NumericMarker
from markersift.options.table import PredictOptions
from markersift.preprocessing.arrays.normalise import LARGEST_LOG, Quantiles, log_cpm, log_transform
from markersift.tables.labels import MISSING, label_key, match_label
from markersift.tables.missing import Missing, cells_without
from markersift.tables.numbers import read_numbers, require_numbers
from markersift.tables.table import Table


@dataclass(frozen=True)
class Applied:
    values: Floats  # (markers, rows), NaN where missing or unknown
    prediction: Prediction
    refused: Bools  # the rows that lack most of the panel
    notes: list[str]
    id_place: int | None
    unknown: dict[str, Counter[str]]  # by marker, the categories that the model does not know


def apply_model(model: Model, table: Table, options: PredictOptions) -> Applied:
    places = _find_columns(model, table)
    notes: list[list[str]] = [[] for _ in table.positions]
    Missing(table, options.missing)  # which refuses a column that is not there
    missing = Missing(table, [*model.missing, *options.missing], strict=False)
    values, unknown = _panel_values(model, table, places, missing, notes)
    prediction = model.panel().predict(values, np.arange(len(notes)))

    gaps = np.isnan(values)
    refused = 2 * gaps.sum(axis=0) > len(values)
    names = np.array(model.marker_names, object)
    likeliest = prediction.probabilities.argmax(axis=1)
    for row, remarks in enumerate(notes):
        lacking = quoted(names[gaps[:, row]])
        if refused[row]:
            remarks.append(f"no prediction: most of the panel is missing ({lacking})")
            continue
        if lacking:
            remarks.append(f"filled in from the training data: {lacking}")
        if prediction.votes is not None and prediction.labels[row] != likeliest[row]:
            remarks.append(
                f"the vote differs from the likeliest class, '{model.classes[likeliest[row]]}'"
            )

    if options.id is not None:
        id_place: int | None = table.find(options.id, "--id")
    else:
        id_place = find_id_column(table, model.id_column, set(places.values()))

    return Applied(
        values, prediction, refused, ["; ".join(own) for own in notes], id_place, unknown
    )


def prediction_table(
    model: Model, table: Table, applied: Applied, prevalence: float | None
) -> pd.DataFrame:
    prediction, refused = applied.prediction, applied.refused

    def by_class(prefix: str, numbers: Floats | None) -> dict[str, Floats]:
        if numbers is None:
            return {}
        shown = np.where(refused[:, None], np.nan, numbers)
        return {prefix + label: shown[:, k] for k, label in enumerate(model.classes)}

    labels = np.array(model.classes, object)[prediction.labels]
    predictions = pd.DataFrame(
        {
            "id": row_ids(table, applied.id_place),
            **by_class("p_", prediction.probabilities),
            "predicted": np.where(refused, np.array(None), labels),
            **_in_population(model, prevalence, prediction.probabilities, refused),
            **by_class("votes_", prediction.votes),
            "note": applied.notes,
        }
    )
    predictions.attrs["findings"] = [
        f"{finding.message} IDs: {quoted(finding.ids)}." if finding.ids else finding.message
        for finding in table.findings
    ]
    return predictions


def _in_population(
    model: Model, prevalence: float | None, probabilities: Floats, refused: Bools
) -> dict[str, Floats]:
    """The positive class's risk where it has another prevalence than in the study."""
    if (prevalence := prevalence or model.prevalence) is None:
        return {}
    if len(model.classes) > 2:
        raise InputError("--prevalence needs a model of two classes. Leave it out.")
    weighted = probabilities * np.array([1 - prevalence, prevalence]) / model.class_shares
    return {"population_risk": np.where(refused, np.nan, weighted[:, 1] / weighted.sum(axis=1))}


def _find_columns(model: Model, table: Table) -> dict[str, int]:
    found = {name: table.look_up(name) for name in model.columns}
    # Markers whose names differ in case alone cannot both be one column.
    absent = [
        name
        for name, place in found.items()
        if place is None or (table.names[place] != name and table.names[place] in found)
    ]
    if absent:
        nearest = suggestion(absent[0], [name for name in table.names if name not in found])
        remedy = "Add or rename it." + (f" {nearest}" if nearest.endswith("?") else "")
        if model.arrays is not None and model.arrays.whole:
            remedy = f"It normalises whole arrays, so give all {len(model.arrays.probes):,} probes."
        raise table.error(f"no column {quoted(absent, most=12)}, which the model needs. {remedy}")
    return {name: place for name, place in found.items() if place is not None}


def _numbers(table: Table, place: int, missing: Missing, unit: str | None = None) -> Floats:
    numbers = read_numbers(table, place, missing.of(place))
    if unit and numbers.unit and numbers.unit != unit:
        raise table.error(
            f"column '{table.names[place]}' is in '{numbers.unit}', but the study's was in "
            f"'{unit}'. Convert it."
        )
    require_numbers(table, place, numbers, "Correct it, or empty the cell.")
    return numbers.values


def _expression(
    arrays: Arrays, table: Table, places: dict[str, int], missing: Missing, notes: list[list[str]]
) -> dict[str, Floats]:
    values = np.array([_numbers(table, places[probe], missing) for probe in arrays.probes])
    if arrays.counts:
        known = np.nan_to_num(values)
        if known.min() < 0 or (known.max() <= LARGEST_LOG and (known % 1).any()):
            raise table.error(
                "its values look like logarithms, and the model takes raw counts. Give those."
            )
        for row in np.flatnonzero(
            (abs(known.sum(axis=0) - 1e6) < 1e4) & (known % 1 > 0).any(axis=0)
        ):
            notes[row].append("its values add up to a million: if they are TPM, give raw counts")
        values = log_cpm(values)
    elif arrays.log:
        values = log_transform(values)
    if arrays.reference is not None:
        values = Quantiles(values).normalised(arrays.reference)
    if arrays.whole:
        # Gaps among counts lower the sum that every gene is divided by.
        partial = np.isnan(values).mean(axis=0) > (0.05 if arrays.counts else 0.5)
        values = np.where(partial, np.nan, values)
        for row in np.flatnonzero(partial):
            notes[row].append("too much of the array is missing to normalise it")
    return dict(zip(arrays.probes, values, strict=True))


def _panel_values(
    model: Model, table: Table, places: dict[str, int], missing: Missing, notes: list[list[str]]
) -> tuple[Floats, dict[str, Counter[str]]]:
    unknown: dict[str, Counter[str]] = {}
    probes = _expression(model.arrays, table, places, missing, notes) if model.arrays else {}
    values = np.empty((len(model.markers), len(notes)))
    for j, (marker, column) in enumerate(zip(model.markers, model.marker_columns, strict=True)):
        place = places[column]
        if isinstance(marker, NumericMarker):
            values[j] = (
                probes[column] if column in probes else _numbers(table, place, missing, marker.unit)
            )
            for row in np.flatnonzero(
                (values[j] < marker.usual[0]) | (values[j] > marker.usual[1])
            ):
                notes[row].append(f"'{marker.name}' is far from the study's values: check its unit")
            continue
        cells = cells_without(table, place, missing.of(place))
        behind = {label: code for code, label in table.codes(place).items()}
        if behind and all(match_label(label, marker.levels) is None for label in behind):
            cells = [behind.get(cell, cell) for cell in cells]  # the study had the bare codes
        code = {
            cell: match_label(cell, marker.levels)
            for cell in sorted(set(cells))
            if label_key(cell)
            not in (MISSING - set(map(label_key, marker.levels))) | missing.of(place)
        }
        if len(code) > 1 and set(code.values()) == {None}:
            raise table.error(
                f"column '{table.names[place]}' holds {quoted(code)}, but the model knows "
                f"{quoted(marker.levels)}. Write it as it was written in the study."
            )
        values[j] = np.array([code.get(cell) for cell in cells], np.float64)
        for cell, remarks in zip(cells, notes, strict=True):
            if code.get(cell, 0) is None:
                remarks.append(f"unknown category '{cell}' in '{marker.name}'")
                unknown.setdefault(marker.name, Counter())[cell] += 1
    return values, unknown
