"""Each site's discrimination and calibration, and their random-effects summaries."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from markersift.cohort.blocks import lacking_comparisons
from markersift.cohort.outcome.reading import FEWEST_PATIENTS
from markersift.cohort.types import Cohort
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.evaluation import matched
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.survival.horizon import observed_risk
from markersift.outcomes.base import Outcome, strata_sizes
from markersift.outcomes.classes import Classes
from markersift.outcomes.continuous import PREDICTED, Continuous
from markersift.outcomes.matched import Matched
from markersift.outcomes.survival import RISK, Survival
from markersift.results.estimates import Estimate
from markersift.results.sites import Pooled, Site, SiteSummary
from markersift.stats.calibration_line import calibration_line
from markersift.stats.censored_concordance import horizon_weights
from markersift.stats.delong import standard_error
from markersift.stats.horizon import calibration_slope
from markersift.stats.least_squares import least_squares
from markersift.stats.random_effects import random_effects
from markersift.stats.roc import Z_95
from markersift.stats.splits import patients_per_class

# A figure's name, its value on the scale on which it is pooled, and its standard error there.
_Figure = tuple[str, float, float]
_FROM_POOLING_SCALE: dict[str, Callable[[Any], Any]] = {
    "concordance": expit,
    "slope": np.asarray,
    "observed_to_expected": lambda logarithm: np.exp(np.clip(logarithm, -700, 700)),
    "mean_error": np.asarray,
}
_NEEDED = {
    "classes": f"{FEWEST_PATIENTS} patients of each class",
    "survival": f"{FEWEST_PATIENTS} patients with the event",
    "continuous": f"{2 * FEWEST_PATIENTS} patients whose outcomes differ",
    "matched": f"{FEWEST_PATIENTS} matched sets",
}


class BySite(NamedTuple):
    """The records of the sites, which are empty for a cohort without any."""

    sites: list[Site]
    summary: SiteSummary | None
    findings: list[Finding]


def by_site(cohort: Cohort, held_out: HeldOut) -> BySite:
    """Return each site's figures and their summary, for predictions by one model at each site."""
    if cohort.sites is None:
        return BySite([], None, [])
    sites = []
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in _FROM_POOLING_SCALE}
    for code, site in enumerate(cohort.sites.names):
        rows = cohort.sites.codes == code
        outcome = cohort.outcome.take(rows)
        estimates = {}
        if _has_figures(cohort, rows):
            response = held_out.response[0, rows]
            for name, value, error in _figures(outcome, cohort.groups_of(rows), response):
                found[name].append((value, error))
                limits = value + Z_95 * error * np.array([-1, 1])
                estimates[name] = Estimate(**_on_own_scale(name, value, limits))
        counts = list(strata_sizes(outcome).values()) if len(outcome) >= FEWEST_PATIENTS else None
        sites.append(Site(name=site, n_samples=len(outcome), classes=counts, **estimates))
    pooled = {name: _pooled(name, each) for name, each in found.items() if len(each) > 1}
    summary = SiteSummary(column=cohort.sites.column, **pooled)
    return BySite(sites, summary, _small_sites(sites, cohort.outcome))


def _has_figures(cohort: Cohort, rows: Bools) -> bool:
    """Return whether a site has as many patients to compare as ``_NEEDED`` says."""
    if isinstance(cohort.outcome, Classes):
        return lacking_comparisons(cohort.outcome, cohort.groups, rows) is None
    outcome = cohort.outcome.take(rows)
    assert outcome.within is not None
    counts = outcome.within.compared_rows()
    fewest = 2 * FEWEST_PATIENTS
    if isinstance(outcome, Survival):
        counts &= outcome.event > 0
        fewest = FEWEST_PATIENTS
    patients = cohort.rows if cohort.groups is None else cohort.groups
    return len(np.unique(patients[rows][counts])) >= fewest


