"""A time to an event, and its link from a log hazard ratio to a risk and a risk group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from markersift.core.arrays import Bools, Floats, Ints, NamedArrays
from markersift.core.likelihood import RiskSets
from markersift.core.schema import Vector
from markersift.options.study import PanelOptions
from markersift.outcomes.base import (
    Link,
    Outcome,
    OutcomeKind,
    Prediction,
    no_requirement,
)
from markersift.outcomes.partial_likelihood import SCORE, PartialLikelihood
from markersift.stats.concordance import Pairs
from markersift.stats.follow_up import EVENT, risk_sets, stages
from markersift.stats.splits import shuffled_rows
from markersift.stats.within_blocks import Contrast, WithinBlocks, of_rows

_LEAST_EVENTS = 0.5  # that a baseline hazard is made from, so that no risk is exactly 0
STATUS_NAMES = ("censored", "event", "competing event")
RISK_GROUPS = ("low", "intermediate", "high")
RISK = 1  # the column of the response that follows the score


class SurvivalLink(Link):
    """The risk by the horizon is 1 - exp(-baseline_hazard * exp(score)).

    With competing events that is the cumulative incidence. The baseline is saved at the horizon
    alone, so it lists nobody's time.
    """

    kind: Literal["survival"] = "survival"
    slope: PositiveFloat = 1.0
    shift: Vector = Field(default_factory=lambda: np.zeros(1))
    horizon: PositiveFloat  # in the unit of the study's times
    baseline_hazard: PositiveFloat = 1.0  # cumulative by the horizon, at a score of 0
    cuts: tuple[float, float] = (0.0, 0.0)  # a score above one is in the next risk group

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.shift) != 1 or self.cuts[0] > self.cuts[1]:
            raise ValueError("the link needs one shift, and cuts that rise")
        return self

    @property
    def offset(self) -> Floats:
        """The shift of the score."""
        return self.shift

    def response(self, scores: Floats) -> Floats:
        """Return the calibrated score, and the risk by the horizon."""
        score = self.calibrate(scores)
        risk = -np.expm1(-self.baseline_hazard * np.exp(np.minimum(score, 300)))
        return np.concatenate([score, risk], axis=-1)

    def predict(self, scores: Floats) -> Prediction:
        """Return the response, and the index of each row's risk group."""
        response = self.response(scores)
        return Prediction(response, (response[:, SCORE, None] > self.cuts).sum(axis=1))

    def followed_by(self, calibration: Link) -> Self:
        """Return this link with a further calibration and its baseline. The cuts move with it."""
        assert isinstance(calibration, SurvivalLink)
        low, high = calibration.calibrate(np.array(self.cuts)).tolist()
        return type(self)(
            slope=calibration.slope * self.slope,
            shift=calibration.calibrate(self.shift),
            horizon=self.horizon,
            baseline_hazard=calibration.baseline_hazard,
            cuts=(low, high),
        )

    def without_calibration(self) -> Self:
        """Return the link with the same baseline and cuts, for scores that are calibrated."""
        return self.model_copy(update={"slope": 1.0, "shift": np.zeros(1)})

    def with_best_threshold(self, outcome: Outcome, response: Floats) -> Self:
        """Return this link with the baseline of these rows, and their scores' tertiles as cuts.

        A cut lies midway between two scores, so that rounding moves nobody across it.
        """
        scores = response[:, SCORE]
        distinct = np.unique(scores.round(9))
        between = np.append((distinct[1:] + distinct[:-1]) / 2, distinct[-1] + 1)
        shares = np.searchsorted(np.sort(scores), between) / len(scores)
        low, high = (float(between[abs(shares - share).argmin()]) for share in (1 / 3, 2 / 3))
        hazard = as_survival(outcome).cumulative_hazard(scores)
        return self.model_copy(update={"baseline_hazard": hazard, "cuts": (low, high)})


def survival_columns(prediction: Prediction) -> NamedArrays:
    """Return a prediction as ``score``, ``risk`` and ``risk_group``."""
    return {
        "score": prediction.response[:, SCORE],
        "risk": prediction.response[:, RISK],
        "risk_group": np.array(RISK_GROUPS, object)[prediction.labels],
    }


