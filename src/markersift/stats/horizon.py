"""How well risks of an event by a horizon agree with censored follow-up (McLernon et al. 2023)."""

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.bands import Smooth
from markersift.stats.cox import CoxFit
from markersift.stats.follow_up import CENSORED
from markersift.stats.incidence import Incidence
from markersift.stats.odds import benefit_of_treating
from markersift.stats.splines import spline_columns, three_knots

_CLIP = 1e-12


def brier_terms(is_case: Bools, weights: Floats, risks: Floats | float) -> Floats:
    """Return each row's weighted squared error, whose mean over all rows is the Brier score."""
    return weights * (is_case - np.asarray(risks)) ** 2


def cut_at(time: Floats, status: Ints, horizon: float) -> tuple[Floats, Ints]:
    """Return the times and statuses with all follow-up censored at the horizon."""
    return np.minimum(time, horizon), np.where(time > horizon, CENSORED, status)


def _log_hazard(risks: Floats) -> Floats:
    """Return log(-log(1 - risk)), which is a Cox model's score plus a constant."""
    return np.log(-np.log1p(-np.clip(risks, _CLIP, 1 - _CLIP)))


def calibration_slope(
    time: Floats, status: Ints, horizon: float, risks: Floats, groups: Ints | None = None
) -> tuple[float, float] | None:
    """Return the Cox coefficient of the risks' log hazard up to the horizon, and its error.

    There is none if the risks are all equal, or if they order the events perfectly.
    """
    fit = CoxFit(_log_hazard(risks)[:, None], *cut_at(time, status, horizon))
    if fit.separated or not fit.used[0]:
        return None
    return float(fit.coef[0]), float(fit.errors(groups)[0])


class CalibrationCurve:
    """The observed risk as a smooth function of the predicted one (Austin et al. 2020).

    It is a Cox fit, up to the horizon, on a restricted cubic spline of log(-log(1 - risk)).
    """

    def __init__(self, time: Floats, status: Ints, horizon: float, risks: Floats) -> None:
        values = _log_hazard(risks)
        self._risks = risks
        self._horizon = horizon
        self._knots = three_knots(values)
        self._fit = CoxFit(spline_columns(values, self._knots), *cut_at(time, status, horizon))

    def observed(self, risks: Floats) -> Floats:
        """Return the observed risk at some predicted ones."""
        return self._fit.risk(spline_columns(_log_hazard(risks), self._knots), self._horizon)

    def smooth(self, risks: Floats) -> Smooth:
        """Return log(-log(1 - observed risk)) at some predicted risks, with its errors."""
        columns = spline_columns(_log_hazard(risks), self._knots)
        errors = self._fit.log_hazard_errors(columns, self._horizon)
        return Smooth(_log_hazard(self.observed(risks)), errors)

    def distances(self) -> tuple[float, float, float]:
        """Return ICI, E50 and E90: the mean, median and 90th centile of |observed - predicted|."""
        distance = abs(self.observed(self._risks) - self._risks)
        median, ninetieth = np.quantile(distance, [0.5, 0.9])
        return float(distance.mean()), float(median), float(ninetieth)


def net_benefit(
    time: Floats, status: Ints, horizon: float, risks: Floats, thresholds: Floats
) -> list[float | None]:
    """Return the net benefit of treating those whose risk is above each threshold, all below 1.

    ``risks`` is (repeats, rows), and the repeats are pooled. The benefit is None where the
    follow-up of those who are treated ends, censored, before the horizon (Vickers et al. 2008).
    """
    incidence = Incidence(*cut_at(time, status, horizon))
    benefits: list[float | None] = []
    for threshold in thresholds.tolist():
        treated = (risks > threshold).mean(axis=0)
        share = float(treated.mean())
        risk = incidence.by(horizon, treated) if share else 0.0
        benefits.append(
            None if risk is None else float(share * benefit_of_treating(risk, threshold))
        )
    return benefits
