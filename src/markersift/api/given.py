"""What a study was given: its table, and its options from a file and from the call."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from markersift.core.errors import InputError
from markersift.study.settings import Settings
from markersift.study.settings_file import SettingsFile, read_settings
from markersift.tables.read import Source, without_frame


def resolve(
    table: Source | None, file: str | PathLike[str] | None, options: dict[str, Any]
) -> tuple[Source, pd.DataFrame | None, Settings]:
    """Return the table, a sample sheet if it is a DataFrame, and the settings from all sources."""
    saved = SettingsFile({}, lenient=False) if file is None else read_settings(Path(file))
    given = {name: value for name, value in options.items() if value is not None}
    merged = saved.options | given
    named_table = merged.pop("data", None)
    if table is None:
        table = named_table
    if table is None:
        raise InputError(
            "Name the file to read, or give --settings a file that names it as 'data'."
        )
    merged, samples = without_frame(merged)
    lenient = saved.options.keys() - given.keys() if saved.lenient else set()
    return table, samples, Settings.checked(merged, lenient)
