"""The records that the JSON files are made of, and reading such a file in any released format."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Final

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import InputError

FORMAT: Final = 2
Content = dict[str, Any]
# Takes a file's content in one format, and returns it in the next. It changes nothing in place.
Migration = Callable[[Content], Content]


class Record(BaseModel):
    """An immutable part of a file. Unknown keys and numbers that are not finite are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def to_json(self) -> str:
        """Return the record as the text of a JSON file."""
        return self.model_dump_json(indent=1) + "\n"

    def to_json_for(self, outcome_kind: str) -> str:
        """Return the same, with the concordance called ``auc`` only where there are classes."""
        has_classes = outcome_kind in ("classes", "matched")
        return self.model_dump_json(indent=1, by_alias=has_classes) + "\n"


class ConcordanceRecord(Record):
    """A record with fields named for the concordance, by which every kind of outcome is ranked.

    The concordance of classes is the AUC, and users know it by that name. So ``concordance`` in
    a field's name is ``auc`` in their files, and either spelling reads the attribute.
    """

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("concordance", "auc"),
        populate_by_name=True,
        serialize_by_alias=True,
    )

    if not TYPE_CHECKING:  # or the type checker would accept any attribute

        def __getattr__(self, name: str) -> Any:
            field = name.replace("auc", "concordance")
            if field in self.__dict__:
                return self.__dict__[field]
            return super().__getattr__(name)


def _array(dimensions: int, dtype: type = np.float64) -> PlainValidator:
    def validate(value: Any) -> Any:
        array = np.asarray(value)
        kinds = "b" if dtype is np.bool_ else "if"
        fits = array.dtype.kind in kinds and np.can_cast(array.dtype, dtype)
        if array.ndim != dimensions or not fits or not np.isfinite(array).all():
            raise ValueError(f"expected finite numbers in {dimensions} dimension(s)")
        return array.astype(dtype, order="C", copy=False)

    return PlainValidator(validate)


_AS_LIST = PlainSerializer(lambda array: array.tolist())
Vector = Annotated[Floats, _array(1), _AS_LIST]
Matrix = Annotated[Floats, _array(2), _AS_LIST]
Indices = Annotated[Ints, _array(1, np.int64), _AS_LIST]
Flags = Annotated[Bools, _array(1, np.bool_), _AS_LIST]


def migrated(content: Any, migrations: Mapping[int, Migration]) -> Any:
    """Return a file's content in the newest format. ``migrations`` are keyed by the older one."""
    version = _format_of(content)
    if version not in migrations:
        return content
    try:
        for older in range(version, FORMAT):
            content = migrations[older](content)
    except KeyError as error:
        raise ValueError(f"the key {error} is missing") from None
    except (TypeError, AttributeError, IndexError):
        raise ValueError(f"a part is not as format {version} has it") from None
    return content


def _format_of(content: Any) -> int:
    """Return the format that the content states, or 0."""
    version = content.get("format") if isinstance(content, dict) else None
    return version if isinstance(version, int) else 0


def load(kind: Any, path: Path, usual_name: str) -> Any:
    """Read and check a file that markersift wrote, as a kind of record or a union of them."""
    remedy = f"Use an unedited {usual_name} from 'markersift discover'."
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). {remedy}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not JSON ({error}). {remedy}") from None
    if (version := _format_of(content)) > FORMAT:
        raise InputError(
            f"{path}: has format {version}, and this markersift reads up to {FORMAT}. "
            "Upgrade markersift."
        )
    try:
        return TypeAdapter(kind).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        location = ".".join(map(str, first["loc"])) or "the top level"
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{path}: damaged, or not a {usual_name} (at {location}: {cause}). {remedy}"
        ) from None
