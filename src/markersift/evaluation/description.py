"""The patients in aggregate: how many were left out, and their markers in each stratum."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from markersift.cohort.blocks import lacking_comparisons
from markersift.cohort.types import Cohort
from markersift.core.arrays import Bools, Floats
from markersift.core.findings import Finding
from markersift.evaluation.held_out import Ranking
from markersift.evaluation.intervals import AnalyticIntervals
from markersift.results.common import FEWEST_VALUES, PERCENTILES, MarkerSummary
from markersift.results.estimates import Estimate
from markersift.stats.fold_auc import mid_ranks
from markersift.stats.rounding import round_summary, without_extremes

MOST_DESCRIBED = 40  # markers
_MOST_CODES = 4
_REASONS = {
    "unmatched-ids": "In only one of the two files",
    "repeated-samples": "A sample that was listed before",
    "where": "Not eligible",
    "holdout": "Held out to validate the final model",
    "assay-controls": "A quality control or a blank",
    "own-patients": "A patient that the model has learned from",
    "incomplete": "A marker is missing",
    "missing-outcome": "No outcome",
    "other-classes": "Of another class",
    "incomplete-sets": "Not in a matched set with a case and a control",
    "nuse": "The array failed its quality check",
    "no-prediction": "The model gives no prediction",
}


def exclusions(findings: Iterable[Finding]) -> dict[str, int]:
    """Return the number of rows that were left out for each reason."""
    counts = Counter[str]()
    for finding in findings:
        if finding.code in _REASONS and finding.ids:
            counts[_REASONS[finding.code]] += len(finding.ids)
    return dict(counts)


def has_enough_patients(cohort: Cohort, rows: Bools, fewest: int) -> bool:
    """Return whether some rows hold so many patients of every stratum, who can be compared."""
    return bool(rows.any()) and not lacking_comparisons(cohort.outcome, cohort.groups, rows, fewest)


def marker_summaries(cohort: Cohort, markers: Iterable[int]) -> list[MarkerSummary]:
    """Return the baseline characteristics for these markers."""
    return [_summary(cohort, j) for j in markers]


def _summary(cohort: Cohort, j: int) -> MarkerSummary:
    markers = cohort.markers
    strata = cohort.outcome.strata
    by_stratum = [markers.values[j, strata == k] for k in range(strata.max() + 1)]
    known = [values[~np.isnan(values)] for values in by_stratum]
    levels = dict(enumerate(markers.levels.get(j, ()))) or _codes(np.concatenate(known))
    return MarkerSummary(
        name=markers.names[j],
        unit=markers.units.get(markers.names[j]),
        missing=[int(np.isnan(values).sum()) for values in by_stratum],
        percentiles=[] if levels else _percentiles(known),
        counts={
            level: [int((values == code).sum()) for values in known]
            for code, level in levels.items()
        },
        concordance=_own_concordance(cohort, j),
    )


def _own_concordance(cohort: Cohort, j: int) -> Estimate | None:
    """Return how well a marker's values rank the patients in whom it was measured.

    A higher value counts as a higher score, whatever the data show. A category has no order, and
    an outcome with several scores has no one direction.
    """
    values = cohort.markers.values[j]
    rows = ~np.isnan(values)
    has_direction = j not in cohort.markers.levels and cohort.outcome.n_scores == 1
    if not has_direction or not has_enough_patients(cohort, rows, FEWEST_VALUES):
        return None
    # Ranks between 0 and 1 pass through any link without becoming ties.
    scores = mid_ranks(values[None, rows])[:, :, None] / len(values)
    ranking = Ranking.in_one_fold(cohort.outcome.identity_link().response(scores))
    return AnalyticIntervals(cohort.outcome.take(rows), cohort.groups_of(rows)).concordance(ranking)


def _codes(values: Floats) -> dict[int, str]:
    """Return the values of a numeric marker that takes only a few small whole ones, as levels."""
    distinct = np.unique(values)
    if len(distinct) > _MOST_CODES or not np.isin(distinct, range(-1, 10)).all():
        return {}
    return {int(code): f"{code:z.0f}" for code in distinct}


def _percentiles(by_stratum: list[Floats]) -> list[list[float] | None]:
    """Return each stratum's rounded percentiles, or None where it has too few values."""
    pooled = np.concatenate(by_stratum)
    scale = 0.0
    if len(pooled):
        scale = float(np.ptp(np.percentile(pooled, [25, 75])) or pooled.std())
    found: list[list[float] | None] = []
    for values in by_stratum:
        if len(values) < FEWEST_VALUES:
            found.append(None)
        else:
            # In a small group the outer percentiles would reach to its extremes.
            percentiles = np.percentile(without_extremes(values, 1), PERCENTILES)
            found.append([round_summary(value, scale) for value in percentiles])
    return found
