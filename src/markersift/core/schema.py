"""Building blocks of the JSON files."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from markersift.core.arrays import Floats, Ints
from markersift.core.errors import InputError

FORMAT = 1


class Record(BaseModel):
    """An immutable part of a file. Unknown keys and numbers that are not finite are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


def _array(dimensions: int, dtype: type = np.float64) -> PlainValidator:
    def validate(value: Any) -> Any:
        array = np.asarray(value)
        fits = array.dtype.kind in "if" and np.can_cast(array.dtype, dtype)
        if array.ndim != dimensions or not fits or not np.isfinite(array).all():
            raise ValueError(f"expected finite numbers in {dimensions} dimension(s)")
        return array.astype(dtype, order="C", copy=False)

    return PlainValidator(validate)


_AS_LIST = PlainSerializer(lambda array: array.tolist())
Vector = Annotated[Floats, _array(1), _AS_LIST]
Matrix = Annotated[Floats, _array(2), _AS_LIST]
Indices = Annotated[Ints, _array(1, np.int64), _AS_LIST]


def load(kind: Any, path: Path, usual_name: str) -> Any:
    """Read and check a file that markersift wrote, as a kind of record or a union of them."""
    remedy = f"Use an unedited {usual_name} from 'markersift discover'."
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). {remedy}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not JSON ({error}). {remedy}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path}: has format {version}, and this markersift reads up to {FORMAT}. "
            "Upgrade markersift."
        )
    try:
        return TypeAdapter(kind).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{path}: damaged, or not a {usual_name} (at {place}: {cause}). {remedy}"
        ) from None
