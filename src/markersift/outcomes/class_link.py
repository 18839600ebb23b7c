"""The link for classes: from scores to probabilities, and from those to a predicted class."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.special import expit, logit, softmax

from markersift.core.arrays import Floats
from markersift.core.schema import Vector
from markersift.outcomes.base import Link, Outcome, Prediction, Requirement
from markersift.stats.roc import best_threshold, required_threshold

Probability = Annotated[float, Field(ge=0, le=1)]
_MOST_LOG_ODDS = 700  # whose odds a float can hold


def probabilities_of(scores: Floats) -> Floats:
    """Return class probabilities from one log odds, or from a score for each class."""
    if scores.shape[-1] == 1:
        # This is expit of -scores and of scores, several times as quick.
        odds = np.exp(scores[..., 0].clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS))
        return np.stack([1 / (1 + odds), 1 / (1 + 1 / odds)], axis=-1)
    return softmax(scores, axis=-1)


def as_scores(by_class: Floats) -> Floats:
    """Return scores from a value for each class: of two classes, the second less the first."""
    return np.diff(by_class) if by_class.shape[-1] == 2 else by_class


class ClassLink(Link):
    """The logistic link or, with three or more classes, the softmax.

    Of two classes, the second is predicted where its probability is above ``threshold``. Without
    a threshold, the likeliest class is.
    """

    kind: Literal["classes"] = "classes"
    slope: PositiveFloat = 1.0
    shift: Vector  # one for each class
    threshold: Probability | None = None

    @classmethod
    def identity(cls, n_classes: int) -> Self:
        """Return the link that takes scores as log odds, with a threshold of one half."""
        return cls(shift=np.zeros(n_classes), threshold=0.5 if n_classes == 2 else None)

    @property
    def offset(self) -> Floats:
        """The shift of each score."""
        return as_scores(self.shift)

    def response(self, scores: Floats) -> Floats:
        """Return the probability of each class."""
        return probabilities_of(self.calibrate(scores))

    def predict(self, scores: Floats) -> Prediction:
        """Return the probabilities and the predicted classes."""
        probabilities = self.response(scores)
        if self.threshold is None:
            return Prediction(probabilities, probabilities.argmax(axis=1))
        return Prediction(probabilities, (probabilities[:, 1] > self.threshold).astype(np.int64))

    def followed_by(self, calibration: Link) -> Self:
        """Return this link with a further calibration, which moves the threshold with the risks."""
        assert isinstance(calibration, ClassLink)
        threshold = self.threshold
        if threshold:
            threshold = float(expit(calibration.calibrate(logit(threshold))[0]))
        return type(self)(
            slope=calibration.slope * self.slope,
            shift=calibration.slope * self.shift + calibration.shift,
            threshold=threshold,
        )

    def without_calibration(self) -> Self:
        """Return the link with the same threshold, for scores that are log odds."""
        return type(self)(shift=np.zeros(len(self.shift)), threshold=self.threshold)

    def with_best_threshold(self, outcome: Outcome, response: Floats) -> Self:
        """Return this link with the threshold that maximises Youden's index on these rows."""
        if self.threshold is None:
            return self
        threshold = best_threshold(outcome.strata == 1, response[:, 1])
        return self.model_copy(update={"threshold": threshold})

    def meeting(self, requirement: Requirement, samples: Sequence[tuple[Outcome, Floats]]) -> Self:
        """Return this link with the safest of the thresholds that the samples give."""
        for_sensitivity = requirement.measure == "sensitivity"
        rates = (requirement.value, None) if for_sensitivity else (None, requirement.value)
        thresholds = [
            required_threshold(outcome.strata == 1, response[:, 1], *rates)
            for outcome, response in samples
        ]
        safest = min(thresholds) if for_sensitivity else max(thresholds)
        return self.model_copy(update={"threshold": safest})
