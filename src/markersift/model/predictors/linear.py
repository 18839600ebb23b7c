"""A linear predictor."""

from typing import Literal, Self

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.schema import Matrix, Vector
from markersift.model.predictors.base import Equation, Predictor, linear_scores
from markersift.outcomes.base import Link


class Linear(Predictor):
    """One equation for each score: the log odds of two classes, or a score for each of more."""

    stores_rows = False

    kind: Literal["logistic"] = "logistic"
    intercept: Vector
    coef: Matrix  # (scores, columns)

    def scores(self, x: Floats) -> Floats:
        """Return ``intercept + x @ coef.T``."""
        return linear_scores(x, self.coef, self.intercept)

    def has_shape(self, n_columns: int, n_scores: int) -> bool:
        """Return whether it has an equation for each score, and a coefficient for each column."""
        return self.coef.shape == (n_scores, n_columns) and len(self.intercept) == n_scores

    def absorb(self, link: Link) -> tuple[Self, Link]:
        """Return the calibrated equations, and the link that is left."""
        update = {"coef": link.slope * self.coef, "intercept": link.calibrate(self.intercept)}
        return self.model_copy(update=update), link.without_calibration()

    def equations(self) -> list[Equation]:
        """Return the log odds of each class against the first."""
        contrasts = self.coef if len(self.coef) == 1 else self.coef[1:] - self.coef[0]
        return [
            Equation(0, k, np.flatnonzero(coef), coef[coef != 0])
            for k, coef in enumerate(contrasts, start=1)
        ]
