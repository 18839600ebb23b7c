"""A point score as people read it: the card, and the table from its total to the risk."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from markersift.cohort.rare import RARE
from markersift.core.arrays import NamedArrays
from markersift.core.errors import InputError, quoted
from markersift.model.markers import CategoricalMarker, Marker
from markersift.model.prediction_columns import prediction_columns
from markersift.model.predictors.points import Item, PointScore
from markersift.outcomes.base import Outcome
from markersift.preprocessing.steps.ratios import Ratio
from markersift.tables.scales import UNITS

if TYPE_CHECKING:
    from markersift.model.saved import Model

AT_LEAST = "\N{GREATER-THAN OR EQUAL TO}"
AT_MOST = "\N{LESS-THAN OR EQUAL TO}"
MISSING = "No value"


class CardLine(NamedTuple):
    """One line of the card. Of a marker's lines, a patient meets exactly one."""

    marker: str
    value: str
    points: int


def require_one_risk(outcome: Outcome) -> None:
    """Refuse an outcome that is not predicted by one risk, which is all that a total can give."""
    if outcome.kind == "continuous":
        raise InputError(
            "--points needs two classes or a time to an event, and this outcome is continuous. "
            "Leave it out."
        )
    if outcome.kind == "matched":
        raise InputError(
            "--points needs absolute risks, which matched sets do not give. Leave it out."
        )
    if outcome.n_scores > 1:
        raise InputError(
            f"--points needs two classes, not {quoted(outcome.strata_names)}. Choose them with "
            "--classes or --merge."
        )


def point_score(model: "Model") -> PointScore:
    """Return the model's point score, or refuse a model that is none."""
    if not isinstance(model.predictor, PointScore):
        raise InputError("This model is not a point score. Run its study with --points.")
    return model.predictor


def card_lines(model: "Model") -> list[CardLine]:
    """Return each marker's bands or levels with their points, and then what a gap in it scores."""
    score = point_score(model)
    if_missing = score.rows(model.panel().encoding.typical[None])
    lines = []
    for marker, item, (typical,) in zip(model.markers, score.items, if_missing, strict=True):
        ratio = model.ratios.get(marker.name)
        rows = list(zip(band_names(marker, item, ratio), item.points, strict=True))
        missing = MISSING
        if ratio is not None and ratio.if_zero is not None:
            rows += _if_not_detected(ratio, item)
            missing += ", or neither is detected"
        rows.append((missing, item.points[typical]))
        lines += [CardLine(marker_title(model, marker), value, points) for value, points in rows]
    return lines


def risk_table(model: "Model") -> NamedArrays:
    """Return every possible total as ``points``, with the columns that ``predict`` gives for it."""
    totals = np.array(point_score(model).totals())
    prediction = model.link.predict(totals[:, None].astype(np.float64))
    return {"points": totals, **prediction_columns(model, prediction, model.prevalence)}


def marker_title(model: "Model", marker: Marker) -> str:
    """Return what is to be looked up, with its unit and any column of another name."""
    if ratio := model.ratios.get(marker.name):
        sign = {"ratio": "/", "difference": "\N{MINUS SIGN}", "order": "against"}[ratio.form]
        return f"{ratio.numerator} {sign} {ratio.denominator}"
    column = model.derivation(marker.name).column
    remarks = [] if column == marker.name else [column]
    if marker.kind == "numeric" and marker.unit and marker.unit not in UNITS.values():
        remarks.append(marker.unit)
    return f"{marker.name} ({', '.join(remarks)})" if remarks else marker.name


def _if_not_detected(ratio: Ratio, item: Item) -> list[tuple[str, int]]:
    assert ratio.if_zero is not None
    bands = item.bands(np.array(ratio.if_zero), item.cuts)
    parts = zip((ratio.numerator, ratio.denominator), bands, strict=True)
    return [(f"Only {name} is not detected", item.points[band]) for name, band in parts]


def band_names(marker: Marker, item: Item, ratio: Ratio | None) -> list[str]:
    """Return the name of each of an item's bands, such that every value is in exactly one."""
    if isinstance(marker, CategoricalMarker):
        return ["Any other category" if level == RARE else level for level in marker.levels]
    if ratio is not None and item.scale == "order":
        signs = np.array(["<", "=", ">"])
        bands = item.bands(np.array([0, 0.5, 1]), item.cuts)
        either = (" or ".join(signs[bands == band]) for band in range(len(item.points)))
        return [f"{ratio.numerator} {sign} {ratio.denominator}" for sign in either]
    if item.scale == "binary":
        return ["0", "1"]
    if item.scale == "count":
        return _whole_number_bands([int(cut) for cut in item.cuts])
    cuts = [_written(cut, item) for cut in item.cuts]
    between = [f"{AT_LEAST} {low} and < {high}" for low, high in pairwise(cuts)]
    return [f"< {cuts[0]}", *between, f"{AT_LEAST} {cuts[-1]}"]


def _whole_number_bands(cuts: list[int]) -> list[str]:
    between = [
        f"{low}" if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(cuts)
    ]
    lowest = "0" if cuts[0] == 1 else f"{AT_MOST} {cuts[0] - 1}"
    return [lowest, *between, f"{AT_LEAST} {cuts[-1]}"]


def _written(cut: float, item: Item) -> str:
    """Return a cut with all its digits and no exponent, as a laboratory would write it."""
    number = np.format_float_positional(cut, trim="-").replace("-", "\N{MINUS SIGN}")
    if item.scale == "titre":
        return f"1:{number}"
    if item.scale == "grade":
        return "trace" if cut < 1 else f"{number}+"
    return number
