"""How a paper says that one panel was chosen among the candidates."""

from markersift.report.kinds import terms_of
from markersift.report.manuscript.method_names import method_phrase
from markersift.report.references import Citations
from markersift.results.study import Results


def selection_statement(results: Results, cite: Citations) -> str:
    """Return the sentences on the rule of a study that has contenders."""
    default = next(contender for contender in results.contenders if contender.default)
    method = method_phrase(default.method, results, cite)
    statistic = terms_of(results).statistic
    if results.procedure.size_rule == "standard-error":
        saving = "fewer markers" if default.cost is None else "lower cost"
        return (
            f"The default was the largest panel of {method}; another replaced it only if its gain "
            f"in inner {statistic}, with a credit for {saving}, exceeded one standard error (two, "
            "for another kind of method)."
        )
    text = f"The panel came from {method}. {size_statement(results)}"
    if any(contender.method != default.method for contender in results.contenders):
        text += " Another method replaced it only by a gain of more than two standard errors."
    elif len(results.methods) > 1:
        text += " The other methods were only compared with it."
    if fewer := fewer_repeats(results):
        text += f" {fewer}"
    return f"{text} The final size was held within 2 markers of the outer folds' mean."


def fewer_repeats(results: Results) -> str:
    """Return the sentence on the methods that did not run in all repeats, if there are any."""
    fewest = min(method.repeats for method in results.methods.values())
    if fewest == results.procedure.repeats:
        return ""
    first = "repeat" if fewest == 1 else f"{fewest} repeats"
    return (
        f"Methods that were only compared ran in the first {first}, and in the others only if "
        "they looked better there."
    )


def curves_statement(results: Results) -> str:
    """Return the sentence on the terms that are not linear, or nothing if none were tried."""
    if not results.procedure.may_curve:
        return ""
    return (
        "Restricted cubic splines, products of two markers and indicators of coded categories "
        "entered only if a Bonferroni-corrected score test and the inner folds supported them."
    )


def size_statement(results: Results) -> str:
    """Return the sentence on the rule for the size, or nothing if no method went by it."""
    if results.procedure.size_rule != "weighted-mean" or not results.procedure.sized_by_rule:
        return ""
    unit = "marker" if results.panel.cost is None else "mean marker price"
    return (
        f"The size maximised a weighted mean of the inner and the apparent "
        f"{terms_of(results).statistic}, less {results.procedure.size_penalty:.2g} for each {unit}."
    )
