"""The measures of matched sets, all of which compare rows only within a set."""

from collections.abc import Sequence

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.findings import Finding
from markersift.evaluation.base import Measures
from markersift.evaluation.held_out import HeldOut
from markersift.model.panel import Panel
from markersift.outcomes.matched import Matched, as_matched
from markersift.outcomes.partial_likelihood import SCORE
from markersift.results.estimates import ConcordanceEstimate, PermutationTest
from markersift.results.matched import MatchedPerformance
from markersift.stats.calibration import calibration_curve
from markersift.stats.cox import ConditionalFit
from markersift.stats.roc import Z_95

_ROWS_PER_BIN = 20
_MOST_BINS = 10
_WANTED_MARGIN = 0.1  # of the concordance


def calibration_slope(outcome: Matched, scores: Floats) -> tuple[float, float] | None:
    """Return the conditional logistic slope of scores (repeats, rows) and its standard error.

    It is None where the scores do not differ within sets, or order every set rightly.
    """
    n_repeats = len(scores)
    sets = outcome.within.codes * n_repeats + np.arange(n_repeats)[:, None]
    fit = ConditionalFit(
        scores.reshape(-1, 1), np.tile(outcome.codes == 1, n_repeats), sets.ravel()
    )
    if fit.separated or not fit.used.all():
        return None
    return float(fit.coef[0]), float(fit.errors()[0] * np.sqrt(n_repeats))


class MatchedMeasures(Measures):
    """The ``Measures`` of cases and controls in matched sets."""

    @property
    def _outcome(self) -> Matched:
        return as_matched(self._cohort.outcome)

    def _probabilities(self, response: Floats) -> Floats:
        """Return each row's chance (repeats, rows) of being a case, given its set."""
        return np.array([self._outcome.expected_events(own) for own in response[..., SCORE]])

    def squared_errors(self, response: Floats) -> Floats:
        """Return each row's conditional Brier score."""
        return np.square(self._outcome.event - self._probabilities(response))

    def performance(
        self, held_out: HeldOut, concordance: ConcordanceEstimate, permuted: Sequence[float] = ()
    ) -> MatchedPerformance:
        """Return the discrimination and the calibration within sets."""
        outcome = self._outcome
        probabilities = self._probabilities(held_out.response)
        n_bins = int(np.clip(len(outcome) // _ROWS_PER_BIN, 3, _MOST_BINS))
        is_case = np.tile(outcome.codes == 1, len(probabilities))
        predicted, observed = calibration_curve(is_case, probabilities.ravel(), n_bins)
        slope = calibration_slope(outcome, held_out.response[..., SCORE])
        # The error is already that of sets, and needs widening only for replicates within them.
        limits = None
        if slope is not None:
            limits = self._intervals.wald_limits(*slope, by_patient=outcome.has_replicates)
        return MatchedPerformance(
            concordance=concordance,
            set_column=outcome.set_column,
            sets=outcome.within.shapes(),
            robust_errors=outcome.has_replicates,
            calibration_slope=None if slope is None else slope[0],
            slope_limits=limits,
            predicted=predicted,
            observed=observed,
            conditional_brier=self._intervals.mean(np.square(outcome.event - probabilities)),
            brier_without_markers=np.square(outcome.event - outcome.within.case_shares).mean(),
            permutation=PermutationTest.of(concordance.estimate, permuted),
        )

    @property
    def _clusters(self) -> Ints | None:
        """The groups that robust errors need, or None if the likelihood's own errors hold."""
        return self._cohort.groups if self._outcome.has_replicates else None

    def _fit(self, x: Floats) -> ConditionalFit:
        return ConditionalFit(x, self._outcome.codes == 1, self._outcome.within.codes)

    def refit(self, x: Floats) -> Floats:
        """Return the conditional logistic coefficients with Wald's limits, if they are finite."""
        fit = self._fit(x)
        if fit.separated:
            return super().refit(x)
        return np.column_stack([fit.coef, fit.intervals(self._clusters)])

    def development_findings(self, panel: Panel, concordance: float) -> list[Finding]:
        """Return findings on few sets, and on a panel that orders every set rightly."""
        findings = self.validation_findings()
        x = panel.encoding.apply(self._cohort.markers.values, self._cohort.rows)
        if 0 < x.shape[1] < len(self._outcome.within) and self._fit(x).separated:
            message = (
                "Without shrinkage, the panel's odds ratios have no finite estimate in these sets. "
                "The model's are kept finite, but their size is uncertain."
            )
            findings.append(Finding(code="separation", message=message))
        return findings

    def validation_findings(self) -> list[Finding]:
        """Return a finding if the sets are too few to know the concordance to within 0.1."""
        n_sets = len(self._outcome.within)
        margin = Z_95 * self._outcome.concordance_error(0.5, self._intervals.patients.astype(float))
        if margin <= _WANTED_MARGIN:
            return []
        needed = int(np.ceil(n_sets * (margin / _WANTED_MARGIN) ** 2))
        message = (
            f"It takes about {needed} such sets to know the concordance of a fixed panel to within "
            f"{_WANTED_MARGIN}. This cohort has {n_sets}."
        )
        return [Finding(code="small-cohort", message=message, remedy="Add sets.")]
