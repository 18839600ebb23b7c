"""Predictors without an equation. They give each class a raw score, which a softmax calibrates."""

from abc import abstractmethod
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from markersift.core.arrays import Floats
from markersift.core.schema import Indices, Matrix, Record, Vector
from markersift.model.predictors import Equation, Prediction, Probability, decide, linear_scores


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
        update: dict[str, object] = {
            "slope": slope * self.slope,
            "shift": slope * self.shift + shift,
        }
        if self.threshold:  # which moves with the risks, so that the same patients are called
            update["threshold"] = float(expit(slope * logit(self.threshold) + shift[1] - shift[0]))
        return self.model_copy(update=update)

    def equations(self) -> list[Equation]:
        return []


class Scaled(Learner):
    """Takes its columns less ``mean`` and times ``scale``."""

    mean: Vector
    scale: Vector

    def fits(self, n_columns: int, n_classes: int) -> bool:
        return super().fits(n_columns, n_classes) and len(self.mean) == len(self.scale) == n_columns

    def scaled(self, x: Floats) -> Floats:
        return (x - self.mean) * self.scale


class _StoredRows(Scaled):
    rows: Matrix  # patients' values, scaled

    def fits(self, n_columns: int, n_classes: int) -> bool:
        return super().fits(n_columns, n_classes) and self.rows.shape[1] == n_columns


class SupportVectors(_StoredRows):
    kind: Literal["svm"] = "svm"
    gamma: PositiveFloat
    coef: Matrix  # (classes, rows)
    intercept: Vector

    def fits(self, n_columns: int, n_classes: int) -> bool:
        shapes = (self.coef.shape, len(self.intercept)) == ((n_classes, len(self.rows)), n_classes)
        return super().fits(n_columns, n_classes) and shapes

    def raw_scores(self, x: Floats) -> Floats:
        kernel = np.exp(-self.gamma * cdist(self.scaled(x), self.rows, "sqeuclidean"))
        return linear_scores(kernel, self.coef, self.intercept)


class View(Record):
    """One way to measure distance, and the stored rows that may be neighbours under it."""

    weights: Vector
    mixing: Matrix | None = None  # then applied to the columns whose weight is not 0
    rows: Indices

    def fits(self, n_columns: int, n_rows: int, k: int) -> bool:
        square = self.mixing is None or self.mixing.shape == (np.count_nonzero(self.weights),) * 2
        known = len(self.rows) >= k and np.isin(self.rows, range(n_rows)).all()
        return bool(len(self.weights) == n_columns and square and known)

    def points(self, z: Floats) -> Floats:
        weighted = (z * self.weights)[:, self.weights != 0]
        return weighted if self.mixing is None else np.einsum("rc,ec->re", weighted, self.mixing)


class Neighbours(_StoredRows):
    kind: Literal["knn"] = "knn"
    k: PositiveInt
    labels: Indices
    views: list[View] = Field(min_length=1)

    def fits(self, n_columns: int, n_classes: int) -> bool:
        known = len(self.labels) == len(self.rows) and np.isin(self.labels, range(n_classes)).all()
        views = all(view.fits(n_columns, len(self.rows), self.k) for view in self.views)
        return super().fits(n_columns, n_classes) and bool(known) and views

    def raw_scores(self, x: Floats) -> Floats:
        """Each class's share of the neighbours. Every row that ties with the k-th is one.

        A trace breaks ties: for the smaller summed distance, and then for the larger class.
        """
        members, z = np.eye(len(self.shift))[self.labels], self.scaled(x)
        scores = np.zeros((len(x), len(self.shift))) + 1e-13 * members.mean(axis=0)
        for view in self.views:
            squares = cdist(view.points(z), view.points(self.rows[view.rows]), "sqeuclidean")
            near = squares <= np.partition(squares, self.k - 1)[:, self.k - 1, None] + 1e-9
            votes, sums = (
                np.einsum("rs,sk->rk", part, members[view.rows])
                for part in (near, near * squares**0.5)
            )
            farness = (sums / (sums.sum(axis=1, keepdims=True) + 1e-300)).round(6)
            scores += (
                votes / votes.sum(axis=1, keepdims=True) * (1 - 1e-6 * farness) / len(self.views)
            )
        return scores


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
