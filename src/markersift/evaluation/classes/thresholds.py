"""What calling patients positive above a threshold gives."""

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.findings import Finding
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import Intervals
from markersift.outcomes.base import Requirement
from markersift.outcomes.classes import Classes
from markersift.results.classes import ByThreshold, CutOff, PredictiveValues
from markersift.results.estimates import Estimate

THRESHOLDS = np.arange(201) / 200
CUTS = (0.3, 0.4, 0.5, 0.6, 0.7)


def _share_called(risks: Floats, thresholds: Floats) -> Floats:
    """Return the share of the risks that are at least each threshold."""
    return 1 - np.searchsorted(np.sort(risks, axis=None), thresholds) / risks.size


def by_threshold(positive: Bools, risks: Floats) -> ByThreshold:
    """Return the rates and the decision curve of risks (repeats, rows)."""
    true_rate = _share_called(risks[:, positive], THRESHOLDS)
    false_rate = _share_called(risks[:, ~positive], THRESHOLDS)
    prevalence = positive.mean()
    odds = THRESHOLDS[:-1] / (1 - THRESHOLDS[:-1])
    net_benefit = prevalence * true_rate[:-1] - (1 - prevalence) * false_rate[:-1] * odds
    return ByThreshold(
        threshold=THRESHOLDS,
        sensitivity=true_rate,
        specificity=1 - false_rate,
        net_benefit=np.append(net_benefit, 0.0),
    )


def cut_offs(outcome: Classes, held_out: HeldOut) -> list[CutOff]:
    """Return the two-by-two table at each of a few fixed risks, if there are two classes."""
    if outcome.positive is None:
        return []
    positive = outcome.codes == 1
    tables = []
    for cut in CUTS:
        called = (held_out.response[..., 1] >= cut).mean(axis=0)
        cases = called[positive]
        controls = called[~positive]
        table = CutOff(
            cut=cut,
            true_positives=cases.sum(),
            false_negatives=(1 - cases).sum(),
            false_positives=controls.sum(),
            true_negatives=(1 - controls).sum(),
            sensitivity=cases.mean(),
            specificity=1 - controls.mean(),
            accuracy=(cases.sum() + (1 - controls).sum()) / len(outcome),
        )
        tables.append(table)
    return tables


def predictive_values(
    held_out: HeldOut, intervals: Intervals, prevalence: float
) -> PredictiveValues:
    """Return the positive and the negative predictive value at a prevalence."""
    return PredictiveValues(
        prevalence=prevalence,
        positive=_predictive_value(1, prevalence, held_out, intervals),
        negative=_predictive_value(0, 1 - prevalence, held_out, intervals),
    )


def _predictive_value(
    k: int, share: float, held_out: HeldOut, intervals: Intervals
) -> Estimate | None:
    """Return P(class k | called k), where that class makes up ``share`` of the patients."""
    called = held_out.labels == k
    if not called.any():
        return None
    members = intervals.outcome.strata == k
    true_rate = intervals.proportion([called], [members])
    false_rate = intervals.proportion([called], [~members])

    def by_bayes(true: float, false: float) -> float:
        return share * true / (share * true + (1 - share) * false)

    def logs(rate: Estimate) -> Floats:
        return np.log(np.maximum([rate.estimate, rate.low, rate.high], 1e-9))

    # Resampling shows no error in a rate of 0, which at a low prevalence would promise certainty.
    # So the limits come from those of the two rates, combined on the log scale (Zou and Donner).
    true, true_low, true_high = logs(true_rate)
    false, false_low, false_high = logs(false_rate)
    ratio_low = np.exp(true - false - np.hypot(true - true_low, false_high - false))
    ratio_high = np.exp(true - false + np.hypot(true_high - true, false - false_low))
    estimate = by_bayes(true_rate.estimate, false_rate.estimate)
    return Estimate(
        estimate=estimate,
        low=min(by_bayes(ratio_low, 1), estimate),
        high=max(by_bayes(ratio_high, 1), estimate),
    )


def too_few_patients(outcome: Classes, patients: Ints, requirement: Requirement) -> list[Finding]:
    """Return a finding if no threshold among so few patients can promise the required rate."""
    k = 1 if requirement.measure == "sensitivity" else 0
    needed = int(np.ceil(round(requirement.value / (1 - requirement.value), 9)))
    if needed <= patients[k]:
        return []
    message = (
        f"A threshold for a {requirement.measure} of {requirement.value:g} needs {needed:,} "
        f"patients of class '{outcome.classes[k]}', and there are {patients[k]:,}. It was put "
        "just past the most extreme of them."
    )
    return [Finding(code="operating-point", message=message)]
