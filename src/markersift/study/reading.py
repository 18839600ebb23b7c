"""From what the user gave to the cohort that is studied."""

import hashlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePath
from typing import NamedTuple

from markersift.cohort.build import build_cohort
from markersift.cohort.holdout import Split, split_table
from markersift.cohort.repeats import without_repeats
from markersift.options.table import TableOptions
from markersift.preprocessing.setup import Preprocessed, require_known_steps, set_up_steps
from markersift.study.settings import Settings, study_options
from markersift.tables.read import Source, read_table
from markersift.tables.table import Table


@dataclass(frozen=True)
class StudyInput:
    """What a study keeps of its table. The cells themselves can be freed."""

    preprocessed: Preprocessed
    columns: list[str]  # all of the table's, markers or not
    file: str | None
    sha256: str
    split: Split | None  # with --holdout, which keeps the cells


class StudyTable(NamedTuple):
    """The rows that a study may learn from, and the options by which they are read."""

    table: Table
    options: TableOptions
    split: Split | None


def read_for(source: Source, samples: Source | None, settings: Settings) -> StudyTable:
    """Read a study's table with its sample sheet, and set any held-out rows aside."""
    require_known_steps(settings.expression)
    options = settings.table
    expected = [] if options.outcome is None else [options.outcome]
    table = read_table(source, expected, options, samples)
    split = None
    if settings.validation.holdout:
        split = split_table(table, options, settings.validation.holdout)
        table = split.development()
        options = split.options
    if "repeats" in settings.expression.requested:
        table = without_repeats(table, options)
    return StudyTable(table, options, split)


def read_cohort(source: Source, samples: Source | None, settings: Settings) -> StudyInput:
    """Read and audit the table, and set up the preprocessing steps."""
    table, options, split = read_for(source, samples, settings)
    renamed = settings.expression.annotation is not None
    cohort = build_cohort(table, options, renamed=renamed).by_id()
    preprocessed = set_up_steps(table, cohort, options, settings.expression)
    return StudyInput(preprocessed, table.names, file_name(source), table.sha256, split)


def file_name(source: Source) -> str | None:
    """Return a file's name without its folder, or None for a DataFrame."""
    return PurePath(source).name if isinstance(source, str | PathLike) else None


def side_file_digests(settings: Settings) -> dict[str, str]:
    """Return the SHA-256 of each further file that a study reads, by its option's name."""
    digests = {}
    given = settings.flat()
    for option in study_options():
        # A sample sheet and further tables are a part of the table's own digest.
        # Labels change no result.
        is_exempt = option.name in ("samples", "tables", "labels")
        if option.is_file and not is_exempt and given[option.name] is not None:
            path = Path(given[option.name])
            if path.is_file():
                with path.open("rb") as file:
                    digests[option.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests
