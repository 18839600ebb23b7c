"""The networks as estimators."""

from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar
from threadpoolctl import threadpool_limits

from markersift.estimators.base import PanelClassifier
from markersift.methods.networks.method import Network, mean_effective_parameters
from markersift.methods.networks.spec import NetForm
from markersift.methods.networks.training import Trained


class _NetClassifier(PanelClassifier):
    """What the two network estimators share."""

    hidden_units: int | None
    max_size: int | None
    random_state: Any
    n_jobs = 1

    def _train(self, X: ArrayLike, y: ArrayLike, method: Network) -> list[Trained]:
        """Fit the nets, set ``weights_``, and return what the training of each gave."""
        training = self._training(X, y, random_state=self.random_state)
        size = self.max_size or self.n_features_in_
        with threadpool_limits(1):  # these matrices are too small for threads to pay
            self._panel, trained = method.eliminate(training, [size])[0]
        self.weights_ = np.array([net.weights for net in trained])
        return trained


class BackpropNetClassifier(_NetClassifier):
    """One tanh layer, trained on squared error by full-batch gradient descent.

    Its output is a score. ``predict_proba`` squashes it, and is not calibrated. Each of three or
    more classes has a net. Of over 50 features, the 20 strongest on their own are used.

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
        """Train the net by gradient descent."""
        self._check_counts("epochs", optional=("hidden_units", "max_size"))
        self._check_fraction("learning_rate")
        method = Network(
            form="backpropagation",
            max_size=self.max_size,
            units=self.hidden_units,
            screen=self.univariate_screen,
            rate=float(self.learning_rate),
            epochs=self.epochs,
        )
        self._train(X, y, method)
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
        """Train the nets, and estimate their weight decay."""
        self._check_counts(optional=("n_starts", "max_size"))
        self._check_choice("form", *get_args(NetForm))
        if self.hidden_units is not None:
            check_scalar(self.hidden_units, "hidden_units", Integral, min_val=0)
        method = Network(
            form=self.form,
            max_size=self.max_size,
            units=self.hidden_units,
            starts=self.n_starts,
            screen=self.univariate_screen,
        )
        trained = self._train(X, y, method)
        self.effective_parameters_ = mean_effective_parameters(trained) or 0.0
        self.penalty_ = np.array([net.penalty for net in trained])
        return self
