"""A support vector machine with a radial kernel."""

from typing import Literal

import numpy as np
import scipy
from pydantic import PositiveFloat

from markersift.core.arrays import Floats
from markersift.core.schema import Matrix, Vector
from markersift.model.predictors.base import ScaledClassifier, linear_scores


class SupportVectors(ScaledClassifier):
    """Scores each class against the rest, by a kernel on the support vectors."""

    stores_rows = True

    kind: Literal["svm"] = "svm"
    rows: Matrix  # patients' values, scaled
    gamma: PositiveFloat
    coef: Matrix  # (classes, rows)
    intercept: Vector

    def has_classes(self, n_columns: int, n_classes: int) -> bool:
        """Return whether its parts fit each other, and so many columns and classes."""
        return (
            self.scales(n_columns)
            and self.rows.shape[1] == n_columns
            and self.coef.shape == (n_classes, len(self.rows))
            and len(self.intercept) == n_classes
        )

    def class_scores(self, x: Floats) -> Floats:
        """Return each class's decision function."""
        kernel = np.exp(
            -self.gamma * scipy.spatial.distance.cdist(self.scaled(x), self.rows, "sqeuclidean")
        )
        return linear_scores(kernel, self.coef, self.intercept)
