"""What is measured for every kind of outcome, and what each kind must add."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from markersift.cohort.outcome.reading import FEWEST_PATIENTS
from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats
from markersift.core.findings import Finding
from markersift.evaluation.comparator import compare
from markersift.evaluation.description import exclusions, has_enough_patients
from markersift.evaluation.effects import effects_of
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import Intervals
from markersift.model.new_cohort import NewCohort
from markersift.model.panel import Panel
from markersift.options.table import PredictOptions
from markersift.outcomes.base import CHANCE, Requirement, strata_sizes
from markersift.outcomes.classes import Classes
from markersift.results.classes import MethodCurves, OperatingPoint
from markersift.results.common import Data, PanelSummary
from markersift.results.estimates import ConcordanceEstimate, Estimate, Subgroup
from markersift.results.external import Comparison
from markersift.results.performance import AnyPerformance
from markersift.results.study import AddedValue

_FEWEST_TO_RESAMPLE = 3  # patients of each stratum


class Measures(ABC):
    """Makes the records of one cohort that depend on its kind of outcome."""

    def __init__(self, cohort: Cohort, intervals: Intervals) -> None:
        self._cohort = cohort
        self._intervals = intervals

    @abstractmethod
    def performance(
        self, held_out: HeldOut, concordance: ConcordanceEstimate, permuted: Sequence[float] = ()
    ) -> AnyPerformance:
        """Return all figures of held-out predictions. ``permuted`` are of shuffled studies."""

    @abstractmethod
    def squared_errors(self, response: Floats) -> Floats:
        """Return each row's squared error (repeats, rows), such as its Brier score."""

    @abstractmethod
    def development_findings(self, panel: Panel, concordance: float) -> list[Finding]:
        """Return what limits trust in a panel that was fitted to this cohort."""

    @abstractmethod
    def validation_findings(self) -> list[Finding]:
        """Return what limits the precision of a validation on this cohort."""

    def performance_findings(self, performance: AnyPerformance) -> list[Finding]:
        """Return what a saved model's performance on this cohort warns of."""
        return []

    def refit(self, x: Floats) -> Floats:
        """Return the coefficients of ``x`` (rows, columns) without shrinkage, and their limits.

        The result is (columns, 3), with NaN where they cannot be estimated.
        """
        return np.full((x.shape[1], 3), np.nan)

    def data(self, file: str | None, sha256: str) -> Data:
        """Return the numbers of rows, patients and markers, and the rows of each stratum."""
        cohort = self._cohort
        outcome = cohort.outcome
        return Data(
            file=file,
            sha256=sha256,
            outcome=outcome.name,
            outcome_kind=outcome.kind,
            left_out=exclusions(cohort.findings),
            n_samples=len(outcome),
            n_patients=len(outcome if cohort.groups is None else np.unique(cohort.groups)),
            n_markers=len(cohort.markers.names),
            classes=strata_sizes(outcome),
            positive=outcome.positive if isinstance(outcome, Classes) else None,
            patients_inferred=any(
                finding.code == "repeated-patients" and bool(finding.ids)
                for finding in cohort.findings
            ),
            n_incomplete=cohort.markers.incomplete_rows.sum(),
        )

    def net_benefit(self, held_out: HeldOut) -> Sequence[float | None]:
        """Return the net benefit at the thresholds 0.01 to 0.99, if a patient gets one risk."""
        return ()

    def operating_point(
        self,
        held_out: HeldOut,
        requirement: Requirement | None,
        prevalence: float | None,
        *,
        saved: bool = False,
    ) -> OperatingPoint | None:
        """Return what a threshold gives, if there is one. With ``saved``, it is the model's."""
        return None

    def subgroups(self, held_out: HeldOut) -> list[Subgroup]:
        """Return the concordance within each of the cohort's subgroups."""
        cohort = self._cohort
        found = []
        for column, labels in cohort.subgroups.items():
            for code in np.unique(labels.codes):
                rows = labels.codes == code
                outcome = cohort.outcome.take(rows)
                concordance = None
                if has_enough_patients(cohort, rows, FEWEST_PATIENTS):
                    own = self._intervals.for_rows(outcome, cohort.groups_of(rows))
                    concordance = own.concordance(held_out.ranking.among(rows))
                subgroup = Subgroup(
                    column=column,
                    level=labels.levels[code],
                    classes=list(strata_sizes(outcome).values()),
                    concordance=concordance,
                )
                found.append(subgroup)
        return found

    def method_curves(self, held_out: HeldOut) -> MethodCurves:
        """Return the curves by which one method is compared with the others, if there are any."""
        return {"roc": None, "cut_offs": []}

    def added_value(
        self, names: list[str], whole: HeldOut, covariates: HeldOut
    ) -> AddedValue | None:
        """Return the paired gains in concordance and squared error, where the covariates are known.

        A covariate that was filled in predicts little, so any marker would seem to add to it.
        """
        cohort = self._cohort
        rows = ~cohort.markers.take(cohort.markers.indices(names)).incomplete_rows
        intervals = self._intervals
        with_markers = whole.ranking
        alone = covariates.ranking
        if not rows.all():
            if not has_enough_patients(cohort, rows, _FEWEST_TO_RESAMPLE):
                return None
            intervals = intervals.for_rows(cohort.outcome.take(rows), cohort.groups_of(rows))
            with_markers = with_markers.among(rows)
            alone = alone.among(rows)
        errors_with = self.squared_errors(whole.response)
        errors_without = self.squared_errors(covariates.response)
        return AddedValue(
            covariates=names,
            n_samples=rows.sum(),
            concordance_alone=intervals.concordance(alone),
            concordance_with_markers=intervals.concordance(with_markers),
            concordance_gain=intervals.difference(with_markers, alone),
            brier_gain=intervals.mean((errors_without - errors_with)[:, rows]),
            net_benefit_alone=tuple(self.net_benefit(covariates)),
        )

    def panel_summary(
        self,
        panel: Panel,
        method: str,
        cost: float | None,
        *,
        effects: bool = True,
        logarithms: Mapping[str, float] | None = None,
    ) -> PanelSummary:
        """Return the panel's markers and, with ``effects``, each one's effect.

        ``logarithms`` has the offset of each marker that enters the panel as ln(x + offset).
        """
        found = []
        if effects:
            (equation,) = panel.predictor.equations()
            found = list(effects_of(self._cohort, panel, equation, logarithms or {}, self.refit))
        return PanelSummary(
            method=method,
            markers=self._cohort.markers.names_of(panel.markers),
            cost=cost,
            threshold=None,
            odds_ratios=[],
            effects=found,
        )

    def requirement_findings(self, requirement: Requirement | None) -> list[Finding]:
        """Return a finding if the patients are too few for a required threshold."""
        return []

    def why_not_recalibrate(self, concordance: Estimate, *, own_cohort: bool) -> str | None:
        """Return why a slope and a shift cannot be fitted to this cohort, or None."""
        if own_cohort or self._intervals.patients.min() < FEWEST_PATIENTS:
            return (
                f"--recalibrate needs new patients, at least {FEWEST_PATIENTS} of each "
                f"{self._cohort.outcome.stratum_term}. Leave it out."
            )
        if concordance.estimate <= CHANCE:
            return (
                f"the model's concordance here is {concordance.estimate:.2f}, which no "
                "recalibration mends. Check that the labels mean what they meant in the study, or "
                "leave out --recalibrate."
            )
        return None

    def comparison(
        self, name: str, new: NewCohort, held_out: HeldOut, options: PredictOptions
    ) -> Comparison:
        """Return DeLong's paired test against a column of scores or another model."""
        return compare(name, new, held_out, options)
