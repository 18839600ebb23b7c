"""Cases and controls in matched sets, or paired samples, and the link that gives their score.

The design has fixed how many of a set are cases. So the data say who of a set is more likely to be
a case, and nothing about anybody's absolute risk.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat

from markersift.core.arrays import Floats, NamedArrays
from markersift.core.errors import InputError
from markersift.core.likelihood import RiskSets
from markersift.core.schema import Vector
from markersift.options.study import PanelOptions
from markersift.outcomes.base import Link, Outcome, OutcomeKind, Prediction
from markersift.outcomes.classes import Classes
from markersift.outcomes.partial_likelihood import SCORE, PartialLikelihood
from markersift.stats.matched_sets import MatchedSets
from markersift.stats.within_blocks import centred_within

NO_ABSOLUTE_RISK = (
    "A matched design gives no absolute risk: the score only compares patients who could have "
    "been matched, and exp(the difference of two scores) is their odds ratio."
)


class MatchedLink(Link):
    """The response is the score itself: a log odds ratio against the study's average row."""

    kind: Literal["matched"] = "matched"
    slope: PositiveFloat = 1.0
    shift: Vector = Field(default_factory=lambda: np.zeros(1))

    @property
    def offset(self) -> Floats:
        """The shift of the score."""
        return self.shift

    def response(self, scores: Floats) -> Floats:
        """Return the calibrated score."""
        return self.calibrate(scores)

    def predict(self, scores: Floats) -> Prediction:
        """Return the score. Nobody is assigned to a class."""
        return Prediction(self.response(scores), np.zeros(len(scores), np.int64))

    def followed_by(self, calibration: Link) -> Self:
        """Return this link with a further calibration."""
        return type(self)(
            slope=calibration.slope * self.slope, shift=calibration.calibrate(self.shift)
        )

    def without_calibration(self) -> Self:
        """Return the link for scores that are calibrated."""
        return type(self)()

    def with_best_threshold(self, outcome: Outcome, response: Floats) -> Self:
        """Return this link, which has no threshold."""
        return self


def matched_columns(prediction: Prediction) -> NamedArrays:
    """Return a prediction as ``score``."""
    return {"score": prediction.response[:, SCORE]}


@dataclass(frozen=True, kw_only=True)
class Matched(PartialLikelihood, Classes):
    """Two classes that are compared only within ``blocks``, which are the matched sets."""

    kind: ClassVar[OutcomeKind] = "matched"

    set_column: str
    has_replicates: bool = False  # whether a patient has several rows of a class in a set

    @cached_property
    def within(self) -> MatchedSets:
        """The pairs of a case and a control that share a set."""
        assert self.blocks is not None
        return MatchedSets(self.blocks, self.codes == 1)

    @cached_property
    def event(self) -> Floats:
        """The indicator of a case."""
        return self.codes.astype(np.float64)

    @property
    def risk_sets(self) -> RiskSets:
        """The sets."""
        return self.within.risk_sets

    def identity_link(self) -> MatchedLink:
        """Return the link that takes scores as log odds ratios."""
        return MatchedLink()

    def calibration_slopes(self, scores: Floats) -> Floats:
        """Return each model's conditional logistic slope."""
        centred = centred_within(scores[..., 0], self.within.codes)
        return np.array([self._slope(own) for own in centred])

    def fit_links(self, scores: Floats, slopes: Floats) -> Sequence[MatchedLink]:
        """Return each model's link, with the mean score moved to 0."""
        pairs = zip(slopes.tolist(), -slopes[:, None] * scores.mean(axis=1), strict=True)
        return [MatchedLink(slope=slope, shift=shift) for slope, shift in pairs]

    def concordance_error(self, value: float, patients: Floats) -> float:
        """Return the usual standard error of a true concordance within these sets."""
        return self.within.usual_error(value, patients.max())

    def requirement(self, options: PanelOptions) -> None:
        """Refuse the options of a threshold, which a score within sets does not have."""
        for name in ("sensitivity", "specificity", "prevalence"):
            if getattr(options, name) is not None:
                raise InputError(
                    f"--{name} needs absolute risks, which matched sets do not give. Leave it out."
                )

    def prediction_columns(self, prediction: Prediction) -> NamedArrays:
        """Return ``score``."""
        return matched_columns(prediction)


def as_matched(outcome: Outcome) -> Matched:
    """Return the outcome as matched sets, for code that is for that kind alone."""
    assert isinstance(outcome, Matched)
    return outcome
