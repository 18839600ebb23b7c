"""An equation that a user typed into a TOML file, as a model. docs/equations.md has the format."""

import math
import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, Strict, ValidationError

from markersift._version import __version__
from markersift.core.errors import InputError, quoted, suggestion
from markersift.core.schema import FORMAT, Content
from markersift.model.markers import CategoricalMarker, Marker, NumericMarker
from markersift.model.predictors.linear import Linear
from markersift.model.predictors.terms import Factor, Term
from markersift.options.values import Label, Proportion
from markersift.outcomes.class_link import ClassLink
from markersift.tables.formats.text import read_toml
from markersift.tables.labels import label_key

TYPED = "typed equation"
_LOGARITHM = re.compile(r"(ln|log|log2|log10)\s*\((.+)\)", re.IGNORECASE)
_BASES = {"ln": math.e, "log2": 2, "log10": 10}
_POWER = re.compile(r"(.+?)\s*\^\s*([2-4])")
_SHIFT = re.compile(r"(.+?)\s*([-+\N{MINUS SIGN}])\s*(\d+\.?\d*|\.\d+)")
_HYPHENATED = re.compile(r".*\S-[\d.]+")  # as CA19-9 is
_LEVEL = re.compile(r"\[?(.+?)\s*(?<![<>!=])==?\s*(.+?)\]?")
# A star that is followed by a digit is a part of a name, such as HLA-B*27.
_TIMES = re.compile(r"\s*[*\N{MULTIPLICATION SIGN}](?!\d)\s*")
_Number = Annotated[float, Strict()]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    outcome: Label
    positive: Label
    negative: Label
    intercept: _Number
    threshold: Proportion = 0.5
    coefficients: dict[str, _Number] = Field(min_length=1)


class _Typed(NamedTuple):
    """One factor of a term, as it was typed."""

    name: str
    level: str | None = None
    origin: float = 0.0
    base: float | None = None  # of its logarithm


def read_equation(path: Path) -> Content:
    """Return the fields of the model that a file describes, or name the first fault in it."""
    content, _ = read_toml(path)
    try:
        return _model_fields(_checked(content))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(content: dict[str, Any]) -> _File:
    keys = [key.casefold() for key in content]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"'{repeated[0]}' is given twice. Delete one.")
    content = dict(zip(keys, content.values(), strict=True))
    for key in content:
        if key not in _File.model_fields:
            raise InputError(
                f"'{key}' is no part of an equation. {suggestion(key, _File.model_fields)} A term "
                "belongs below the line [coefficients]."
            )
    try:
        file = _File(**content)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][-1])
        if first["type"] == "missing":
            place = " It belongs above the line [coefficients]." if key != "coefficients" else ""
            raise InputError(f"'{key}' is missing.{place}") from None
        if isinstance(first["input"], dict) and len(first["loc"]) > 1:
            raise InputError(
                f"the term that starts with '{key}.' has a full stop. Put it in quotation marks."
            ) from None
        rule = first["msg"].replace("Input should", "It must")
        raise InputError(f"'{key}' cannot be {first['input']!r}. {rule}.") from None
    if label_key(file.positive) == label_key(file.negative):
        raise InputError("'positive' and 'negative' are the same class. Name both classes.")
    if "threshold" in file.coefficients:
        raise InputError("'threshold' belongs above the line [coefficients].")
    return file


def _factors(text: str) -> list[_Typed]:
    """Return the factors of a term, where a power counts as so many equal ones."""
    factors = []
    for part in _TIMES.split(text.strip().replace("**", "^")):
        power = _POWER.fullmatch(part)
        factors += [_factor(power[1] if power else part)] * int(power[2] if power else 1)
    return factors


