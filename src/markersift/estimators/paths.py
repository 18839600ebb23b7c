"""What the estimators that cross-validate a path of penalties share."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_scalar

from markersift.core.arrays import Floats, Ints
from markersift.estimators.base import PanelClassifier, cohort_of
from markersift.methods.base import Training
from markersift.methods.common.paths import PathProposal
from markersift.validation.splitters import RepeatedStratified

# From the training and the test rows to the scores (steps, test rows, n_scores) of the path that
# is fitted to the former, and whether that path converged.
FitFold = Callable[[Ints, Ints], tuple[Floats, bool]]


class PathClassifier(PanelClassifier):
    """A classifier that chooses its penalty on a path by cross-validation."""

    cv: Any
    lambdas: ArrayLike | None
    lambda_min_ratio: float | None
    max_size: int | None
    tol: float

    @property
    def coef_path_(self) -> Floats:
        """The coefficients at each of ``lambdas_``, as (steps, equations, features)."""
        return self._for_all_features(self._path_coef)

    def _choose_penalty(
        self, X: ArrayLike, training: Training, proposal: PathProposal, fit_fold: FitFold
    ) -> None:
        """Keep the step with the least held-out deviance, and set the fitted attributes."""
        path = proposal.path
        if not len(path.lambdas):
            raise ValueError(f"Every penalty leaves more than max_size={self.max_size} features.")
        splits = self._splits(X, training)
        deviance, converged = _held_out_deviance(training, splits, fit_fold, len(path.lambdas))
        if not (path.converged and converged):
            warnings.warn(
                f"The path did not reach tol={self.tol}. Raise tol or lambda_min_ratio.",
                ConvergenceWarning,
                stacklevel=3,
            )
        # The exact minimum, as in glmnet: the tolerance of least_loss could pick another penalty
        # where a SCAD or MCP path is flat.
        best = int(deviance.argmin())
        self._panel = proposal.panel(best)
        self._path_columns = path.columns
        self._path_coef = proposal.coef
        self.lambdas_ = path.lambdas
        self.cv_deviance_ = deviance
        self.intercept_path_ = proposal.intercept
        self.lambda_ = float(path.lambdas[best])
        self.intercept_ = proposal.intercept[best]
        self.coef_ = self._for_all_features(proposal.coef[best])

    def _check_path(self) -> None:
        """Refuse parameters of the path that are out of range."""
        self._check_counts("n_lambdas", optional=("max_size",))
        self._check_fraction("tol")
        if self.lambda_min_ratio is not None:
            self._check_fraction("lambda_min_ratio")

    def _for_all_features(self, coef: Floats) -> Floats:
        """Return the path's coefficients with zeros for the features that never enter it."""
        full = np.zeros((*coef.shape[:-1], self.n_features_in_))
        full[..., self._path_columns] = coef
        return full

    def _given_lambdas(self) -> Floats | None:
        """Return ``lambdas`` checked, distinct and falling, if there are any."""
        if self.lambdas is None:
            return None
        lambdas = np.unique(np.asarray(self.lambdas, float))[::-1].copy()
        if not (len(lambdas) and np.isfinite(lambdas).all() and lambdas[-1] > 0):
            raise ValueError("lambdas needs at least one penalty, each finite and above 0.")
        return lambdas

    def _splits(self, X: ArrayLike, training: Training) -> list[tuple[Ints, Ints]]:
        """Return the training and the test rows of each split that ``cv`` describes."""
        rows = np.arange(training.n_rows)
        if isinstance(self.cv, Integral):
            check_scalar(self.cv, "cv", Integral, min_val=2)
            rng = np.random.default_rng(training.seed)
            (fold,) = RepeatedStratified(int(self.cv)).split(cohort_of(training), rows, rng)
            return [(rows[fold != k], rows[fold == k]) for k in range(fold.max() + 1)]
        y = training.y
        splits = []
        for train, test in check_cv(self.cv, y, classifier=True).split(X, y, training.groups):
            if len(np.unique(y[train])) < len(self.classes_):
                raise ValueError("A training set of cv lacks a class. Use stratified splits.")
            splits.append((rows[train], rows[test]))
        return splits


def _held_out_deviance(
    training: Training, splits: list[tuple[Ints, Ints]], fit_fold: FitFold, n_steps: int
) -> tuple[Floats, bool]:
    """Return each step's mean deviance over all test rows, and whether every path converged."""
    link = training.outcome.identity_link()

    def predict_fold(split: tuple[Ints, Ints]) -> tuple[Floats, bool]:
        scores, converged = fit_fold(*split)
        steps = np.minimum(np.arange(n_steps), len(scores) - 1)  # a short path repeats its last
        return link.response(scores)[steps], converged

    responses, converged = zip(*training.executor.map(predict_fold, (), splits), strict=True)
    tested = training.outcome.take(np.concatenate([test for _, test in splits]))
    return 2 * tested.loss(np.concatenate(responses, axis=1)), all(converged)
