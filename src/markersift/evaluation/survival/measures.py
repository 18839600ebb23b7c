"""The records of a cohort whose outcome is a time to an event."""

from collections.abc import Mapping, Sequence

import numpy as np

from markersift.core.arrays import Bools, Floats
from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.evaluation.base import Measures
from markersift.evaluation.cohort_size import small_cohort
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.survival.hazards import HazardsCheck, changing_hazards
from markersift.evaluation.survival.horizon import (
    at_horizon,
    concordance_of,
    is_constant,
    observed_risk,
)
from markersift.evaluation.survival.risk_groups import risk_groups, time_grid
from markersift.model.panel import Panel
from markersift.outcomes.partial_likelihood import SCORE
from markersift.outcomes.survival import RISK, Survival, as_survival
from markersift.results.common import PanelSummary
from markersift.results.estimates import ConcordanceEstimate, PermutationTest, Subgroup
from markersift.results.performance import AnyPerformance
from markersift.results.survival import THRESHOLDS, FollowUp, SurvivalPerformance
from markersift.stats.censored_concordance import horizon_weights, uno_pairs
from markersift.stats.cox import CoxFit
from markersift.stats.follow_up import COMPETING, EVENT
from markersift.stats.horizon import brier_terms, net_benefit
from markersift.stats.incidence import median_follow_up
from markersift.stats.rounding import round_summary
from markersift.stats.sample_size import for_survival, r2_from_concordance

# Patients with the event by the horizon.
_ENOUGH_TO_DEVELOP = 30
_ENOUGH_TO_VALIDATE = 100


