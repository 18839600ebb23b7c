"""A continuous outcome, and its link from a score to a value with a prediction interval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator
from scipy.special import stdtrit

from markersift.core.arrays import Bools, Floats, Ints, NamedArrays
from markersift.core.likelihood import Likelihood
from markersift.core.schema import Vector
from markersift.options.study import PanelOptions
from markersift.outcomes.base import (
    LEAST_SLOPE,
    Link,
    Outcome,
    OutcomeKind,
    Prediction,
    no_requirement,
)
from markersift.stats.concordance import Pairs
from markersift.stats.rounding import without_extremes
from markersift.stats.splits import shuffled_rows
from markersift.stats.within_blocks import Contrast, WithinBlocks, of_rows

PREDICTED = 0  # the columns of the response
LOW = 1
HIGH = 2
_FEWEST_FOR_QUANTILES = 80  # errors. Of fewer, the outer quantiles would be single patients'.


class ContinuousLink(Link):
    """The calibrated score is the prediction. Adding ``errors`` gives its 95% interval."""

    kind: Literal["continuous"] = "continuous"
    slope: PositiveFloat = 1.0
    shift: Vector = Field(default_factory=lambda: np.zeros(1))
    errors: tuple[float, float] = (0.0, 0.0)  # observed less predicted: the 2.5% and 97.5% points

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.shift) != 1 or self.errors[0] > self.errors[1]:
            raise ValueError("the link needs one shift, and errors that rise")
        return self

    @property
    def offset(self) -> Floats:
        """The shift of the score."""
        return self.shift

    def response(self, scores: Floats) -> Floats:
        """Return the prediction, and the limits of its interval."""
        return self.calibrate(scores) + np.array([0.0, *self.errors])

    def predict(self, scores: Floats) -> Prediction:
        """Return the response. Every row has the label 0."""
        return Prediction(self.response(scores), np.zeros(len(scores), np.int64))

    def followed_by(self, calibration: Link) -> Self:
        """Return this link with a further calibration, and with the errors that are left by it."""
        assert isinstance(calibration, ContinuousLink)
        slope = calibration.slope * self.slope
        return type(self)(
            slope=slope, shift=calibration.calibrate(self.shift), errors=calibration.errors
        )

    def without_calibration(self) -> Self:
        """Return the link with the same errors, for scores that are predictions."""
        return type(self)(errors=self.errors)

    def with_best_threshold(self, outcome: Outcome, response: Floats) -> Self:
        """Return this link with the errors of these rows."""
        errors = as_continuous(outcome).values - response[:, PREDICTED]
        return self.model_copy(update={"errors": error_limits(errors)})


def error_limits(errors: Floats) -> tuple[float, float]:
    """Return the limits within which 95% of new errors will lie.

    They are the conformal quantiles, at (n + 1) * 0.025 from each end, which hold for any
    distribution. For few errors they are Student's, for a normal one.
    """
    n = len(errors)
    if n >= _FEWEST_FOR_QUANTILES:
        low, high = np.quantile(errors, [0.025, 0.975], method="weibull").tolist()
        return low, high
    degrees = max(n - 2, 1)
    half = float(stdtrit(degrees, 0.975) * np.sqrt(errors @ errors / degrees * (1 + 1 / n)))
    return -half, half


@dataclass(frozen=True, kw_only=True)
class Continuous:
    """Each row's value."""

    kind: ClassVar[OutcomeKind] = "continuous"
    stratum_term: ClassVar[str] = "half of the outcome"
    n_scores: ClassVar[int] = 1
    n_contrasts: ClassVar[int] = 1
    # The loss is half the squared error, whose curvature is 1 where that of log odds is 1/4.
    information: ClassVar[float] = 4.0

    name: str
    values: Floats
    strata: Ints  # 1 above a round number near the median, and else 0
    strata_names: tuple[str, ...]
    unit: str | None = None
    blocks: Ints | None = None  # the sites or batches within which rows are compared

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _stages(self) -> Ints:
        return np.unique(-self.values, return_inverse=True)[1]

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self._stages, np.ones(len(self)))

    @cached_property
    def tamed(self) -> Floats:
        """The values that are fitted: one or two that are far from all others are moved nearer.

        So a mistyped outcome cannot decide a panel. Performance is measured on the true values.
        """
        inner = without_extremes(self.values, 2)
        span = inner[-1] - inner[0]
        return self.values.clip(inner[0] - span, inner[-1] + span) if span else self.values

    @cached_property
    def within(self) -> WithinBlocks | None:
        """The comparisons within ``blocks``, if there are any."""
        if self.blocks is None:
            return None
        contrast = Contrast(PREDICTED, np.arange(len(self)), self._stages, np.ones(len(self)))
        return WithinBlocks([contrast], self.blocks)

    def take(self, rows: Ints | Bools) -> Self:
        """Return the outcome of some rows."""
        return replace(
            self,
            values=self.values[rows],
            strata=self.strata[rows],
            blocks=of_rows(self.blocks, rows),
        )

    def shuffled(self, groups: Ints | None, rng: np.random.Generator) -> Self:
        """Return the values shuffled between patients."""
        return self.take(shuffled_rows(len(self), groups, rng))

    def likelihood(self) -> Likelihood:
        """Return that of least squares."""
        return Likelihood("gaussian", self.tamed[None])

    def residuals(self) -> Floats:
        """Return the values less their mean."""
        return self.tamed[None] - self.tamed.mean()

    def residuals_and_weights(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return the residuals in units of their standard deviation, each with the weight 1."""
        residuals = self.tamed - scores[:, 0]
        return residuals[None] / (residuals.std() or 1.0), np.ones((1, len(self)))

    def null_scores(self) -> Floats:
        """Return the mean."""
        return self.tamed.mean(keepdims=True)

    def identity_link(self) -> ContinuousLink:
        """Return the link that takes scores as predictions. It has no interval yet."""
        return ContinuousLink()

    def calibration_slopes(self, scores: Floats) -> Floats:
        """Return the slope of each model's least-squares line."""
        centred = scores[..., 0] - scores.mean(axis=1)
        squares = np.square(centred).sum(axis=1)
        slopes = centred @ self.residuals()[0] / np.where(squares, squares, 1)
        return np.maximum(slopes, LEAST_SLOPE)

    def fit_links(self, scores: Floats, slopes: Floats) -> Sequence[ContinuousLink]:
        """Return each model's line through the means, with the errors that it leaves."""
        means = scores[..., 0].mean(axis=1)
        centred = scores[..., 0] - means[:, None]
        residuals = self.residuals()[0]
        return [
            ContinuousLink(
                slope=slope,
                shift=self.null_scores() - slope * mean,
                errors=error_limits(residuals - slope * own),
            )
            for slope, mean, own in zip(slopes.tolist(), means, centred, strict=True)
        ]

    def loss(self, response: Floats) -> Floats:
        """Return half of each model's mean squared error, as a share of the outcome's variance."""
        squares = np.square(self.tamed - response[..., PREDICTED]).mean(axis=-1)
        return squares / 2 / (self.tamed.var() or 1.0)

    def concordance(self, response: Floats, weights: Bools | None = None) -> Floats:
        """Return the share of pairs with different values that are predicted in the right order."""
        if self.within is not None:
            return self.within.concordance(response, weights)
        return self._pairs.concordance(response[:, PREDICTED], weights)

    def concordance_influence(self, response: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's concordance within folds, and its influence function."""
        if self.within is not None:
            return self.within.with_influence(response, fold)
        return self._pairs.with_influence(response[..., PREDICTED], fold)

    def concordance_error(self, value: float, patients: Floats) -> float:
        """Return the usual standard error of a true concordance."""
        return self._pairs.usual_error(value, min(patients.sum(), len(self)))

    def requirement(self, options: PanelOptions) -> None:
        """Refuse a required sensitivity or specificity."""
        no_requirement(options, "continuous")

    def observed(self) -> NamedArrays:
        """Return each row's value."""
        return {self.name: self.values}

    def prediction_columns(self, prediction: Prediction) -> NamedArrays:
        """Return ``predicted``, ``low`` and ``high``."""
        return continuous_columns(prediction)


def continuous_columns(prediction: Prediction) -> NamedArrays:
    """Return a prediction as ``predicted``, and the ``low`` and ``high`` ends of its interval."""
    return dict(zip(("predicted", "low", "high"), prediction.response.T, strict=True))


def as_continuous(outcome: Outcome) -> Continuous:
    """Return the outcome as a continuous one, for code that is for that kind alone."""
    assert isinstance(outcome, Continuous)
    return outcome
