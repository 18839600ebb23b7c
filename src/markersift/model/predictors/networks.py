"""Networks with one tanh layer and a linear output."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeInt
from scipy.special import expit

from markersift.core.arrays import Floats, Singles
from markersift.core.schema import Matrix, Record, Vector
from markersift.model.predictors.base import ScaledClassifier


def forward(weights: Floats, x: Floats, n_units: int) -> tuple[Floats, Floats]:
    """Return the output for each row, and the units' activations with a last row of ones.

    ``x`` is (inputs, rows), its last input all ones. ``weights`` are each unit's for the inputs,
    then the output's for the units, then its bias. Without units, the inputs feed the output.
    """
    if not n_units:
        return weights @ x, x
    activations = np.ones((n_units + 1, x.shape[1]))
    np.tanh(weights[: -n_units - 1].reshape(n_units, -1) @ x, out=activations[:-1])
    return weights[-n_units - 1 :] @ activations, activations


def jacobian(
    weights: Floats, x: Floats | Singles, activations: Floats, scale: Floats | float = 1.0
) -> Floats:
    """Return the output's derivatives (weights, rows), each row's times its ``scale``.

    They have the precision of ``x``.
    """
    out: Floats = np.empty((len(weights), x.shape[1]), x.dtype)
    n_last = len(activations)
    np.multiply(activations, scale, out=out[-n_last:])
    if n_last < len(weights):
        slopes = weights[-n_last:-1, None] * (1 - activations[:-1] ** 2) * scale
        np.multiply(
            slopes[:, None].astype(x.dtype), x, out=out[:-n_last].reshape(n_last - 1, *x.shape)
        )
    return out


class Net(Record):
    """One network, which tells the class ``target`` from all others.

    With a ``covariance`` of its weights its output is a log odds, and without, a score near 0 or 1.
    """

    target: NonNegativeInt
    weights: Vector
    covariance: Matrix | None

    def risks(self, inputs: Floats, n_units: int) -> Floats:
        """Return each row's probability of the target class."""
        output, activations = forward(self.weights, inputs, n_units)
        if self.covariance is None:
            return expit(4 * (output - 0.5))  # which passes 0.5 as the score does
        # MacKay's moderated output: a log odds that is uncertain counts for less.
        gradients = jacobian(self.weights, inputs, activations)
        variance = np.maximum((gradients * (self.covariance @ gradients)).sum(axis=0), 0)
        return expit(output / np.sqrt(1 + np.pi * variance / 8))


class Networks(ScaledClassifier):
    """Averages several nets for each class or, of two classes, for the second."""

    stores_rows = False

    kind: Literal["networks"] = "networks"
    units: NonNegativeInt
    nets: list[Net]

    def has_classes(self, n_columns: int, n_classes: int) -> bool:
        """Return whether every class has a net, and each net the weights for so many columns."""
        size = self.units * (n_columns + 2) + 1 if self.units else n_columns + 1
        targets = {1} if n_classes == 2 else set(range(n_classes))
        return (
            self.scales(n_columns)
            and {net.target for net in self.nets} == targets
            and all(len(net.weights) == size for net in self.nets)
            and all(
                net.covariance is None or net.covariance.shape == (size, size) for net in self.nets
            )
        )

    def inputs(self, x: Floats) -> Floats:
        """Return the nets' inputs (columns + 1, rows): the scaled columns, and ones."""
        return np.vstack([self.scaled(x).T, np.ones(len(x))])

    def class_scores(self, x: Floats) -> Floats:
        """Return the logarithm of each class's summed risks."""
        # Equal rows are computed once, since BLAS would round them by their place in the batch.
        distinct, row = np.unique(x, axis=0, return_inverse=True)
        inputs = self.inputs(distinct)
        risks = np.zeros((1 + max(net.target for net in self.nets), len(distinct)))
        for net in self.nets:
            risks[net.target] += net.risks(inputs, self.units)
        if len(risks) == 2:
            risks[0] = len(self.nets) - risks[1]
        return np.log(np.maximum(risks, 1e-12)).T[row.ravel()]
