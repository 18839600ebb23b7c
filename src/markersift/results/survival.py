"""The measures that are particular to a time to an event. None of them lists a patient's time."""

import numpy as np

from markersift.core.schema import Record, Vector
from markersift.results.estimates import ConcordanceEstimate, Estimate, PermutationTest

THRESHOLDS = np.arange(1, 100) / 100  # the risks at which the net benefit is given
STEPS_PER_TICK = 10  # of the grid of times, between two counts of those at risk


class FollowUp(Record):
    """The follow-up in counts of rows. Times are in the unit of the column ``time``."""

    time: str
    labels: dict[str, str | None]  # the status that each label of the outcome's column stood for
    horizon: float
    n_events: int
    n_competing: int
    n_events_by_horizon: int
    n_at_risk_at_horizon: int
    median: float | None  # by the reverse Kaplan-Meier method, rounded; None if few are censored


class Coefficient(Record):
    """An estimate, with 95% limits only where the model was fixed before it met these rows."""

    estimate: float
    limits: tuple[float, float] | None


class RiskCalibration(Record):
    """The risks by the horizon against the observed ones."""

    observed_to_expected: Coefficient
    slope: Coefficient | None  # None if the risks are equal, or order the events perfectly
    ici: float  # the mean distance of the risks from the smooth curve
    e50: float  # its median
    e90: float  # and its 90th centile
    predicted: Vector  # these two are for groups of equal size
    observed: Vector
    curve_predicted: Vector  # these four are the smooth curve and its pointwise 95% limits
    curve_observed: Vector
    curve_low: Vector
    curve_high: Vector


class AtHorizon(Record):
    """The performance of the risks by the horizon, with censoring allowed for by weights."""

    observed_risk: Estimate  # by Kaplan-Meier or, with competing events, Aalen-Johansen
    mean_risk: float
    auc: Estimate | None  # None if no fold has both a case and a control
    brier: Estimate
    brier_without_markers: float
    ipa: Estimate  # 1 less the ratio of those two
    calibration: RiskCalibration
    net_benefit: list[float | None]  # at THRESHOLDS; None where the follow-up is too short


class RiskGroup(Record):
    """The rows that were put in one risk group. With very few, it has no curve and no risks."""

    name: str
    n_samples: int
    n_events: int
    mean_risk: float | None  # these two are by the horizon
    observed_risk: Estimate | None
    hazard_ratio: Coefficient | None  # against the first group
    risk: Vector  # observed at the first of ``times``, for as long as a few rows are followed
    low: Vector
    high: Vector
    at_risk: list[int]  # at every STEPS_PER_TICK-th of ``times``


class HazardsTest(Record):
    """The score test of proportional hazards against time."""

    chi_squared: float
    df: int
    p: float


class EffectOverTime(Record):
    """A column's log hazard ratio for 1 SD in each period: its mean scaled Schoenfeld residual."""

    name: str
    level: str | None
    overall: float
    estimate: Vector
    low: Vector
    high: Vector


class ProportionalHazards(Record):
    """Whether the hazard ratios stay the same over time."""

    overall: HazardsTest
    terms: dict[str, HazardsTest]
    times: Vector  # the middle of each period
    over_time: list[EffectOverTime]  # of the columns with the lowest p-values


class SurvivalPerformance(Record):
    """The performance on held-out rows."""

    concordance: ConcordanceEstimate  # Harrell's C
    uno: Estimate | None  # for the events up to the horizon; None without a comparable pair
    follow_up: FollowUp
    at_horizon: AtHorizon | None  # None if the risk by then is unknown, 0 or 1
    times: Vector  # equal steps, which are a share of the horizon
    risk_groups: list[RiskGroup]  # of the first repeat
    proportional_hazards: ProportionalHazards | None  # of the score, in the first repeat
    permutation: PermutationTest | None
