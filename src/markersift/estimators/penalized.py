"""The penalised logistic path as an estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from markersift.core.arrays import Floats, Ints
from markersift.estimators.paths import PathClassifier
from markersift.methods.common.paths import PathProposal
from markersift.methods.penalized.method import Penalized
from markersift.methods.penalized.spec import PENALTIES
from markersift.outcomes.class_link import probabilities_of


class PenalizedLogisticCV(PathClassifier):
    """Penalised logistic or multinomial regression, with the penalty chosen by cross-validation.

    On columns standardised within each training set, it minimises the mean log-loss plus
    ``lambda * sum(w * (l1_ratio * |b| + (1 - l1_ratio) * b**2 / 2))``, as glmnet does.

    Parameters
    ----------
    penalty : ``"lasso"``, ``"elastic-net"`` or ``"ridge"``; ``"adaptive-lasso"``, which divides
        ``w`` by the ridge coefficients; or the concave ``"scad"`` or ``"mcp"``.
    cv : a number of stratified folds, which keep the ``groups`` given to ``fit`` whole; or a
        scikit-learn splitter; or a list of (train, test) indices.
    n_lambdas : steps on the path.
    n_jobs : threads; -1 for one per core.
    l1_ratio : the elastic net's mix, from 0 (ridge) to 1 (lasso).
    penalty_weights : ``w`` for each feature, rescaled to average 1. With 0 a feature is
        unpenalised, and with infinity it is left out.
    lambdas : the path's penalties, in place of the usual ones.
    lambda_min_ratio : the path's last penalty as a share of its first. By default 0.01 with more
        features than samples, and otherwise 0.0001; for ridge 0.00001.
    max_size : the path ends before more features than this are in the model. Ridge keeps
        the features that are strongest on their own.
    tol : the optimality conditions hold to this, and to ``100 * tol`` of the penalty.
    random_state : seeds the folds.

    Attributes
    ----------
    coef_, intercept_ : in the input's units; one row for two classes, else one for each.
    lambda_ : the penalty with the least held-out deviance.
    lambdas_, cv_deviance_ : the path's penalties, and the mean held-out deviance of each.
    coef_path_, intercept_path_ : ``coef_`` and ``intercept_`` at each of ``lambdas_``.
    """

    def __init__(
        self,
        penalty: str = "lasso",
        cv: Any = 10,
        n_lambdas: int = 100,
        n_jobs: int | None = -1,
        *,
        l1_ratio: float = 0.5,
        penalty_weights: ArrayLike | None = None,
        lambdas: ArrayLike | None = None,
        lambda_min_ratio: float | None = None,
        max_size: int | None = None,
        tol: float = 1e-5,
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.cv = cv
        self.n_lambdas = n_lambdas
        self.n_jobs = n_jobs
        self.l1_ratio = l1_ratio
        self.penalty_weights = penalty_weights
        self.lambdas = lambdas
        self.lambda_min_ratio = lambda_min_ratio
        self.max_size = max_size
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        training = self._training(X, y, groups, self.random_state)
        method, lambdas = self._method(), self._lambdas()
        path = method.path(training, lambdas)
        # Adaptive weights, and the scale of lambda with them, differ from fold to fold.
        lambdas = lambdas if self.penalty == "adaptive-lasso" else path.lambdas
        in_folds = method if self.penalty == "ridge" else replace(method, max_size=None)

        def held_out(train: Ints, test: Ints) -> tuple[Floats, bool]:
            weights = np.bincount(train, minlength=len(training.y)).astype(np.float64)
            fold = in_folds.path(training, lambdas, weights)
            return probabilities_of(fold.scores[:, :, test].swapaxes(1, 2)), fold.converged

        self._choose(X, training, PathProposal(training, path, len(path.lambdas)), held_out)
        return self

    def _method(self) -> Penalized:
        self._check_path()
        self._check_choice("penalty", *PENALTIES)
        self._check_share("l1_ratio", closed="both")
        weights = None if self.penalty_weights is None else np.asarray(self.penalty_weights, float)
        if weights is not None and (
            weights.shape != (self.n_features_in_,) or not all(weights >= 0)
        ):
            raise ValueError(
                f"penalty_weights needs {self.n_features_in_} numbers, each 0 or more."
            )
        return Penalized(
            self.penalty,
            float(self.l1_ratio),
            weights,
            self.max_size,
            self.n_lambdas,
            self.lambda_min_ratio,
            float(self.tol),
        )
