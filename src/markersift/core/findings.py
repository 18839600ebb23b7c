"""What the user should know, each kind under a stable code. findings.toml defines the codes."""

import tomllib
from importlib.resources import files
from typing import Any

from pydantic import Field, model_validator

from markersift.core.errors import Choice
from markersift.core.schema import Record

# By topic and then by code: its "meaning" and its default "remedy".
CATALOGUE: dict[str, dict[str, dict[str, str]]] = tomllib.loads(
    files("markersift.core").joinpath("findings.toml").read_text("utf-8")
)
REMEDIES = {code: entry["remedy"] for topic in CATALOGUE.values() for code, entry in topic.items()}


class Finding(Record):
    """Something that the user should know about their data or study, and what to do about it.

    The sample ``ids`` behind a finding are never written to a shared file.
    """

    code: str
    message: str
    remedy: str = ""  # by default, that of its code
    ids: tuple[str, ...] = Field(default=(), exclude=True)
    # For a finding about single cells, the column of each of the IDs.
    columns: tuple[str, ...] = Field(default=(), exclude=True)
    # For a finding that stops a study, the options that would settle it. Any one of them will do.
    choices: tuple[Choice, ...] = Field(default=(), exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _with_remedy(cls, given: Any) -> Any:
        """Fill in the remedy of the code, unless one is given."""
        if isinstance(given, dict) and given.get("code") in REMEDIES:
            return {"remedy": REMEDIES[given["code"]], **given}
        return given
