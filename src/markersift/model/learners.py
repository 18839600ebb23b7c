"""Predictors without an equation. They give each class a raw score, which a softmax calibrates."""

from abc import abstractmethod
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.spatial.distance import cdist

from markersift.arrays import Floats
from markersift.model.predictors import Equation, Prediction, Probability, decide, linear_scores
from markersift.schema import Indices, Matrix, Record, Vector


class Learner(Record):
    slope: PositiveFloat = 1.0
    shift: Vector  # one for each class
    threshold: Probability | None

    @abstractmethod
    def raw_scores(self, x: Floats) -> Floats:
        """(rows, classes)."""

    def fits(self, n_columns: int, n_classes: int) -> bool:
        return len(self.shift) == n_classes and (self.threshold is None) == (n_classes > 2)

    def predict(self, x: Floats) -> Prediction:
        return decide(self.slope * self.raw_scores(x) + self.shift, self.threshold)

    def recalibrated(self, slope: float, shift: Floats) -> Self:
        update = {"slope": slope * self.slope, "shift": slope * self.shift + shift}
        return self.model_copy(update=update)

    def equations(self) -> list[Equation]:
        return []


class _StoredRows(Learner):
    """Holds patients' values, less ``mean`` and times ``scale``."""

    mean: Vector
    scale: Vector
    rows: Matrix

    def fits(self, n_columns: int, n_classes: int) -> bool:
        widths = {len(self.mean), len(self.scale), self.rows.shape[1]}
        return super().fits(n_columns, n_classes) and widths == {n_columns}

    def _squared_distances(self, x: Floats) -> Floats:
        return cdist((x - self.mean) * self.scale, self.rows, "sqeuclidean")


class SupportVectors(_StoredRows):
    kind: Literal["svm"] = "svm"
    gamma: PositiveFloat
    coef: Matrix  # (classes, rows)
    intercept: Vector

    def fits(self, n_columns: int, n_classes: int) -> bool:
        shapes = (self.coef.shape, len(self.intercept)) == ((n_classes, len(self.rows)), n_classes)
        return super().fits(n_columns, n_classes) and shapes

    def raw_scores(self, x: Floats) -> Floats:
        kernel = np.exp(-self.gamma * self._squared_distances(x))
        return linear_scores(kernel, self.coef, self.intercept)


class Neighbours(_StoredRows):
    kind: Literal["knn"] = "knn"
    k: PositiveInt
    labels: Indices

    def fits(self, n_columns: int, n_classes: int) -> bool:
        known = np.isin(self.labels, range(n_classes)).all()
        sizes = self.k <= len(self.labels) == len(self.rows)
        return super().fits(n_columns, n_classes) and bool(known) and sizes

    def raw_scores(self, x: Floats) -> Floats:
        """Each class's share of the neighbours. Every row that ties with the k-th is one."""
        distances = self._squared_distances(x)
        near = distances <= np.partition(distances, self.k - 1)[:, self.k - 1, None] + 1e-12
        return near @ np.eye(len(self.shift))[self.labels] / near.sum(axis=1, keepdims=True)


class Trees(Learner):
    """The nodes of all trees in one list. The score is the sum of the leaves that a row reaches."""

    kind: Literal["trees"] = "trees"
    roots: Indices
    column: Indices
    cut: Vector
    left: Indices  # taken at or below the cut; a leaf is its own left and right
    right: Indices
    value: Matrix  # (nodes, classes)

    def fits(self, n_columns: int, n_classes: int) -> bool:
        nodes = np.arange(len(self.value))
        if {len(part) for part in (self.column, self.cut, self.left, self.right)} != {len(nodes)}:
            return False
        return bool(
            super().fits(n_columns, n_classes)
            and self.value.shape[1] == n_classes
            and np.isin(self.column, range(n_columns)).all()
            and np.isin(np.concatenate([self.roots, self.left, self.right]), nodes).all()
            and (np.minimum(self.left, self.right) >= nodes).all()  # so every walk ends
        )

    def raw_scores(self, x: Floats) -> Floats:
        rows, node = np.arange(len(x))[:, None], np.tile(self.roots, (len(x), 1))
        while True:
            below = x[rows, self.column[node]] <= self.cut[node]
            node, before = np.where(below, self.left[node], self.right[node]), node
            if np.array_equal(node, before):
                return self.value[node].sum(axis=1)
