"""The calculator's fields, and the data by which its scripts read them as ``predict`` would."""

from typing import Any

import numpy as np

from markersift.model.apply import notation_of
from markersift.model.markers import Marker, NumericMarker
from markersift.model.plausibility import percent_divisors, possible_range
from markersift.model.saved import Model
from markersift.options.table import PredictOptions
from markersift.report.kinds.equation.score import Score
from markersift.report.parts import Block
from markersift.results.common import Evaluation
from markersift.tables.labels import label_key
from markersift.tables.missing import column_and_code
from markersift.tables.notation import Side
from markersift.tables.numbers import NO_NUMBER
from markersift.tables.ranges import WORD_FAMILIES, sides_of
from markersift.tables.scales import UNITS


def no_calculator(reason: str) -> Block:
    """Return the text that stands in a calculator's place."""
    return Block("text", "Calculator", [f"{reason} Use markersift predict."])


def calculator(results: Evaluation, model: Model, score: Score, class_names: list[str]) -> Block:
    """Return the calculator with the data that ``calculator.js`` reads, or why there is none."""
    if model.whole_sample:
        return no_calculator(
            "This model first normalises a whole sample, so the panel's values alone give no risk."
        )
    if not all(step.in_calculator for step in model.steps):
        return no_calculator("This model has a preprocessing step that the page cannot apply.")
    caption = (
        "An empty field is imputed as in the study. A value at a detection limit can be typed as "
        f"<2. Each bar is how far that marker moves the {score.noun} from its typical value. "
        "Nothing that you type leaves this page. For research use, and not for decisions on care."
    )
    derivations = list(map(model.derivation, model.marker_names))
    parts = [name for name in model.assays if name not in model.marker_names]
    content = {
        "model": model.model_dump(mode="json"),
        "fields": [_field(results, model, marker.name, marker) for marker in model.markers],
        "parts": [_field(results, model, name, None) for name in parts],
        "steps": [[step.model_dump(mode="json") for step in one.steps] for one in derivations],
        "measuring": [step.kind for step in model.measuring_steps],
        "possible": [_possible(marker) for marker in model.markers],
        "names": class_names,
        "ratios": {name: ratio.model_dump(mode="json") for name, ratio in model.ratios.items()},
        "prediction": score.prediction,
        "words": {
            "missing": sorted(NO_NUMBER),
            "families": {word: family.pattern for word, family in WORD_FAMILIES.items()},
        },
    }
    title = "Calculator" if model.outcome_kind == "continuous" else "Risk calculator"
    return Block("calculator", title, content, caption)


def _field(results: Evaluation, model: Model, name: str, marker: Marker | None) -> dict[str, Any]:
    """Return how to show and read a marker, or without one an assay that a ratio is made of."""
    labels = results.labels
    column = name if marker is None or name in model.ratios else model.derivation(name).column
    notation = notation_of(model, column, PredictOptions())
    numeric = marker if isinstance(marker, NumericMarker) else None
    own_unit = numeric.unit if numeric and numeric.unit not in UNITS.values() else None
    unit = labels.units.get(name, own_unit)
    sides: dict[str, Side] = {}
    for word in (*WORD_FAMILIES, *notation.sides):
        sides |= sides_of([word], column, np.array(notation.centiles), notation)
    stand_ins = {"below": notation.below, "above": notation.above}
    # Where the study had fractions, a typed % sign could mean either scale.
    takes_percent = numeric is None or percent_divisors(numeric, np.full(1, 50.0)) == [1]
    return {
        "name": name,
        "label": labels.name(name),
        "column": None if name in model.ratios or column == labels.name(name) else column,
        "unit": unit,
        "units": [label_key(one) for one in (unit, own_unit) if one],
        "percent": takes_percent,
        "choices": _choices(results, model, marker) if marker else None,
        "scale": notation.scale,
        "codes": _missing_codes(model, column),
        "words": {word: stand_ins[side] for word, side in sides.items()},
        "below": notation.below,
    }


def _choices(results: Evaluation, model: Model, marker: Marker) -> list[tuple[str, str]] | None:
    """Return each value and its name, for a category or for a number that codes one of two."""
    name = marker.name
    if not isinstance(marker, NumericMarker):
        return [(str(k), results.labels.value(name, one)) for k, one in enumerate(marker.levels)]
    codes = next((list(one.counts) for one in results.baseline if one.name == name), [])
    measuring = {step.kind for step in model.measuring_steps}
    is_as_typed = not any(step.kind in measuring for step in model.derivation(name).steps)
    if len(codes) != 2 or not is_as_typed or name in model.ratios or name in model.notations:
        return None
    return [(code, results.labels.value(name, code)) for code in codes]


def _missing_codes(model: Model, column: str) -> list[str]:
    """Return the label keys that the study declared to stand for no value in a column."""
    return [
        label_key(code)
        for name, code in map(column_and_code, model.missing)
        if name is None or label_key(name) == label_key(column)
    ]


def _possible(marker: Marker) -> list[float]:
    """Return the limits of a marker's possible values, as numbers that JSON can hold."""
    limits = possible_range(marker) if marker.kind == "numeric" else (-np.inf, np.inf)
    return np.nan_to_num(limits).tolist()
