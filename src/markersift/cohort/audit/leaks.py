"""Outcome leakage: columns that restate the outcome, follow from it, or nearly do.

These checks use the outcome of every row, so they never choose or leave out a marker: they stop
the run, or say what they saw.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy.special import bdtr, gammaln

from markersift.cohort.audit.association import (
    STRONG_ASSOCIATION,
    cramers_v,
    one_row_per_patient,
)
from markersift.cohort.audit.stops import Stops
from markersift.cohort.columns import Columns, Reading, significance_level
from markersift.cohort.parts import clinical_columns
from markersift.cohort.roles import CLINICAL_WIDTH, MOST_LEVELS
from markersift.cohort.types import Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import as_list, clauses_of, quoted
from markersift.core.findings import Finding
from markersift.outcomes.classes import Classes
from markersift.outcomes.matched import Matched
from markersift.stats.contingency import contingency_table
from markersift.stats.roc import auc
from markersift.tables.labels import Labels
from markersift.tables.table import Table

_ERROR_RATE = 0.02  # this share of a class's rows may be typing errors
_NEAR_PERFECT_AUC = 0.99
_FEWEST_ROWS_FOR_AUC = 10  # in each class
_MOST_LEVELS_IF_WIDE = 6


@dataclass(frozen=True, kw_only=True)
class LeakageTest:
    """The tests of whether one column determines the outcome.

    Attributes
    ----------
    alpha : the significance level for one column.
    many_markers : then a measurement may well separate the classes, as one gene among thousands.
    many_incomplete : whether many markers have missing values. Then a protein may well be found in
        one class alone.
    """

    outcome: Classes
    groups: Ints | None
    alpha: float
    many_markers: bool
    many_incomplete: bool

    def describe_leak(self, reading: Reading) -> str | None:
        """Return a clause that says how a column determines the outcome, or None if it does not."""
        values, y = one_row_per_patient(reading.values, self.outcome, self.groups)
        present = ~np.isnan(values)
        if not self.many_incomplete and (classes := self._unrecorded_classes(present, y)):
            return f"it is not recorded for {quoted(classes)}"
        values = values[present]
        y = y[present]
        if len(np.unique(y)) < 2:
            return None
        most_levels = _MOST_LEVELS_IF_WIDE if self.many_markers else MOST_LEVELS
        if _is_discrete(reading, most_levels) and self._partitions(values, y):
            return "its values tell the classes apart"
        is_numeric = not isinstance(reading.content, Labels)
        if is_numeric and not self.many_markers and self._separates_classes(values, y):
            return f"{quoted(self.outcome.classes)} do not overlap on it"
        if is_numeric and not self.many_markers and self._orders_matched_sets(reading.values):
            return "it tells the case from the controls in nearly every matched set"
        return None

    def _orders_matched_sets(self, values: Floats) -> bool:
        """Return whether the cases are all but always above their controls, or below them.

        The age at the end of follow-up does that in a nested case-control study, however much
        cases and controls overlap. The p-value is at most that of the sign test.
        """
        present = ~np.isnan(values)
        if not isinstance(self.outcome, Matched) or not present.any():
            return False
        sets = self.outcome.take(present).within
        share_wrong = 0.5 - abs(float(sets.concordance(values[present, None])) - 0.5)
        p_value = 2 * bdtr(np.ceil(share_wrong * len(sets)), len(sets), 0.5)
        return bool(share_wrong <= _ERROR_RATE and p_value < self.alpha)

    def partitions_classes(self, values: Floats) -> bool:
        """Return whether a column's values, with NaN for a gap, tell the classes apart."""
        values, y = one_row_per_patient(values, self.outcome, self.groups)
        present = ~np.isnan(values)
        return len(np.unique(y[present])) > 1 and self._partitions(values[present], y[present])

    def _unrecorded_classes(self, present: Bools, y: Ints) -> list[str]:
        """Return the classes in which a column is all but never recorded, if in another it is.

        The p-value is the hypergeometric probability of so few recorded values in those classes,
        times 2^classes for the choice of the classes.
        """
        class_sizes = np.bincount(y)
        recorded_share = np.bincount(y, present) / class_sizes
        is_unrecorded = recorded_share <= _ERROR_RATE
        if not is_unrecorded.any() or recorded_share.max() < 0.5:
            return []
        in_those_classes = is_unrecorded[y]
        n_recorded = int(present.sum())
        n_errors = int(present[in_those_classes].sum())
        log_probability = (
            _log_choose(int(in_those_classes.sum()), n_errors)
            + _log_choose(int((~in_those_classes).sum()), n_recorded - n_errors)
            - _log_choose(len(y), n_recorded)
        )
        if log_probability + len(class_sizes) * np.log(2) < np.log(self.alpha):
            return [self.outcome.classes[k] for k in np.flatnonzero(is_unrecorded)]
        return []

    def _partitions(self, values: Floats, y: Ints) -> bool:
        """Return whether the values fall into sets that share no class, beyond chance.

        With two classes, a few rows may disagree. The p-value is at most
        2^(values + classes - 2) * C(n, errors) / C(n, rows in the set of the first class).
        """
        counts = contingency_table(values, y)
        n_values, n_classes = counts.shape
        class_sizes = counts.sum(axis=0)
        n_errors = 0
        if n_classes == 2:
            usual_class = (counts / class_sizes).argmax(axis=1)
            errors = np.where(usual_class[:, None] != np.arange(2), counts, 0)
            if (errors.sum(axis=0) > _ERROR_RATE * class_sizes).any():
                return False
            counts = counts - errors
            n_errors = int(errors.sum())
        component = _class_components(counts)
        n_rows = int(class_sizes.sum())
        n_first_set = int(class_sizes[component == component[0]].sum())
        log_ways = (n_values + n_classes - 2) * np.log(2) + _log_choose(n_rows, n_errors)
        log_p_value = log_ways - _log_choose(n_rows, n_first_set)
        return n_first_set < n_rows and log_p_value < np.log(self.alpha)

    def _separates_classes(self, values: Floats, y: Ints) -> bool:
        """Return whether the ranges of the classes do not overlap, beyond chance.

        For K classes of n_k rows, the p-value is K! * prod_k n_k! / n!.
        """
        classes, sizes = np.unique(y, return_counts=True)
        ranges = np.array(sorted((values[y == k].min(), values[y == k].max()) for k in classes))
        are_disjoint = (ranges[:-1, 1] < ranges[1:, 0]).all()
        log_p_value = gammaln(len(sizes) + 1) + gammaln(sizes + 1).sum() - gammaln(len(y) + 1)
        return bool(are_disjoint and log_p_value < np.log(self.alpha))

    def has_informative_missingness(self, reading: Reading) -> bool:
        """Return whether being recorded at all is strongly associated with the outcome."""
        present = ~np.isnan(reading.values)
        if present.all() or self.many_incomplete:
            return False
        return cramers_v(present.astype(float), self.outcome, self.groups) >= STRONG_ASSOCIATION

    def has_near_perfect_auc(self, reading: Reading) -> bool:
        """Return whether a column alone all but separates two classes, in either direction."""
        if self.outcome.codes.max() != 1 or self.many_markers:
            return False
        present = ~np.isnan(reading.values)
        y = self.outcome.codes[present]
        if np.bincount(y, minlength=2).min() < _FEWEST_ROWS_FOR_AUC:
            return False
        is_case = y == 1
        scores = reading.values[present]
        if isinstance(reading.content, Labels):  # score each level by its share of cases
            codes = scores.astype(np.int64)
            scores = np.bincount(codes, is_case)[codes] / np.bincount(codes)[codes]
        return bool(abs(auc(is_case, scores) - 0.5) >= _NEAR_PERFECT_AUC - 0.5)


