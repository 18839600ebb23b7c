"""k nearest neighbours, under one or several metrics."""

from typing import Literal

import numpy as np
import scipy
from pydantic import Field, PositiveInt

from markersift.core.arrays import Floats
from markersift.core.schema import Indices, Matrix, Record, Vector
from markersift.model.predictors.base import ScaledClassifier


class Metric(Record):
    """One way to measure distance, and the stored rows that may be neighbours under it."""

    weights: Vector
    mixing: Matrix | None = None  # then applied to the columns whose weight is not 0
    rows: Indices

    def has_shape(self, n_columns: int, n_rows: int, k: int) -> bool:
        """Return whether it fits so many columns and stored rows, and has k of those rows."""
        n_used = np.count_nonzero(self.weights)
        square = self.mixing is None or self.mixing.shape == (n_used, n_used)
        known = len(self.rows) >= k and np.isin(self.rows, range(n_rows)).all()
        return bool(len(self.weights) == n_columns and square and known)

    def coordinates(self, z: Floats) -> Floats:
        """Return scaled rows in the coordinates in which the metric is Euclidean."""
        weighted = (z * self.weights)[:, self.weights != 0]
        return weighted if self.mixing is None else np.einsum("rc,ec->re", weighted, self.mixing)


class Neighbours(ScaledClassifier):
    """Scores each class by its share of the nearest training rows."""

    stores_rows = True

    kind: Literal["knn"] = "knn"
    rows: Matrix  # patients' values, scaled
    k: PositiveInt
    labels: Indices  # every class occurs
    views: list[Metric] = Field(min_length=1)

    def has_classes(self, n_columns: int, n_classes: int) -> bool:
        """Return whether its parts fit each other, and so many columns and classes."""
        return (
            self.scales(n_columns)
            and self.rows.shape == (len(self.labels), n_columns)
            and set(self.labels.tolist()) == set(range(n_classes))
            and all(view.has_shape(n_columns, len(self.rows), self.k) for view in self.views)
        )

    def class_scores(self, x: Floats) -> Floats:
        """Return each class's share of the neighbours. Every row that ties with the k-th is one.

        Tiny terms break ties: for the smaller summed distance, and then for the larger class.
        """
        indicators = np.eye(self.labels.max() + 1)[self.labels]
        z = self.scaled(x)
        scores = np.tile(1e-13 * indicators.mean(axis=0), (len(x), 1))
        for view in self.views:
            stored = view.coordinates(self.rows[view.rows])
            squared = scipy.spatial.distance.cdist(view.coordinates(z), stored, "sqeuclidean")
            near = squared <= np.partition(squared, self.k - 1)[:, self.k - 1, None] + 1e-9
            votes = np.einsum("rs,sk->rk", near, indicators[view.rows])
            distances = np.einsum("rs,sk->rk", near * squared**0.5, indicators[view.rows])
            relative = (distances / (distances.sum(axis=1, keepdims=True) + 1e-300)).round(6)
            shares = votes / votes.sum(axis=1, keepdims=True)
            scores += shares * (1 - 1e-6 * relative) / len(self.views)
        return scores
