"""The score that ``validate --compare`` sets against the model, and the paired test."""

from pathlib import Path

import numpy as np

from markersift.cohort.columns import row_ids
from markersift.cohort.witnesses import witnesses
from markersift.core.arrays import Floats
from markersift.core.errors import InputError, quoted, suggestion
from markersift.evaluation.held_out import HeldOut, Ranking
from markersift.evaluation.intervals import AnalyticIntervals
from markersift.evaluation.shift import CovariateShift
from markersift.model.apply import apply_model
from markersift.model.new_cohort import NewCohort
from markersift.model.saved import load_model
from markersift.options.table import PredictOptions
from markersift.outcomes.base import Outcome
from markersift.results.external import Comparison
from markersift.tables.missing import Missing
from markersift.tables.numbers import read_numbers, require_numbers
from markersift.tables.table import Table


def compare(name: str, new: NewCohort, held_out: HeldOut, options: PredictOptions) -> Comparison:
    """Return the paired test against a column or a model, on the rows that have both."""
    table = new.table
    cohort = new.cohort
    outcome = cohort.outcome
    scores = _scores(name, table, outcome, options)[~new.applied.refused]
    both = ~np.isnan(scores.sum(axis=1))
    if np.bincount(outcome.strata[both], minlength=outcome.strata.max() + 1).min() < 2:
        raise table.error(
            f"--compare '{name}' has a value for fewer than 2 patients of a {outcome.stratum_term}."
        )
    intervals = AnalyticIntervals(outcome.take(both), cohort.groups_of(both))
    ours = Ranking.in_one_fold(held_out.response[:, both, : scores.shape[1]])
    theirs = Ranking.in_one_fold(scores[None, both])
    difference, p = intervals.paired_test(ours, theirs)
    return Comparison(
        name=name,
        n_samples=both.sum(),
        concordance=intervals.concordance(theirs),
        difference=difference,
        p=p,
    )


def _scores(name: str, table: Table, outcome: Outcome, options: PredictOptions) -> Floats:
    """Return the comparator's score for each row, as a response, and NaN where it has none."""
    classes = outcome.strata_names if outcome.kind == "classes" else ()
    if (column := table.look_up(name)) is not None:
        if len(classes) > 2:
            raise table.error(
                "one column of scores can be compared only with a model of two classes."
            )
        numbers = read_numbers(table, column, Missing(table, options.missing).of(column))
        require_numbers(table, column, numbers, "--compare needs scores that rise with the risk.")
        return np.column_stack([-numbers.values, numbers.values] if classes else [numbers.values])
    if not Path(name).exists():
        raise table.error(
            f"--compare '{name}' is neither a column nor a file. {suggestion(name, table.names)}"
        )
    other = load_model(name)
    if other.outcome_kind != outcome.kind:
        raise InputError(
            f"{name}: is a model of another kind of outcome. --compare needs the same."
        )
    if outcome.kind == "matched" and tuple(other.classes) != outcome.strata_names:
        raise InputError(f"{name}: has other cases or controls. --compare needs the same.")
    if classes and set(other.classes) != set(classes):
        raise InputError(
            f"{name}: has the classes {quoted(other.classes)}, and the model "
            f"{quoted(classes)}. --compare needs the same."
        )
    applied = apply_model(other, table, options)
    overlap = None
    if (known := other.fingerprints) is not None:
        ids = row_ids(table, applied.id_column)
        overlap = known.overlap(ids, applied.markers, witnesses(table, known.witnesses))
    if CovariateShift(other, applied, overlap).own_cohort:
        raise InputError(
            f"{name}: was fitted to these patients, so it would be favoured. Give --compare a "
            "model of other patients."
        )
    risks = applied.prediction.response[:, list(map(other.classes.index, classes)) or [0]]
    return np.where(applied.refused[:, None], np.nan, risks)
