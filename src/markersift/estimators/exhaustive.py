"""The exhaustive search as an estimator."""

from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from markersift.estimators.base import PanelClassifier
from markersift.methods.exhaustive.method import Exhaustive
from markersift.methods.exhaustive.spec import Criterion

Decision = Literal["probability", "vote"]


class ExhaustivePanelClassifier(PanelClassifier):
    """The best small logistic panels for each pair of classes (Motrenko and Strijov 2012).

    Its figures are those of the rows that chose the panels. To learn how it does on new patients,
    cross-validate the whole estimator, or use ``markersift.discover``.

    Parameters
    ----------
    size : every subset of up to this many markers is tried.
    n_best : panels kept for each pair of classes. By default 1 for two classes, and 5 for more.
    n_jobs : threads; -1 for one per core.
    min_size : the smallest subset. The paper sets it equal to ``size``.
    criterion : ``"auc"``, or ``"q"`` for the least (1 - TPR)^2 + FPR^2 at the panel's threshold.
    budget : the most subsets for each pair. Beyond it, only the markers that are strongest on
        their own are searched.
    max_size : the most markers in all panels together.
    decision : ``predict`` gives the likeliest class (``"probability"``, as scikit-learn expects),
        or follows the panels' thresholds and the paper's vote (``"vote"``).

    Attributes
    ----------
    panels_ : for each pair of class labels, its best panels, each with ``markers`` (column
        indices), ``auc``, ``q`` and ``deviance``.
    coef_, intercept_, thresholds_ : one row for each panel in that order: the log odds of the
        pair's second class in the input's units, by Firth's method, and the threshold on its risk.
    marker_counts_ : (pairs, features), appearances in each pair's panels.
    n_searched_ : how many markers the search covered.
    """

    def __init__(
        self,
        size: int = 4,
        n_best: int | None = None,
        n_jobs: int | None = -1,
        *,
        min_size: int = 1,
        criterion: Criterion = "auc",
        budget: int = 5_000_000,
        max_size: int | None = None,
        decision: Decision = "probability",
    ) -> None:
        self.size = size
        self.n_best = n_best
        self.n_jobs = n_jobs
        self.min_size = min_size
        self.criterion = criterion
        self.budget = budget
        self.max_size = max_size
        self.decision = decision

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Search the subsets for each pair of classes, and fit the best."""
        self._check_counts("size", "min_size", "budget", optional=("n_best", "max_size"))
        self._check_choice("criterion", *get_args(Criterion))
        self._check_choice("decision", *get_args(Decision))
        method = Exhaustive(
            size=self.size,
            min_size=self.min_size,
            n_best=self.n_best,
            criterion=self.criterion,
            budget=self.budget,
            max_size=self.max_size,
        )
        proposal = method.propose(self._training(X, y))
        largest = len(method.sizes) - 1
        kept = proposal.best_subsets(largest)
        self._panel = proposal.panel(largest)

        searched = {marker for search in proposal.searches for marker in search.markers}
        self.n_searched_ = len(searched)
        self.panels_ = {}
        self.marker_counts_ = np.zeros((len(kept), self.n_features_in_), np.int64)
        fits = []
        for counts, (search, best_subsets) in zip(self.marker_counts_, kept, strict=True):
            labels = tuple(self.classes_[list(search.pair)].tolist())
            self.panels_[labels] = best_subsets
            for subset in best_subsets:
                counts[list(subset.markers)] += 1
                fits.append(search.fit(subset.markers))
        self.coef_ = np.zeros((len(fits), self.n_features_in_))
        for coef, fit in zip(self.coef_, fits, strict=True):
            coef[fit.columns] = fit.coef
        self.intercept_ = np.array([fit.intercept for fit in fits])
        self.thresholds_ = np.array([fit.threshold for fit in fits])
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class that ``decision`` gives."""
        if self.decision == "probability":
            return super().predict(X)
        labels = self._predict(X).labels
        return self.classes_[labels]
