"""How much a fitted network relies on each of its markers."""

import numpy as np

from markersift.core.arrays import Floats
from markersift.methods.base import Training
from markersift.model.panel import Panel
from markersift.model.predictors.networks import Networks, forward


def reliance(training: Training, panel: Panel) -> Floats:
    """Return the mean squared change in the nets' outputs when each marker is set to its mean.

    It is divided by the marker's number of columns: on noise alone, a category of many levels
    moves the outputs more.
    """
    predictor = panel.predictor
    if not isinstance(predictor, Networks):
        return np.zeros(0)
    design = training.design
    inputs = predictor.inputs(panel.encoding.apply(design.markers.values, design.rows))

    def outputs(inputs: Floats) -> Floats:
        return np.array(
            [forward(net.weights, inputs, predictor.units)[0] for net in predictor.nets]
        )

    fitted = outputs(inputs)
    means = inputs.mean(axis=1, keepdims=True)
    changes = []
    for marker in panel.markers:
        replaced = np.append(panel.encoding.marker == marker, False)  # the last input is the ones
        without_marker = outputs(np.where(replaced[:, None], means, inputs))
        changes.append(np.mean((without_marker - fitted) ** 2) / replaced.sum())
    return np.array(changes)
