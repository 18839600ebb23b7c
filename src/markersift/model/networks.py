"""Networks with one tanh layer and a linear output."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeInt
from scipy.special import expit

from markersift.core.arrays import Floats
from markersift.core.schema import Matrix, Record, Vector
from markersift.model.learners import Scaled


def forward(weights: Floats, x: Floats, n_units: int) -> tuple[Floats, Floats]:
    """The output for each row, and the units' activity with a last row of ones.

    ``x`` is (inputs, rows), its last input all ones. ``weights`` are each unit's for the inputs,
    then the output's for the units, then its bias. Without units, the inputs feed the output.
    """
    if not n_units:
        return weights @ x, x
    activity = np.ones((n_units + 1, x.shape[1]))
    np.tanh(weights[: -n_units - 1].reshape(n_units, -1) @ x, out=activity[:-1])
    return weights[-n_units - 1 :] @ activity, activity


def jacobian(weights: Floats, x: Floats, activity: Floats, scale: Floats | float = 1.0) -> Floats:
    """(weights, rows): the output's derivatives, each row's times its ``scale``."""
    out, n_last = np.empty((len(weights), x.shape[1])), len(activity)
    np.multiply(activity, scale, out=out[-n_last:])
    if n_last < len(weights):
        slopes = weights[-n_last:-1, None] * (1 - activity[:-1] ** 2) * scale
        np.multiply(slopes[:, None], x, out=out[:-n_last].reshape(n_last - 1, *x.shape))
    return out


class Net(Record):
    target: NonNegativeInt  # the class that it tells from all others
    weights: Vector
    covariance: (
        Matrix | None
    )  # of the weights, if the output is a logit; else it is a score near 0 or 1


class Networks(Scaled):
    """For each class but the first of two, the mean of its nets."""

    kind: Literal["networks"] = "networks"
    units: NonNegativeInt
    nets: list[Net]

    def fits(self, n_columns: int, n_classes: int) -> bool:
        size = self.units * (n_columns + 2) + 1 if self.units else n_columns + 1
        return (
            super().fits(n_columns, n_classes)
            and {net.target for net in self.nets} == set(range(n_classes == 2, n_classes))
            and all(len(net.weights) == size for net in self.nets)
            and all(
                net.covariance is None or net.covariance.shape == (size, size) for net in self.nets
            )
        )

    def inputs(self, x: Floats) -> Floats:
        return np.vstack([self.scaled(x).T, np.ones(len(x))])

    def raw_scores(self, x: Floats) -> Floats:
        # Equal rows are computed once, since BLAS would round them by their place in the batch.
        distinct, row = np.unique(x, axis=0, return_inverse=True)
        inputs, risks = self.inputs(distinct), np.zeros((len(self.shift), len(distinct)))
        for net in self.nets:
            output, activity = forward(net.weights, inputs, self.units)
            if net.covariance is None:
                risks[net.target] += expit(4 * (output - 0.5))  # which passes 0.5 as the score does
            else:  # MacKay's moderated output: a logit that is uncertain counts for less
                slopes = jacobian(net.weights, inputs, activity)
                variance = np.maximum((slopes * (net.covariance @ slopes)).sum(axis=0), 0)
                risks[net.target] += expit(output / np.sqrt(1 + np.pi * variance / 8))
        if len(risks) == 2:
            risks[0] = len(self.nets) - risks[1]
        return np.log(np.maximum(risks, 1e-12)).T[row.ravel()]
