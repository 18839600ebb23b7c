"""The records of a cohort whose outcome is classes."""

from collections.abc import Mapping, Sequence

from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats
from markersift.core.findings import Finding
from markersift.evaluation.base import Measures
from markersift.evaluation.classes import odds_ratios, performance, sample_size, thresholds
from markersift.evaluation.classes.subgroups import by_subgroup
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import Intervals
from markersift.model.panel import Panel
from markersift.outcomes.base import Requirement
from markersift.outcomes.class_link import ClassLink
from markersift.outcomes.classes import as_classes
from markersift.results.classes import (
    DECISION_THRESHOLDS,
    MethodCurves,
    OperatingPoint,
    Performance,
    ThresholdRule,
)
from markersift.results.common import PanelSummary
from markersift.results.estimates import (
    ConcordanceEstimate,
    Subgroup,
)
from markersift.stats.calibration import squared_errors


class ClassMeasures(Measures):
    """The ``Measures`` of an outcome of classes."""

    def __init__(self, cohort: Cohort, intervals: Intervals) -> None:
        super().__init__(cohort, intervals)
        self._outcome = as_classes(cohort.outcome)

    def performance(
        self, held_out: HeldOut, concordance: ConcordanceEstimate, permuted: Sequence[float] = ()
    ) -> Performance:
        """Return the discrimination, accuracy and calibration of held-out predictions."""
        return performance.measure(held_out, self._intervals, concordance, permuted)

    def operating_point(
        self,
        held_out: HeldOut,
        requirement: Requirement | None,
        prevalence: float | None,
        *,
        saved: bool = False,
    ) -> OperatingPoint | None:
        """Return the predictive values at the threshold, which only two classes have."""
        if self._outcome.positive is None:
            return None
        rule: ThresholdRule = "saved" if saved else "youden"
        in_population = None
        if prevalence is not None:
            in_population = thresholds.predictive_values(held_out, self._intervals, prevalence)
        own_prevalence = float(self._outcome.codes.mean())
        return OperatingPoint(
            rule=rule if requirement is None else requirement.measure,
            required=None if requirement is None else requirement.value,
            in_cohort=thresholds.predictive_values(held_out, self._intervals, own_prevalence),
            in_population=in_population,
        )

    def subgroups(self, held_out: HeldOut) -> list[Subgroup]:
        """Return the AUC, the rates and the mean risk within each subgroup."""
        return list(by_subgroup(self._cohort, held_out, self._intervals))

    def method_curves(self, held_out: HeldOut) -> MethodCurves:
        """Return a method's mean ROC curve, and its counts at fixed cut-offs."""
        outcome = self._outcome
        return {
            "roc": performance.mean_roc(outcome, held_out, performance.shown_classes(outcome)),
            "cut_offs": thresholds.cut_offs(outcome, held_out),
        }

    def net_benefit(self, held_out: HeldOut) -> Sequence[float | None]:
        """Return the net benefit of the positive class's risks, if there is such a class."""
        if self._outcome.positive is None:
            return ()
        curve = thresholds.by_threshold(self._outcome.codes == 1, held_out.response[..., 1])
        return curve.net_benefit[DECISION_THRESHOLDS].tolist()

    def squared_errors(self, response: Floats) -> Floats:
        """Return each row's Brier score."""
        return squared_errors(self._outcome.codes, response)

    def panel_summary(
        self,
        panel: Panel,
        method: str,
        cost: float | None,
        *,
        effects: bool = True,
        logarithms: Mapping[str, float] | None = None,
    ) -> PanelSummary:
        """Return the panel's markers, its threshold and, with ``effects``, its odds ratios."""
        assert isinstance(panel.link, ClassLink)
        return PanelSummary(
            method=method,
            markers=self._cohort.markers.names_of(panel.markers),
            cost=cost,
            threshold=panel.link.threshold,
            odds_ratios=list(odds_ratios.of_panel(self._cohort, panel, logarithms or {}))
            if effects
            else [],
        )

    def requirement_findings(self, requirement: Requirement | None) -> list[Finding]:
        """Return a finding if a class has too few patients for the required rate."""
        if requirement is None:
            return []
        return thresholds.too_few_patients(self._outcome, self._intervals.patients, requirement)

    def development_findings(self, panel: Panel, concordance: float) -> list[Finding]:
        """Return the findings on the cohort's size and on separation."""
        return [
            *sample_size.too_small_to_develop(self._cohort, concordance, panel),
            *odds_ratios.separation(self._cohort, panel),
        ]

    def validation_findings(self) -> list[Finding]:
        """Return a finding if a class has too few patients for a precise validation."""
        return sample_size.too_small_to_validate(self._outcome, self._intervals.patients)
