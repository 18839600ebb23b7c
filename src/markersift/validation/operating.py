"""What the threshold was set for, and what a call at it is worth."""

from typing import Literal

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.core.schema import Record
from markersift.methods.constraints import Constraints
from markersift.validation.intervals import Bootstrap, Estimate
from markersift.validation.nested import HeldOut

Rule = Literal["youden", "sensitivity", "specificity", "saved"]


class PredictiveValues(Record):
    """None where no held-out row got that call."""

    prevalence: float
    positive: Estimate | None
    negative: Estimate | None


class OperatingPoint(Record):
    rule: Rule
    required: float | None
    in_cohort: PredictiveValues
    in_population: PredictiveValues | None


def operating_point(
    held_out: HeldOut, bootstrap: Bootstrap, demands: Constraints | None, prevalence: float | None
) -> OperatingPoint | None:
    """For two classes. Without ``demands``, the threshold is that of a saved model."""
    y = bootstrap.y
    if y.max() > 1:
        return None

    def at(prevalence: float) -> PredictiveValues:
        negative, positive = (
            _right_calls(y == k, held_out.labels == k, share, bootstrap)
            for k, share in enumerate((1 - prevalence, prevalence))
        )
        return PredictiveValues(prevalence=prevalence, positive=positive, negative=negative)

    rule: Rule = "saved"
    if demands is not None:
        rule = (
            "sensitivity"
            if demands.sensitivity
            else "specificity"
            if demands.specificity
            else "youden"
        )
    return OperatingPoint(
        rule=rule,
        required=None if demands is None else demands.sensitivity or demands.specificity,
        in_cohort=at(float(y.mean())),
        in_population=None if prevalence is None else at(prevalence),
    )


def _right_calls(
    members: Bools, called: Bools, share: float, bootstrap: Bootstrap
) -> Estimate | None:
    """The chance that one who is called is a member, where members make up ``share``."""
    if not called.any():
        return None

    def by_bayes(found: Floats, wrongly: Floats) -> Floats:
        return share * found / (share * found + (1 - share) * wrongly)

    found, wrongly = bootstrap.rate([called], [members]), bootstrap.rate([called], [~members])
    estimate = by_bayes(np.array(found.estimate), np.array(wrongly.estimate))
    # Resampling shows no error in a rate of 0, which at a low prevalence would promise certainty.
    # So the limits come from those of the two rates, combined on the log scale (Zou and Donner).
    (f, f_low, f_high), (w, w_low, w_high) = (
        np.log(np.maximum([one.estimate, one.low, one.high], 1e-9)) for one in (found, wrongly)
    )
    ratios = np.exp(
        [f - w - np.hypot(f - f_low, w_high - w), f - w + np.hypot(f_high - f, w - w_low)]
    )
    low, high = by_bayes(ratios, np.ones(2))
    return Estimate(estimate=estimate, low=min(low, estimate), high=max(high, estimate))
