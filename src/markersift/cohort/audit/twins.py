"""Markers that are a continuous outcome or a follow-up time again, in another unit or form."""

from collections.abc import Collection

import numpy as np

from markersift.cohort.audit.stops import Stops
from markersift.cohort.roles import CLINICAL_WIDTH, MOST_LEVELS
from markersift.cohort.types import Markers
from markersift.core.arrays import Floats
from markersift.core.errors import as_list, quoted
from markersift.outcomes.base import Outcome
from markersift.outcomes.continuous import Continuous
from markersift.outcomes.survival import Survival
from markersift.stats.fold_auc import mid_ranks
from markersift.tables.table import Table

_TWIN = 0.99  # Spearman's correlation
_FEWEST_ROWS = 15
_FEWEST_CUT = 4  # rows beyond a cut, and one more for each range


def check_twins(
    stops: Stops, table: Table, markers: Markers, outcome: Outcome, allowed: Collection[int]
) -> None:
    """Add a stop for the markers that put the rows in the outcome's own order."""
    if isinstance(outcome, Survival):
        name = outcome.time_name
        target = outcome.time
        has_event = outcome.event > 0
    elif isinstance(outcome, Continuous):
        name = outcome.name
        target = outcome.values
        has_event = np.ones(len(target), bool)
    else:
        return
    suspects = np.arange(len(markers.names))
    if len(suspects) > CLINICAL_WIDTH:
        # Ranking every gene would be slow, and a twin is among those that correlate most.
        centred = np.nan_to_num(markers.values - np.nanmean(markers.values, axis=1, keepdims=True))
        ranks = mid_ranks(target[None])[0]
        strength = abs(centred @ ranks) / np.linalg.norm(centred, axis=1).clip(1e-300)
        suspects = np.argsort(-strength)[:CLINICAL_WIDTH]
    allowed_names = {table.names[column] for column in allowed}
    twins = [
        markers.names[j]
        for j in suspects.tolist()
        if markers.names[j] not in allowed_names
        and (
            _are_twins(markers.values[j], target)
            or _is_cut_from(markers.values[j, has_event], target[has_event])
        )
    ]
    if twins:
        stops.add(
            "restates-outcome",
            f"'{name}' can be read off {quoted(twins)}, which has its order or was cut from it. "
            f"That would make any panel look good. Leave it out with --drop '{as_list(twins)}' "
            "or, if it is a real marker that is known beforehand, name it in --allow.",
            drop=twins,
        )


def _is_cut_from(values: Floats, target: Floats) -> bool:
    """Return whether each of a few values has a range of the target to itself, but for slips."""
    present = ~np.isnan(values)
    counts = np.sort(np.unique(values[present], return_counts=True)[1])
    if not 2 <= len(counts) <= MOST_LEVELS or present.sum() < _FEWEST_ROWS:
        return False
    n_in_minority = counts[:-1].sum()
    ordered = values[present][np.lexsort((values[present], target[present]))]
    n_slips = (np.count_nonzero(np.diff(ordered)) - (len(counts) - 1)) / 2
    return bool(n_in_minority >= _FEWEST_CUT + len(counts) and n_slips <= n_in_minority / 25)


def _are_twins(values: Floats, target: Floats) -> bool:
    present = ~np.isnan(values)
    if present.sum() < _FEWEST_ROWS or not (np.ptp(values[present]) and np.ptp(target[present])):
        return False
    ranks = mid_ranks(np.array([values[present], target[present]]))
    return bool(abs(np.corrcoef(*ranks)[0, 1]) >= _TWIN)
