"""An ensemble of decision trees."""

from typing import Literal

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.schema import Indices, Matrix, Vector
from markersift.model.predictors.base import Classifier


class Trees(Classifier):
    """The nodes of all trees in one list. The score is the sum of the leaves that a row reaches."""

    stores_rows = False

    kind: Literal["trees"] = "trees"
    roots: Indices
    column: Indices
    cut: Vector
    left: Indices  # taken at or below the cut; a leaf is its own left and right
    right: Indices
    value: Matrix  # (nodes, classes)

    def has_classes(self, n_columns: int, n_classes: int) -> bool:
        """Return whether the nodes form trees, on so many columns and classes."""
        nodes = np.arange(len(self.value))
        if {len(part) for part in (self.column, self.cut, self.left, self.right)} != {len(nodes)}:
            return False
        return bool(
            self.value.shape[1] == n_classes
            and np.isin(self.column, range(n_columns)).all()
            and np.isin(np.concatenate([self.roots, self.left, self.right]), nodes).all()
            and (np.minimum(self.left, self.right) >= nodes).all()  # so every walk ends
        )

    def class_scores(self, x: Floats) -> Floats:
        """Return the sum over the trees of each row's leaf."""
        rows = np.arange(len(x))[:, None]
        node = np.tile(self.roots, (len(x), 1))
        while True:
            below = x[rows, self.column[node]] <= self.cut[node]
            child = np.where(below, self.left[node], self.right[node])
            if np.array_equal(child, node):
                return self.value[node].sum(axis=1)
            node = child
