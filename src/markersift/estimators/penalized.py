"""The penalised logistic path as an estimator."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_scalar

from markersift.arrays import Floats, Ints
from markersift.estimators.base import PanelClassifier
from markersift.methods.base import Training
from markersift.methods.penalized import Penalized, PenalizedProposal
from markersift.model.predictors import probabilities_of
from markersift.parallel import spread
from markersift.stats.calibration import log_loss
from markersift.stats.splits import stratified_folds


class PenalizedLogisticCV(PanelClassifier):
    """Penalised logistic or multinomial regression, with the penalty chosen by cross-validation.

    On columns standardised within each training set, it minimises the mean log-loss plus
    ``lambda * sum(w * (l1_ratio * |b| + (1 - l1_ratio) * b**2 / 2))``, as glmnet does.

    Parameters
    ----------
    penalty : ``"lasso"`` or ``"elastic-net"``.
    cv : a number of stratified folds, which keep the ``groups`` given to ``fit`` whole; or a
        scikit-learn splitter; or a list of (train, test) indices.
    n_lambdas : steps on the path.
    n_jobs : threads; -1 for one per core.
    l1_ratio : the elastic net's mix, from 0 (ridge) to 1 (lasso).
    penalty_weights : ``w`` for each feature, rescaled to average 1. With 0 a feature is
        unpenalised, and with infinity it is left out.
    lambdas : the path's penalties, in place of the usual ones.
    lambda_min_ratio : the path's last penalty as a share of its first. By default 0.01 with more
        features than samples, and otherwise 0.0001.
    max_size : the path ends before more features than this are in the model.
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
        method = self._method()
        path = method.path(training, self._lambdas())
        if not len(path.lambdas):
            raise ValueError(f"Every penalty leaves more than max_size={self.max_size} features.")

        def held_out(split: tuple[Ints, Ints]) -> tuple[Floats, bool]:
            train, test = split
            weights = np.bincount(train, minlength=len(training.y)).astype(np.float64)
            fold = replace(method, max_size=None).path(training, path.lambdas, weights)
            probabilities = probabilities_of(fold.scores[:, :, test].swapaxes(1, 2))
            return log_loss(training.y[test], probabilities), fold.converged

        splits = list(self._splits(X, training))
        losses, converged = zip(*spread(held_out, splits, self.n_jobs), strict=True)
        if not (path.converged and all(converged)):
            warnings.warn(
                f"The path did not reach tol={self.tol}. Raise tol or lambda_min_ratio.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.lambdas_, self.cv_deviance_ = path.lambdas, 2 * np.hstack(losses).mean(axis=1)
        best = int(self.cv_deviance_.argmin())
        proposal = PenalizedProposal(training, path, len(path.lambdas))
        self._panel, self.lambda_ = proposal.panel(best), float(path.lambdas[best])
        self._path_columns, self._path_coef = path.columns, proposal.coef
        self.intercept_path_, self.intercept_ = proposal.intercept, proposal.intercept[best]
        self.coef_ = self._for_all_features(proposal.coef[best])
        return self

    @property
    def coef_path_(self) -> Floats:
        return self._for_all_features(self._path_coef)

    def _for_all_features(self, coef: Floats) -> Floats:
        full = np.zeros((*coef.shape[:-1], self.n_features_in_))
        full[..., self._path_columns] = coef
        return full

    def _method(self) -> Penalized:
        self._check_choice("penalty", "lasso", "elastic-net")
        self._check_counts("n_lambdas", optional=("max_size",))
        self._check_share("l1_ratio", closed="both")
        self._check_share("tol")
        if self.lambda_min_ratio is not None:
            self._check_share("lambda_min_ratio")
        weights = None if self.penalty_weights is None else np.asarray(self.penalty_weights, float)
        if weights is not None and (
            weights.shape != (self.n_features_in_,) or not all(weights >= 0)
        ):
            raise ValueError(
                f"penalty_weights needs {self.n_features_in_} numbers, each 0 or more."
            )
        l1_ratio = 1.0 if self.penalty == "lasso" else float(self.l1_ratio)
        return Penalized(
            l1_ratio, weights, self.max_size, self.n_lambdas, self.lambda_min_ratio, float(self.tol)
        )

    def _lambdas(self) -> Floats | None:
        if self.lambdas is None:
            return None
        lambdas = np.unique(np.asarray(self.lambdas, float))[::-1].copy()
        if not (len(lambdas) and np.isfinite(lambdas).all() and lambdas[-1] > 0):
            raise ValueError("lambdas needs at least one penalty, each finite and above 0.")
        return lambdas

    def _splits(self, X: ArrayLike, training: Training) -> Iterator[tuple[Ints, Ints]]:
        y, rows = training.y, np.arange(len(training.y))
        if isinstance(self.cv, Integral):
            check_scalar(self.cv, "cv", Integral, min_val=2)
            rng = np.random.default_rng(training.seed)
            fold = stratified_folds(y, training.groups, int(self.cv), rng)
            yield from ((rows[fold != k], rows[fold == k]) for k in range(fold.max() + 1))
            return
        for train, test in check_cv(self.cv, y, classifier=True).split(X, y, training.groups):
            if len(np.unique(y[train])) < len(self.classes_):
                raise ValueError("A training set of cv lacks a class. Use stratified splits.")
            yield rows[train], rows[test]