class SurvivalMeasures(Measures):
    """The ``Measures`` of a time to an event."""

    @property
    def _outcome(self) -> Survival:
        return as_survival(self._cohort.outcome)

    def _horizon_weights(self) -> tuple[Bools, Floats]:
        outcome = self._outcome
        return horizon_weights(outcome.time, outcome.status, outcome.horizon)

    def _n_patients(self, rows: Bools) -> int:
        groups = self._cohort.groups
        return int(rows.sum()) if groups is None else len(np.unique(groups[rows]))

    def squared_errors(self, response: Floats) -> Floats:
        """Return each row's part in the Brier score at the horizon."""
        return brier_terms(*self._horizon_weights(), response[..., RISK])

    def net_benefit(self, held_out: HeldOut) -> Sequence[float | None]:
        """Return the net benefit of the risks by the horizon."""
        outcome = self._outcome
        risks = held_out.response[..., RISK]
        return net_benefit(outcome.time, outcome.status, outcome.horizon, risks, THRESHOLDS)

    def performance(
        self, held_out: HeldOut, concordance: ConcordanceEstimate, permuted: Sequence[float] = ()
    ) -> SurvivalPerformance:
        """Return the concordances, the figures at the horizon, and the risk groups' curves."""
        outcome = self._outcome
        intervals = self._intervals
        pairs = uno_pairs(outcome.time, outcome.status, outcome.horizon)
        times = time_grid(outcome)
        hazards = None
        if not is_constant(held_out):
            scores = held_out.response[0, :, SCORE, None]
            hazards = HazardsCheck(self._cohort, scores, [("score", None)]).result()
        return SurvivalPerformance(
            concordance=concordance,
            uno=concordance_of(pairs, held_out, intervals),
            follow_up=self._follow_up(),
            at_horizon=at_horizon(held_out, intervals),
            times=times,
            risk_groups=list(risk_groups(held_out, intervals, times)),
            proportional_hazards=hazards,
            permutation=PermutationTest.of(concordance.estimate, permuted),
        )

    def _follow_up(self) -> FollowUp:
        outcome = self._outcome
        median = median_follow_up(outcome.time, outcome.status)
        return FollowUp(
            time=outcome.time_name,
            labels=dict(outcome.labels),
            horizon=outcome.horizon,
            n_events=(outcome.status == EVENT).sum(),
            n_competing=(outcome.status == COMPETING).sum(),
            n_events_by_horizon=self._horizon_weights()[0].sum(),
            n_at_risk_at_horizon=(outcome.time >= outcome.horizon).sum(),
            median=None if median is None else round_summary(median, 0),
        )

    def subgroups(self, held_out: HeldOut) -> list[Subgroup]:
        """Return Harrell's C, and the mean and the observed risk, within each subgroup."""
        found = []
        for subgroup in super().subgroups(held_out):
            risks = {}
            if subgroup.concordance is not None:
                labels = self._cohort.subgroups[subgroup.column]
                rows = labels.codes == labels.levels.index(subgroup.level)
                observed = observed_risk(self._outcome.take(rows), self._cohort.groups_of(rows))
                mean = float(held_out.response[:, rows, RISK].mean())
                risks = {"mean_risk": mean, "observed_risk": observed}
            found.append(subgroup.model_copy(update=risks))
        return found

    def refit(self, x: Floats) -> Floats:
        """Return the log hazard ratios with Wald's limits, if there are two events for each."""
        outcome = self._outcome
        if self._n_patients(outcome.status == EVENT) < 2 * x.shape[1]:
            return super().refit(x)
        fit = CoxFit(x, outcome.time, outcome.status)
        return np.column_stack([fit.coef, fit.intervals(self._cohort.groups)])

    def panel_summary(
        self,
        panel: Panel,
        method: str,
        cost: float | None,
        *,
        effects: bool = True,
        logarithms: Mapping[str, float] | None = None,
    ) -> PanelSummary:
        """Return the panel's markers and, with ``effects``, their hazard ratios and the check."""
        summary = super().panel_summary(panel, method, cost, effects=effects, logarithms=logarithms)
        if not effects:
            return summary
        check = HazardsCheck.of_panel(self._cohort, panel).result()
        return summary.model_copy(update={"proportional_hazards": check})

    def development_findings(self, panel: Panel, concordance: float) -> list[Finding]:
        """Return the findings on the cohort's size, on separation and on changing hazards."""
        check = HazardsCheck.of_panel(self._cohort, panel)
        findings = [
            *self._too_small(panel, concordance),
            *self._too_few_events(_ENOUGH_TO_DEVELOP, "Judging the risks by then takes at least"),
            *changing_hazards(check.result(), of_score=False),
        ]
        if check.separated:
            message = (
                "The panel orders some events perfectly, as when no patient of a category has the "
                "event. The hazard ratios are kept finite, but their size is uncertain."
            )
            findings.append(Finding(code="separation", message=message))
        return findings

    def validation_findings(self) -> list[Finding]:
        """Return a finding if the events are too few for a precise validation."""
        return self._too_few_events(_ENOUGH_TO_VALIDATE, "A precise validation takes about")

    def performance_findings(self, performance: AnyPerformance) -> list[Finding]:
        """Return a finding if the hazard ratio of the model's score changes over time."""
        assert isinstance(performance, SurvivalPerformance)
        return changing_hazards(performance.proportional_hazards, of_score=True)

    def _too_small(self, panel: Panel, concordance: float) -> list[Finding]:
        outcome = self._outcome
        n_patients = self._n_patients(np.ones(len(outcome), bool))
        n_events = self._n_patients(outcome.status == EVENT)
        share = n_events / n_patients
        expected = float(np.clip(round(concordance, 2), 0.7, 0.9))
        r2 = r2_from_concordance(expected, share)

        def needed(count: int) -> int:
            size = for_survival(count, r2, rate=share, follow_up=1, horizon=1)
            return max(size.for_shrinkage, size.for_optimism)

        size = f"The cohort has {n_patients:,} patients, {n_events:,} of them with the event."
        expecting = f"a C-index of {expected:.2f}"
        return small_cohort(self._cohort, panel, n_patients, needed, size, expecting)

    def _too_few_events(self, needed: int, aim: str) -> list[Finding]:
        n_cases = self._n_patients(self._horizon_weights()[0])
        if n_cases >= needed:
            return []
        message = (
            f"Only {counted(n_cases, 'patient')} had the event by the horizon. {aim} {needed}."
        )
        remedy = "Add patients, or follow them for longer and study a later --horizon."
        return [Finding(code="few-events", message=message, remedy=remedy)]
