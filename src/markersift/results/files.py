"""Reading ``results.json``."""

from os import PathLike
from pathlib import Path
from typing import Annotated

from pydantic import Field

from markersift.core import schema
from markersift.results.external import ValidationResults
from markersift.results.study import Results

_EITHER = Annotated[Results | ValidationResults, Field(discriminator="kind")]


def load_results(path: str | PathLike[str]) -> Results | ValidationResults:
    """Read a ``results.json`` of any released format, or the one in a folder."""
    path = Path(path)
    return schema.load(_EITHER, path / "results.json" if path.is_dir() else path, "results.json")