def _on_own_scale(name: str, value: float, limits: Any) -> dict[str, float]:
    estimate, low, high = _FROM_POOLING_SCALE[name]([value, *limits]).tolist()
    return {"estimate": estimate, "low": low, "high": high}


def _pooled(name: str, each: list[tuple[float, float]]) -> Pooled:
    fit = random_effects(*np.transpose(each))
    prediction = fit.prediction and tuple(_FROM_POOLING_SCALE[name](fit.prediction).tolist())
    return Pooled(
        **_on_own_scale(name, fit.mean, fit.limits),
        n_sites=len(each),
        tau2=fit.tau2,
        prediction=prediction,
    )


def _small_sites(sites: list[Site], outcome: Outcome) -> list[Finding]:
    names = [site.name for site in sites if site.concordance is None]
    if not names:
        return []
    message = (
        f"There are no figures for {quoted(names, 12)}: a site needs {_NEEDED[outcome.kind]}. "
        "Such a site is still predicted, and counts in the overall estimate "
        "as far as its patients' outcomes differ."
    )
    return [Finding(code="small-site", message=message)]


def _figures(outcome: Outcome, groups: Ints | None, response: Floats) -> Iterator[_Figure]:
    """Yield the figures of one site that are defined. A patient's rows count as one."""
    yield _concordance(outcome, groups, response)
    if isinstance(outcome, Matched) and not outcome.has_replicates:
        groups = None  # the slope's error is that of sets already
    rows_per_patient = 1 if groups is None else len(groups) / len(np.unique(groups))
    for name, value, error in _calibration(outcome, response):
        if np.isfinite(value) and 0 < error < np.inf:
            yield name, value, error * np.sqrt(rows_per_patient)


def _concordance(outcome: Outcome, groups: Ints | None, response: Floats) -> _Figure:
    one_fold = np.zeros(len(outcome), np.int64)
    (value,), (influence,) = outcome.concordance_influence(response[None], one_fold)
    error = standard_error(influence, outcome.strata, groups)
    if error < 1e-12:  # the order is perfect, or all predictions are equal
        patients = patients_per_class(outcome.strata, groups)
        margin = 0.5 / (len(outcome) + 1) ** 2  # less than one pair, for a finite logit
        value = np.clip(value, margin, 1 - margin)
        error = outcome.concordance_error(value, patients.astype(float))
    return "concordance", float(logit(value)), error / (value * (1 - value))


def _calibration(outcome: Outcome, response: Floats) -> Iterator[_Figure]:
    """Yield the calibration slope, and the calibration in the large."""
    if isinstance(outcome, Continuous):
        predicted = response[:, PREDICTED]
        errors = outcome.values - predicted
        yield "mean_error", errors.mean(), errors.std(ddof=1) / np.sqrt(len(errors))
        if np.ptp(predicted) and (fit := least_squares(predicted[:, None], outcome.values, None)):
            yield "slope", fit.coef[0], fit.errors[0]
    elif isinstance(outcome, Survival):
        follow_up = (outcome.time, outcome.status, outcome.horizon)
        risks = response[:, RISK]
        n_cases = horizon_weights(*follow_up)[0].sum()
        if not n_cases:
            return
        if (observed := observed_risk(outcome, None)) is not None:
            yield "observed_to_expected", np.log(observed.estimate / risks.mean()), n_cases**-0.5
        if (slope := calibration_slope(*follow_up, risks)) is not None:
            yield "slope", slope[0], slope[1]
    elif isinstance(outcome, Matched):
        if (within_sets := matched.calibration_slope(outcome, response.T)) is not None:
            yield "slope", *within_sets
    elif outcome.n_scores == 1:
        positive = outcome.strata == 1
        risks = response[:, 1]
        error = np.sqrt((1 - positive.mean()) / positive.sum())
        yield "observed_to_expected", np.log(positive.mean() / risks.mean()), error
        line = calibration_line(positive, risks)
        if line.slope is not None:
            yield "slope", line.slope, line.slope_error
