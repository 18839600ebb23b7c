"""The model for use by hand or in the page: a calculator, its equation and a nomogram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.exhibits import Cell, Table
from markersift.model.markers import CategoricalMarker
from markersift.model.predictors.linear import Linear
from markersift.model.predictors.vote import PairwiseVote
from markersift.model.saved import Model
from markersift.report.formatting import MINUS
from markersift.report.kinds.equation.calculator import calculator, no_calculator
from markersift.report.kinds.equation.ratios import ratio_parts
from markersift.report.kinds.equation.score import Score, score_of
from markersift.report.parts import Block, Part
from markersift.results.display_names import DisplayNames
from markersift.results.study import Results
from markersift.tables.scales import UNITS

_MAX_NOMOGRAM_MARKERS = 15
_TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class _Equation:
    """A linear score: ``intercept + coef @ terms``, where ``coef`` has shape (terms,)."""

    title: str
    intercept: float
    coef: Floats


@dataclass(frozen=True, kw_only=True)
class _Formula:
    """What the page needs to know of a model's preprocessing and predictor."""

    score: Score
    terms: list[str]  # the name of each of the predictor's columns, and of its further terms
    equations: list[_Equation]  # none, if the predictor is not linear
    fills: list[_Equation]  # that give a missing column from the others
    is_logistic: bool  # one logistic regression, binary or multinomial, and no vote
    needs_whole_sample: bool  # to normalise it, before the panel's values mean anything


def model_parts(results: Results, class_names: Sequence[str] = ()) -> list[Part]:
    """Return the calculator, the equation and the nomogram, as far as the model has them."""
    model = results.model
    if model is None or not model.markers:
        return [no_calculator("This model holds patients' values, or is too large for the page.")]
    names = list(class_names)
    formula = _read_formula(results, model, names)
    parts = [*_equation_parts(formula), *ratio_parts(model, results.labels)]
    parts += _inputs_table(model, results.labels)
    if model.outcome_kind == "matched":  # one patient's score says nothing by itself
        return parts
    parts.insert(0, calculator(results, model, formula.score, names))
    if not isinstance(model.predictor, Linear) or len(names) > 2:
        return parts
    # They import Matplotlib, which is slow to import and which the terminal's text does without.
    from markersift.report.kinds.equation.nomogram import nomogram
    from markersift.report.kinds.equation.shapes import shape_chart

    if model.predictor.terms:
        parts.append(shape_chart(results, model, model.predictor, formula.score))
    elif len(model.markers) <= _MAX_NOMOGRAM_MARKERS:
        chart = nomogram(results, model, model.predictor, formula.score)
        if chart is not None:
            parts.append(chart)
    return parts


def _read_formula(results: Results, model: Model, names: list[str]) -> _Formula:
    """Return the model's terms and equations, given the names of its classes."""
    labels = results.labels
    terms = []
    for marker in model.markers:
        term = labels.name(marker.name)
        if isinstance(marker, CategoricalMarker):
            levels = marker.levels[1:]
            terms += [f"[{term} = {labels.value(marker.name, level)}]" for level in levels]
            continue
        if marker.unit == UNITS["titre"]:
            term = f"log2(dilution of {term})"
        for step in model.derivation(marker.name).steps:
            term = step.term(term)
        terms.append(term)

    score = score_of(results, model, names)
    predictor = model.predictor
    equations = []
    fills = _fills(model, terms)
    if isinstance(predictor, Linear):
        terms += [term.text(terms) for term in predictor.terms]
        titles = [score.title] if len(names) <= 2 else [f"Score of '{name}'" for name in names]
        intercepts = predictor.intercept.tolist()
        for title, intercept, coef in zip(titles, intercepts, predictor.coef, strict=True):
            equations.append(_Equation(title, intercept, coef))
    elif isinstance(predictor, PairwiseVote):
        for voter in predictor.voters:
            coef = np.zeros(len(terms))
            coef[voter.columns] = voter.coef
            title = (
                f"Log odds of '{names[voter.positive]}' against '{names[voter.negative]}' "
                f"(votes above a risk of {voter.threshold:.4g})"
            )
            equations.append(_Equation(title, voter.intercept, coef))

    return _Formula(
        score=score,
        terms=terms,
        equations=equations,
        fills=fills,
        is_logistic=isinstance(predictor, Linear),
        needs_whole_sample=model.whole_sample,
    )