def leakage_test(
    table: Table, markers: Markers, outcome: Classes, groups: Ints | None
) -> LeakageTest:
    """Return the leakage test that suits a table of this width."""
    return LeakageTest(
        outcome=outcome,
        groups=groups,
        alpha=significance_level(table),
        many_markers=len(markers.names) > CLINICAL_WIDTH,
        many_incomplete=bool(markers.incomplete.sum() > CLINICAL_WIDTH),
    )


def check_leaks(
    stops: Stops, table: Table, columns: Columns, is_marker: Bools, test: LeakageTest
) -> list[Finding]:
    """Add a stop for the markers that determine the outcome, and return findings on near misses.

    Columns that ``--allow`` names, and the measurements of an assay, are not tested.
    """
    suspects = [
        reading
        for reading in columns.readings
        if is_marker[reading.column]
        and reading.column not in columns.allowed
        and (reading.column < table.n_descriptions or not table.assay)
    ]
    # A sample sheet is a clinical table, however wide the matrix beside it.
    sheet_test = replace(test, many_markers=False, many_incomplete=False)
    is_clinical = clinical_columns(table)
    leaks = {}
    for reading in suspects:
        own_test = sheet_test if is_clinical[reading.column] else test
        if description := own_test.describe_leak(reading):
            leaks[reading.name] = description
    if leaks:
        stops.add("restates-outcome", _leak_message(test.outcome, leaks), drop=list(leaks))
    others = [reading for reading in suspects if reading.name not in leaks]
    return list(_near_misses(test, others))


def _leak_message(outcome: Classes, leaks: dict[str, str]) -> str:
    """Return the message for the columns in ``leaks``, which says how each leaks the outcome."""
    listed = clauses_of([f"'{name}' ({description})" for name, description in leaks.items()])
    names = as_list(leaks)
    return (
        f"the outcome '{outcome.name}' can be read off {listed}. Such a column restates the "
        f"outcome or follows from it, and would make any panel look good. Leave it out with --drop "
        f"'{names}' or, if it is a real marker that is known beforehand, name it in --allow."
    )


def _near_misses(test: LeakageTest, readings: Sequence[Reading]) -> Iterator[Finding]:
    """Yield findings on the columns that may leak the outcome, but do not stop the run."""
    names = [reading.name for reading in readings if test.has_near_perfect_auc(reading)]
    if names:
        message = f"The AUC of a single column is {_NEAR_PERFECT_AUC} or more for {quoted(names)}."
        yield Finding(code="near-outcome", message=message)
    names = [reading.name for reading in readings if test.has_informative_missingness(reading)]
    if names:
        message = f"Whether a value was recorded depends much on the outcome, for {quoted(names)}."
        yield Finding(code="informative-missingness", message=message)


def _is_discrete(reading: Reading, most_levels: int) -> bool:
    """Return whether a column holds labels, or no more than ``most_levels`` distinct numbers."""
    if isinstance(reading.content, Labels):
        return True
    values = reading.values
    return len(np.unique(values[~np.isnan(values)])) <= most_levels


def _class_components(counts: Ints) -> Ints:
    """Return each class's connected component, where classes that share a value are connected.

    ``counts`` has shape (values, classes).
    """
    n_values, n_classes = counts.shape
    n_nodes = n_values + n_classes
    value_nodes, classes = np.nonzero(counts)
    class_nodes = n_values + classes
    edges = scipy.sparse.coo_array(
        (np.ones_like(classes), (value_nodes, class_nodes)), shape=(n_nodes, n_nodes)
    )
    _, component = scipy.sparse.csgraph.connected_components(edges, directed=False)
    return component[n_values:]


def _log_choose(n: int, k: int) -> float:
    """Return the logarithm of the binomial coefficient C(n, k)."""
    return float(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
