"""What a front end must know before any table is read. Nothing here imports NumPy."""

from markersift.options.base import declared
from markersift.options.running import RunOptions
from markersift.options.table import ExternalOptions, PredictOptions
from markersift.study.settings import study_options
from markersift.tables.limits import MOST_BYTES, require_size

__all__ = ["MOST_BYTES", "OPTIONS", "require_size"]

# The options of each command that reads a table.
OPTIONS = {
    "discover": [*study_options(), *declared([RunOptions])],
    "predict": declared([PredictOptions]),
    "validate": declared([ExternalOptions]),
}
