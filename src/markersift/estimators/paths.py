"""What the estimators that cross-validate a path of penalties share."""

import warnings
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_scalar

from markersift.core.arrays import Floats, Ints
from markersift.estimators.base import PanelClassifier
from markersift.methods.base import Training
from markersift.methods.common.paths import PathProposal
from markersift.stats.calibration import log_loss
from markersift.stats.splits import stratified_folds


class PathClassifier(PanelClassifier):
    cv: Any
    lambdas: ArrayLike | None
    lambda_min_ratio: float | None
    max_size: int | None
    tol: float

    def _choose(
        self,
        X: ArrayLike,
        training: Training,
        proposal: PathProposal,
        held_out: Callable[[Ints, Ints], tuple[Floats, bool]],
    ) -> None:
        """Keep the step with the least held-out deviance.

        ``held_out(train, test)`` gives (steps, test, classes), and whether its path converged.
        """
        path = proposal.path
        if not len(path.lambdas):
            raise ValueError(f"Every penalty leaves more than max_size={self.max_size} features.")

        def losses_of(split: tuple[Ints, Ints]) -> tuple[Floats, bool]:
            probabilities, converged = held_out(*split)
            steps = np.minimum(np.arange(len(path.lambdas)), len(probabilities) - 1)
            return log_loss(training.y[split[1]], probabilities[steps]), converged

        splits = list(self._splits(X, training))
        losses, converged = zip(*training.executor.map(losses_of, (), splits), strict=True)
        if not (path.converged and all(converged)):
            warnings.warn(
                f"The path did not reach tol={self.tol}. Raise tol or lambda_min_ratio.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self.lambdas_, self.cv_deviance_ = path.lambdas, 2 * np.hstack(losses).mean(axis=1)
        best = int(self.cv_deviance_.argmin())
        self._panel, self.lambda_ = proposal.panel(best), float(path.lambdas[best])
        self._path_columns, self._path_coef = path.columns, proposal.coef
        self.intercept_path_, self.intercept_ = proposal.intercept, proposal.intercept[best]
        self.coef_ = self._for_all_features(proposal.coef[best])

    def _check_path(self) -> None:
        self._check_counts("n_lambdas", optional=("max_size",))
        self._check_share("tol")
        if self.lambda_min_ratio is not None:
            self._check_share("lambda_min_ratio")

    @property
    def coef_path_(self) -> Floats:
        return self._for_all_features(self._path_coef)

    def _for_all_features(self, coef: Floats) -> Floats:
        full = np.zeros((*coef.shape[:-1], self.n_features_in_))
        full[..., self._path_columns] = coef
        return full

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
