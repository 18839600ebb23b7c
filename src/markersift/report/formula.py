"""The model for use by hand or in the page: its equation, a nomogram and a calculator."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import MaxNLocator
from scipy.special import logit

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.model.predictors import Logistic, PairwiseVote
from markersift.model.saved import CategoricalMarker, Model, NumericMarker
from markersift.report.parts import Block, Part, class_names, number
from markersift.study.results import Evaluation

_MOST_RULERS = 15
_RISKS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
_MINUS, _TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"


def formula_parts(results: Evaluation) -> Iterator[Part]:
    if (model := results.model) is None or not model.markers:
        why = "This model holds patients' values, or is too large for the page."
        yield Block("text", "Risk calculator", [f"{why} Use markersift predict."])
        return
    if model.arrays is not None and model.arrays.whole:
        why = (
            "This model first normalises a whole sample, so the panel's values alone give no risk."
        )
        yield Block("text", "Risk calculator", [f"{why} Use markersift predict."])
    else:
        caption = (
            "An empty field counts as the study's typical value. Each bar is how far that marker "
            "moves the log odds from there. Nothing that you type leaves this page. For research "
            "use, and not for decisions on care."
        )
        content = {"model": model.model_dump(mode="json"), "names": class_names(results)}
        yield Block("calculator", "Risk calculator", content, caption)
    yield from _equation(model, class_names(results))
    if (
        isinstance(model.predictor, Logistic)
        and len(model.classes) == 2
        and len(model.markers) <= _MOST_RULERS
    ):
        yield from _nomogram(results, model, model.predictor)


def _terms(model: Model) -> list[str]:
    """The name of each of the predictor's columns."""
    terms, arrays = [], model.arrays
    for marker, column in zip(model.markers, model.marker_columns, strict=True):
        if isinstance(marker, CategoricalMarker):
            terms += [f"[{marker.name} = {level}]" for level in marker.levels[1:]]
        elif arrays is not None and not arrays.whole and column in arrays.probes:
            terms.append(f"log2(1 + {marker.name})")
        else:
            terms.append(marker.name)
    return terms


def _equations(model: Model, classes: list[str]) -> list[tuple[str, float, Floats]]:
    predictor = model.predictor
    if isinstance(predictor, Logistic):
        titles = (
            [f"Log odds of '{classes[1]}'"]
            if len(classes) == 2
            else [f"Score of '{c}'" for c in classes]
        )
        return list(zip(titles, predictor.intercept.tolist(), predictor.coef, strict=True))
    found = []
    for voter in predictor.voters if isinstance(predictor, PairwiseVote) else ():
        coef = np.zeros(len(_terms(model)))
        coef[voter.columns] = voter.coef
        title = f"Log odds of '{classes[voter.positive]}' against '{classes[voter.negative]}'"
        found.append(
            (f"{title} (votes above a risk of {voter.threshold:.4g})", voter.intercept, coef)
        )
    return found


def _equation(model: Model, classes: list[str]) -> Iterator[Part]:
    terms, equations = _terms(model), _equations(model, classes)
    if not equations:
        return
    caption = "In the markers' own units. A term in square brackets is 1 if it holds, and else 0."
    if model.arrays is not None and model.arrays.whole:
        caption = "Genes enter by their normalised values. A term in square brackets is 1 or 0."
    if len(equations) == 1:
        ((title, intercept, coef),) = equations
        signed = [
            f"{_MINUS if b < 0 else '+'} {abs(b):.6g} {_TIMES} {t}"
            for t, b in zip(terms, coef, strict=True)
            if b
        ]
        lines = [f"{title} = {intercept:.6g}".replace("= -", f"= {_MINUS}"), *signed]
        yield Block(
            "equation",
            "The equation",
            lines,
            f"{caption} The risk is 1 / (1 + exp({_MINUS}log odds)).",
        )
    elif isinstance(model.predictor, Logistic):
        caption += " A class's probability is exp(its score), over the sum of those of all classes."
    rows: list[list[Cell]] = [
        [title, term, float(value)]
        for title, intercept, coef in equations
        for term, value in zip(["Intercept", *terms], [intercept, *coef], strict=True)
        if value
    ]
    columns = ["Equation", "Term", "Coefficient"]
    yield Table(
        name="equation",
        title="Coefficients",
        caption=caption,
        columns=columns,
        rows=rows,
        folded=True,
        decimals=6,
    )


def _ticks(results: Evaluation, marker: NumericMarker) -> Floats:
    """Round values over the middle of the study's patients."""
    summary = next((one for one in results.baseline if one.name == marker.name), None)
    if summary and summary.counts:
        return np.array(list(summary.counts), float)
    seen = [value for own in (summary.percentiles if summary else ()) for value in own or ()]
    low, high = (min(seen), max(seen)) if seen else (0, 0)
    if low == high:
        low, high = min(low, marker.mean - marker.sd), max(high, marker.mean + marker.sd)
    whole = all(value % 1 == 0 for value in seen)
    return np.asarray(
        MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high), float
    ).round(12)


def _nomogram(results: Evaluation, model: Model, predictor: Logistic) -> Iterator[Chart]:
    coef, rulers = predictor.coef[0], []
    terms, first = _terms(model), 0
    for marker in model.markers:
        if isinstance(marker, CategoricalMarker):
            width = len(marker.levels) - 1
            rulers.append((marker.name, np.append(0.0, coef[first : first + width]), marker.levels))
        else:
            width, values = 1, _ticks(results, marker)
            rulers.append((terms[first], coef[first] * values, list(map(number, values))))
        first += width
    widest = max(float(np.ptp(scores)) for _, scores, _ in rulers)
    if widest < 1e-9:
        return
    rulers.sort(key=lambda ruler: -np.ptp(ruler[1]))
    most = 100 * sum(float(np.ptp(scores)) for _, scores, _ in rulers) / widest
    base = predictor.intercept[0] + sum(scores.min() for _, scores, _ in rulers)
    totals, tens = (
        np.asarray(MaxNLocator(9, steps=[1, 2, 5, 10]).tick_values(0, most)),
        np.arange(0.0, 101, 10),
    )
    at = 100 * (logit(_RISKS) - base) / widest
    on_scale = (at >= 0) & (at <= totals[-1])
    lines = [
        ("Points", tens, list(map(number, tens))),
        *(
            (name, 100 * (scores - scores.min()) / widest, labels)
            for name, scores, labels in rulers
        ),
        ("Total points", 100 * totals / totals[-1], list(map(number, totals))),
        (
            f"Risk of {class_names(results)[1]}",
            100 * at[on_scale] / totals[-1],
            [f"{r:g}" for r in np.array(_RISKS)[on_scale]],
        ),
    ]
    series = [
        Series(label="", style="ruler", x=np.full(len(places), float(k)), y=places, names=labels)
        for k, (_, places, labels) in enumerate(lines)
    ]
    yield Chart(
        name="nomogram",
        title="Nomogram",
        caption="Read each marker's points on the top scale, add them, and read the risk below the "
        "total. The scales cover most of the study's patients.",
        plots=[
            Plot(
                y=Axis(scale="hidden", limits=(-4, 104)),
                categories=[line[0] for line in lines],
                series=series,
            )
        ],
    )
