"""The networks as estimators."""

from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar
from threadpoolctl import threadpool_limits

from markersift.estimators.base import PanelClassifier
from markersift.methods.networks.method import Network
from markersift.methods.networks.spec import NetForm
from markersift.methods.networks.training import Trained


class _NetClassifier(PanelClassifier):
    hidden_units: int | None
    max_size: int | None
    random_state: Any
    n_jobs = 1

    def _train(self, X: ArrayLike, y: ArrayLike, method: Network) -> list[Trained]:
        training = self._training(X, y, None, self.random_state)
        with threadpool_limits(1):  # these matrices are too small for threads to pay
            ((self._panel, trained),) = method.narrowed(
                training, [self.max_size or self.n_features_in_]
            )
        self.weights_ = np.array([one.weights for one in trained])
        return trained


class BackpropNetClassifier(_NetClassifier):
    """One tanh layer, trained on squared error by full-batch gradient descent.

    Its output is a score. ``predict_proba`` squashes it, and is not calibrated. Past two classes
    there is a net for each. Past 50 features, the 20 strongest on their own are used.

    Parameters
    ----------
    hidden_units : by default log2 of the number of features, and at least 2.
    learning_rate, epochs : of the descent.
    max_size : the most features. The net is refitted on those that it relied on most.
    univariate_screen : whether only features with a likelihood-ratio p < 0.05 are used.
    random_state : seeds the initial weights.

    Attributes
    ----------
    weights_ : a row for each net: each hidden unit's weights and bias, then the output's.
    """

    def __init__(
        self,
        hidden_units: int | None = None,
        *,
        learning_rate: float = 0.01,
        epochs: int = 20_000,
        max_size: int | None = None,
        univariate_screen: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.max_size = max_size
        self.univariate_screen = univariate_screen
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_counts("epochs", optional=("hidden_units", "max_size"))
        self._check_share("learning_rate")
        rate, units = float(self.learning_rate), self.hidden_units
        self._train(
            X,
            y,
            Network(
                "backpropagation",
                self.max_size,
                units,
                1,
                self.univariate_screen,
                rate,
                self.epochs,
            ),
        )
        return self


class BayesianNetClassifier(_NetClassifier):
    """One tanh layer, with the weight decay that the evidence favours (MacKay 1992).

    Parameters
    ----------
    hidden_units : by default log2 of the number of features, and at least 4. 0 is a linear model.
    form : ``"evidence"`` fits cross-entropy and gives probabilities. ``"least-squares"`` is Foresee
        and Hagan's, whose output is a score that ``predict_proba`` only squashes.
    n_starts : nets to average. By default 5 for the evidence form, and else 1.
    max_size, univariate_screen, random_state : as in ``BackpropNetClassifier``.

    Attributes
    ----------
    weights_ : as in ``BackpropNetClassifier``.
    effective_parameters_ : how many weights the data determine, as the mean over the nets.
    penalty_ : each net's weight decay.
    """

    def __init__(
        self,
        hidden_units: int | None = None,
        *,
        form: NetForm = "evidence",
        n_starts: int | None = None,
        max_size: int | None = None,
        univariate_screen: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.form = form
        self.n_starts = n_starts
        self.max_size = max_size
        self.univariate_screen = univariate_screen
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_counts(optional=("n_starts", "max_size"))
        self._check_choice("form", *get_args(NetForm))
        if self.hidden_units is not None:
            check_scalar(self.hidden_units, "hidden_units", Integral, min_val=0)
        method = Network(
            self.form, self.max_size, self.hidden_units, self.n_starts, self.univariate_screen
        )
        trained = self._train(X, y, method)
        self.effective_parameters_ = float(
            np.mean([one.effective or 0.0 for one in trained] or 0.0)
        )
        self.penalty_ = np.array([one.penalty for one in trained])
        return self
