"""The same held-out predictions, scored within subgroups of the patients."""

from collections.abc import Iterator

import numpy as np

from markersift.cohort.types import Cohort
from markersift.evaluation.classes.performance import rates, shown_classes
from markersift.evaluation.held_out import HeldOut, Ranking
from markersift.evaluation.intervals import Intervals
from markersift.outcomes.classes import as_classes
from markersift.results.classes import Subgroup
from markersift.stats.splits import patients_per_class

_FEWEST_PATIENTS = 5  # of each class


def by_subgroup(cohort: Cohort, held_out: HeldOut, intervals: Intervals) -> Iterator[Subgroup]:
    """Yield the figures for each level of each of the cohort's subgroup columns."""
    for column, labels in cohort.subgroups.items():
        for code in np.unique(labels.codes):
            level = labels.levels[code]
            rows = labels.codes == code
            outcome = as_classes(cohort.outcome.take(rows))
            groups = cohort.groups_of(rows)
            counts = np.bincount(outcome.codes, minlength=len(outcome.classes))
            patients = patients_per_class(outcome.codes, groups)
            if not counts.all() or patients.min() < _FEWEST_PATIENTS:
                yield Subgroup(column=column, level=level, classes=counts.tolist())
                continue
            own = intervals.for_rows(outcome, groups)
            # A fold may lack a class of the subgroup, so the folds are pooled.
            pooled = Ranking.in_one_fold(held_out.ranking.percentiles[:, rows])
            sensitivity, specificity = rates(own, held_out.labels[:, rows], shown_classes(outcome))
            two_classes = outcome.positive is not None
            yield Subgroup(
                column=column,
                level=level,
                classes=counts.tolist(),
                concordance=own.concordance(pooled),
                sensitivity=sensitivity,
                specificity=specificity,
                mean_risk=held_out.response[:, rows, 1].mean() if two_classes else None,
            )
