"""What each of several tables adds: the study is repeated without it, in the same folds."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from markersift.cohort.parts import rows_with_any, table_of_each
from markersift.core.arrays import Ints
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import Intervals
from markersift.results.study import TableResult
from markersift.study.setup import Stage, StudySetup
from markersift.validation.nested import Plan, cross_validate
from markersift.validation.procedure import Fitted


def without_each_table(study: StudySetup, plan: Plan, folds: Ints) -> dict[int, HeldOut]:
    """Return the held-out predictions of the search without each table, by the table's index."""
    constraints = study.procedure.constraints
    searching = study.procedure.choice_only()
    found = {}
    for table, markers in constraints.candidates_by_table().items():
        procedure = replace(searching, constraints=replace(constraints, withheld=markers))
        own = replace(plan, procedure=procedure, limits={}, name=f"without-{table}")
        found[table] = cross_validate(own, study.cohort, folds, study.seed(Stage.FOLDS)).whole
    return found


def table_results(
    study: StudySetup,
    fitted: Fitted,
    whole: HeldOut,
    without: Mapping[int, HeldOut],
    intervals: Intervals,
) -> tuple[TableResult, ...]:
    """Return each table's markers, the patients that it lacks, and its paired gain."""
    parts = study.input.preprocessed.parts
    markers = fitted.prepared.measured
    table_of = table_of_each(markers.names, parts)
    results = []
    for k, part in enumerate(parts):
        own = np.flatnonzero(table_of == k)
        ranking = without[k].ranking if k in without else None
        result = TableResult(
            name=part.name,
            n_markers=len(own),
            n_lacking=int((~rows_with_any(markers, own)).sum()) if len(own) else 0,
            markers=markers.names_of(np.intersect1d(fitted.panel.markers, own)),
            concordance_without=None if ranking is None else intervals.concordance(ranking),
            concordance_gain=(
                None if ranking is None else intervals.difference(whole.ranking, ranking)
            ),
        )
        results.append(result)
    return tuple(results)
