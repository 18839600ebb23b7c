"""The table that ``predict`` gives."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from markersift.cohort.columns import row_ids
from markersift.core.arrays import NamedArrays
from markersift.core.errors import InputError, quoted
from markersift.model.apply import Applied, apply_model
from markersift.model.batches import about_batches
from markersift.model.prediction_columns import prediction_columns
from markersift.model.predictors.points import PointScore
from markersift.options.table import PredictOptions
from markersift.outcomes.matched import NO_ABSOLUTE_RISK
from markersift.tables.read import Source, read_table, without_frame

if TYPE_CHECKING:
    from markersift.model.saved import Model


def predict_table(model: "Model", source: Source, given: dict[str, Any]) -> pd.DataFrame:
    """Return a row of predictions for each row of a table, in its order and with its index."""
    given, samples = without_frame(given)
    options = PredictOptions.checked(given)
    prevalence = population_prevalence(model, options)
    if options.prevalence is not None and model.class_shares is None:
        raise InputError(
            "--prevalence needs the share of cases that the model was fitted to, which a typed "
            "equation lacks. Leave it out."
        )
    table = read_table(source, model.columns, options, samples, model.exports)
    applied = apply_model(model, table, options)
    columns = prediction_columns(model, applied.prediction, prevalence)
    columns |= _votes(model, applied)
    for name, values in columns.items():
        blank = np.array(None) if values.dtype == object else np.nan
        columns[name] = np.where(applied.refused, blank, values)
    columns = _points(model, applied) | columns
    notes = ["; ".join(dict.fromkeys(remarks)) for remarks in applied.notes]
    predictions = pd.DataFrame({"id": row_ids(table, applied.id_column), **columns, "note": notes})
    if isinstance(source, pd.DataFrame) and table.unit == "row":
        predictions.index = source.index[table.positions - 1]
    predictions.attrs["findings"] = [
        f"{finding.message} IDs: {quoted(finding.ids)}." if finding.ids else finding.message
        for finding in table.findings
    ]
    predictions.attrs["findings"] += about_batches(model.steps, applied.batches)
    if model.outcome_kind == "matched":
        predictions.attrs["findings"].append(NO_ABSOLUTE_RISK)
    return predictions


def _points(model: "Model", applied: Applied) -> NamedArrays:
    """Return each row's total on the card, if the model is a point score."""
    if not isinstance(model.predictor, PointScore):
        return {}
    x = model.panel().encoding.apply(applied.markers.values, np.arange(len(applied.refused)))
    points = model.predictor.scores(x)[:, 0].astype(np.int64)
    if applied.refused.any():  # a column of floats would be written as 7.0
        return {"points": np.where(applied.refused, np.nan, points.astype(object))}
    return {"points": points}


def population_prevalence(model: "Model", options: PredictOptions) -> float | None:
    """Return the prevalence that was given here or to the study. It needs two classes."""
    if options.prevalence is not None and model.outcome_kind == "matched":
        raise InputError(f"{NO_ABSOLUTE_RISK} Leave out --prevalence.")
    if options.prevalence is not None and len(model.classes) != 2:
        raise InputError("--prevalence needs a model of two classes. Leave it out.")
    return options.prevalence or model.prevalence


def _votes(model: "Model", applied: Applied) -> NamedArrays:
    """Return each class's votes, and note the rows whose vote is not for the likeliest class."""
    probabilities, labels, votes = applied.prediction
    if votes is None:
        return {}
    likeliest = probabilities.argmax(axis=1)
    for row in np.flatnonzero((labels != likeliest) & ~applied.refused):
        label = model.classes[likeliest[row]]
        applied.notes[row].append(f"the vote differs from the likeliest class, '{label}'")
    return {f"votes_{label}": votes[:, k] for k, label in enumerate(model.classes)}
