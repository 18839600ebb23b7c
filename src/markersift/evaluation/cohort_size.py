"""The finding that a cohort fails Riley's criteria against overfitting."""

from collections.abc import Callable

from markersift.cohort.types import Cohort
from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.model.panel import Panel

# Riley's criteria are for a model that fits every candidate. Past so many, nobody would, and the
# figure that they give is no target for a study.
_MOST_FITTED = 50


def small_cohort(
    cohort: Cohort,
    panel: Panel,
    n_patients: int,
    needed: Callable[[int], int],
    size: str,
    expecting: str,
) -> list[Finding]:
    """Return a finding if the patients are fewer than are ``needed`` for so many parameters.

    ``size`` is a sentence on the cohort's size, and ``expecting`` the performance that is assumed.
    """
    extra_levels = sum(len(levels) - 2 for levels in cohort.markers.levels.values())
    n_parameters = len(cohort.markers.names) + extra_levels
    if n_patients >= needed(n_parameters):
        return []
    candidates = counted(n_parameters, "candidate parameter")
    n_fixed = max(len(panel.encoding.marker), 1)
    for_panel = (
        f"{needed(n_fixed):,} patients for a model of this panel's size "
        f"({counted(n_fixed, 'parameter')}) if its markers are fixed beforehand"
    )
    if n_parameters > _MOST_FITTED and n_fixed < n_parameters:
        sizes = f"{for_panel}. Selecting them from {candidates} takes more"
    else:
        sizes = f"{needed(n_parameters):,} patients for all {candidates}"
        if n_fixed < n_parameters:
            sizes += f", and {for_panel}"
    message = (
        f"{size} To limit overfitting at {expecting}, Riley's sample-size criteria ask for "
        f"{sizes}. The cross-validated estimate allows for this, but another cohort may well give "
        "another panel."
    )
    return [Finding(code="small-cohort", message=message)]
