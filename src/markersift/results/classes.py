"""The measures that are particular to an outcome of classes."""

from typing import Literal, TypedDict

import numpy as np

from markersift.core.schema import ConcordanceRecord, Record, Vector
from markersift.results.estimates import (
    Band,
    ConcordanceEstimate,
    Effect,
    Estimate,
    PermutationTest,
)

ThresholdRule = Literal["youden", "sensitivity", "specificity", "saved"]
GRID = np.linspace(0, 1, 101)  # the rates at which ROC and precision curves are given
DECISION_THRESHOLDS = slice(2, -2, 2)  # of those of ByThreshold: 0.01, 0.02, ... 0.99


class Calibration(Record):
    """The calibration line and curve.

    With z the logit of the risk, the lines are y ~ joint_intercept + slope z and y ~ intercept + z.
    """

    slope: float | None
    intercept: float
    joint_intercept: float | None
    slope_limits: tuple[float, float] | None  # in an external validation
    intercept_limits: tuple[float, float] | None
    predicted: Vector  # these two are for groups of equal size
    observed: Vector
    mean_risk: float | None = None  # these two are not in format 1
    curve: Band | None = None  # the smooth curve, unless the risks are all but equal


class Roc(Record):
    """An ROC curve. That of a model has pointwise 95% limits, except in format 1."""

    false_positive_rate: Vector
    sensitivity: Vector
    low: Vector | None = None
    high: Vector | None = None


class ByThreshold(Record):
    """The rates and the net benefit, where a risk of at least the threshold is called positive."""

    threshold: Vector
    sensitivity: Vector
    specificity: Vector
    net_benefit: Vector  # at the cohort's prevalence; 0 at a threshold of 1


class ClassPerformance(Record):
    """The performance for one class against all others."""

    sensitivity: Estimate
    specificity: Estimate
    calibration: Calibration
    roc: Roc
    precision: Vector  # at a sensitivity of 0, 0.01, ... 1
    by_threshold: ByThreshold


class PairPerformance(ConcordanceRecord):
    """The AUC between two of several classes."""

    classes: tuple[str, str]
    concordance: Estimate


class Performance(ConcordanceRecord):
    """The performance on held-out rows."""

    concordance: ConcordanceEstimate
    sensitivity: Estimate  # of the positive class or, with more than two, the mean over classes
    specificity: Estimate
    brier: Estimate
    brier_without_markers: float
    confusion: list[list[float]]  # true class by predicted class, the mean over repeats
    not_likeliest: float  # the share of labels that are not the likeliest class
    classes: dict[str, ClassPerformance]  # the positive class alone if there are two
    pairs: list[PairPerformance]  # with three or more classes
    permutation: PermutationTest | None


class PredictiveValues(Record):
    """The positive and negative predictive values. One is None if no held-out row got that call."""

    prevalence: float
    positive: Estimate | None
    negative: Estimate | None


class OperatingPoint(Record):
    """How the threshold was set, and the predictive values at it."""

    rule: ThresholdRule
    required: float | None
    in_cohort: PredictiveValues
    in_population: PredictiveValues | None


class CutOff(Record):
    """The mean counts over the repeats, where a risk of at least ``cut`` is called positive."""

    cut: float
    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float
    sensitivity: float
    specificity: float
    accuracy: float


class MethodCurves(TypedDict):
    """The fields of a method's result that depend on the kind of outcome."""

    roc: Roc | None
    cut_offs: list[CutOff]


class OddsRatio(Effect):
    """The odds ratio of ``positive`` against ``negative``. Its refit is by Firth's method."""

    positive: str
    negative: str
    odds_ratio: float  # in the model

    @property
    def in_model(self) -> float:
        """The odds ratio in the model."""
        return self.odds_ratio