@dataclass(frozen=True, kw_only=True)
class Survival(PartialLikelihood):
    """Each row's follow-up time, and whether the event, another or censoring ended it."""

    kind: ClassVar[OutcomeKind] = "survival"
    stratum_term: ClassVar[str] = "status"
    n_scores: ClassVar[int] = 1
    n_contrasts: ClassVar[int] = 1

    name: str
    time_name: str
    time_unit: str | None = None  # such as "days", if the table states it
    time: Floats
    status: Ints  # CENSORED, EVENT or COMPETING
    horizon: float
    strata: Ints  # 1 for the event and else 0, or all 0 if nearly everyone has the event
    strata_names: tuple[str, ...]
    labels: Mapping[str, str | None] = field(default_factory=dict)  # each one's of STATUS_NAMES
    blocks: Ints | None = None  # the sites or batches within which rows are compared

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def event(self) -> Floats:
        """The indicator of the event of interest."""
        return (self.status == EVENT).astype(np.float64)

    @property
    def information(self) -> float:
        """An event says four times as much about a log hazard as a row does about log odds."""
        return 4 * float(self.event.mean())

    @cached_property
    def risk_sets(self) -> RiskSets:
        """The risk sets of Cox's model or, with competing events, of Fine and Gray's."""
        return risk_sets(self.time, self.status)

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(stages(self.time, self.status), self.event)

    @cached_property
    def within(self) -> WithinBlocks | None:
        """The comparisons within ``blocks``, if there are any."""
        if self.blocks is None:
            return None
        contrast = Contrast(SCORE, np.arange(len(self)), stages(self.time, self.status), self.event)
        return WithinBlocks([contrast], self.blocks)

    def take(self, rows: Ints | Bools) -> Self:
        """Return the outcome of some rows."""
        return replace(
            self,
            time=self.time[rows],
            status=self.status[rows],
            strata=self.strata[rows],
            blocks=of_rows(self.blocks, rows),
        )

    def shuffled(self, groups: Ints | None, rng: np.random.Generator) -> Self:
        """Return the times, each with its status, shuffled between patients."""
        return self.take(shuffled_rows(len(self), groups, rng))

    def cumulative_hazard(self, scores: Floats) -> float:
        """Return the baseline's cumulative hazard by the horizon, given these rows' scores."""
        sets = self.risk_sets
        times = self.time[sets.order[sets.starts[:-1]]]
        hazard = self._at(scores)[2][times <= self.horizon].sum()
        return float(hazard or _LEAST_EVENTS / np.exp(scores).sum())

    def identity_link(self) -> SurvivalLink:
        """Return the link that takes scores as log hazard ratios. It has no baseline yet."""
        return SurvivalLink(horizon=self.horizon)

    def calibration_slopes(self, scores: Floats) -> Floats:
        """Return each model's Cox slope."""
        return np.array([self._slope(own) for own in scores[..., 0]])

    def fit_links(self, scores: Floats, slopes: Floats) -> Sequence[SurvivalLink]:
        """Return each model's link, with the baseline hazard at its mean score."""
        links = []
        for own, slope in zip(scores[..., 0], slopes.tolist(), strict=True):
            link = SurvivalLink(
                slope=slope,
                shift=np.array([-slope * own.mean()]),
                horizon=self.horizon,
                baseline_hazard=self.cumulative_hazard(slope * (own - own.mean())),
            )
            links.append(link)
        return links

    def concordance(self, response: Floats, weights: Bools | None = None) -> Floats:
        """Return Harrell's C."""
        if self.within is not None:
            return self.within.concordance(response, weights)
        return self._pairs.concordance(response[:, SCORE], weights)

    def concordance_influence(self, response: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's C within folds, and its influence function."""
        if self.within is not None:
            return self.within.with_influence(response, fold)
        return self._pairs.with_influence(response[..., SCORE], fold)

    def concordance_error(self, value: float, patients: Floats) -> float:
        """Return the usual standard error of a true C, under this censoring."""
        return self._pairs.usual_error(value, min(patients.sum(), len(self)))

    def requirement(self, options: PanelOptions) -> None:
        """Refuse a required sensitivity or specificity."""
        no_requirement(options, "a time to an event")

    def observed(self) -> NamedArrays:
        """Return each row's status as 0, 1 or 2 for a competing event, and its time."""
        return {self.name: self.status, self.time_name: self.time}

    def prediction_columns(self, prediction: Prediction) -> NamedArrays:
        """Return ``score``, ``risk`` and ``risk_group``."""
        return survival_columns(prediction)


def as_survival(outcome: Outcome) -> Survival:
    """Return the outcome as a time to an event, for code that is for that kind alone."""
    assert isinstance(outcome, Survival)
    return outcome
