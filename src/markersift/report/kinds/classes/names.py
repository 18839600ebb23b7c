"""How the report names the classes and the statistic that ranks them."""

import re

from markersift.report.kinds.base import Group, Terms
from markersift.results.classes import Performance
from markersift.results.common import Evaluation
from markersift.results.external import Updating

_BARE_LABEL = re.compile(r"[-+]?[\d.]*|y|n|yes|no|t|f|true|false")


def terms(results: Evaluation) -> Terms:
    """Return the names of the outcome, its classes and the AUC."""
    groups = [
        Group(label=label, name=class_name(results, label), n_rows=n_rows)
        for label, n_rows in results.data.classes.items()
    ]
    return Terms(
        statistic="AUC",
        statistic_with_article="an AUC",
        headline_statistic="AUC" if results.data.positive else "mean AUC over pairs of classes",
        target=target(results),
        group_noun="class",
        groups=groups,
        squared_error="Brier score",
        glossary_template="glossary-classes.html",
    )


def class_name(results: Evaluation, label: str) -> str:
    """Return a class's name. A label such as 1 or yes says nothing without its column's name."""
    outcome = results.data.outcome
    shown = results.labels.value(outcome, label)
    if _BARE_LABEL.fullmatch(shown.casefold()):
        return f"{results.labels.name(outcome)} = {shown}"
    return shown


def class_names(results: Evaluation) -> list[str]:
    """Return the name of every class, in the order of their codes."""
    return [class_name(results, label) for label in results.data.classes]


def target(results: Evaluation) -> str:
    """Return what the model predicts, in quotes: the positive class, or else the outcome."""
    if results.data.positive:
        return f"'{class_name(results, results.data.positive)}'"
    return f"'{results.labels.name(results.data.outcome)}'"


def performance_of(results: Evaluation | Updating) -> Performance:
    """Return the performance as that of classes."""
    assert isinstance(results.performance, Performance)
    return results.performance
