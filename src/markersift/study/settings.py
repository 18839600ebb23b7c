"""Everything that decides a study's result."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, ValidationError

from markersift.cohort.options import LabelList, TableOptions
from markersift.errors import InputError, suggestion
from markersift.methods.options import MethodOptions


class Settings(MethodOptions, TableOptions):
    method: LabelList = ("auto",)
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Annotated[int, Field(ge=1, le=1000)] = 10
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 0
    seed: NonNegativeInt = 0


def make_settings(options: dict[str, Any]) -> Settings:
    """Check options given by name. None stands for the default."""
    for name in options.keys() - Settings.model_fields.keys():
        raise InputError(f"'{name}' is not an option. {suggestion(name, Settings.model_fields)}")
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        rule = first["msg"].replace("Input should", "It must")
        raise InputError(f"--{option} cannot be {first['input']!r}. {rule}.") from None
