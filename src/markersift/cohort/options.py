"""What the user says about a table."""

from os import PathLike, fspath
from typing import Annotated, Any

from pydantic import BeforeValidator

from markersift.schema import Record


def _as_label(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) or hasattr(value, "item") else value


def as_labels(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        value = () if value is None else (value,)
    return tuple(map(_as_label, value))


Label = Annotated[str, BeforeValidator(_as_label)]
LabelList = Annotated[tuple[str, ...], BeforeValidator(as_labels)]
FileName = Annotated[str, BeforeValidator(lambda v: fspath(v) if isinstance(v, PathLike) else v)]


class TableOptions(Record):
    outcome: Label
    positive: Label | None = None
    classes: LabelList = ()
    id: Label | None = None
    group: Label | None = None
    drop: LabelList = ()
    allow: LabelList = ()
    categorical: LabelList = ()
    missing: LabelList = ()
    encoding: str | None = None
    decimal: str | None = None
