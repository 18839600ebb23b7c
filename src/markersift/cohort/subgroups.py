"""The subgroups that a column makes of the patients."""

from collections.abc import Iterable

import numpy as np

from markersift.cohort.roles import MOST_LEVELS
from markersift.core.arrays import Ints
from markersift.stats.rounding import coarse
from markersift.tables.labels import Labels
from markersift.tables.missing import Missing, labels_of
from markersift.tables.numbers import read_numbers
from markersift.tables.table import Table

_FEWEST = 5  # patients; the name of a smaller subgroup might point to a patient
_MOST_CODES = 6  # a column of more different numbers is a measurement


def read_subgroups(
    table: Table, names: Iterable[str], missing: Missing, groups: Ints | None
) -> dict[str, Labels]:
    places = (table.find(name, "--subgroup") for name in names)
    return {
        table.names[place]: _subgroups(table, place, missing.of(place), groups) for place in places
    }


def _subgroups(table: Table, place: int, missing: set[str], groups: Ints | None) -> Labels:
    labels, name = labels_of(table, place, missing), table.names[place]
    levels, codes = list(labels.levels), labels.codes
    if len(levels) > _MOST_CODES and name not in table.categorical:
        numbers = read_numbers(table, place, missing)
        if not numbers.words.any():
            cut = coarse(np.nanmedian(numbers.values), float(np.nanstd(numbers.values)))
            levels, upper = [f"up to {cut:.12g}", f"above {cut:.12g}"], numbers.values > cut
            if upper.sum() < (numbers.values < cut).sum() / 2:  # many are at the cut
                levels, upper = [f"below {cut:.12g}", f"{cut:.12g} or more"], numbers.values >= cut
            codes = np.where(np.isnan(numbers.values), -1, upper)
    if len(levels) > MOST_LEVELS:
        raise table.error(
            f"'{name}' (--subgroup) has {len(levels):,} different values, and the limit is "
            f"{MOST_LEVELS}. Join them into fewer."
        )
    patient = np.arange(len(codes)) if groups is None else groups
    rare = np.array([len(set(patient[codes == k])) < _FEWEST for k in range(len(levels))] + [False])
    codes = np.where(codes < 0, len(levels) + 1, np.where(rare[codes], len(levels), codes))
    return Labels((*levels, "(rare values)", "(missing)"), codes, ())