def _factor(text: str) -> _Typed:
    if not text:
        raise InputError("a term is empty. Give it a column's name.")
    if level := _LEVEL.fullmatch(text):
        return _Typed(level[1], level=level[2])
    base = None
    inner = None
    if logarithm := _LOGARITHM.fullmatch(text):
        if logarithm[1].casefold() not in _BASES:
            raise InputError(f"'{text}' does not say its base. Write ln, log2 or log10.")
        base = _BASES[logarithm[1].casefold()]
        inner = logarithm[2].strip()
    elif text.startswith("(") and text.endswith(")"):
        inner = text[1:-1].strip()
    is_name = not inner or (base is not None and _HYPHENATED.fullmatch(inner))
    if not is_name and (shift := _SHIFT.fullmatch(inner or "")):
        origin = float(shift[3]) * (-1 if shift[2] == "+" else 1)
        return _Typed(shift[1], origin=origin, base=base)
    return _Typed(inner or text, base=base)


def _markers(terms: list[tuple[list[_Typed], float]]) -> list[Marker]:
    """Return the markers in the order of their first use. Names match whatever their case."""
    uses: dict[str, list[_Typed]] = {}
    for factors, _ in terms:
        for factor in factors:
            uses.setdefault(label_key(factor.name), []).append(factor)
    in_use = {_key(factor) for factors, value in terms if value for factor in factors}
    markers: list[Marker] = []
    for own in uses.values():
        name = own[0].name
        levels = {_key(factor): factor.level for factor in own if factor.level is not None}
        if not levels:
            markers.append(NumericMarker(name=name, fill=None, usual=None, mean=None, sd=None))
            continue
        if any(factor.level is None for factor in own):
            raise InputError(f"'{name}' is used both as a number and as a category. Choose one.")
        reference = next((key for key in levels if key not in in_use), None)
        if reference is None or len(levels) < 2:
            raise InputError(
                f"'{name}' has only {quoted(levels.values())}. List all its categories, and give "
                f'the reference the coefficient 0, as in "{name} = other" = 0.'
            )
        in_order = [levels.pop(reference), *levels.values()]
        markers.append(CategoricalMarker(name=name, levels=in_order, shares=None))
    return markers


def _key(factor: _Typed) -> tuple[str, str | None]:
    return label_key(factor.name), factor.level and label_key(factor.level)


def _model_fields(file: _File) -> Content:
    terms = [(_factors(text), value) for text, value in file.coefficients.items()]
    markers = _markers(terms)
    keys = []
    for marker in markers:
        levels = marker.levels[1:] if isinstance(marker, CategoricalMarker) else [None]
        keys += [_key(_Typed(marker.name, level)) for level in levels]

    coef = [0.0] * len(keys)
    further = []
    seen: dict[tuple[str, ...], str] = {}
    for text, (factors, value) in zip(file.coefficients, terms, strict=True):
        meaning = tuple(sorted(str((_key(one), one.origin, one.base)) for one in factors))
        if seen.setdefault(meaning, text) != text:
            raise InputError(f"'{seen[meaning]}' and '{text}' are the same term. Delete one.")
        if not value:
            continue
        columns = [keys.index(_key(factor)) for factor in factors]
        if len(factors) == 1 and not factors[0].origin and factors[0].base is None:
            coef[columns[0]] = value
            continue
        saved = [
            Factor(column=column, origin=one.origin, function="ln" if one.base else "identity")
            for column, one in zip(columns, factors, strict=True)
        ]
        further.append(Term(factors=saved))
        coef.append(value / math.prod(math.log(one.base) for one in factors if one.base))

    classes = [file.negative, file.positive]
    return {
        "format": FORMAT,
        "markersift": __version__,
        "method": TYPED,
        "verdict": None,
        "development": None,
        "outcome": file.outcome,
        "classes": classes,
        "labels": {label: label for label in classes},
        "class_shares": None,
        "prevalence": None,
        "id_column": None,
        "missing": [],
        "steps": [],
        "markers": markers,
        "predictor": Linear(
            intercept=np.array([file.intercept]), coef=np.array([coef]), terms=further
        ),
        "link": ClassLink(shift=np.zeros(2), threshold=file.threshold),
    }
