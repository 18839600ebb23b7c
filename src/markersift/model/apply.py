"""Applying a saved model to a table of new patients."""

import numpy as np
import pandas as pd

from markersift.arrays import Floats
from markersift.cohort.columns import find_id_column, row_ids
from markersift.cohort.labels import label_key, match_label, read_labels
from markersift.cohort.numbers import read_numbers, require_numbers
from markersift.cohort.table import Table
from markersift.errors import quoted, suggestion
from markersift.model.saved import Model, NumericMarker


def apply_model(model: Model, table: Table, id_column: str | None) -> pd.DataFrame:
    places = _panel_columns(model, table)
    notes: list[list[str]] = [[] for _ in table.positions]
    values = _panel_values(model, table, places, notes)
    prediction = model.panel().predict(values, np.arange(len(notes)))

    gaps = np.isnan(values)
    refused = 2 * gaps.sum(axis=0) > len(values)
    likeliest = prediction.probabilities.argmax(axis=1)
    for row, remarks in enumerate(notes):
        lacking = quoted(np.array(model.marker_names, object)[gaps[:, row]])
        if refused[row]:
            remarks.append(f"no prediction: most of the panel is missing ({lacking})")
            continue
        if lacking:
            remarks.append(f"filled in from the training data: {lacking}")
        if prediction.votes is not None and prediction.labels[row] != likeliest[row]:
            remarks.append(
                f"the vote differs from the likeliest class, '{model.classes[likeliest[row]]}'"
            )

    if id_column is not None:
        id_place: int | None = table.find(id_column, "--id")
    else:
        id_place = find_id_column(table, model.id_column, places)

    def by_class(prefix: str, numbers: Floats | None) -> dict[str, Floats]:
        if numbers is None:
            return {}
        shown = np.where(refused[:, None], np.nan, numbers)
        return {prefix + label: shown[:, k] for k, label in enumerate(model.classes)}

    labels = np.array(model.classes, object)[prediction.labels]
    return pd.DataFrame(
        {
            "id": row_ids(table, id_place),
            **by_class("p_", prediction.probabilities),
            "predicted": np.where(refused, np.array(None), labels),
            **by_class("votes_", prediction.votes),
            "note": ["; ".join(remarks) for remarks in notes],
        }
    )


def _panel_columns(model: Model, table: Table) -> list[int]:
    found = {name: table.look_up(name) for name in model.marker_names}
    # Markers whose names differ in case alone cannot both be one column.
    absent = [
        name
        for name, place in found.items()
        if place is None or (table.names[place] != name and table.names[place] in found)
    ]
    if absent:
        others = [name for name in table.names if name not in found]
        nearest = suggestion(absent[0], others)
        raise table.error(
            f"no column {quoted(absent, most=30)}, which the model needs. Add or rename it."
            + (f" {nearest}" if nearest.endswith("?") else "")
        )
    return [place for place in found.values() if place is not None]


def _panel_values(model: Model, table: Table, places: list[int], notes: list[list[str]]) -> Floats:
    missing = set(map(label_key, model.missing))
    values = np.empty((len(places), len(notes)))
    for j, (marker, place) in enumerate(zip(model.markers, places, strict=True)):
        if isinstance(marker, NumericMarker):
            numbers = read_numbers(table, place, missing)
            require_numbers(table, place, numbers, "Correct it, or empty the cell.")
            values[j] = numbers.values
            continue
        labels = read_labels(table.columns[place], missing)
        known = [match_label(level, marker.levels) for level in labels.levels]
        if len(known) > 1 and all(code is None for code in known):
            raise table.error(
                f"column '{table.names[place]}' holds {quoted(labels.levels)}, but the model knows "
                f"{quoted(marker.levels)}. Write it as it was written in the study."
            )
        values[j] = np.array([*known, None], np.float64)[labels.codes]
        for row in np.flatnonzero(np.isnan(values[j]) & (labels.codes >= 0)):
            notes[row].append(
                f"unknown category '{labels.levels[labels.codes[row]]}' in '{marker.name}'"
            )
    return values
