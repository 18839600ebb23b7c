"""What a time to an event and matched sets share: a likelihood that compares within risk sets.

The kernels are imported late, because applying a saved model needs no compiler.
"""

from abc import ABC, abstractmethod

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.likelihood import Likelihood, RiskSets
from markersift.outcomes.base import LEAST_SLOPE

_SLOPE_RIDGE = 0.5  # on a standardised score. It keeps the slope finite if the order is perfect.
SCORE = 0  # the column of the response


class PartialLikelihood(ABC):
    """The part of an ``Outcome`` that follows from its events and their risk sets."""

    @property
    @abstractmethod
    def event(self) -> Floats:
        """The indicator of the event, or of a case."""

    @property
    @abstractmethod
    def risk_sets(self) -> RiskSets:
        """The rows with which each event is compared."""

    def likelihood(self) -> Likelihood:
        """Return Cox's partial likelihood."""
        return Likelihood("cox", self.event[None], self.risk_sets)

    def _at(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """Return the loss, each row's expected events, and the baseline's steps, at some scores."""
        from markersift.kernels.cox import partial_likelihood

        no_columns = np.zeros((0, len(scores)))
        own = np.ascontiguousarray(scores, np.float64)
        return partial_likelihood(no_columns, self.event, self.risk_sets, own)[:3]

    def expected_events(self, scores: Floats) -> Floats:
        """Return each row's expected events. In a matched set, that is its chance to be a case."""
        return self._at(scores)[1]

    def residuals(self) -> Floats:
        """Return the martingale residuals of the model without markers."""
        return self.residuals_and_weights(np.zeros((len(self.event), 1)))[0]

    def residuals_and_weights(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return the martingale residuals, and the expected events, which bound the curvature."""
        expected = self.expected_events(scores[:, 0])
        return (self.event - expected)[None], expected[None]

    def null_scores(self) -> Floats:
        """Return 0, since the likelihood has no intercept."""
        return np.zeros(1)

    def loss(self, response: Floats) -> Floats:
        """Return each model's negative log partial likelihood, for each row."""
        from markersift.kernels.cox import partial_losses

        scores = np.ascontiguousarray(response[..., SCORE], np.float64)
        return partial_losses(self.event, self.risk_sets, scores) / len(self.event)

    def _slope(self, scores: Floats) -> float:
        """Return the calibration slope of held-out scores (rows,), which is never negative."""
        from markersift.kernels.cox import cox_ridge_fit

        centred = scores - scores.mean()
        sd = centred.std() or 1.0
        fitted = cox_ridge_fit(centred[None] / sd, self.event, self.risk_sets, _SLOPE_RIDGE)
        return float(max(fitted[0] / sd, LEAST_SLOPE))
