"""From what the user gave to the cohort that is studied."""

from os import PathLike
from pathlib import PurePath

import numpy as np

from markersift.cohort.build import build_cohort
from markersift.cohort.repeats import without_repeats
from markersift.cohort.types import Cohort
from markersift.study.description import exclusions
from markersift.study.expression import Arrays, set_up_arrays
from markersift.study.results import Data
from markersift.study.settings import Settings
from markersift.tables.read import Source, read_table
from markersift.tables.table import Table


def read_for(source: Source, samples: Source | None, settings: Settings) -> Table:
    expected = [] if settings.outcome is None else [settings.outcome]
    table = read_table(source, expected, settings, samples)
    return without_repeats(table, settings) if "repeats" in settings.steps else table


def read_cohort(
    source: Source, samples: Source | None, settings: Settings
) -> tuple[Data, Arrays, list[str]]:
    """Also gives the names of all the table's columns."""
    table = read_for(source, samples, settings)
    arrays = set_up_arrays(table, build_cohort(table, settings).by_id(), settings)
    return data_of(arrays.cohort, source, table.sha256), arrays, table.names


def data_of(cohort: Cohort, source: Source, sha256: str) -> Data:
    y = cohort.outcome.codes
    return Data(
        file=PurePath(source).name if isinstance(source, str | PathLike) else None,
        sha256=sha256,
        outcome=cohort.outcome.name,
        left_out=exclusions(cohort.findings),
        n_samples=len(y),
        n_patients=len(y if cohort.groups is None else np.unique(cohort.groups)),
        n_markers=len(cohort.markers.names),
        classes=dict(zip(cohort.outcome.classes, np.bincount(y).tolist(), strict=True)),
        positive=cohort.outcome.positive,
    )