def _fills(model: Model, terms: list[str]) -> list[_Equation]:
    """Return the equation of each numeric column for a patient who lacks its marker."""
    encoding = model.panel().encoding
    slopes = np.zeros((len(terms), len(terms))) if encoding.slopes is None else encoding.slopes
    return [
        _Equation(
            f"{terms[k]}, if missing", encoding.fill[k] - slopes[k] @ encoding.typical, slopes[k]
        )
        for k in np.flatnonzero(np.isnan(encoding.level))
    ]


def _inputs_table(model: Model, labels: DisplayNames) -> list[Part]:
    """Return each marker's column, unit and coding, if labels have put anything in their place."""
    rows: list[list[Cell]] = []
    for name in model.assays:
        coding = [f"{value} = {label}" for value, label in labels.values.get(name, {}).items()]
        rows.append([labels.name(name), name, labels.units.get(name, ""), "; ".join(coding)])
    if all(label == name and not unit and not coding for label, name, unit, coding in rows):
        return []
    table = Table(
        name="inputs",
        title="Units and coding of the markers",
        caption="The model takes each marker in this unit or coding, and markersift predict "
        "reads it from this column.",
        columns=["Marker", "Column", "Unit", "Coding"],
        rows=rows,
        folded=True,
    )
    return [table]


def _equation_parts(formula: _Formula) -> list[Part]:
    """Return the table of coefficients, after the equation in full if there is only one."""
    if not formula.equations:
        return []
    caption = "In the markers' own units. A term in square brackets is 1 if it holds, and else 0."
    if formula.needs_whole_sample:
        caption = "Genes enter by their normalised values. A term in square brackets is 1 or 0."
    if any("clip(" in term for term in formula.terms):
        caption += " clip(x, low, high) is x, or the nearer limit if x lies outside them."
    parts: list[Part] = []
    if len(formula.equations) == 1:
        lines = _equation_lines(formula.equations[0], formula.terms)
        parts.append(Block("equation", "Model equation", lines, f"{caption} {formula.score.link}"))
    elif formula.is_logistic:
        caption += " A class's probability is exp(its score), over the sum of those of all classes."
    parts.append(
        _table("equation", "Coefficients of the model", caption, formula.equations, formula.terms)
    )
    if formula.fills:
        caption = (
            "What stands in for a missing marker's term. Where a marker on the right is missing "
            "too, its typical value is used. A missing category counts as the reference."
        )
        parts.append(
            _table("gaps", "Imputation of missing values", caption, formula.fills, formula.terms)
        )
    return parts


def _equation_lines(equation: _Equation, terms: list[str]) -> list[str]:
    """Return the left-hand side with the intercept, and then each term that is not zero."""
    lines = [f"{equation.title} = {equation.intercept:.6g}".replace("= -", f"= {MINUS}")]
    for term, coefficient in zip(terms, equation.coef, strict=True):
        if coefficient:
            sign = MINUS if coefficient < 0 else "+"
            lines.append(f"{sign} {abs(coefficient):.6g} {_TIMES} {term}")
    return lines


def _table(
    name: str, title: str, caption: str, equations: list[_Equation], terms: list[str]
) -> Table:
    """Return a row for each intercept, and for each coefficient that is not zero."""
    rows: list[list[Cell]] = []
    for equation in equations:
        rows.append([equation.title, "Intercept", float(equation.intercept)])
        for k in np.flatnonzero(equation.coef):
            rows.append([equation.title, terms[k], float(equation.coef[k])])
    return Table(
        name=name,
        title=title,
        caption=caption,
        columns=["Equation", "Term", "Coefficient"],
        rows=rows,
        folded=True,
        decimals=6,
    )
