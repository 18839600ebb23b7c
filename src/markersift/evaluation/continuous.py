"""The measures of a continuous outcome: R², the RMSE, calibration and the intervals' coverage."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from markersift.core.arrays import Floats
from markersift.core.findings import Finding
from markersift.evaluation.base import Measures
from markersift.evaluation.curves import curve_points, first_repeats
from markersift.evaluation.explained import explained_share
from markersift.evaluation.held_out import HeldOut
from markersift.model.panel import Panel
from markersift.outcomes.continuous import HIGH, LOW, PREDICTED, as_continuous
from markersift.results.continuous import CalibrationLine, ContinuousPerformance
from markersift.results.estimates import ConcordanceEstimate, Estimate, PermutationTest
from markersift.stats.bands import linear_spline
from markersift.stats.calibration import calibration_curve
from markersift.stats.least_squares import least_squares
from markersift.stats.rounding import shareable_moments

_ROWS_PER_BIN = 10
_MOST_BINS = 10
_PRECISE = 235  # patients, for the residual SD to within 10% (Riley et al. 2019)


class ContinuousMeasures(Measures):
    """The ``Measures`` of a continuous outcome."""

    @property
    def _values(self) -> Floats:
        return as_continuous(self._cohort.outcome).values

    def squared_errors(self, response: Floats) -> Floats:
        """Return the square of each row's error."""
        return np.square(self._values - response[..., PREDICTED])

    def performance(
        self, held_out: HeldOut, concordance: ConcordanceEstimate, permuted: Sequence[float] = ()
    ) -> ContinuousPerformance:
        """Return the figures of each repeat's pooled predictions, averaged over the repeats."""
        values = self._values
        response = held_out.response
        squares = self.squared_errors(response)
        mean_square = self._intervals.mean(squares)
        rmse = {name: np.sqrt(max(value, 0)) for name, value in mean_square}
        is_covered = (response[..., LOW] <= values) & (values <= response[..., HIGH])
        return ContinuousPerformance(
            concordance=concordance,
            r2=explained_share(self._intervals, squares, np.square(values - values.mean())),
            rmse=Estimate(**rmse),
            sd=shareable_moments(values)[1],
            calibration=self._calibration(response[..., PREDICTED]),
            coverage=self._intervals.proportion([is_covered], [np.ones(len(values), bool)]),
            interval_width=(response[..., HIGH] - response[..., LOW]).mean(),
            permutation=PermutationTest.of(concordance.estimate, permuted),
        )

    def _calibration(self, predicted: Floats) -> CalibrationLine:
        observed = np.broadcast_to(self._values, predicted.shape).ravel()
        centred = predicted.ravel() - predicted.mean()
        varies = centred.std() > 1e-9 * observed.std()
        n_bins = int(np.clip(len(self._values) // _ROWS_PER_BIN, 1, _MOST_BINS))
        bin_predicted, bin_observed = calibration_curve(observed, predicted.ravel(), n_bins)
        slope = None
        slope_limits = None
        curve = None
        if varies:
            slope = centred @ observed / (centred @ centred)
            residuals = observed - observed.mean() - slope * centred
            robust_error = np.linalg.norm(centred * residuals) / (centred @ centred)
            slope_limits = self._intervals.wald_limits(slope, robust_error)
            points = curve_points(predicted)
            smooth = linear_spline(self._values, first_repeats(predicted), points)
            curve = self._intervals.smooth_band(points, [smooth], np.asarray)
        return CalibrationLine(
            slope=slope,
            slope_limits=slope_limits,
            mean_error=self._intervals.mean(self._values - predicted),
            predicted=bin_predicted,
            observed=bin_observed,
            curve=curve,
        )

    def refit(self, x: Floats) -> Floats:
        """Return the least-squares coefficients with Student's limits."""
        fit = least_squares(x, self._values, self._cohort.groups)
        if fit is None:
            return super().refit(x)
        half = stdtrit(fit.degrees_of_freedom, 0.975) * fit.errors
        return np.column_stack([fit.coef, fit.coef - half, fit.coef + half])

    def development_findings(self, panel: Panel, concordance: float) -> list[Finding]:
        """Return a finding if the patients are too few to know the size of the errors."""
        return self._too_few(_PRECISE + len(panel.markers))

    def validation_findings(self) -> list[Finding]:
        """Return a finding if the patients are too few for a precise validation."""
        return self._too_few(_PRECISE)

    def _too_few(self, needed: int) -> list[Finding]:
        groups = self._cohort.groups
        n_patients = len(self._values if groups is None else np.unique(groups))
        if n_patients >= needed:
            return []
        message = (
            f"The cohort is small: it has {n_patients} patients, and Riley's sample-size criteria "
            f"ask for about {needed} to estimate the residual standard deviation to within 10%."
        )
        return [Finding(code="small-cohort", message=message, remedy="Add patients.")]
