"""The types of options' values, which accept what people give in Python, TOML and a shell."""

import csv
import io
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer


def _as_label(value: Any) -> Any:
    is_number = isinstance(value, int | float) or hasattr(value, "item")
    return str(value) if is_number else value


def _as_labels(value: Any) -> Any:
    if value is None:
        return ()
    if isinstance(value, str | int | float):
        return (_as_label(value),)
    if isinstance(value, Mapping) or not hasattr(value, "__iter__"):
        return value
    return tuple(map(_as_label, value))


def _as_codes(value: Any) -> Any:
    """Read ``{"chol": [0]}`` as ``chol=0``."""
    if not isinstance(value, Mapping):
        return _as_labels(value)
    return tuple(f"{name}={code}" for name, codes in value.items() for code in _as_labels(codes))


def _as_file_name(value: Any) -> Any:
    return fspath(value) if isinstance(value, PathLike) else value


def _as_tables(value: Any) -> Any:
    return tuple(map(_as_file_name, value if isinstance(value, list | tuple) else [value]))


def _table_paths(tables: tuple[Any, ...]) -> list[str]:
    return [table if isinstance(table, str) else A_DATA_FRAME for table in tables]


A_DATA_FRAME = "(a DataFrame)"  # which stands for one among saved settings
Label = Annotated[str, BeforeValidator(_as_label)]
LabelList = Annotated[tuple[str, ...], BeforeValidator(_as_labels)]
MissingCodes = Annotated[tuple[str, ...], BeforeValidator(_as_codes)]
Conditions = MissingCodes  # which are written alike, as in site=A or {"site": ["A"]}
FileName = Annotated[str, BeforeValidator(_as_file_name)]
Tables = Annotated[  # paths or DataFrames
    tuple[Any, ...], BeforeValidator(_as_tables), PlainSerializer(_table_paths, when_used="json")
]
Proportion = Annotated[float, Field(gt=0, lt=1)]


def parse_list(texts: Iterable[str]) -> list[str]:
    """Return the names in a list that uses commas, a repeated option, or both.

    A name that holds a comma is quoted as in CSV.
    """
    lines = (" ".join(text.splitlines()) for text in texts)
    rows = csv.reader(lines, skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def list_text(names: Iterable[str]) -> str:
    """Return the text from which ``parse_list`` gets these names."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(" ".join(name.splitlines()) for name in names)
    return text.getvalue()


def parse_merges(texts: list[str]) -> dict[str, list[str]]:
    """Return the members of each name, from texts such as ``NEW=A,B``."""
    merges: dict[str, list[str]] = {}
    for text in texts:
        name, _, members = text.partition("=")
        merges.setdefault(name.strip(), []).extend(parse_list([members]))
    return merges


def parse_weights(texts: list[str]) -> dict[str, str]:
    """Return the weight of each name, from texts such as ``A=0,B=2``."""
    pairs = (item.rpartition("=") for item in parse_list(texts))
    return {name.strip(): weight for name, _, weight in pairs}
