"""A prediction as the named columns that ``predict`` and a point score's card show."""

from typing import TYPE_CHECKING

import numpy as np

from markersift.core.arrays import Floats, NamedArrays
from markersift.outcomes.base import Prediction
from markersift.outcomes.classes import class_columns
from markersift.outcomes.continuous import continuous_columns
from markersift.outcomes.matched import matched_columns
from markersift.outcomes.survival import survival_columns

if TYPE_CHECKING:
    from markersift.model.saved import Model


def prediction_columns(
    model: "Model", prediction: Prediction, prevalence: float | None
) -> NamedArrays:
    """Return a prediction as the columns of ``predict``, with any risk in the population."""
    if model.outcome_kind == "classes":
        columns = class_columns(model.classes, prediction)
        if prevalence is not None:
            columns["population_risk"] = _risk_at(prevalence, model, prediction.response)
        return columns
    if model.outcome_kind == "survival":
        return survival_columns(prediction)
    if model.outcome_kind == "matched":
        return matched_columns(prediction)
    return continuous_columns(prediction)


def _risk_at(prevalence: float, model: "Model", probabilities: Floats) -> Floats:
    """Return the positive class's risk where it has another prevalence than in the study."""
    assert model.class_shares is not None
    weighted = probabilities * np.array([1 - prevalence, prevalence]) / model.class_shares
    return weighted[:, 1] / weighted.sum(axis=1)
