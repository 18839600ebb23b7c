"""What the report says and shows for each kind of outcome.

A kind is a module or a package that satisfies ``ReportKind``, and one entry in ``_KINDS``.
"""

from markersift.report.kinds import classes, continuous, matched, survival
from markersift.report.kinds.base import ReportKind, Terms
from markersift.results.common import Evaluation

_KINDS: dict[str, ReportKind] = {
    "classes": classes,
    "survival": survival,
    "continuous": continuous,
    "matched": matched,
}


def kind_of(results: Evaluation) -> ReportKind:
    """Return the part of the report that is particular to these results' kind of outcome."""
    return _KINDS[results.data.outcome_kind]


def terms_of(results: Evaluation) -> Terms:
    """Return the names that the report uses for these results' outcome and statistic."""
    return kind_of(results).terms(results)
