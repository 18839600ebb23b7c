"""What the user says about a table."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, ValidationError

from markersift.core.errors import InputError, suggestion
from markersift.core.schema import Record


def _as_label(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) or hasattr(value, "item") else value


def as_labels(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        value = () if value is None else (value,)
    if isinstance(value, Mapping) or not hasattr(value, "__iter__"):
        return value
    return tuple(map(_as_label, value))


def _as_codes(value: Any) -> Any:
    """``{"chol": [0]}`` stands for ``chol=0``."""
    if isinstance(value, Mapping):
        return tuple(f"{name}={code}" for name, codes in value.items() for code in as_labels(codes))
    return as_labels(value)


Label = Annotated[str, BeforeValidator(_as_label)]
LabelList = Annotated[tuple[str, ...], BeforeValidator(as_labels)]
FileName = Annotated[str, BeforeValidator(lambda v: fspath(v) if isinstance(v, PathLike) else v)]
Share = Annotated[float, Field(gt=0, lt=1)]


class ReadOptions(Record):
    """How to read the cells."""

    sheet: Label | None = None
    samples: FileName | None = None
    samples_sheet: Label | None = None
    id: Label | None = None
    missing: Annotated[tuple[str, ...], BeforeValidator(_as_codes)] = ()
    encoding: str | None = None
    decimal: str | None = None


class PredictOptions(ReadOptions):
    prevalence: Share | None = None


class TableOptions(ReadOptions):
    """What the columns mean."""

    outcome: Label | None = None
    positive: Label | None = None
    classes: LabelList = ()
    merge: dict[Label, LabelList] = Field(default_factory=dict)
    group: Label | None = None
    drop: LabelList = ()
    allow: LabelList = ()
    categorical: LabelList = ()
    covariates: LabelList = ()
    keep: LabelList = ()
    subgroup: LabelList = ()


Options = TypeVar("Options", bound=ReadOptions)


def checked_options(kind: type[Options], options: dict[str, Any]) -> Options:
    """Check options given by name. None stands for the default."""
    for name in options.keys() - kind.model_fields.keys():
        raise InputError(f"'{name}' is not an option. {suggestion(name, kind.model_fields)}")
    try:
        return kind(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        rule = first["msg"].replace("Input should", "It must")
        raise InputError(f"--{option} cannot be {first['input']!r}. {rule}.") from None
