"""What every predictor provides."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.schema import Record, Vector
from markersift.outcomes.base import Link, Prediction
from markersift.outcomes.class_link import as_scores


class Equation(NamedTuple):
    """The log odds of one class against another, for showing to people."""

    negative: int
    positive: int
    columns: Ints
    coef: Floats


class Predictor(Record):
    """Turns the columns of a panel, in the markers' own units, into scores."""

    # It holds patients' values, so it must stay out of every file that is meant to be shared.
    # There is no default: each predictor has to say.
    stores_rows: ClassVar[bool]
    # It fits its training rows so closely that only held-out scores can place a threshold.
    flexible: ClassVar[bool] = False
    # It gives the labels itself, so its link has no threshold.
    gives_labels: ClassVar[bool] = False

    @abstractmethod
    def scores(self, x: Floats) -> Floats:
        """Return the scores (rows, n_scores) for the columns ``x`` (rows, columns)."""

    @abstractmethod
    def has_shape(self, n_columns: int, n_scores: int) -> bool:
        """Return whether its parts fit each other, and so many columns and scores."""

    def predict(self, x: Floats, link: Link) -> Prediction:
        """Return what the link makes of the scores."""
        return link.predict(self.scores(x))

    def absorb(self, link: Link) -> tuple[Self, Link]:
        """Return the predictor and the link to save for this calibrated link.

        An equation takes the calibration into its coefficients, so that it can be read alone.
        """
        return self, link

    def equations(self) -> list[Equation]:
        """Return its equations, if it has any."""
        return []

    def curved_part(self, x: Floats, equation: Equation) -> Floats:
        """Return what a refit of an equation's columns must be adjusted for, as (rows, any)."""
        return x[:, :0]


class Classifier(Predictor):
    """A flexible predictor that gives each class a raw score, which only ranks until calibrated."""

    flexible = True

    @abstractmethod
    def class_scores(self, x: Floats) -> Floats:
        """Return the raw scores (rows, classes)."""

    @abstractmethod
    def has_classes(self, n_columns: int, n_classes: int) -> bool:
        """Return whether its parts fit each other, and so many columns and classes."""

    def scores(self, x: Floats) -> Floats:
        """Return the classes' scores or, for two classes, their difference."""
        return as_scores(self.class_scores(x))

    def has_shape(self, n_columns: int, n_scores: int) -> bool:
        """Return whether its parts fit each other, and so many columns and scores."""
        return self.has_classes(n_columns, max(n_scores, 2))


class ScaledClassifier(Classifier):
    """A classifier that takes its columns as ``(x - mean) * scale``."""

    mean: Vector
    scale: Vector

    def scales(self, n_columns: int) -> bool:
        """Return whether it has a mean and a scale for so many columns."""
        return len(self.mean) == len(self.scale) == n_columns

    def scaled(self, x: Floats) -> Floats:
        """Return the scaled columns."""
        return (x - self.mean) * self.scale


def linear_scores(x: Floats, coef: Floats, intercept: Floats | float) -> Floats:
    """Return scores (..., rows, equations), from ``coef`` of shape (..., equations, columns).

    This is no matrix product: BLAS rounds a row by its place in the batch, which would break ties.
    """
    return np.einsum("rc,...ec->...re", x, coef) + np.asarray(intercept)[..., None, :]
